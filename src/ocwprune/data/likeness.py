"""Measures of how closely two series agree, for finding copies."""

import numpy as np

from ocwprune.data.limits import MIN_ROWS


def runs_one_way(values: np.ndarray) -> bool:
    """A quick test that spares most columns a sort: do values far apart all rise, or all fall?"""
    values = values[~np.isnan(values)]
    change = values[len(values) // 2 :][: len(values) // 2] - values[: len(values) // 2]
    rises, falls = np.count_nonzero(change > 0), np.count_nonzero(change < 0)
    return bool(min(rises, falls) <= 0.05 * len(change))


def squared_correlations(values: np.ndarray) -> np.ndarray:
    """Correlate each pair of series over the rows that both have."""
    present = ~np.isnan(values)
    z = np.where(present, values, 0)
    mean = z.sum(axis=1, keepdims=True) / np.maximum(present.sum(axis=1, keepdims=True), 1)
    z = (z - mean) * present
    z = (z / np.maximum(np.abs(z).max(axis=1, keepdims=True), 1e-300)).astype(np.float32)
    weights = present.astype(np.float32)
    count, sums = np.maximum(weights @ weights.T, 1), z @ weights.T
    spread = (z * z) @ weights.T - sums**2 / count
    return (z @ z.T - sums * sums.T / count) ** 2 / np.maximum(spread * spread.T, 1e-12)


def is_copy(values: np.ndarray, twin: np.ndarray, threshold: float) -> bool:
    present = ~np.isnan(values)
    both = present & ~np.isnan(twin)
    # A twin that covers another period cannot stand in.
    return both.sum() >= present.sum() / 2 and correlation(values[both], twin[both]) > threshold


def same_order(a: np.ndarray, b: np.ndarray, threshold: float) -> bool:
    """Compare ranks, which one flood cannot dominate, also without a shared pile of zeros."""
    both = ~np.isnan(a + b)
    if both.sum() < MIN_ROWS / 2:
        return False
    a, b = rank(a[both]), rank(b[both])
    if correlation(a, b) <= threshold:
        return False
    ranks, counts = np.unique(b, return_counts=True)
    rest = b != ranks[counts.argmax()]
    return len(ranks) <= 2 or correlation(a[rest], b[rest]) > threshold


def rank(values: np.ndarray) -> np.ndarray:
    """Rank with ties averaged, sparing the slow import of `scipy.stats`."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[position]


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Return the size of the correlation, and 0 where a series is constant."""
    a, b = a - a.mean(), b - b.mean()
    scale = np.linalg.norm(a) * np.linalg.norm(b)
    return float(abs(a @ b) / scale) if scale else 0.0
