"""The network, declared once, as a plain PyMC model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pymc as pm

from ocwprune.errors import DataError, SettingsError, require_choice, require_whole
from ocwprune.model.centring import Centring
from ocwprune.model.families import FAMILIES, Family, Gaussian
from ocwprune.model.ops import HiddenLayer, NetworkOutput, Whiten
from ocwprune.model.structure import Structure
from ocwprune.model.weights import ACTIVATIONS, WEIGHT_DIMS, Scales, connection_weight, node_slope
from ocwprune.model.whitening import Whitening

MOST_HIDDEN = 100


@dataclass(frozen=True)
class Architecture:
    """What every round's network has in common."""

    activation: str = "tanh"
    bound: float = 3.0
    family: str = "gaussian"
    gain: float = 1.0  # of the family's link

    def __post_init__(self) -> None:
        require_choice("activation", self.activation, ACTIVATIONS)
        require_choice("family", self.family, FAMILIES)
        if not (isinstance(self.bound, int | float) and 0 < self.bound < np.inf):
            raise SettingsError(f"bound must be a positive number, such as 3, not {self.bound!r}.")

    @property
    def logistic(self) -> bool:
        return self.activation == "logistic"

    @property
    def likelihood(self) -> Family:
        return replace(FAMILIES[self.family], gain=self.gain)


class Widening(NamedTuple):
    """The likelihood is raised to the power 1 / `rows`."""

    rows: float = 1.0  # how many count as one
    noise: float = 1.0  # at the optimum before widening


UNWIDENED = Widening()


def build_model(
    X: Any,
    y: Any,
    hidden: int = 2,
    *,
    activation: str = "tanh",
    bound: float = 3.0,
    family: str = "gaussian",
    standardize: bool = True,
) -> pm.Model:
    """Declare a network with one hidden layer as a PyMC model.

    Parameters
    ----------
    X
        A DataFrame or array of (rows, inputs). An array's inputs are named x0, x1, ...
    y
        The target, one value per row.
    hidden, activation, bound
        The number of nodes, "tanh" or "logistic", and the b of each weight's Uniform(-b, b).
    family
        "gaussian", "binary" (0 or 1) or "count" (negative binomial).
    standardize
        Give each input, and a Gaussian target, mean 0 and standard deviation 1.

    Returns
    -------
    A model with `input_weights`, `hidden_bias`, `output_weights`, `output_bias` and `sigma`, and
    the Deterministics `ocw` and `ecw` (the mean derivative of the output by each input).
    """
    architecture = Architecture(activation, bound, family)
    require_whole("hidden", hidden, 1, MOST_HIDDEN)
    table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X).add_prefix("x")
    names = [str(name) for name in table.columns]
    x = np.array([_numbers(name, table.iloc[:, k]) for k, name in enumerate(names)])
    target = _numbers("the target", np.ravel(y))
    if x.shape[1:] != target.shape:
        raise DataError(f"X has shape {table.shape} but y has {target.size} values; match them.")
    architecture.likelihood.check(target)
    if standardize:
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        if family == "gaussian":
            target = (target - target.mean()) / target.std()
    return declare_network(x, target, names, hidden, architecture)


def _numbers(name: str, values: Any) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold numbers ({error}); `select` encodes text.") from None
    if unknown := np.count_nonzero(~np.isfinite(numbers)):
        raise DataError(f"{name} has {unknown} NaN or infinite values; drop those rows.")
    if numbers.size < 2 or np.ptp(numbers) == 0:
        raise DataError(f"{name} is constant over its {numbers.size} rows; it needs to vary.")
    return numbers


def declare_network(
    x: np.ndarray,
    y: np.ndarray,
    names: Sequence[str],
    hidden: int,
    architecture: Architecture,
    whitening: Whitening | None = None,
    scales: Scales | None = None,
    widening: Widening | None = None,
    structure: Structure | None = None,
    centring: Centring | None = None,
    log_jacobians: np.ndarray | None = None,
) -> pm.Model:
    """Declare the model on scaled values; `x` is (inputs, rows).

    Every size and value is `pm.Data`, so all rounds share one graph and one compilation.
    With a `whitening`, the observed variable is the whitened target, and the levels that the
    whitening undoes are integrated out. Those of a `structure` are sampled. `log_jacobians` leave
    the posterior as it is, and make a Gaussian likelihood a density of the target before whitening.
    """
    family, logistic = architecture.likelihood, architecture.logistic
    values = network_data(x, y, family, whitening, scales, widening)
    coords = {"input": list(names), "hidden": np.arange(hidden), "row": np.arange(y.size)}
    with pm.Model(coords=coords, model=None) as model:
        data = pm.Data("x", values["x"], dims=("row", "input"))
        input_weights, hidden_bias, output_weights, output_bias = (
            pm.Uniform(name, -architecture.bound, architecture.bound, dims=dims or None)
            for name, dims in WEIGHT_DIMS.items()
        )
        if scales is not None:
            input_scale = pm.Data("input_scale", values["input_scale"], dims="input")
            input_weights = input_weights * input_scale[:, None]
            output_weights = output_weights * pm.Data("output_scale", values["output_scale"])
        pm.Deterministic("ocw", connection_weight(input_weights, output_weights), dims="input")
        active = HiddenLayer(logistic)(data, input_weights, hidden_bias)
        gains = output_weights * node_slope(active, logistic).mean(axis=1)
        pm.Deterministic("ecw", connection_weight(input_weights, gains), dims="input")

        output = NetworkOutput(logistic)(
            data, input_weights, hidden_bias, output_weights, output_bias
        )
        scores = None
        if structure is not None:
            output, scores = _with_levels(model, output, structure, centring)
        if whitening is not None:
            parts = (f"errors_{name}" for name in Whitening._fields)
            output = Whiten()(output, *(pm.Data(name, values[name]) for name in parts))
        if "offset" in values:
            output = output + pm.Data("offset", values["offset"])
        target = pm.Data("target", values["target"], dims="row")
        if log_jacobians is not None and isinstance(family, Gaussian):
            shift = pm.Data("log_jacobian", log_jacobians, dims="row")
            family.observe_shifted(output, target, shift)
        else:
            family.observe(output, target)
        if widening is not None:
            _widen(model, values, scores)
    return model


def _with_levels(
    model: pm.Model, output: Any, structure: Structure, centring: Centring | None
) -> tuple[Any, Any]:
    """Return the output with the levels added, and the levels over their prior's scale."""
    model.add_coord("level", structure.names.tolist())
    scale = pm.Data("level_scale", np.sqrt(structure.variances), dims="level")
    loads = pm.Data("level_loads", structure.loads)
    members = pm.Data("level_members", structure.members.ravel())

    def to_rows(levels: Any) -> Any:
        return (loads * levels[members].reshape(loads.shape)).sum(axis=0)

    def to_levels(values: Any) -> Any:
        return pm.math.zeros_like(scale)[members].inc(values.ravel())

    if centring is None:
        levels = pm.Normal("levels", 0.0, scale, dims="level")
    else:
        data = Centring(*(pm.Data(*each) for each in centring.as_data().items()))
        centred = pm.Flat("levels", dims="level")
        levels = centred - data.shift(centred, output, to_rows, to_levels)
        pm.Potential("level_prior", pm.logp(pm.Normal.dist(0.0, scale), levels))
    return output + to_rows(levels), levels / scale


def _widen(model: pm.Model, values: dict[str, Any], level_scores: Any) -> None:
    lost = 1 - 1 / pm.Data("widening", values["widening"])
    staged = pm.Data("staged_noise", values["staged_noise"])
    change = -lost * pm.logp(model["y"], model["target"]).sum()
    if level_scores is not None:  # levels are errors too, so they widen with the rest
        change += lost * (level_scores**2).sum() / 2
    if "sigma" in model.named_vars:
        # Sigma keeps what all the rows say of it. Left free, it would grow with the looser weights
        # and loosen them further.
        change -= lost * model.dim_lengths["row"] * pm.math.log(model["sigma"] / staged) ** 2
    pm.Potential("dependence", change)


def network_data(
    x: np.ndarray,
    y: np.ndarray,
    family: Family,
    whitening: Whitening | None,
    scales: Scales | None,
    widening: Widening | None,
) -> dict[str, Any]:
    """Return the values of the model's `pm.Data`, by name."""
    target = whitening.apply(y) if whitening else y
    values: dict[str, Any] = {"x": x.T, "target": target.astype(family.dtype)}
    if whitening:
        values |= {f"errors_{name}": part for name, part in whitening._asdict().items()}
    if scales is not None:
        values |= {"input_scale": scales.inputs, "output_scale": scales.output}
    if widening is not None:
        values |= {"widening": widening.rows, "staged_noise": widening.noise}
    return values | ({"offset": family.offset(y)} if family.name == "count" else {})
