"""The final round as PyMC and ArviZ know it."""

import numpy as np
import pymc as pm
import xarray as xr

from ocwprune.model.network import declare_network
from ocwprune.results.network import FittedNetwork

_MOST_CELLS = 20_000_000  # draws by rows; a longer record gets its pointwise groups on thinned rows


def final_model(network: FittedNetwork) -> pm.Model:
    task, last = network.task, network.round
    return declare_network(
        task.x,
        task.y,
        last.columns,
        last.hidden,
        task.architecture,
        task.whitening,
        task.scales,
        task.widening if task.widening.rows != 1 else None,
        task.structure,
        log_jacobians=network.log_jacobians,
    )


def posterior(draws: xr.Dataset) -> xr.Dataset:
    """Return the draws without empty variables, on which ArviZ fails when no input is left."""
    return draws.drop_dims([name for name, size in draws.sizes.items() if size == 0])


def inference_data(network: FittedNetwork) -> xr.DataTree:
    task, last = network.task, network.round
    whiten = task.whitening.apply if task.whitening else np.asarray
    rows = np.arange(0, task.y.size, 1 + last.noise.size * task.y.size // _MOST_CELLS)
    fitted = map(task.output, last.weights.each())
    if task.structure and last.levels is not None:
        basis, levels = task.structure.basis, last.levels.reshape(last.noise.size, -1)
        fitted = map(lambda output, own: output + basis @ own, fitted, levels, strict=True)
    outputs = np.array([whiten(each)[rows] for each in fitted])
    outputs, noise = outputs.reshape(*last.noise.shape, rows.size), last.noise[..., None]
    observed = whiten(task.y)[rows]
    shares = np.random.default_rng(network.problem.settings.seed).random(outputs.shape)

    def by_draw(values: np.ndarray) -> xr.Dataset:
        coords = {"chain": last.draws["chain"], "draw": last.draws["draw"], "row": rows}
        return xr.Dataset({"y": (("chain", "draw", "row"), values)}, coords)

    simulated = task.family.quantile(outputs, noise, shares).astype(task.family.dtype)
    jacobians = 0.0 if network.log_jacobians is None else network.log_jacobians[rows]
    groups = {
        "posterior": posterior(last.draws),
        "posterior_predictive": by_draw(simulated),
        "log_likelihood": by_draw(jacobians - 0.5 * task.family.deviance(observed, outputs, noise)),
        "observed_data": xr.Dataset(
            {"y": ("row", observed.astype(task.family.dtype))}, {"row": rows}
        ),
    }
    if last.tested:  # as coordinates of the posterior, these would make `az.summary` fail
        labels = {name: ("term", each) for name, each in last.tested.labels.items()}
        groups["constant_data"] = xr.Dataset(labels)
    return xr.DataTree.from_dict(groups)
