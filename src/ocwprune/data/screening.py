"""Candidates that no network should see: empty, constant, copies of each other or of the target."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from ocwprune.data.design import Candidate, LeftOut
from ocwprune.data.limits import MIN_ROWS

_SAME = 0.9995  # the correlation above which two series are one
_SAME_AS_TIME = 1 - 1e-7  # a count of days copies the trend; a steadily rising series does not
_ALIKE = 0.995  # the squared correlation, on a sample, that earns a look at all rows
_SAMPLE = 1_000  # rows on which copies are first looked for
_MIN_SHARE = 0.05  # of the rows must have a value


def emptiness(block: np.ndarray, sparse_allowed: bool = False) -> str | None:
    """Say why values of shape (columns, rows) can tell nothing."""
    if not len(block):
        return "constant, apart from levels too rare to judge"
    rows = block.shape[1]
    if rows > 10 * _SAMPLE:  # nearly every column passes on a sample, with room to spare
        some = block[0, :: rows // _SAMPLE]
        some = some[~np.isnan(some)]
        if len(some) > _SAMPLE / 2 and np.ptp(some) > 1e-9 * np.abs(some).max():
            return None
    present = rows - np.count_nonzero(np.isnan(block[0]))
    if not present:
        return "has no values"
    if not sparse_allowed and present < max(min(MIN_ROWS, rows / 2), _MIN_SHARE * rows):
        return f"nearly empty: {present:,} of {rows:,} rows have a value"
    low, high = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    return "constant" if (high - low <= 1e-15 * np.abs(high)).all() else None


def find_leaks(
    candidates: Sequence[Candidate],
    blocks: Mapping[str, np.ndarray],
    y: np.ndarray,
    target: str,
    kept: Collection[str],
) -> list[LeftOut]:
    """Find the columns that are a monotone function of the target at the same time."""
    sample = _sample(len(y), 5 * _SAMPLE)
    ascending = sample[np.argsort(y[sample])]
    leaking = set()
    for each in candidates:
        if each.source is not None and each.reach == 0 and len(blocks[each.name]) == 1:
            values = blocks[each.name][0]
            if _runs_one_way(values[ascending]) and _in_step(values, y, sample):
                leaking.add(each.source)
    own = {(each.kind, each.lag, each.window): each for each in candidates if each.source == target}
    left_out = []
    for each in candidates:
        if each.source not in leaking or each.name in kept:
            continue
        if not each.lag:
            reason = f"likely leak: {each.source!r} is the target in disguise; keep= overrides this"
            left_out.append(LeftOut(each.name, reason))
        elif twin := own.get((each.kind, each.lag, each.window)):
            left_out.append(LeftOut(each.name, f"a copy of {twin.name!r}", twin.name))
    return left_out


def _in_step(values: np.ndarray, y: np.ndarray, sample: np.ndarray) -> bool:
    rows = sample[(sample > 0) & ~np.isnan(values[sample])]
    if not _same_order(values[rows], y[rows], _SAME):
        return False
    # The user's own lag of a smooth target is just as alike, but is closer to the row before.
    ranks = _ranks(values[rows])
    return _correlation(ranks, _ranks(y[rows])) >= _correlation(ranks, _ranks(y[rows - 1]))


def _runs_one_way(values: np.ndarray) -> bool:
    """A quick test that spares most columns a sort: do values far apart all rise, or all fall?"""
    values = values[~np.isnan(values)]
    change = values[len(values) // 2 :][: len(values) // 2] - values[: len(values) // 2]
    rises, falls = np.count_nonzero(change > 0), np.count_nonzero(change < 0)
    return bool(min(rises, falls) <= 0.05 * len(change))


def find_twins(
    ranked: Sequence[Candidate], blocks: Mapping[str, np.ndarray], kept: Collection[str]
) -> list[LeftOut]:
    """Find the candidates that copy one from another column, earlier in `ranked`."""
    if len({each.source for each in ranked}) < 2:
        return []
    sample = _sample(blocks[ranked[0].name].shape[1], _SAMPLE)
    values = np.array([_one_series(each, blocks[each.name][:, sample]) for each in ranked])
    likeness = np.tril(_squared_correlations(values), -1)
    sources = pd.factorize(np.array([each.source or each.name for each in ranked], object))[0]
    likeness[sources[:, None] == sources] = 0  # lags of a smooth series are alike, but not copies
    left_out = []
    for i in np.flatnonzero(likeness.max(axis=1) > _ALIKE).tolist():
        each = ranked[i]
        if each.name in kept:
            continue
        # In a smooth series every lag is alike: prefer the same lag, and then the closest.
        near = np.flatnonzero(likeness[i] > _ALIKE).tolist()
        for j in sorted(near, key=lambda j: (ranked[j].lag != each.lag, -likeness[i, j]))[:3]:
            twin = ranked[j]
            threshold = _SAME if twin.source is not None else _SAME_AS_TIME
            a, b = (_one_series(one, blocks[one.name]) for one in (each, twin))
            if _same_order(values[i], values[j], 0.99) and _is_copy(a, b, threshold):
                left_out.append(LeftOut(each.name, f"a copy of {twin.name!r}", twin.name))
                likeness[:, i] = 0
                break
    return left_out


def _sample(rows: int, size: int) -> np.ndarray:
    if rows <= size:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, size, replace=False))  # no aliasing


def _one_series(candidate: Candidate, block: np.ndarray) -> np.ndarray:
    """Reduce a candidate's columns to one series, which is the same for its copies."""
    if len(block) == 1:
        return block[0]
    mixed = np.sqrt(np.arange(1, len(block) + 1)) @ block
    if candidate.kind != "category":
        return mixed
    codes = pd.factorize(mixed)[0]  # numbered by first appearance, whatever they are called
    return np.where(codes < 0, np.nan, codes * 0.618 % 1)


def _squared_correlations(values: np.ndarray) -> np.ndarray:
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


def _is_copy(values: np.ndarray, twin: np.ndarray, threshold: float) -> bool:
    present = ~np.isnan(values)
    both = present & ~np.isnan(twin)
    # A twin that covers another period cannot stand in.
    return both.sum() >= present.sum() / 2 and _correlation(values[both], twin[both]) > threshold


def _same_order(a: np.ndarray, b: np.ndarray, threshold: float) -> bool:
    """Compare ranks, which one flood cannot dominate, also without a shared pile of zeros."""
    both = ~np.isnan(a + b)
    if both.sum() < MIN_ROWS / 2:
        return False
    a, b = _ranks(a[both]), _ranks(b[both])
    if _correlation(a, b) <= threshold:
        return False
    ranks, counts = np.unique(b, return_counts=True)
    rest = b != ranks[counts.argmax()]
    return len(ranks) <= 2 or _correlation(a[rest], b[rest]) > threshold


def _ranks(values: np.ndarray) -> np.ndarray:
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[position]


def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    a, b = a - a.mean(), b - b.mean()
    scale = np.linalg.norm(a) * np.linalg.norm(b)
    return float(abs(a @ b) / scale) if scale else 0.0
