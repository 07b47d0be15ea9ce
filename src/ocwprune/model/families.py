"""The kinds of target: how each is observed in PyMC, fitted, scored and drawn."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pymc as pm
from scipy import optimize, special, stats

from ocwprune.errors import DataError

_LEAST_VARIANCE = 1e-8  # of a standardised target; keeps a noise-free fit finite
_LARGEST_LINK = 30.0


@dataclass(frozen=True)
class Family(ABC):
    """`output` is the network's, and `noise` the one further parameter that a family may have."""

    gain: float = 1.0  # log odds or log mean for each unit of output

    name: ClassVar[str]
    noise_name: ClassVar[str | None] = None
    loss_name = "deviance"
    dtype = "int64"

    @abstractmethod
    def observe(self, output: Any, y: Any) -> None:
        """Declare the likelihood in the current PyMC model."""

    @abstractmethod
    def mean(self, output: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def mean_slope(self, output: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def variance(self, output: np.ndarray, noise: float) -> np.ndarray: ...

    @abstractmethod
    def deviance(self, y: np.ndarray, output: np.ndarray, noise: Any) -> np.ndarray:
        """Return minus twice each row's log likelihood."""

    @abstractmethod
    def quantile(self, output: np.ndarray, noise: Any, share: np.ndarray) -> np.ndarray:
        """Return the target's value below which `share` of its distribution lies."""

    def check(self, y: np.ndarray) -> None:  # noqa: B027
        """Refuse a target that this family cannot give."""

    def offset(self, y: np.ndarray) -> float:
        """Return what is added to the output, so that bounded weights can reach the target."""
        return 0.0

    def fit_noise(self, y: np.ndarray, output: np.ndarray) -> float:
        return 1.0

    def working(self, y: np.ndarray, output: np.ndarray, noise: float) -> tuple[np.ndarray, ...]:
        """Return each row's precision and its residual, both on the output's scale."""
        slope = self.mean_slope(output)
        return slope**2 / self.variance(output, noise), (y - self.mean(output)) / slope

    def flattening(self, variance: float) -> float:
        """Return the factor on the output that averages over unknown levels of this variance."""
        return 1.0

    def loss(self, y: np.ndarray, output: np.ndarray, noise: float) -> np.ndarray:
        """Return each held-out row's loss."""
        return self.deviance(y, output, noise)


class Gaussian(Family):
    """A measured quantity. The network gives its mean; `sigma` is the noise scale."""

    name = "gaussian"
    noise_name = "sigma"
    loss_name = "mean squared error"
    dtype = "float64"

    def observe(self, output: Any, y: Any) -> None:
        pm.Normal("y", mu=output, sigma=self._sigma(), observed=y, dims="row")

    def observe_shifted(self, output: Any, y: Any, shift: Any) -> None:
        """Declare the same likelihood, with a constant added to each row's log density."""
        parts = output, self._sigma(), shift
        pm.CustomDist("y", *parts, dist=_normal, logp=_shifted_logp, observed=y, dims="row")

    def _sigma(self) -> Any:
        return pm.HalfNormal("sigma", 1.0)

    def mean(self, output: np.ndarray) -> np.ndarray:
        return output

    def mean_slope(self, output: np.ndarray) -> np.ndarray:
        return np.ones_like(output)

    def variance(self, output: np.ndarray, noise: float) -> np.ndarray:
        return np.full_like(output, noise**2)

    def fit_noise(self, y: np.ndarray, output: np.ndarray) -> float:
        return float(np.sqrt(np.mean((y - output) ** 2) + _LEAST_VARIANCE))

    def deviance(self, y: np.ndarray, output: np.ndarray, noise: Any) -> np.ndarray:
        return ((y - output) / noise) ** 2 + np.log(2 * np.pi * noise**2)

    def loss(self, y: np.ndarray, output: np.ndarray, noise: float) -> np.ndarray:
        return (y - output) ** 2

    def quantile(self, output: np.ndarray, noise: Any, share: np.ndarray) -> np.ndarray:
        return output + noise * special.ndtri(share)


def _normal(mean: Any, sigma: Any, shift: Any, size: Any) -> Any:
    return pm.Normal.dist(mean, sigma, size=size)


def _shifted_logp(y: Any, mean: Any, sigma: Any, shift: Any) -> Any:
    return pm.logp(pm.Normal.dist(mean, sigma), y) + shift


class Binary(Family):
    """Presence or absence. The network gives the log odds."""

    name = "binary"

    def observe(self, output: Any, y: Any) -> None:
        pm.Bernoulli("y", logit_p=self.gain * output, observed=y, dims="row")

    def check(self, y: np.ndarray) -> None:
        if not np.isin(y, (0, 1)).all():
            raise DataError("A binary target needs just two values; choose another family.")

    def mean(self, output: np.ndarray) -> np.ndarray:
        return special.expit(np.clip(self.gain * output, -_LARGEST_LINK, _LARGEST_LINK))

    def mean_slope(self, output: np.ndarray) -> np.ndarray:
        return self.gain * self.variance(output, 1.0)

    def flattening(self, variance: float) -> float:
        # The logistic curve is close to a normal one of spread 1.7 (Zeger, Liang and Albert, 1988).
        return float(1 / np.sqrt(1 + variance * (self.gain / 1.7) ** 2))

    def variance(self, output: np.ndarray, noise: float) -> np.ndarray:
        return self.mean(output) * self.mean(-output)

    def deviance(self, y: np.ndarray, output: np.ndarray, noise: Any) -> np.ndarray:
        return 2 * (np.logaddexp(0, self.gain * output) - y * self.gain * output)

    def quantile(self, output: np.ndarray, noise: Any, share: np.ndarray) -> np.ndarray:
        return (share > self.mean(-output)).astype(float)


class Count(Family):
    """Negative binomial counts. The network gives the log mean; the variance is m + (d m)^2."""

    name = "count"
    noise_name = "dispersion"

    def observe(self, output: Any, y: Any) -> None:
        shape = pm.HalfNormal("dispersion", 2.0) ** -2
        mean = pm.math.exp(self.gain * output)
        pm.NegativeBinomial("y", mu=mean, alpha=shape, observed=y, dims="row")

    def check(self, y: np.ndarray) -> None:
        if (odd := y[(y < 0) | (y % 1 != 0)]).size:
            raise DataError(
                f"Counts are whole numbers from 0 up, but the target holds {odd[0]:g}. "
                'Use family="gaussian" for measured values.'
            )

    def offset(self, y: np.ndarray) -> float:
        return float(np.log(y.mean() + 1 / y.size)) / self.gain

    def mean(self, output: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(self.gain * output, -_LARGEST_LINK, _LARGEST_LINK))

    def mean_slope(self, output: np.ndarray) -> np.ndarray:
        return self.gain * self.mean(output)

    def variance(self, output: np.ndarray, noise: float) -> np.ndarray:
        mean = self.mean(output)
        return mean + (noise * mean) ** 2

    def fit_noise(self, y: np.ndarray, output: np.ndarray) -> float:
        best = optimize.minimize_scalar(
            lambda log_noise: self.deviance(y, output, np.exp(log_noise)).sum(),
            bounds=(-4, 2),
            options={"xatol": 0.01},
        )
        return float(np.exp(best.x))

    def deviance(self, y: np.ndarray, output: np.ndarray, noise: Any) -> np.ndarray:
        shape, mean = noise**-2, self.mean(output)
        ways = -np.log(y + shape) - special.betaln(shape, y + 1)
        return -2 * (ways - shape * np.log1p(mean / shape) - y * np.log1p(shape / mean))

    def quantile(self, output: np.ndarray, noise: Any, share: np.ndarray) -> np.ndarray:
        return stats.nbinom.ppf(share, noise**-2, 1 / (1 + self.mean(output) * noise**2))


FAMILIES: dict[str, Family] = {each.name: each for each in (Gaussian(), Binary(), Count())}
