"""From the network's output to the target's distribution, in the user's units."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from ocwprune.data.scaling import Scale
from ocwprune.model.families import Family
from ocwprune.model.scatter import SHARES, Scatter

_POINTS = 1024  # of a tabulated curve, which keeps an exponential within a thousandth
_ALL_SHARES = np.arange(SHARES.size)
_NEWTON_STEPS = 30
_NEGLIGIBLE = 0.01  # as a share of a variance


@dataclass(frozen=True)
class Curve:
    """A function tabulated at even steps, which goes on straight past its ends."""

    start: float
    step: float
    values: np.ndarray

    @classmethod
    def of(cls, function: Callable[[np.ndarray], np.ndarray], seen: np.ndarray) -> Self:
        """Tabulate over the range of what was `seen`, and as far again on each side."""
        reach = np.ptp(seen) + 1e-6
        grid = np.linspace(seen.min() - reach, seen.max() + reach, _POINTS)
        return cls(grid[0], 3 * reach / (_POINTS - 1), function(grid))

    def __call__(self, at: np.ndarray) -> np.ndarray:
        place = (at - self.start) / self.step
        cell = place.astype(int).clip(0, _POINTS - 2)
        return self.values[cell] + (place - cell) * np.diff(self.values)[cell]

    def slope(self, at: np.ndarray) -> np.ndarray:
        cell = ((at - self.start) / self.step).astype(int)
        return (np.diff(self.values) / self.step).take(cell, mode="clip")


class Predictive(ABC):
    """A distribution of the target for each output, whose mean is true to the fitted rows.

    A fit on a logarithmic scale weighs small values as much as large ones, so its mean can be off
    where the large ones are. Each of `levels` therefore has a correction, which makes the predicted
    total of the rows around it the observed one. And if the means still vary so much that their
    average would predict better, their logarithms are damped until it would not.
    """

    levels: np.ndarray
    corrections: np.ndarray
    damping: float

    @abstractmethod
    def mean(self, outputs: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def quantiles(self, outputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Return (rows, shares), pooled over outputs of (draws, rows)."""

    @abstractmethod
    def draws(self, outputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Return the target at a share of each output's own distribution."""

    @abstractmethod
    def _match_totals(self, outputs: np.ndarray, y: np.ndarray) -> None:
        """Set the corrections."""

    def _calibrate(self, outputs: np.ndarray, y: np.ndarray) -> None:
        for damping in np.linspace(0, 1, 21):
            self.damping = float(damping)
            self._match_totals(outputs, y)
            if np.mean((y - self.mean(outputs).mean(axis=0)) ** 2) <= y.var() * (1 + 1e-12):
                return

    def _is_unbiased(self, outputs: np.ndarray, y: np.ndarray) -> bool:
        """Whether bias is negligible beside its standard error, and beside what is explained."""
        means = self.mean(outputs).mean(axis=0)
        limit = _NEGLIGIBLE * min(np.mean((y - means) ** 2) / y.size, means.var())
        return bool(np.mean(y - means) ** 2 <= limit + 1e-24 * y.var())

    def nudged(self, change: np.ndarray) -> Self:
        other = copy(self)
        other.corrections = self.corrections + change
        return other

    def correction_errors(self, outputs: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return rows whose independent normal multiples add up to the corrections' error.

        The spread of the posterior's own totals is taken off, as its draws already carry that.
        """
        centre, means, units = outputs.mean(axis=0), self.mean(outputs), np.eye(self.levels.size)
        near = np.array([np.interp(centre, self.levels, each) for each in units])
        observed = (near * (y - means.mean(axis=0)) ** 2) @ near.T
        sizes, axes = np.linalg.eigh(observed - np.atleast_2d(np.cov(near @ means.T)))
        moved = [self.nudged(1e-4 * each).mean(centre) - self.mean(centre) for each in units]
        response = near @ np.transpose(moved) / 1e-4
        return np.linalg.lstsq(response, axes * np.sqrt(np.maximum(sizes, 0)), rcond=1e-6)[0].T


class Measurements(Predictive):
    """The record's own residuals around the output, which keeps their skew and their tails.

    Corrections multiply the target's height above `origin`, so a zero stays a zero.
    """

    def __init__(
        self, scale: Scale, y: np.ndarray, outputs: np.ndarray, fitted: np.ndarray, spent: float
    ) -> None:
        self.scale, scaled, at_floor = scale, scale.forward(y), y == y.min()
        # A pile at the least value is a floor, such as a dry bed or a detection limit.
        at_floor &= np.count_nonzero(at_floor) > max(1, SHARES[0] * y.size)
        # A target that was never negative, such as a flow, must not be predicted so.
        self.least = y.min() if at_floor.any() else 0.0 if y.min() >= 0 else -np.inf
        self.origin = self.least if np.isfinite(self.least) else y.min() - y.std()
        # Residuals understate new errors, as a share of their variance was spent on the fit.
        residual = (scaled - fitted) / np.sqrt(max(1 - spent, 0.25))
        self.scatter = Scatter.fit(fitted, residual, at_floor)
        self.levels, self._usual = self.scatter.levels, y.mean() - self.origin
        self._mean_height = Curve.of(
            lambda grid: self._height(grid[:, None], _ALL_SHARES).mean(axis=1), scaled
        )
        self._calibrate(outputs, y)

    def mean(self, outputs: np.ndarray) -> np.ndarray:
        heights = np.maximum(self._mean_height(outputs), self.least - self.origin)
        return self.origin + heights * self._factor(outputs)

    def quantiles(self, outputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
        paired = outputs.T[:, _ALL_SHARES % len(outputs)]
        pooled = np.sort(self._height(paired, _ALL_SHARES) * self._factor(paired))
        return self.origin + pooled[:, (shares * SHARES.size).astype(int)]

    def draws(self, outputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
        picks = np.minimum(shares * SHARES.size, SHARES.size - 1).astype(int)
        return self.origin + self._height(outputs, picks) * self._factor(outputs)

    def _height(self, outputs: np.ndarray, picks: np.ndarray) -> np.ndarray:
        # Each draw is turned back on its own: the mean of logs is not the log of the mean.
        values = self.scale.inverse(self.scatter.around(outputs, picks))
        return np.maximum(values, self.least) - self.origin

    def _factor(self, outputs: np.ndarray) -> np.ndarray:
        factor = np.interp(outputs, self.levels, self.corrections)
        if self.damping:
            factor /= np.maximum(self._mean_height(outputs) / self._usual, 1e-6) ** self.damping
        return factor

    def _match_totals(self, outputs: np.ndarray, y: np.ndarray) -> None:
        count = self.levels.size
        self.corrections = np.ones(count)
        if count == 1 and self._is_unbiased(outputs, y):
            return
        share, below = np.modf(np.interp(outputs, self.levels, np.arange(count)).ravel())
        levels, shares = np.r_[below, below + 1].astype(int), np.r_[1 - share, share]
        seen, expected = (
            np.bincount(levels, shares * np.tile(each.ravel() - self.origin, 2))[:count]
            for each in (np.broadcast_to(y, outputs.shape), self.mean(outputs))
        )
        self.corrections = np.divide(seen, expected, out=np.ones(count), where=expected > 0)


class Outcomes(Predictive):
    """A presence or a count, from its family's own distribution. The correction is an intercept."""

    def __init__(
        self,
        family: Family,
        scale: Scale,
        y: np.ndarray,
        outputs: np.ndarray,
        noise: float,
        unknown: float = 0.0,
        held_out: np.ndarray | None = None,
    ) -> None:
        """`unknown` is the variance of absent levels. A `held_out` output sets the noise anew."""
        self.family, self.scale, self.noise, self.levels = family, scale, noise, np.zeros(1)
        self._flattening = family.flattening(unknown)
        self._calibrate(outputs, y)
        if held_out is not None:
            self.noise = family.fit_noise(scale.forward(y), self._link(held_out))

    def mean(self, outputs: np.ndarray) -> np.ndarray:
        return self.scale.inverse(self.family.mean(self._link(outputs)))

    def quantiles(self, outputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """The networks' scatter counts as extra dispersion."""
        link = self._link(outputs)[..., None]
        spread = np.sqrt(
            self.noise**2 + (1 + self.noise**2) * link.var(axis=0) * self.family.gain**2
        )
        return self.scale.inverse(self.family.quantile(link.mean(axis=0), spread, shares))

    def draws(self, outputs: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return self.scale.inverse(self.family.quantile(self._link(outputs), self.noise, shares))

    def _link(self, outputs: np.ndarray) -> np.ndarray:
        return (1 - self.damping) * self._flattening * outputs + self.corrections[0]

    def _match_totals(self, outputs: np.ndarray, y: np.ndarray) -> None:
        self.corrections, wanted = np.zeros(1), self.scale.forward(y).mean()
        for _ in range(_NEWTON_STEPS):
            if self._is_unbiased(outputs, y):
                return
            link = self._link(outputs)
            step = (wanted - self.family.mean(link).mean()) / self.family.mean_slope(link).mean()
            self.corrections += np.clip(step, -1 / self.family.gain, 1 / self.family.gain)
