"""The season, daily cycle and trend that any input must beat, since many series share them."""

import numpy as np

from ocwprune.model import basis
from ocwprune.selection.problem import Problem

_MOST_HARMONICS = 12
_MOST_BENDS = 6


class Calendar:
    """Curves of time, as rich as the target's own season and trend call for."""

    def __init__(self, problem: Problem) -> None:
        rows = problem.y.size
        cycles, trends = [np.empty((0, rows))], [np.empty((0, rows))]
        for each in problem.design.recipe.candidates:
            values = problem.design.x[problem.design.positions_of([each.name])]
            if each.kind == "trend":
                time = (values[0] - values.min()) / np.ptp(values)
                bends = min(_MOST_BENDS, 1 + rows // 60)
                curves = np.polynomial.legendre.legvander(2 * time - 1, bends).T[1:]
                trends.append(_enough(curves, problem.y, 1))
            elif each.kind in ("season", "daily cycle"):
                curves = basis.harmonics(np.arctan2(*values), min(_MOST_HARMONICS, 1 + rows // 25))
                cycles.append(_enough(curves, problem.y, 2))
        self.curves = np.concatenate(cycles + trends)
        # A bent trend cannot be told from red noise, so the error model is left to see it.
        self._fixed = np.concatenate(cycles + [each[:1] for each in trends])
        self._slow = 1 + sum(min(len(each), 2) for each in cycles) + len(trends) - 1

    def removed_from(self, residual: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """Return the residual less its cycles and straight trend, and the slow terms spent."""
        if not len(self._fixed):
            return residual, 1
        curves = basis.standardised(self._fixed.take(rows, axis=1))
        gram = curves @ curves.T + 1e-6 * rows.size * np.eye(len(curves))
        return residual - np.linalg.solve(gram, curves @ residual) @ curves, self._slow


def _enough(curves: np.ndarray, y: np.ndarray, width: int) -> np.ndarray:
    """Return the leading curves, `width` at a time, up to the last set that tracks `y`."""
    curves = basis.standardised(curves)
    root = np.linalg.cholesky(curves @ curves.T + 1e-6 * y.size * np.eye(len(curves)))
    gains = np.linalg.solve(root, curves @ y) ** 2
    noise = max(y.var() - gains.sum() / y.size, 1e-12)
    surplus = np.cumsum(gains.reshape(-1, width).sum(axis=1) / noise - 1.5 * width)
    return curves[: width * (1 + int(np.argmax(surplus)))]
