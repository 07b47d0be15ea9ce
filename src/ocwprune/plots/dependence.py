"""Partial dependence: the prediction as inputs are set, averaged over rows of the record."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ocwprune.plots import style
from ocwprune.results.network import FittedNetwork

_BACKGROUND = 40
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
    """Return the mean response as (draws, points of each sweep...), in the user's units."""
    # Rows at evenly spaced ranks of the prediction stand for the record better than random ones.
    order = np.argsort(network.fitted, kind="stable")
    rows = order[((np.arange(_BACKGROUND) + 0.5) / _BACKGROUND * order.size).astype(int)]
    shape = tuple(each.at.size for each in sweeps)
    points = np.indices(shape).reshape(len(sweeps), -1)
    values = np.tile(network.values[:, rows], points.shape[1])
    for each, picks in zip(sweeps, points, strict=True):
        values[each.columns] = each.values[:, picks].repeat(_BACKGROUND, axis=1)
    return network.response(values, draws).reshape(-1, *shape, _BACKGROUND).mean(axis=-1)
