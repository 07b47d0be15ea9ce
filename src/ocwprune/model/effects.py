"""What an input does, as signed summaries of the output's derivative by it.

Raw weights are not identified by data, but the function is. Each term here is 0 for an input that
the function ignores, so an HDI can test it.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ocwprune.model import basis
from ocwprune.model.weights import Weights, connection_weight, node_slope
from ocwprune.threads import Map

_SHAPE_ROWS = 600  # enough to define a shape; the posterior behind it still rests on every row
_CELLS = 1 << 16  # values held at once, so that draws by rows by nodes never is
_SHARES_OF_DRAWS = 4  # fixed, so that rounding does not depend on the number of cores
_PARTNERS = 8
_PAIRED = 3  # of the steepest partners, which are also tried two at a time
_WAVES = 6

# How an input's share of alpha is split over its terms. Most real effects have a trend.
SHARES = {"trend": 0.6, "curvature": 0.15, "higher curvature": 0.08, "interaction": 0.17}


class Term(NamedTuple):
    column: int
    kind: str  # a key of SHARES, or "fine wave"
    detail: str = ""
    partner: int = -1
    second: int = -1  # partner, where three inputs act together

    def detail_in(self, columns: Sequence[str]) -> str:
        return f"and {columns[self.second]}" if self.second >= 0 else self.detail


@dataclass(frozen=True)
class Effects:
    terms: list[Term]
    scaled: np.ndarray  # (draws, terms), on the network's scale, which the tests use
    shapes: np.ndarray  # (draws, terms after the trends), in the user's units
    one_node: bool  # whose other terms follow from its trends, and are reported but not tested

    @cached_property
    def owners(self) -> np.ndarray:
        """Each term's column."""
        return np.array([term.column for term in self.terms], int)

    @cached_property
    def shares(self) -> np.ndarray:
        """Each term's part of its column's chance of a false alarm."""
        counts = Counter(term[:2] for term in self.terms)
        shares = SHARES | ({"trend": 1.0} if self.one_node else {})
        found = np.array([shares.get(each.kind, 1.0) / counts[each[:2]] for each in self.terms])
        waved = [each.column for each in self.terms if each.kind not in SHARES]
        return found / (1 + np.isin(self.owners, waved))

    def to_test(self, waves: Mapping[int, np.ndarray]) -> Effects:
        """Return the terms that decide. A column's fine `waves` take half of its alpha."""
        count = self.trends.size if self.one_node else None
        added = [
            Term(column, "fine wave", str(k + 1))
            for column, levels in waves.items()
            for k in range(levels.shape[1])
        ]
        scaled = np.hstack([self.scaled[:, :count], *waves.values()])
        return replace(self, terms=self.terms[:count] + added, scaled=scaled)

    @cached_property
    def trends(self) -> np.ndarray:
        """The position of each column's trend among the terms."""
        return np.flatnonzero([term.kind == "trend" for term in self.terms])


def in_batches(
    measure: Callable[[Weights], np.ndarray], draws: Weights, cells_each: int, map_: Map
) -> np.ndarray:
    """Measure a few draws at a time, and join the results along their second axis."""
    size = max(1, _CELLS // max(cells_each, 1))

    def measure_share(flat: np.ndarray) -> list[np.ndarray]:
        return [measure(draws.like(flat[at : at + size])) for at in range(0, len(flat), size)]

    shares = np.array_split(draws.flat.reshape(-1, draws.flat.shape[-1]), _SHARES_OF_DRAWS)
    return np.concatenate([part for own in map_(measure_share, shares) for part in own], axis=1)


def mean_slopes(
    draws: Weights,
    x: np.ndarray,
    row_weights: np.ndarray,
    map_: Map = map,
    output_slope: Callable[[np.ndarray], np.ndarray] | None = None,
) -> np.ndarray:
    """Return the mean derivative by each input under each of (weightings, rows).

    With weights of 1 this is the model's `ecw`. The result is (weightings, draws, inputs).
    `output_slope` makes it the derivative of a function of the output.
    """

    def slopes(batch: Weights) -> np.ndarray:
        active = batch.activations(x)
        gains = node_slope(active, batch.logistic) * batch.output_weights[..., None]
        if output_slope:
            gains *= output_slope(batch.outputs_of(active))[:, None]
        means = np.moveaxis(gains @ row_weights.T, -1, 0) / x.shape[1]
        return connection_weight(batch.input_weights, means)

    return in_batches(slopes, draws, draws.hidden * x.shape[1], map_)


def off_the_pile(x: np.ndarray) -> np.ndarray:
    """Flag the rows that fix each column's slope: none does at a pile such as rain's zeros."""
    above = x > x.min(axis=1, keepdims=True, initial=np.inf)
    shares = above.mean(axis=1, keepdims=True)
    return above | (shares == 0) | (shares >= 0.9)


def measure_effects(
    draws: Weights,
    x: np.ndarray,
    input_stretch: np.ndarray,
    output_stretch: np.ndarray,
    precision: np.ndarray,
    switches: dict[int, Sequence[int]],
    shapes: bool = True,
    map_: Map = map,
) -> tuple[Effects, np.ndarray]:
    """Return every term of every column for each draw, and the draws of `ecw`.

    The stretches are the user's units per scaled unit, by row. `switches` maps each two-valued
    column to the columns of its category: there a difference replaces the derivative. Tested terms
    weigh rows by their `precision`: where a species is surely absent, slopes are the prior's.
    """
    counted = off_the_pile(x)
    counted[list(switches)] = True
    piled = np.flatnonzero(~counted.all(axis=1))
    weightings = np.vstack([np.ones(x.shape[1]), precision, precision * counted[piled]])
    means = mean_slopes(draws, x, weightings, map_)
    which, columns = np.ones(len(x), int), np.arange(len(x))
    which[piled] = 2 + np.arange(len(piled))
    ecw, counted = means[0], counted.astype(float)
    trend = means[which, :, columns].T / weightings.mean(axis=1)[which]
    terms = [Term(column, "trend") for column in range(len(x))]
    if not (len(x) and (shapes or switches)):
        return Effects(terms, trend, trend[:, :0], draws.hidden == 1), ecw

    few = np.linspace(0, x.shape[1] - 1, min(_SHAPE_ROWS, x.shape[1])).astype(int)
    ends = x.min(axis=1), x.max(axis=1)
    x, input_stretch, counted = (each.take(few, axis=1) for each in (x, input_stretch, counted))
    partners = _strongest(draws, x) if shapes else []
    risen = basis.rise(x)
    kinds, probes = [], []
    for column in range(len(x)):
        own, curves = _curves(column, x, risen, partners, shapes and column not in switches)
        kinds.append(own)
        on_scale = _regression(curves, precision[few] * counted[column]) * precision[few]
        in_units = (
            _regression(curves, input_stretch[column] * counted[column]) * output_stretch[few]
        )
        probes.append((np.concatenate([on_scale, in_units]) * counted[column]).T)

    padded = np.zeros((len(x), few.size, max(probe.shape[1] for probe in probes)), np.float32)
    for block, probe in zip(padded, probes, strict=True):
        block[:, : probe.shape[1]] = probe

    def probed(batch: Weights) -> np.ndarray:
        slopes = batch.input_weights.astype(np.float32) @ batch.node_gains(x).astype(np.float32)
        for column, siblings in switches.items():
            slopes[:, column] = _contrast(batch, x, column, siblings, *ends)
        return slopes.swapaxes(0, 1) @ padded

    moments = in_batches(probed, draws, max(len(x) // 4, draws.hidden) * few.size, map_)
    halves = [
        np.split(moments[k, :, : probe.shape[1]], 2, axis=1) for k, probe in enumerate(probes)
    ]
    for column in switches:
        trend[:, column] = halves[column][0][:, 0]
    scaled = np.concatenate([trend, *(half[0][:, 1:] for half in halves)], axis=1)
    natural = np.concatenate([half[1][:, 1:] for half in halves], axis=1)
    return Effects(
        terms + [term for own in kinds for term in own], scaled, natural, draws.hidden == 1
    ), ecw


def _strongest(draws: Weights, x: np.ndarray) -> list[int]:
    """Screen the pairs: only the inputs with the steepest slopes are tried as partners."""
    power = sum(
        ((each.input_weights @ each.node_gains(x)) ** 2).sum(axis=1) for each in draws.each(8)
    )
    return np.argsort(-power)[:_PARTNERS].tolist()


def _curves(
    column: int, x: np.ndarray, risen: np.ndarray, partners: list[int], continuous: bool
) -> tuple[list[Term], np.ndarray]:
    """Return a column's terms beyond its trend, and the function of the rows behind each."""
    curves: dict[Term, np.ndarray] = {}
    if continuous:
        curves[Term(column, "curvature")] = risen[column]
        count = min(_WAVES, np.unique(x[column]).size - 2)
        for k, wave in enumerate(basis.waves(basis.first_wave(x[column]), count)[1:], start=2):
            curves[Term(column, "higher curvature", f"wave {k}")] = wave
    others = [other for other in partners if other != column]
    for other in sorted(others):
        shapes = {"": risen[other]}
        if np.unique(x[other]).size > 2:
            shapes["its extremes"] = basis.hump(risen[other])
        if continuous:
            names = zip(("symmetric", "both extremes"), shapes.values(), strict=False)
            shapes |= {name: shape * risen[column] for name, shape in names}
        curves |= {Term(column, "interaction", name, other): each for name, each in shapes.items()}
    for one, other in combinations(sorted(others[:_PAIRED]), 2):
        curves[Term(column, "interaction", "", one, other)] = risen[one] * risen[other]
    return list(curves), basis.standardised(np.reshape(list(curves.values()), (-1, x.shape[1])))


def _regression(curves: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the map from slopes to their mean and their joint regression on the curves.

    Jointly, so that curvature is not mistaken for an interaction with a correlated input.
    """
    weights = weights + 1e-9 * (weights.max() or 1.0)
    centred = curves - (curves @ weights / weights.sum())[:, None]
    gram = (centred * weights) @ centred.T + 0.02 * weights.sum() * np.eye(len(curves))
    return np.concatenate(
        [np.full((1, weights.size), 1 / weights.sum()), np.linalg.solve(gram, centred)]
    )


def _contrast(
    draws: Weights,
    x: np.ndarray,
    column: int,
    siblings: Sequence[int],
    low: np.ndarray,
    high: np.ndarray,
) -> np.ndarray:
    """Return the change in output from the reference level to this one, per scaled unit."""
    off = x.copy()
    off[siblings] = low[siblings, None]
    on = off.copy()
    on[column] = high[column]
    change = draws.output_weights[:, None] @ (draws.activations(on) - draws.activations(off))
    return change[:, 0] / (high[column] - low[column] or 1.0)
