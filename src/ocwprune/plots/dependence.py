"""Partial dependence: the prediction as inputs are set, averaged over rows of the record."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import constants

from ocwprune.plots import style
from ocwprune.results.network import FittedNetwork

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
    own = network.values[columns]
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
    return _responses(network, sweeps, shifts).mean(axis=0)


def departures(network: FittedNetwork, along: Sweep, draws: int) -> np.ndarray:
    """Return each draw's curve less their mean. They share rows, so only the weights differ."""
    curves = _responses(network, [along], np.full(draws, 0.5))
    return curves - curves.mean(axis=0)


def _responses(network: FittedNetwork, sweeps: Sequence[Sweep], shifts: np.ndarray) -> np.ndarray:
    """Average a draw for each shift, over rows at evenly spaced ranks of the prediction."""
    shape = tuple(each.at.size for each in sweeps)
    points = np.indices(shape).reshape(len(sweeps), -1)
    grid = network.values[:, :1].repeat(points.shape[1], axis=1)
    for each, picks in zip(sweeps, points, strict=True):
        grid[each.columns] = each.values[:, picks]
    x = network.scaled(grid)[..., None].repeat(_BACKGROUND, axis=-1)
    others = np.delete(np.arange(len(x)), [k for each in sweeps for k in each.columns])
    order, outputs = np.argsort(network.fitted, kind="stable"), []
    for weights, shift in zip(network.round.weights.each(shifts.size), shifts, strict=False):
        rows = order[((np.arange(_BACKGROUND) + shift) / _BACKGROUND * order.size).astype(int)]
        x[others] = network.task.x[others[:, None, None], rows]
        outputs.append(weights.output(x.reshape(len(x), -1)))
    natural = network.problem.natural(np.array(outputs) + network.task.offset)
    return natural.reshape(-1, *shape, _BACKGROUND).mean(axis=-1)
