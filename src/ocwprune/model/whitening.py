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
    # In place of `filters`, where rows are unevenly spaced: each row's weights on its neighbours.
    members: np.ndarray = np.empty((0, 0), np.int64)  # (rows, 1 + neighbours), the row itself first
    blends: np.ndarray = np.empty((0, 0))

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

    def unshrunk(self, values: np.ndarray) -> np.ndarray:
        """Undo the shrinking of groups in one whitened series."""
        values, growth = values.copy(), 1 - 1 / (1 - self.shrinkage)
        for labels, direction in zip(self.groups[::-1], self.directions[::-1], strict=True):
            _shrink(values, labels, direction, growth)
        return values

    def log_jacobians(self) -> np.ndarray:
        """Return each row's part of the log determinant, which makes likelihoods comparable."""
        diagonal = np.full(self.before.size, self.filters[-1, 0])
        diagonal[self.restarts[:, 0]] = self.filters[self.restarts[:, 1], 0]
        if self.blends.size:
            diagonal = self.blends[:, 0]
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
    members: np.ndarray,
    blends: np.ndarray,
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
    for row in range(len(members)):
        out[row] = 0.0
        for k in range(members.shape[1]):
            out[row] += blends[row, k] * values[members[row, k]] * before[members[row, k]]
    for i in range(rows):
        out[i] *= after[i]
    for level in range(len(groups)):
        _shrink(out, groups[level], directions[level], shrinkage)
    return out


@compiled
def _whiten_each(series: np.ndarray, *whitening: np.ndarray) -> None:
    for k in range(series.shape[0]):
        white = whiten(series[k], *whitening)
        for i in range(white.size):
            series[k, i] = white[i]


@compiled
def whiten_transposed(
    values: np.ndarray,
    before: np.ndarray,
    filters: np.ndarray,
    restarts: np.ndarray,
    after: np.ndarray,
    groups: np.ndarray,
    directions: np.ndarray,
    shrinkage: np.ndarray,
    members: np.ndarray,
    blends: np.ndarray,
) -> np.ndarray:
    """Apply the transpose of the map, which carries a gradient back through it."""
    rows, order = values.size, filters.shape[0] - 1
    pull, out = values.copy(), np.zeros(rows)
    for level in range(len(groups) - 1, -1, -1):
        _shrink(pull, groups[level], directions[level], shrinkage)
    for i in range(rows):
        pull[i] *= after[i]
    for row in range(len(members)):
        for k in range(members.shape[1]):
            out[members[row, k]] += blends[row, k] * pull[row]
        pull[row] = 0.0
    for k in range(restarts.shape[0]):
        row, known = restarts[k, 0], restarts[k, 1]
        for lag in range(known + 1):
            out[row - lag] += filters[known, lag] * pull[row]
        pull[row] = 0.0
    for lag in range(order + 1):
        later, coefficient = pull[lag:], filters[order, lag]
        for i in range(later.size):
            out[i] += coefficient * later[i]
    for i in range(rows):
        out[i] *= before[i]
    return out


@compiled
def _shrink(
    values: np.ndarray, labels: np.ndarray, direction: np.ndarray, shrinkage: np.ndarray
) -> None:
    along = np.zeros(shrinkage.size)
    for i in range(values.size):
        along[labels[i]] += direction[i] * values[i]
    for i in range(values.size):
        values[i] -= shrinkage[labels[i]] * along[labels[i]] * direction[i]
