"""Candidates that no network should see: empty, constant, copies of each other or of the target."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from ocwprune.data.design import Candidate, LeftOut
from ocwprune.data.findings import Findings, list_some
from ocwprune.data.likeness import (
    correlation,
    is_copy,
    rank,
    runs_one_way,
    same_order,
    squared_correlations,
)
from ocwprune.data.limits import MIN_ROWS
from ocwprune.errors import DataError

_SAME = 0.9995  # the correlation above which two series are one
_SAME_AS_TIME = 1 - 1e-7  # a count of days copies the trend; a steadily rising series does not
_ALIKE = 0.995  # the squared correlation, on a sample, that earns a look at all rows
_SAMPLE = 1_000  # rows on which copies are first looked for
_MIN_SHARE = 0.05  # of the rows must have a value


def screen(
    candidates: Sequence[Candidate],
    blocks: Mapping[str, np.ndarray],
    y: np.ndarray,
    target: str,
    *,
    keep: Collection[str],
    named: Collection[str],
    gaps: Mapping[str, int],
    findings: Findings,
) -> list[Candidate]:
    """Return the candidates worth a network's time, and add the others to `findings`.

    Among copies, a column that is `named` in the options stays, and then one with few `gaps`.
    """
    kept = {each.name for each in candidates if each.name in keep or each.source in keep}

    def remaining() -> list[Candidate]:
        gone = {each.name for each in findings.left_out}
        return [each for each in candidates if each.name not in gone]

    def precedence(each: Candidate) -> tuple:
        # The name comes last, so that the order of the columns never decides.
        source = each.source or ""
        claims = (each.name in kept, not source, source == target, source in named)
        return [not claim for claim in claims], gaps.get(source, 0), len(source), source

    for each in candidates:
        if reason := emptiness(blocks[each.name], sparse_allowed=each.name in kept):
            findings.leave_out(each.name, reason)
    leaks = _find_leaks(remaining(), blocks, y, target, kept)
    findings.left_out += leaks
    if names := [each.name for each in leaks if each.twin is None]:
        findings.notes.append(
            f"Left out as a likely leak: {list_some(names)}, in step with the target "
            f"{target!r} in every row. Use keep= for a real input."
        )
    findings.left_out += _find_twins(sorted(remaining(), key=precedence), blocks, kept)
    if all(each.source is None for each in remaining()):
        reasons = "".join(f"{each.name!r}: {each.reason}. " for each in findings.left_out[:5])
        raise DataError(
            f"There are no candidates. {reasons}Add input columns, or ask for the target's own "
            "past with lags=."
        )
    return remaining()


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


def _find_leaks(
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
            if runs_one_way(values[ascending]) and _in_step(values, y, sample):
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
    if not same_order(values[rows], y[rows], _SAME):
        return False
    # The user's own lag of a smooth target is just as alike, but is closer to the row before.
    ranks = rank(values[rows])
    return correlation(ranks, rank(y[rows])) >= correlation(ranks, rank(y[rows - 1]))


def _find_twins(
    ranked: Sequence[Candidate], blocks: Mapping[str, np.ndarray], kept: Collection[str]
) -> list[LeftOut]:
    """Find the candidates that copy one from another column, earlier in `ranked`."""
    if len({each.source for each in ranked}) < 2:
        return []
    sample = _sample(blocks[ranked[0].name].shape[1], _SAMPLE)
    values = np.array([_one_series(each, blocks[each.name][:, sample]) for each in ranked])
    likeness = np.tril(squared_correlations(values), -1)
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
            if same_order(values[i], values[j], 0.99) and is_copy(a, b, threshold):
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
