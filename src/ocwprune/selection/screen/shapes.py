"""The curves by which a unit could matter, whether or not it is in the network."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ocwprune.model import basis
from ocwprune.model.rows import Grouping
from ocwprune.selection.problem import Problem, Unit

DEGREES = 8
_FINEST = 20
_FEW_GROUPS = 200
THRESHOLDS = np.array([0.12, 0.3, 0.7, 0.88])  # quantiles, each looking out to its own tail
_SIDES = np.sign(THRESHOLDS - 0.5)[:, None, None]


class OwnCurves[T](NamedTuple):
    """Each part is (curves, rows), or its size or positions."""

    line: T
    risen: T
    humps: T
    bends: T  # by degree, from 3 up
    ripples: T  # finer than the bends, where there are rows enough to show them
    hinges: T  # by threshold: how far each row lies past it
    steps: T  # and whether it does


class Shapes:
    """A unit's columns over the whole record, with gaps at the mean."""

    def __init__(self, problem: Problem, unit: Unit) -> None:
        design = problem.design
        self.positions = design.positions_of(unit)
        self._problem = problem
        self._phases, self._smooth = [], []
        for name in unit:
            positions = design.positions_of([name])
            if design.candidates[name].kind in ("circular", "season", "daily cycle"):
                self._phases.append(np.nan_to_num(np.arctan2(*design.x[positions])))
            elif not _is_two_valued(design.x[positions[0]]):
                self._smooth.append(self.positions.index(positions[0]))
        self.is_trend = [design.candidates[name].kind for name in unit] == ["trend"]
        self.is_target_lag = all(at in problem.target_lags for at in self.positions)

    def straight(self, rows: np.ndarray) -> np.ndarray:
        """Return the columns themselves, with NaN where missing."""
        return self._problem.x[self.positions].take(rows, axis=1)

    @cached_property
    def _risen(self) -> np.ndarray:
        return basis.rise(np.nan_to_num(self._problem.x[self.positions]))

    @cached_property
    def _first_waves(self) -> list[np.ndarray]:
        return [basis.first_wave(self._risen[column]) for column in self._smooth]

    @cached_property
    def _fixed_by(self) -> list[Grouping]:
        x, groupings = self._problem.x, self._problem.groupings
        return [each for each in groupings if all(each.fixes(x[at]) for at in self.positions)]

    @property
    def is_site_trait(self) -> bool:
        return any(each.kind == self._problem.places.kind for each in self._fixed_by)

    @property
    def has_few_occasions(self) -> bool:
        """Whether the unit only varies between sites, or between a few years or the like."""
        return self.is_site_trait or any(each.count < _FEW_GROUPS for each in self._fixed_by)

    def risen(self, rows: np.ndarray) -> np.ndarray:
        return self._risen.take(rows, axis=1)

    def humps(self, rows: np.ndarray) -> np.ndarray:
        """Return the curves of degree 2."""
        second = [basis.harmonics(phase[rows], 2)[2:] for phase in self._phases]
        return np.concatenate([basis.hump(self.risen(rows)[self._smooth]), *second])

    def curves(self, line: np.ndarray, rows: np.ndarray) -> OwnCurves[np.ndarray]:
        """Return every curve, given the columns themselves with their gaps filled."""
        risen, finest = self.risen(rows), min(_FINEST, rows.size // 15)
        ripples = basis.waves(self._first_waves[0][rows], finest) if self._smooth else line[:0]
        past = (_SIDES * (risen[self._smooth] - self._thresholds)).reshape(-1, rows.size)
        bends = self.bends(rows).reshape(-1, rows.size)
        return OwnCurves(
            line, risen, self.humps(rows), bends, ripples[DEGREES:], np.maximum(past, 0), past > 0
        )

    @cached_property
    def _thresholds(self) -> np.ndarray:
        return np.quantile(self._risen, THRESHOLDS, axis=1)[:, self._smooth, None]

    def bends(self, rows: np.ndarray, degree: int = DEGREES) -> np.ndarray:
        """Return the curves of each degree from 3 up, as (degrees, curves, rows)."""
        parts = [basis.waves(first[rows], degree)[2:, None] for first in self._first_waves]
        for phase in self._phases:
            parts.append(basis.harmonics(phase[rows], degree).reshape(degree, 2, -1)[2:])
        return np.concatenate([np.empty((degree - 2, 0, rows.size)), *parts], axis=1)


def _is_two_valued(values: np.ndarray) -> bool:
    low, high = np.nanmin(values), np.nanmax(values)
    return not ((values > low) & (values < high)).any()
