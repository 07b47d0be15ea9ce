"""What missing values cost in rows, and which column is to blame."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ocwprune.data.design import Candidate

_COSTLY_SHARE = 0.2


def describe_gaps(gaps: Mapping[str, int], target: str) -> list[str]:
    """Return notes on the number of missing values in each column."""
    notes = []
    if gaps[target]:
        notes.append(f"Rows dropped as the target {target!r} is missing: {gaps[target]:,}.")
    if counts := [f"{n:,} in {name!r}" for name, n in gaps.items() if n and name != target]:
        notes.append(f"Missing values: {', '.join(counts)}.")
    return notes


def account_for_gaps(
    candidates: Sequence[Candidate], blocks: Mapping[str, np.ndarray], step: np.ndarray
) -> list[str]:
    """Return notes on the rows that are not complete."""
    rows = len(step)
    gaps: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(rows, bool))
    for each in candidates:
        if each.source is not None:
            gaps[each.source] |= np.isnan(blocks[each.name][0])
    lacking = np.sum(list(gaps.values()), axis=0, dtype=np.int16)
    complete = rows - np.count_nonzero(lacking)
    if complete == rows:
        return []
    notes = [
        f"{complete:,} of {rows:,} rows are complete over all candidates and lags. "
        "A candidate stops costing rows once it is pruned."
    ]
    # The first rows of a site lack their past, whichever column is lagged.
    later = step >= max(each.reach for each in candidates)
    costs = {name: np.count_nonzero(gap & later) for name, gap in gaps.items()}
    worst = sorted(costs, key=lambda name: (-costs[name], name))[:5]
    for name in worst:
        if costs[name] >= _COSTLY_SHARE * rows:
            alone = np.count_nonzero(gaps[name] & (lacking == 1))
            notes.append(
                f"Gaps in {name!r} cost {costs[name]:,} of {rows:,} rows "
                f"({costs[name] / rows:.0%}) while it is a candidate, {alone:,} of them otherwise "
                "complete. To use them, fill its gaps, lag it less or leave it out with inputs=."
            )
    return notes
