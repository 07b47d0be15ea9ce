"""Values that may or may not be missing-value codes, which the user has to settle."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from ocwprune.data.missing import SETTLED, extremes, numeric_columns

_CODES_AMONG_DATA = (-9999, -999, -99.9, -99, 999, 9999)
_MOST_CODES = 8  # at one end of a column, such as -991 to -998 for the reasons of a gap
# One digit repeated (8888, -77.7), or nines that end in a reason (997, -9995).
_CODE_DIGITS = re.compile(r"-?([1-9])\1\.?\1[\d.]*(?<=\1)|-?99+\d|-([1-9])\2")
_ROUND_NEGATIVE = re.compile(r"-[1-9]\d?0+")


def doubtful_codes(table: pd.DataFrame) -> dict[str, list[float]]:
    """Return, by column, the values that may be codes. Call it after `mask_missing_codes`.

    It is empty for a table that was masked with a `missing` list, even an empty list.
    """
    if table.attrs.get(SETTLED):
        return {}
    found = {name: _doubtful_codes(values) for _, name, values in numeric_columns(table)}
    return {name: codes for name, codes in found.items() if codes}


def describe_doubts(doubts: Mapping[str, list[float]], masked: Mapping[str, list[float]]) -> str:
    """Name the doubtful codes and the option that settles them. Those `masked` must stay so."""

    def listed(by_column: Mapping[str, list[float]]) -> str:
        spelt = (f"{code:.10g}" for codes in by_column.values() for code in codes)
        return ", ".join(dict.fromkeys(spelt))

    found = "; ".join(f"{listed({name: codes})} in {name!r}" for name, codes in doubts.items())
    return (
        f"These values stand apart from the rest and may be missing-value codes: {found}. Pass "
        f"missing=[{listed(doubts)}] to treat them as missing, or missing=[{listed(masked)}] if "
        "they are real."
    )


def _doubtful_codes(values: np.ndarray) -> list[float]:
    low, high = extremes(values)
    if np.isinf(low) or np.isinf(high):
        return _doubtful_codes(values[np.isfinite(values)])
    if not (codes := _far_group(values, low, high)):
        code = _odd_low(values, low) or _odd_high(values, high) or _spike(values, low, high)
        codes = [code] if code else []
    return [_as_typed(code) for code in codes if not _is_trait(values, code)]


def _as_typed(code: float) -> float:
    return float(f"{code:.7g}") if code % 1 else float(code)


def _spelt_as_code(value: float) -> bool:
    spelt = f"{_as_typed(value):.10g}"
    return bool(_CODE_DIGITS.fullmatch(spelt) or _ROUND_NEGATIVE.fullmatch(spelt))


def _far_group(values: np.ndarray, low: float, high: float) -> list[float]:
    """Find values at either end that are spelt like codes, and lie a whole range from the rest.

    Several codes hide each other from a test of the most extreme value alone.
    """
    if not (_spelt_as_code(low) or _spelt_as_code(high)):
        return []
    levels = np.unique(values[~np.isnan(values)])
    below, above = (
        int(np.argmin([*map(_spelt_as_code, end[:_MOST_CODES]), False]))
        for end in (levels, levels[::-1])
    )
    rest = levels[below : levels.size - above]
    if rest.size < 2:
        return []
    # A flood may lie further above the rest than a frost can below it.
    reach = rest[-1] - rest[0]
    far = (levels < min(rest[0] - reach, 2 * rest[0])) | (levels > rest[-1] + 2 * reach)
    return levels[far & ((levels < 0) | (levels > 2 * rest[-1]))].tolist()


def _is_trait(values: np.ndarray, value: float) -> bool:
    """Whether a value recurs only as all the others do, like the area of the largest catchment."""
    known = values[~np.isnan(values)]
    counts = np.unique(known, return_counts=True)[1]
    stacked = np.count_nonzero(np.diff(known)) < counts.size
    interleaved = np.mean(counts == np.count_nonzero(known == value)) > 0.6
    return bool(np.median(counts) > 1 and (stacked or interleaved))


def _looks_typed(value: float) -> bool:
    """Codes have few digits, unlike a computed floor such as log(1e-6)."""
    return abs(value) >= 0.01 and (
        (value % 1 == 0 and abs(value) < 1e7) or abs(float(f"{value:.5g}") / value - 1) < 1e-7
    )


def _odd_low(values: np.ndarray, lowest: float) -> float | None:
    """Find a negative minimum that is the only negative value, or recurs far below the rest."""
    if lowest >= 0 or not _looks_typed(lowest):
        return None
    rest = values[values > lowest]
    if not rest.size:
        return None
    count, low, high = np.count_nonzero(values == lowest), rest.min(), rest.max()
    far = low - lowest > high - low and lowest < 2 * low
    if not (far and count > 1) and (low < 0 or not (far or count > 1)):
        return None
    levels, counts = np.unique(rest, return_counts=True)
    if levels.size < 5 and not (far and lowest <= -9):  # flags and classes
        return None
    if far:
        return lowest if count > 1 or rest.size >= 30 else None
    # Whole degrees that just dip below zero thin out evenly; rain piles up at zero instead.
    adjoins = low - lowest <= 3 * np.diff(levels[:5]).max()
    thins_out = count <= 3 * counts[0] + 2 and counts[0] <= 3 * counts[1] + 2
    return None if adjoins and thins_out else lowest


def _odd_high(values: np.ndarray, highest: float) -> float | None:
    """Find a maximum that recurs far above the rest."""
    if highest <= 1 or not _looks_typed(highest) or np.count_nonzero(values == highest) < 3:
        return None
    rest = values[values < highest]
    if not rest.size or highest < 2.5 * rest.max() - 1.5 * min(rest.min(), 0):
        return None
    return highest if np.unique(rest).size >= 5 else None


def _spike(values: np.ndarray, low: float, high: float) -> float | None:
    """Find a usual code within the data's range that is far commoner than its neighbours."""
    for code in _CODES_AMONG_DATA:
        if low <= code <= high and (count := np.count_nonzero(values == code)) >= 5:
            levels, counts = np.unique(
                values[(values != code) & ~np.isnan(values)], return_counts=True
            )
            nearest = np.argsort(np.abs(levels - code))[:10]
            if levels.size >= 10 and count >= 5 * counts[nearest].max():
                return code
    return None
