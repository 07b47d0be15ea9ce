"""Monotone transforms that tame skew, and the standardising that follows them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

TRANSFORMS = ("auto", "none", "log", "sqrt", "asinh")
_SKEWED = 0.6  # skewness from which a transform is considered
_TAME_SKEW = 1.25
_TAME_PEAK = 7.0  # standard deviations; a one-node network reaches 6
_WIDTHS = (8.0, 2.0, 0.7, 0.25, 0.08, 0.02)  # in medians above the minimum, from mild to strong


@dataclass(frozen=True)
class Scale:
    """`(bend(direction * (value - anchor) / width) * direction - mean) / spread`.

    "log" bends by log(1 + u) and "sqrt" by 2 (sqrt(1 + u) - 1). Both go on as straight lines below
    the anchor, so zeros and new record lows are safe.
    """

    kind: str = "none"
    anchor: float = 0.0
    width: float = 1.0
    direction: float = 1.0  # -1 mirrors the bend, for a long left tail
    mean: float = 0.0
    spread: float = 1.0

    def forward(self, values: np.ndarray) -> np.ndarray:
        u = (values - self.anchor) * (self.direction / self.width)
        if self.kind == "asinh":
            u = np.arcsinh(u)
        elif self.kind != "none":
            above = np.maximum(u, 0)
            bent = np.log1p(above) if self.kind == "log" else 2 * (np.sqrt(1 + above) - 1)
            u = bent + np.minimum(u, 0)
        return (u * self.direction - self.mean) / self.spread

    def inverse(self, scaled: np.ndarray) -> np.ndarray:
        u = (scaled * self.spread + self.mean) * self.direction
        if self.kind == "asinh":
            u = np.sinh(u)
        elif self.kind != "none":
            above = np.maximum(u, 0)
            u = (np.expm1(above) if self.kind == "log" else above + above**2 / 4) + np.minimum(u, 0)
        return self.anchor + u * (self.width * self.direction)

    def stretch(self, scaled: np.ndarray) -> np.ndarray:
        """Return the user's units per scaled unit: the derivative of `inverse`."""
        u = (scaled * self.spread + self.mean) * self.direction
        above = np.maximum(u, 0)
        if self.kind == "none":
            return np.full_like(u, self.spread * self.width)
        if self.kind == "asinh":
            return np.cosh(u) * self.spread * self.width
        return (np.exp(above) if self.kind == "log" else 1 + above / 2) * self.spread * self.width

    def standardising(self, values: np.ndarray) -> Self:
        """Return the same transform, giving these values mean 0 and standard deviation 1."""
        bare = replace(self, mean=0.0, spread=1.0)
        bent = bare.forward(values[np.isfinite(values)])
        if bent.size == 0:
            return bare
        return replace(bare, mean=float(bent.mean()), spread=float(bent.std()) or 1.0)

    def describe(self, name: str) -> str:
        def plus(amount: float) -> str:
            return f"{name} {'-' if amount < 0 else '+'} {abs(amount):.4g}" if amount else name

        if self.kind == "asinh":
            return f"asinh(({plus(-self.anchor)}) / {self.width:.4g})"
        if self.direction < 0:
            return f"-{self.kind}({self.anchor + self.width:.4g} - {name})"
        return name if self.kind == "none" else f"{self.kind}({plus(self.width - self.anchor)})"


def input_scale(values: np.ndarray, transform: str) -> Scale:
    """Return the mildest transform that leaves an input neither very skewed nor very peaked."""
    values = values[np.isfinite(values)]
    if transform != "auto":
        return _chosen_scale(values, transform)
    for scale in _ladder(values):
        scaled = scale.forward(values)
        if abs(_skewness(scaled)) < _TAME_SKEW and np.abs(scaled).max(initial=0) < _TAME_PEAK:
            return scale
    if scale.kind == "none" and np.abs(scaled).max() >= _TAME_PEAK:
        return _tails_pulled_in(values, 1.0) or scale
    return scale


def _tails_pulled_in(values: np.ndarray, ranges: float) -> Scale | None:
    """Bend long tails or a stray value, but stay straight for so many interdecile `ranges`."""
    width = ranges * float(np.subtract(*np.quantile(values, [0.9, 0.1])))
    if width == 0 or np.unique(values).size <= 2:
        return None
    return Scale("asinh", float(np.median(values)), width).standardising(values)


def target_scale(y: np.ndarray, transform: str, x: Iterable[np.ndarray]) -> Scale:
    """Return the transform under which a quick regression on `x` makes `y` most likely.

    Skew alone is not reason enough: a hump plus even noise is skewed, and is best left as it is.
    """
    if transform != "auto":
        return _chosen_scale(y, transform)
    ladder = _ladder(y)
    # One wild reading can make the spread so large that every other row looks the same.
    if len(ladder) == 1 and (tamed := _tails_pulled_in(y, 3.0)) and y.std() > tamed.width:
        return tamed
    reachable = [each for each in ladder if np.abs(each.forward(y)).max() < _TAME_PEAK]
    ladder = reachable or ladder[-1:]
    if len(ladder) == 1:
        return ladder[0]
    every = slice(None, None, 1 + y.size // 5000)
    scaled = np.array([each.forward(y[every]) for each in ladder])
    terms = _pilot_terms(np.array([each[every].copy() for each in x]), scaled[len(ladder) // 2])
    residuals = scaled - np.linalg.lstsq(terms.T, scaled.T, rcond=1e-8)[0].T @ terms
    costs = [
        np.log(residual.std() + 1e-9) + np.log(each.stretch(values)).mean()
        for each, values, residual in zip(ladder, scaled, residuals, strict=True)
    ]
    if ladder[0].kind == "none":
        costs[0] -= 3 / scaled.shape[1]  # a transform has to earn its parameter
    return ladder[int(np.argmin(costs))]


def _pilot_terms(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return a constant, and the inputs and squared inputs that follow `y` most closely."""
    x = np.nan_to_num(x)
    terms = np.concatenate([x, x**2])
    terms = (terms - terms.mean(axis=1, keepdims=True)) / (terms.std(axis=1, keepdims=True) + 1e-12)
    closest = np.argsort(-np.abs(terms @ y), kind="stable")[: min(y.size // 8, 80)]
    return np.concatenate([np.ones((1, y.size)), terms[closest]])


def _skewness(scaled: np.ndarray) -> float:
    return float(np.mean(scaled * scaled * scaled)) if scaled.size else 0.0


def _ladder(values: np.ndarray) -> list[Scale]:
    """Return no transform and, for values with one long tail, ever stronger logarithms."""
    plain = _chosen_scale(values, "none")
    skewness = _skewness(plain.forward(values))
    if abs(skewness) < _SKEWED:
        return [plain]
    direction = float(np.sign(skewness))
    height = direction * values - (direction * values).min()
    low, tenth, middle, ninth, high = np.quantile(height, [0.02, 0.1, 0.5, 0.9, 0.98])
    positive = height[height > 0]
    if np.ptp(positive) == 0 or high - middle < 1.3 * (middle - low):
        return [plain]  # two-valued, or skewed only by a few strays
    if middle > 3 * (ninth - tenth) > 0:
        return [plain]  # strays on the short side as well, where a logarithm would be anchored
    anchor = float(values.min() if direction > 0 else values.max())
    typical = float(np.median(positive))
    # A strong logarithm would open a gulf between many tied zeros and the smallest flows.
    widths = _WIDTHS[:4] if positive.size < 0.95 * values.size else _WIDTHS
    bent = (Scale("log", anchor, typical * width, direction) for width in widths)
    return [plain, *(each.standardising(values) for each in bent)]


def _chosen_scale(values: np.ndarray, kind: str) -> Scale:
    if values.size == 0:
        return Scale()
    middle, least = float(np.median(values)), float(values.min())
    if kind in ("none", "asinh"):
        # Measured from the middle, so that a huge offset costs no precision.
        width = float(np.abs(values - middle).mean()) or 1.0
        return Scale(kind, middle, width).standardising(values)
    # For positive values this is the plain logarithm or root; otherwise it is shifted past zero.
    above = values[values > least] - least
    shift = float(np.quantile(above, 0.1)) if above.size else 1.0
    return Scale(kind, least, least if least > 0 else shift).standardising(values)
