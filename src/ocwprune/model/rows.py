"""Where the rows of a fit lie: in time, and in groups whose rows may share an error."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ocwprune.data.design import NESTING
from ocwprune.model.neighbours import Neighbours

_JITTER = 0.25  # of the usual interval, as between months or fortnightly visits
_EVEN = 0.8
_EMPTIEST = 10  # cells of date by site for each row, past which sites seldom share a date


@dataclass(frozen=True)
class Grouping:
    """Rows that share a level: sites, dates, clusters, patches of the map, or stretches of time.

    With a `shape`, each row takes that multiple of its level. One such group is a curve.
    """

    kind: str  # "site", "region", "date", "cluster", "patch", "drift", "cycle" or "wave"
    labels: np.ndarray  # (rows,): from 0 up, with none unused
    shape: np.ndarray | None = None
    keys: np.ndarray = field(default_factory=lambda: np.empty(0))  # what each group stands for

    @classmethod
    def by(cls, kind: str, values: np.ndarray) -> Self:
        keys, labels = np.unique(values, return_inverse=True)
        return cls(kind, labels, keys=keys)

    def take(self, rows: np.ndarray) -> Grouping:
        used, labels = np.unique(self.labels[rows], return_inverse=True)
        return Grouping(self.kind, labels, keys=self.keys[used] if self.keys.size else self.keys)

    @property
    def loads(self) -> np.ndarray:
        return np.ones(self.labels.size) if self.shape is None else self.shape

    @property
    def names(self) -> np.ndarray:
        """A different name for each level of each term."""
        if self.shape is not None:
            return self.keys
        if self.kind in ("site", "region"):
            return np.array([f"{self.kind} {key.replace(NESTING, ' / ')}" for key in self.keys])
        return np.array([f"{self.kind} {k + 1} of {self.count}" for k in range(self.count)])

    @cached_property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def is_informative(self) -> bool:
        """With one group, or about one row to each, a group's effect cannot be told apart."""
        return 1 < self.count <= self.labels.size - 5

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.labels, values)

    def centred(self, values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
        """Return the values less each group's weighted mean."""
        weights = np.broadcast_to(weights, values.shape)
        return values - (self.sums(weights * values) / self.sums(weights))[self.labels]

    def spread_out(self, values: np.ndarray) -> np.ndarray:
        """Return (groups, rows), with each group's values among zeros."""
        return values * (self.labels == np.arange(self.count)[:, None])

    def unit_lengths(self, values: np.ndarray) -> np.ndarray:
        """Return the values scaled to unit length within each group."""
        return values / np.sqrt(self.sums(values**2) + 1e-300)[self.labels]

    def axes(self, values: np.ndarray) -> sparse.csc_array:
        """Return orthonormal (groups, rows), each of which follows the values within its group."""
        return sparse.csc_array(
            (self.unit_lengths(values), self.labels, np.arange(values.size + 1))
        )

    def fixes(self, values: np.ndarray) -> bool:
        """Whether a series, its gaps aside, is constant within every group."""
        known = np.isfinite(values)
        typical = np.zeros(self.count)
        typical[self.labels[known]] = values[known]
        return bool((typical[self.labels] == values)[known].all())


@dataclass(frozen=True)
class Rows:
    time: np.ndarray  # in any unit
    site: np.ndarray
    groupings: tuple[Grouping, ...] = ()  # informative ones, those with the fewest groups first
    points: np.ndarray | None = None  # (rows, 2) on a map, if most rows have one of their own

    @cached_property
    def predecessors(self) -> np.ndarray:
        """How many rows lie directly before each one, at the usual interval and in one site."""
        index, within, intervals = (
            np.arange(self.time.size),
            np.diff(self.site) == 0,
            np.diff(self.time),
        )
        usual = np.median(intervals[within]) if within.any() else 1
        follows = np.r_[False, within & (np.abs(intervals - usual) <= _JITTER * usual)]
        return index - np.maximum.accumulate(np.where(follows, 0, index))

    @property
    def is_even(self) -> bool:
        """Whether nearly all rows follow each other at one interval, blank rows aside."""
        return int(np.sum(self.predecessors > 0)) >= _EVEN * (self.time.size - self.sites.count)

    @cached_property
    def neighbours(self) -> Neighbours:
        if self.points is not None:
            return Neighbours.on_a_map(self.points)
        return Neighbours.in_time(self.time, self.site)

    @cached_property
    def sites(self) -> Grouping:
        return Grouping("site", np.r_[0, np.cumsum(np.diff(self.site) != 0)])

    def regional_factor(self, direction: np.ndarray, residual: np.ndarray) -> float:
        """Return the factor on an estimate's variance from sites that move together on each date.

        Each date's direction is paired with the errors of all other dates, which show how sites
        covary but owe nothing to the estimate.
        """
        dates = next((each for each in self.groupings if each.kind == "date"), None)
        if not dates or dates.count < 4 or self.sites.count < 2:
            return 1.0
        if dates.count * self.sites.count > _EMPTIEST * direction.size:
            return 1.0
        own, errors = np.zeros((2, dates.count, self.sites.count))
        own[dates.labels, self.sites.labels] = direction
        errors[dates.labels, self.sites.labels] = residual
        if dates.count < self.sites.count:
            paired = np.sum((own @ errors.T) ** 2)
        else:
            paired = np.sum((own.T @ own) * (errors.T @ errors))
        paired -= np.sum(np.sum(own * errors, axis=1) ** 2)
        alone = np.sum(own**2, axis=0) @ np.sum(errors**2, axis=0) - np.sum((own * errors) ** 2)
        return max(float(paired / (alone + 1e-300)), 1.0)
