"""Errors whose correlation fades with distance, in uneven time or over a map.

Each row is predicted from its nearest earlier ones (Vecchia, 1988), which takes linear time.
"""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from scipy import spatial

_IN_TIME, _ON_A_MAP = 4, 8  # neighbours; those behind them add next to nothing
_NUGGETS = (0.003, 0.03, 0.1, 0.25, 0.5, 0.75)  # shares of the variance that no neighbour knows
_REACHES = 12  # tried, in even ratios from half the usual spacing to twice the extent
_TRIAL_ROWS = 1500  # enough to choose two parameters


@dataclass(frozen=True)
class Neighbours:
    points: np.ndarray  # (rows, dimensions)
    members: np.ndarray  # (rows, 1 + neighbours): the row, then earlier ones or -1
    _filters: dict[tuple[float, float], np.ndarray] = field(default_factory=dict)

    @classmethod
    def in_time(cls, time: np.ndarray, site: np.ndarray) -> Self:
        members = np.maximum(np.arange(time.size)[:, None] - np.arange(1 + _IN_TIME), -1)
        members[site[members] != site[:, None]] = -1
        return cls((time - time.min()).astype(float)[:, None], members)

    @classmethod
    def on_a_map(cls, points: np.ndarray) -> Self:
        """A scattered order lets the first rows carry the broad pattern (Guinness, 2018)."""
        order = np.lexsort(points.T)[np.random.default_rng(0).permutation(len(points))]
        members, start = np.full((len(points), 1 + _ON_A_MAP), -1), 1
        members[:, 0] = np.arange(len(points))
        while start < len(points):
            later = order[start : start + 1 + start // 8]
            count = min(_ON_A_MAP, start)
            nearest = spatial.KDTree(points[order[:start]]).query(
                points[later], [*range(1, count + 1)]
            )[1]
            members[later, 1 : 1 + count] = order[nearest]
            start += later.size
        return cls(points, members)

    def likeliest(self, residual: np.ndarray) -> tuple[float, float, float]:
        """Return the reach, the nugget, and their gain in deviance over independent errors."""
        rows, choices, filters = self._trials
        residual = residual - residual.mean()
        shocks = np.einsum("cij,ij->ci", filters, residual[self.members[rows]])
        left = (np.mean(shocks**2, axis=1) + 1e-300) / (np.mean(residual[rows] ** 2) + 1e-300)
        gains = 2 * np.log(filters[..., 0]).sum(axis=1) - rows.size * np.log(left)
        return *choices[np.argmax(gains)], float(gains.max())

    def filter(self, reach: float, nugget: float) -> np.ndarray:
        """Return each row's weights on its `members`, which give independent errors."""
        if (found := self._filters.get((reach, nugget))) is None:
            self._filters.clear()
            found = self._filters[reach, nugget] = _filter(
                self._distances(self.members), reach, nugget
            )
        return found

    @cached_property
    def _trials(self) -> tuple[np.ndarray, list[tuple[float, float]], np.ndarray]:
        rows = np.arange(0, len(self.points), 1 + len(self.points) // _TRIAL_ROWS)
        distances = self._distances(self.members[rows])
        extent, nearest = float(np.ptp(self.points, axis=0).max()) or 1.0, distances[:, 0, 1]
        apart = nearest[np.isfinite(nearest) & (nearest > 0)]
        spacing = np.quantile(apart, 0.25) if apart.size else extent
        choices = list(product(np.geomspace(spacing, 2 * extent, _REACHES).tolist(), _NUGGETS))
        return rows, choices, np.array([_filter(distances, *each) for each in choices])

    def _distances(self, members: np.ndarray) -> np.ndarray:
        points = self.points[members]
        distances = np.linalg.norm(points[:, :, None] - points[:, None], axis=-1)
        return np.where((members[:, :, None] < 0) | (members[:, None] < 0), np.inf, distances)


def _filter(distances: np.ndarray, reach: float, nugget: float) -> np.ndarray:
    correlation, own = (1 - nugget) * np.exp(-distances / reach), np.arange(distances.shape[1])
    correlation[:, own, own] = 1.0
    precision = np.linalg.solve(correlation, (own == 0).astype(float))
    return precision / np.sqrt(precision[:, :1])
