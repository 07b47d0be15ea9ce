"""The season, shorter cycles and trend that any input must beat, since many series share them."""

import numpy as np
from scipy import fft, ndimage

from ocwprune.data.design import CALENDAR_KINDS
from ocwprune.model import basis
from ocwprune.selection.problem import Problem

_MOST_HARMONICS = 12
_MOST_BENDS = 6
_PADDING = 16  # of the periodogram, to place a line well inside its own width


class Calendar:
    """Curves of time, as rich as the target's own season and trend call for."""

    def __init__(self, problem: Problem) -> None:
        design, y, slack = problem.design, problem.y, 1 + problem.overlap
        if problem.overlap and problem.target_lags:
            # Slow curves in plenty would take over the work of a forecast's distant lags.
            lags = problem.target_lags
            latest = np.nan_to_num(problem.x[min(lags, key=lags.__getitem__)])
            y = y - latest * (latest @ y) / (latest @ latest)
        cycles, trends = [np.empty((0, y.size))], [np.empty((0, y.size))]
        for each in design.recipe.candidates:
            if each.kind in CALENDAR_KINDS:
                values = design.x[design.positions_of([each.name])]
                if each.kind == "trend":
                    trends.append(_trend(values[0], y, slack))
                else:
                    count = min(_MOST_HARMONICS, 1 + y.size // 25)
                    cycles.append(_enough(basis.harmonics(np.arctan2(*values), count), y, 2, slack))
        self._unnamed = basis.standardised(np.vstack([cycles[0], *problem.cycles.values()]))
        cycles.append(self._unnamed)
        # Undated rows can share a trend or a cycle as well, but its period has to be found.
        self.is_inferred = (
            design.recipe.clock.origin is None and problem.is_series and not problem.target_lags
        )
        if self.is_inferred and np.ptp(design.step):
            trends.append(_trend(design.step.astype(float), y))
            if len(design.sites) == 1:
                cycles.append(_spectral_lines(design.step, y))
        self._layout = problem.layout
        self.curves = np.concatenate(cycles + trends)
        # A bent trend cannot be told from red noise, so the error model is left to see it.
        self._fixed = np.concatenate(cycles + [each[:1] for each in trends])
        self._slow = 1 + sum(min(len(each), 2) for each in cycles) + len(trends) - 1
        # A candidate such as a weekend flag has first claim on its cycle.
        inferred = {f"curve of time {k}": each for k, each in enumerate(self.curves, start=1)}
        unnamed = inferred if self.is_inferred else problem.cycles
        self.unclaimed = {} if unnamed and any(map(self.could_be, problem.x)) else unnamed

    def could_be(self, values: np.ndarray) -> bool:
        """Whether a column is itself a clock, like a weekend flag or an undated table's month.

        No calendar candidate would stand for time there, so such a column need not beat the curves.
        """
        values = np.nan_to_num(values)
        if len(curves := self._unnamed):
            fitted = np.linalg.lstsq(curves @ curves.T, curves @ values)[0] @ curves
            return bool(np.var(values - fitted) < 0.1)
        if not self.is_inferred:
            return False
        is_smooth = np.mean(np.abs(np.diff(values, 2)) < 0.02) >= 0.8
        if is_smooth and np.unique(values).size > 2 and np.mean(values == np.median(values)) < 0.3:
            return True
        return bool(self.removed_from(values, np.arange(values.size))[0].var() < 0.03)

    def removed_from(self, residual: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """Return the residual less its cycles and straight trend, and the slow terms spent.

        Each site keeps its own level, or sites that follow one another would look like a trend.
        """
        if not len(self._fixed):
            return residual, 1
        curves = basis.standardised(self._fixed.take(rows, axis=1))
        if 1 < (sites := self._layout(rows).sites).count < rows.size / 2:
            curves = np.array([sites.centred(each) for each in curves])
        gram = curves @ curves.T + 1e-6 * rows.size * np.eye(len(curves))
        return residual - np.linalg.solve(gram, curves @ residual) @ curves, self._slow


def _trend(time: np.ndarray, y: np.ndarray, slack: float = 1.0) -> np.ndarray:
    span = 2 * (time - time.min()) / np.ptp(time) - 1
    bends = min(_MOST_BENDS, 1 + y.size // 60)
    return _enough(np.polynomial.legendre.legvander(span, bends).T[1:], y, 1, slack)


def _spectral_lines(step: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the harmonics of each period whose power towers over its neighbours'."""
    curves = np.empty((0, y.size))
    if (length := int(step[-1]) + 1) > 2 * y.size:
        return curves
    series, left = np.zeros(length), y - y.mean()
    for _ in range(min(4, y.size // 60)):
        series[step] = left
        power = np.abs(fft.rfft(series, _PADDING * length)) ** 2
        floor = ndimage.median_filter(power[::_PADDING], 25, mode="mirror")
        contrast = power / (np.repeat(floor, _PADDING)[: power.size] + 1e-12)
        # Chance alone gives about log2(length), and one long wave is a trend.
        eligible = (contrast > 10 + 2 * np.log2(length)) & (np.arange(power.size) >= 2 * _PADDING)
        if not eligible.any():
            break
        phase = 2 * np.pi * step * np.argmax(power * eligible) / (_PADDING * length)
        curves = np.concatenate([curves, _enough(basis.harmonics(phase, 4), left, 2)])
        left = left - np.linalg.lstsq(curves.T, left)[0] @ curves
    return curves


def _enough(curves: np.ndarray, y: np.ndarray, width: int, slack: float = 1.0) -> np.ndarray:
    """Return the leading curves, `width` at a time, up to the last set that tracks `y`.

    Overlapping errors make a slow curve's gain `slack` times larger by chance.
    """
    curves = basis.standardised(curves)
    root = np.linalg.cholesky(curves @ curves.T + 1e-6 * y.size * np.eye(len(curves)))
    gains = np.linalg.solve(root, curves @ y) ** 2
    noise = slack * max(y.var() - gains.sum() / y.size, 1e-12)
    surplus = np.cumsum(gains.reshape(-1, width).sum(axis=1) / noise - 1.5 * width)
    return curves[: width * (1 + int(np.argmax(surplus)))]
