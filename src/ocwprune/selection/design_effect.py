"""How much more uncertain an estimate is than the likelihood says.

The error model is only ever roughly right. What it leaves (uneven spread, autocorrelation, too few
sites) is measured here along each estimate's own direction, and widens its test and its interval.
"""

import numpy as np
from scipy import fft

from ocwprune.selection.problem import Problem
from ocwprune.selection.quick_fit import QuickFit


class DesignEffect:
    """`basis` is orthonormal, and spans what was fitted to the whitened rows."""

    def __init__(self, problem: Problem, fit: QuickFit, basis: np.ndarray) -> None:
        rows, self.layout = fit.rows.size, fit.layout
        self.leverage = np.einsum("ij,ij->j", basis, basis)
        self.freedom = rows - len(basis)
        self.overlap = min(problem.overlap, rows // 4)
        self.memory = 0
        if problem.is_series:
            self.memory = max(min(rows // 8, int(4 * np.sqrt(rows))), self.overlap)
        self.site_direction = None
        if 1 < self.layout.sites < rows - 5:
            whitening = fit.optimum.linearised[0]._replace(site_shrinkage=np.empty(0))
            constant = whitening.apply(np.ones(rows))
            length = np.sqrt(self.layout.site_sums(constant**2))
            self.site_direction = constant / self.layout.per_row(length)
            spent = (self.layout.site_sums(basis * self.site_direction) ** 2).sum()
            self.site_freedom = self.layout.sites - spent

    def __call__(
        self,
        direction: np.ndarray,
        residual: np.ndarray,
        variance: float,
        added: int = 0,
        target_lag: bool = False,
    ) -> tuple[float, float]:
        """Return the factor on the variance along a unit `direction`, and its degrees of freedom.

        `residual` is what is left once that direction is fitted, with `added` terms beyond the
        basis. Only a forecast's overlap counts against a `target_lag`, which has first claim on
        any autocorrelation.
        """
        squares = direction**2
        leverage = np.minimum(self.leverage + (squares if added else 0), 0.95)
        loads = squares * residual**2 / (1 - leverage) / variance
        factor = _beyond_chance(loads.sum(), 2 * np.sum((squares - squares.mean()) ** 2))
        freedom = float(self.freedom - added)
        if factor > 1:  # a few rows may carry the estimate; 3 is a Gaussian's kurtosis
            trust = 3 * loads.sum() ** 2 / (loads @ loads) / (1 - 1 / factor) ** 2
            freedom = min(freedom, trust)

        share, site_variance, site_freedom = 0.0, 0.0, 1.0
        if self.site_direction is not None:
            along, left = self.layout.site_sums(
                np.stack([direction, residual]) * self.site_direction
            )
            share = min(float(along @ along), 1.0)
            site_freedom = max(self.site_freedom - added * share, 0.5)
            site_variance = left @ left / site_freedom / variance
            direction = direction - self.layout.per_row(along) * self.site_direction
            residual = residual - self.layout.per_row(left) * self.site_direction

        if memory := self.overlap if target_lag else self.memory:
            factor *= self._serial_factor(direction, residual, memory)
        within, between = (1 - share) * factor, share * site_variance
        total = max(within + between, 1e-9)
        return total, total**2 / (within**2 / max(freedom, 1) + between**2 / site_freedom + 1e-30)

    def _serial_factor(self, direction: np.ndarray, residual: np.ndarray, memory: int) -> float:
        """Bartlett's formula: one plus twice the summed product of two autocorrelations."""
        size = fft.next_fast_len(residual.size + memory, real=True)
        spectra = np.abs(fft.rfft(np.stack([direction, residual]), size)) ** 2
        covariances = fft.irfft(spectra, size)[:, : memory + 1]
        own, errors = covariances[:, 1:] / (covariances[:, :1] + 1e-30)
        lags = np.arange(1, memory + 1)
        own *= np.where(lags <= self.overlap, 1.0, np.minimum(1.0, 2 * (1 - lags / (memory + 1))))
        return _beyond_chance(1 + 2 * own @ errors, 4 * (own @ own) / residual.size)


def _beyond_chance(factor: float, variance: float) -> float:
    """Shrink a noisy factor to 1, as James and Stein would, so that clean data lose no power."""
    excess = factor - 1
    return 1 + max(excess - variance / excess, 0.0) if excess > 0 else 1.0
