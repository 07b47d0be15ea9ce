"""The linear map that turns correlated, unequal errors into independent, equal ones."""

from typing import NamedTuple, Self

import numpy as np

from ocwprune.compiled import compiled


class Whitening(NamedTuple):
    """Scale the rows, filter them in time, scale again, then shrink each group's mean."""

    before: np.ndarray  # (rows,)
    filters: np.ndarray  # (order + 1, order + 1): row m serves rows with m known predecessors
    restarts: np.ndarray  # (k, 2): each row that has fewer than `order` predecessors, and how many
    after: np.ndarray  # (rows,)
    groups: np.ndarray  # (groupings, rows): each row's groups, numbered through all groupings
    directions: np.ndarray  # (groupings, rows): the whitened constant, of unit length in each group
    shrinkage: np.ndarray  # (groups,)

    @classmethod
    def scaling(cls, weights: np.ndarray) -> Self:
        """Return the map that only multiplies each row by its weight."""
        restarts, groups = np.empty((0, 2), np.int64), np.empty((0, weights.size), np.int64)
        ones, directions = np.ones_like(weights), np.empty(groups.shape)
        return cls(weights, np.ones((1, 1)), restarts, ones, groups, directions, np.empty(0))

    def shrinking(self, labels: np.ndarray, direction: np.ndarray, shrinkage: np.ndarray) -> Self:
        """Return the map that goes on to shrink the groups of one more grouping."""
        return self._replace(
            groups=np.vstack([self.groups, labels + self.shrinkage.size]),
            directions=np.vstack([self.directions, direction]),
            shrinkage=np.r_[self.shrinkage, shrinkage],
        )

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Whiten one series, or each series of (series, rows)."""
        return self.apply_in_place(np.array(values, order="C"))

    def apply_in_place(self, values: np.ndarray) -> np.ndarray:
        _whiten_each(values.reshape(-1, self.before.size), *self)
        return values

    def log_jacobians(self) -> np.ndarray:
        """Return each row's part of the log determinant, which makes likelihoods comparable."""
        diagonal = np.full(self.before.size, self.filters[-1, 0])
        diagonal[self.restarts[:, 0]] = self.filters[self.restarts[:, 1], 0]
        shrunk = np.log1p(-self.shrinkage)[self.groups] * self.directions**2
        return np.log(self.before * diagonal * self.after) + shrunk.sum(axis=0)


@compiled
def whiten(
    values: np.ndarray,
    before: np.ndarray,
    filters: np.ndarray,
    restarts: np.ndarray,
    after: np.ndarray,
    groups: np.ndarray,
    directions: np.ndarray,
    shrinkage: np.ndarray,
) -> np.ndarray:
    rows, order = values.size, filters.shape[0] - 1
    out = np.empty(rows)
    for i in range(rows):
        out[i] = values[i] * before[i] * filters[order, 0]
    # Filter every row as if it had all its predecessors, which vectorises; then mend the others.
    for lag in range(1, order + 1):
        later, coefficient = out[lag:], filters[order, lag]
        for i in range(later.size):
            later[i] += coefficient * values[i] * before[i]
    for k in range(restarts.shape[0]):
        row, known = restarts[k, 0], restarts[k, 1]
        out[row] = 0.0
        for lag in range(known + 1):
            out[row] += filters[known, lag] * values[row - lag] * before[row - lag]
    for i in range(rows):
        out[i] *= after[i]
    for level in range(len(groups)):
        along = np.zeros(shrinkage.size)
        for i in range(rows):
            along[groups[level, i]] += directions[level, i] * out[i]
        for i in range(rows):
            out[i] -= shrinkage[groups[level, i]] * along[groups[level, i]] * directions[level, i]
    return out


@compiled
def _whiten_each(series: np.ndarray, *whitening: np.ndarray) -> None:
    for k in range(series.shape[0]):
        white = whiten(series[k], *whitening)
        for i in range(white.size):
            series[k, i] = white[i]


def whiten_transposed(values: np.ndarray, whitening: Whitening) -> np.ndarray:
    """Apply the transpose of the map, which carries a gradient back through it."""
    before, filters, restarts, after, groups, directions, shrinkage = whitening
    for labels, direction in zip(groups[::-1], directions[::-1], strict=True):
        along = np.bincount(labels, direction * values, shrinkage.size) * shrinkage
        values = values - direction * along[labels]
    known = np.full(values.size, len(filters) - 1)
    known[restarts[:, 0]] = restarts[:, 1]
    out = np.zeros(values.size)
    for lag in range(len(filters)):
        out[: values.size - lag] += (filters[known, lag] * after * values)[lag:]
    return out * before
