"""How much more uncertain an estimate is than the likelihood says.

The error model is only ever roughly right. What it leaves (uneven spread, autocorrelation, too few
groups) is measured here along each estimate's own direction, and widens its test and its interval.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft, sparse

from ocwprune.selection.problem import Problem
from ocwprune.selection.quick_fit import QuickFit


class _Stratum(NamedTuple):
    """What varies between one grouping's groups, beyond what does between coarser ones."""

    axes: sparse.csc_array  # (groups, rows)
    freedom: float


class DesignEffect:
    """`basis` is orthonormal, and spans what was fitted to the whitened rows.

    `random_slopes` are series whose effect may differ from site to site.
    """

    def __init__(
        self,
        problem: Problem,
        fit: QuickFit,
        basis: np.ndarray,
        random_slopes: Sequence[np.ndarray] = (),
    ) -> None:
        rows, self.layout = fit.rows.size, fit.layout
        self.leverage = np.einsum("ij,ij->j", basis, basis)
        self.freedom = rows - len(basis)
        self.overlap = min(problem.overlap, rows // 4)
        self.is_series = problem.is_series
        self.strata: list[_Stratum] = []
        whitening = fit.optimum.linearised[0]
        unshrunk = whitening._replace(groups=whitening.groups[:0])
        shapes = [(each, np.ones(rows)) for each in fit.layout.groupings]
        spanning: list[sparse.csc_array] = []  # the strata so far, less those inside a later one
        for grouping, shape in shapes + [(fit.layout.sites, each) for each in random_slopes]:
            axes = grouping.axes(unshrunk.apply(shape))
            fitted, spent, beside = axes @ basis.T, 0.0, [axes]
            for coarser in spanning:
                shared = axes @ coarser.T
                fitted -= shared @ (coarser @ basis.T)
                spent += (overlap := shared.power(2).sum())
                if overlap < 0.99 * coarser.shape[0]:
                    beside.append(coarser)
            spanning = beside
            self.strata.append(_Stratum(axes, grouping.count - spent - (fitted**2).sum()))

    def __call__(
        self,
        direction: np.ndarray,
        residual: np.ndarray,
        variance: float,
        added: int = 0,
        target_lag: bool = False,
        overfitted: float = 0.0,
        for_interval: bool = False,
    ) -> tuple[float, float]:
        """Return the factor on the variance along a unit `direction`, and its degrees of freedom.

        `residual` is what is left once that direction is fitted, with `added` terms beyond the
        basis. Only a forecast's overlap counts against a `target_lag`, which has first claim on
        any autocorrelation. A direction that was itself fitted to the target may just have learnt
        the groups by heart, so what it took, `overfitted`, counts as their scatter. An interval
        has no power to lose, so it takes uneven spread at face value (Bell and McCaffrey, 2002).
        """
        squares = direction**2
        leverage = np.minimum(self.leverage + (squares if added else 0), 0.95)
        loads = squares * residual**2 / (1 - leverage) / variance
        factor = _beyond_chance(loads.sum(), 2 * np.sum((squares - squares.mean()) ** 2))
        freedom = float(self.freedom - added)
        if for_interval:
            factor = max(float(np.sum(loads / (1 - leverage))), 1.0)
            freedom = min(freedom, 1 / (squares @ squares + 1e-300))
        elif factor > 1:  # a few rows may carry the estimate; 3 is a Gaussian's kurtosis
            trust = 3 * loads.sum() ** 2 / (loads @ loads) / (1 - 1 / factor) ** 2
            freedom = min(freedom, trust)

        within, between = 1.0, []
        for axes, groups_freedom in self.strata:
            along, left = axes @ direction, axes @ residual
            direction, residual = direction - along @ axes, residual - left @ axes
            left = left + overfitted * along
            share = min(float(along @ along), within)
            own_freedom = max(groups_freedom - added * share, 0.5)
            spread = left @ left / own_freedom / variance
            if own_freedom < 1:  # the fit passes through every group, so `left` says nothing
                spread = max(spread, 1.0)
            spread *= self._serial_factor(along, left, target_lag)
            between.append((share * spread, own_freedom))
            within -= share
        factor *= self.layout.regional_factor(direction, residual)
        if self.is_series:
            factor *= self._serial_factor(direction, residual, target_lag)
        parts, freedoms = np.array([(within * factor, max(freedom, 1)), *between]).T
        total = max(parts.sum(), 1e-9)
        return total, total**2 / (parts**2 @ (1 / freedoms) + 1e-30)

    def _serial_factor(self, direction: np.ndarray, residual: np.ndarray, is_lag: bool) -> float:
        """Bartlett's formula: one plus twice the summed product of two autocorrelations."""
        reach = 0 if is_lag else min(residual.size // 8, int(4 * np.sqrt(residual.size)))
        if not (memory := max(reach, min(self.overlap, residual.size // 4))):
            return 1.0
        size = fft.next_fast_len(residual.size + memory, real=True)
        spectra = np.abs(fft.rfft(np.stack([direction, residual]), size)) ** 2
        covariances = fft.irfft(spectra, size)[:, : memory + 1]
        own, errors = covariances[:, 1:] / (covariances[:, :1] + 1e-30)
        lags = np.arange(1, memory + 1)
        own *= np.where(lags <= self.overlap, 1.0, np.minimum(1.0, 2 * (1 - lags / (memory + 1))))
        # Fitting slow terms makes distant errors look opposed, which must not cancel the overlap.
        summed = max(own @ errors, own[: self.overlap] @ errors[: self.overlap])
        return _beyond_chance(1 + 2 * summed, 4 * (own @ own) / residual.size)


def _beyond_chance(factor: float, variance: float) -> float:
    """Shrink a noisy factor to 1, as James and Stein would, so that clean data lose no power."""
    excess = factor - 1
    return 1 + max(excess - variance / excess, 0.0) if excess > 0 else 1.0
