"""The columns that hold the target's own past, also those that the user shifted by hand."""

import numpy as np
from scipy import fft

from ocwprune.data.design import Design

_PROBE = 2000  # rows searched for a shifted copy of the target


def find_target_lags(design: Design) -> dict[int, int]:
    """Return each such column's lag."""
    lags, suspects = {}, []
    for each in design.recipe.candidates:
        column = design.columns[each.columns[0]]
        if each.kind not in ("value", "sum", "mean") or not design.recipe.ordered:
            continue
        if each.source == design.recipe.target:
            lags[column] = each.lag or 1
        elif not each.lag:
            suspects.append(column)
    return lags | _shifted_copies(design, suspects) if suspects else lags


def _shifted_copies(design: Design, columns: list[int]) -> dict[int, int]:
    """Find the columns that repeat the target at some lag, in any units."""
    steps = np.nan_to_num(np.diff(design.x[columns, :_PROBE]))
    changes = np.diff(design.y[:_PROBE])
    size = fft.next_fast_len(2 * changes.size, real=True)
    agreement = fft.irfft(fft.rfft(steps, size) * fft.rfft(changes, size).conj(), size)
    likeliest = 1 + np.argmax(agreement[:, 1 : (changes.size + 1) // 2], axis=1)
    # Gaps spoil some rows. But a series with few distinct steps often matches by chance.
    needed = 0.6 if np.unique(changes).size > 20 else 0.95
    return {
        column: int(lag)
        for column, own, lag in zip(columns, steps, likeliest, strict=True)
        if _share_repeated(own[lag:], changes[:-lag]) > needed
    }


def _share_repeated(steps: np.ndarray, changes: np.ndarray) -> float:
    """Return the share of the target's changes that the steps repeat in one positive ratio."""
    ratios = steps[changes != 0] / changes[changes != 0]
    if ratios.size < 10 or (unit := np.median(ratios)) <= 0:
        return 0.0
    return float(np.mean(np.abs(ratios / unit - 1) < 1e-3))
