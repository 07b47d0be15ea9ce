"""From the draws of the tested terms to each input's verdict. It sees nothing else."""

from collections.abc import Sequence

import numpy as np

from ocwprune.selection import intervals
from ocwprune.selection.problem import Unit
from ocwprune.selection.rounds import Tested


class Verdicts:
    """`count` units share alpha. A `nudge` scales each distance from 0, as sampling error may."""

    def __init__(self, tested: Tested, count: int, nudge: float = 1.0) -> None:
        self._labels, self._count = tested.labels, count
        self._draws = tested.draws.reshape(-1, tested.draws.shape[-1])
        self._distances = nudge * intervals.distance_from_zero(self._draws)

    def p_value(self, unit: Unit, distances: np.ndarray | None = None) -> float:
        """Return the alpha at which the unit's most distant HDI would just touch 0."""
        distances = self._distances if distances is None else distances
        tails = intervals.tail_mass(distances, self._labels["term_freedom"])
        own = np.isin(self._labels["term_input"], unit)
        return float((tails / self._labels["term_share"])[own].min()) * len(unit) * self._count

    def holding_zero(self, units: Sequence[Unit], alpha: float) -> list[Unit]:
        return [unit for unit in units if self.p_value(unit) > alpha]

    def to_prune(self, units: Sequence[Unit], alpha: float) -> list[Unit]:
        """Drop the weakest unit, condition the others' trends on that, and repeat.

        Two collinear inputs can each hold 0 although one of them is needed.
        """
        trends = np.flatnonzero(np.strings.endswith(self._labels["term"].astype(str), ": trend"))
        scores = self._draws[:, trends] - self._draws[:, trends].mean(axis=0)
        scores /= np.linalg.norm(scores, axis=0) + 1e-300
        mean, covariance = self._distances[trends], scores.T @ scores
        left, dropped, distances = list(units), [], self._distances.copy()
        while left:
            p_values = [self.p_value(unit, distances) for unit in left]
            if max(p_values) < alpha:
                break
            dropped.append(left.pop(int(np.argmax(p_values))))
            for column in np.flatnonzero(np.isin(self._labels["term_input"][trends], dropped[-1])):
                slope = covariance[column] / (covariance[column, column] + 1e-9)
                mean = mean - slope * mean[column]
                covariance = covariance - np.outer(slope, covariance[column])
            distances[trends] = mean / np.sqrt(np.maximum(np.diag(covariance), 1e-9))
        return dropped
