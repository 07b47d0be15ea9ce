"""From the draws of the tested terms to each input's verdict. It sees nothing else."""

from collections.abc import Mapping

import numpy as np

from ocwprune.selection import intervals
from ocwprune.selection.problem import Unit
from ocwprune.selection.rounds import Tested


class Verdicts:
    """Each unit has its own alpha. A `nudge` scales distances from 0, as sampling error may."""

    def __init__(self, tested: Tested, alphas: Mapping[Unit, float], nudge: float = 1.0) -> None:
        self._labels, self._alphas = tested.labels, alphas
        self._draws = tested.draws.reshape(-1, tested.draws.shape[-1])
        self._distances = nudge * intervals.distance_from_zero(self._draws)

    def p_value(self, unit: Unit, distances: np.ndarray | None = None) -> float:
        """Return the alpha at which the unit's most distant HDI would just touch 0."""
        distances = self._distances if distances is None else distances
        tails = intervals.tail_mass(distances, self._labels["term_freedom"])
        own = np.isin(self._labels["term_input"], unit)
        return float((tails / self._labels["term_share"])[own].min()) * len(unit)

    def holding_zero(self) -> list[Unit]:
        return [unit for unit, alpha in self._alphas.items() if self.p_value(unit) > alpha]

    def to_prune(self) -> dict[Unit, float]:
        """Drop the weakest unit, condition the others' trends on that, and repeat.

        Two collinear inputs can each hold 0 although one of them is needed. Each dropped unit
        comes with the p-value that it had then.
        """
        trends = np.flatnonzero(np.strings.endswith(self._labels["term"].astype(str), ": trend"))
        scores = self._draws[:, trends] - self._draws[:, trends].mean(axis=0)
        scores /= np.linalg.norm(scores, axis=0) + 1e-300
        mean, covariance = self._distances[trends], scores.T @ scores
        left, dropped, distances = list(self._alphas), {}, self._distances.copy()
        while left:
            doubts = [self.p_value(unit, distances) / self._alphas[unit] for unit in left]
            if max(doubts) <= 1:
                break
            weakest = left.pop(int(np.argmax(doubts)))
            dropped[weakest] = self.p_value(weakest, distances)
            for column in np.flatnonzero(np.isin(self._labels["term_input"][trends], weakest)):
                slope = covariance[column] / (covariance[column, column] + 1e-9)
                mean = mean - slope * mean[column]
                covariance = covariance - np.outer(slope, covariance[column])
            distances[trends] = mean / np.sqrt(np.maximum(np.diag(covariance), 1e-9))
        return dropped
