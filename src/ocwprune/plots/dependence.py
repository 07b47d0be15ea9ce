"""Partial dependence: the prediction as inputs are set, averaged over rows of the record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import constants

from ocwprune.model.weights import Weights
from ocwprune.plots import style
from ocwprune.results.network import FittedNetwork

Draws = Iterable[tuple[Weights, float]]  # each with a shift from 0 to 1, which picks its rows

_BACKGROUND = 40  # rows for each draw
_MONTHS = {0.0: "Jan", 3.0: "Apr", 6.0: "Jul", 9.0: "Oct"}
_CYCLES = {"season": 12.0, "daily cycle": 24.0}


@dataclass(frozen=True)
class Sweep:
    """The values that one input is set to, as the user and as the network know them."""

    title: str
    at: np.ndarray  # (points,), along the plot's axis
    columns: list[int]  # of the network
    values: np.ndarray  # (columns, points)
    seen: np.ndarray  # the record's own places along the axis
    ticks: dict[float, str] = field(default_factory=dict)
    discrete: bool = False

    def mark(self, axis: Any) -> None:
        if self.discrete:
            names = list(self.ticks.values())
            crowded = axis.axis_name == "x" and len(names) * max(map(len, names)) > 27
            turned = {"rotation": 30, "ha": "right", "rotation_mode": "anchor", "fontsize": 6}
            names = [style.short(name, 7 if crowded else 9) for name in names]
            style.name_ticks(axis, names, most=14, **turned if crowded else {})
        elif self.ticks:
            axis.set_ticks(list(self.ticks), list(self.ticks.values()))


def sweep(network: FittedNetwork, name: str, points: int) -> Sweep:
    design = network.problem.design
    candidate = design.candidates[name]
    columns = [network.round.columns.index(column) for column in candidate.columns]
    own = network.response.values[columns]
    if candidate.kind == "category":
        at = np.arange(len(candidate.levels), dtype=float)
        ticks = dict(zip(at.tolist(), candidate.levels, strict=True))
        return Sweep(name, at, columns, np.eye(at.size)[1:], at[1:] @ own, ticks, discrete=True)
    if period := candidate.period or _CYCLES.get(candidate.kind):
        angle = np.linspace(0, 2 * np.pi, points)
        seen = np.arctan2(own[0], own[1]) / (2 * np.pi) % 1 * period
        quarters = {each: f"{each:g}" for each in np.linspace(0, period, 5).tolist()}
        return Sweep(
            f"{name} (hour)" if candidate.kind == "daily cycle" else name,
            np.linspace(0, period, points),
            columns,
            np.array([np.sin(angle), np.cos(angle)]),
            seen,
            _MONTHS if candidate.kind == "season" else quarters,
        )
    low, high = own.min(), own.max()
    if np.isin(own, (low, high)).all():
        ticks = {0.0: f"{low:g}", 1.0: f"{high:g}"}
        return Sweep(
            name, np.arange(2.0), columns, np.array([[low, high]]), own[0] > low, ticks, True
        )
    # Half of the points follow the data, so that a skewed input is smooth where most rows lie.
    shares = np.linspace(0, 1, points // 2 + 1)
    values = np.unique(np.r_[np.linspace(low, high, points // 2), np.quantile(own, shares[1:-1])])
    if candidate.kind != "trend":
        return Sweep(name, values, columns, values[None], own[0])
    origin = design.recipe.clock.origin or 0.0
    if high - low < 3:
        return Sweep(f"{name} (years from the start)", values, columns, values[None], own[0])
    return Sweep(f"{name} (year)", values + origin, columns, values[None], own[0] + origin)


def dependence(network: FittedNetwork, sweeps: Sequence[Sweep], draws: int) -> np.ndarray:
    """Return the mean response as (points of each sweep...), in the user's units.

    Each draw gets other rows. Where inputs interact, one small set of rows can reverse a slope.
    """
    shifts = (0.5 + np.arange(draws) * constants.golden) % 1  # evenly spread within each chain
    return np.ma.masked_invalid(_responses(network, sweeps, shifts)).mean(axis=0).filled(np.nan)


def departures(network: FittedNetwork, along: Sweep, draws: int) -> np.ndarray:
    """Return each draw's curve less their mean. They share rows, so only the weights differ."""
    curves = _responses(network, [along], np.full(draws, 0.5))
    return curves - curves.mean(axis=0)


def _responses(network: FittedNetwork, sweeps: Sequence[Sweep], shifts: np.ndarray) -> np.ndarray:
    """Return a curve or surface for each shift, each from its own draw."""
    moves, column = network.response.moves, sweeps[0].columns[0]
    shares_values = np.count_nonzero(moves[column]) + np.count_nonzero(moves[:, column]) > 2
    is_local = shares_values and len(sweeps) == 1 and not sweeps[0].discrete
    draws = zip(network.round.weights.each(shifts.size), shifts, strict=False)
    curves = (_accumulated if is_local else _averaged)(network, sweeps, draws)
    return np.reshape(list(curves), (-1, *(each.at.size for each in sweeps)))


def _means(network: FittedNetwork, weights: Weights, x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    levels, outputs = network.predictor.levels, weights.output(x) + network.task.offset
    if levels.sized:
        own = levels.beside(network.task.output(weights)[None])[0]
        outputs += levels.at_inputs(levels.own.take(rows), x).sum(own)
    return network.predictor.predictive.mean(outputs)


def _averaged(
    network: FittedNetwork, sweeps: Sequence[Sweep], draws: Draws
) -> Iterator[np.ndarray]:
    """Average over rows at even ranks of the prediction, where they can take the values."""
    points = np.indices([each.at.size for each in sweeps]).reshape(len(sweeps), -1)
    to = np.concatenate([each.values[:, picks] for each, picks in zip(sweeps, points, strict=True)])
    to, columns = to.repeat(_BACKGROUND, axis=1), [k for each in sweeps for k in each.columns]
    response, order = network.response, np.argsort(network.fitted, kind="stable")
    # A window's own part is what the shorter ones leave, and rain cannot be less than none.
    linked = np.flatnonzero(np.count_nonzero(response.moves, axis=1) > 1)
    own_parts = np.linalg.pinv(response.moves)[linked] if len(sweeps) > 1 else response.moves[:0]
    seen = own_parts @ response.values
    least = (seen.min(axis=1) - 1e-9 * np.ptp(seen, axis=1))[:, None]
    for weights, shift in draws:
        rows = order[((np.arange(_BACKGROUND) + shift) / _BACKGROUND * order.size).astype(int)]
        rows = np.tile(rows, points.shape[1])
        values = response.with_values(rows, columns, to)
        means = _means(network, weights, network.response.scaled(values), rows)
        possible = (own_parts @ values >= least).all(axis=0)
        yield (
            np.ma.array(means, mask=~possible).reshape(-1, _BACKGROUND).mean(axis=1).filled(np.nan)
        )


def _accumulated(
    network: FittedNetwork, sweeps: Sequence[Sweep], draws: Draws
) -> Iterator[np.ndarray]:
    """Add up the changes of the rows that lie near each step (Apley and Zhu, 2020).

    A dry month cannot hold a wet week, so no row is moved far from its own value.
    """
    (along,), response = sweeps, network.response
    edges, own = along.values[0], response.values[along.columns[0]]
    order = np.argsort(own, kind="stable")
    ranks = np.searchsorted(own[order], edges, side="right")
    average = network.predictor.problem.design.y[network.rows].mean()
    for weights, shift in draws:
        places = (np.arange(_BACKGROUND) + shift) / _BACKGROUND
        picks = ranks[:-1, None] + np.diff(ranks)[:, None] * places
        rows = order[np.minimum(picks.astype(int), own.size - 1)].ravel()
        below, above = (
            _means(network, weights, network.response.scaled(values), rows)
            for ends in (edges[:-1], edges[1:])
            for values in [
                response.with_values(rows, along.columns, ends.repeat(_BACKGROUND)[None])
            ]
        )
        curve = np.r_[0, np.cumsum((above - below).reshape(-1, _BACKGROUND).mean(axis=1))]
        yield curve + average - np.interp(own, edges, curve).mean()
