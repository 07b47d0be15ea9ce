"""Cells that stand for "no value": mask the usual codes, and name the doubtful ones."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from ocwprune.errors import SettingsError

# Set in `attrs` once the user has listed the codes, so that nobody asks a second time.
SETTLED = "missing_codes_settled"

# "None" is absent because it is a common level of a category.
BLANKS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "NULL", "null", "<NA>", "#N/A")

_NINES = re.compile(r"(-99+|999+)(\.9+)?")
_INTEGER_FILLS = (-32768, -32767, 32767, -2147483648, -2147483647, 2147483647)
_FLOAT_FILL = 1e20  # NetCDF and GIS fills start here; no measurement does
_CODES_AMONG_DATA = (-9999, -999, -99.9, -99, 999, 9999)


def mask_missing_codes(
    table: pd.DataFrame, missing: Sequence[float] | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table with codes as NaN, and a sentence for each column that changed.

    A usual code (-999, 9999 and the like) is masked where it stands apart from the column's
    other values. The values in `missing` are masked wherever they occur.
    """
    try:
        stated = [] if missing is None else np.asarray(missing, dtype=float).ravel().tolist()
    except TypeError, ValueError:
        raise SettingsError(f"missing must list numbers, as in [-200], not {missing!r}.") from None
    masked, notes = table.copy(deep=False), []
    for position, name, values in _numeric_columns(table):
        values, note = mask_values(name, values, stated)
        if note:
            notes.append(note)
            masked.isetitem(position, values)
    if missing is not None:
        masked.attrs[SETTLED] = True
    return masked, notes


def mask_values(name: str, raw: np.ndarray, stated: Sequence[float]) -> tuple[np.ndarray, str]:
    """Return one column with its codes as NaN, and a sentence on them if there were any."""
    values, codes = raw, [code for code in stated if _equals(raw, code).any()]
    for code in codes:
        values = np.where(_equals(values, code), np.nan, values)
    if usual := _usual_codes(values):
        values = np.where(np.isin(values, usual), np.nan, values)
    if not codes and not usual:
        return raw, ""
    count = np.count_nonzero(np.isnan(values)) - np.count_nonzero(np.isnan(raw))
    shown = " or ".join(f"{code:.7g}" for code in codes + usual)
    return values, f"{name!r} holds {shown} in {count} row(s), taken as missing."


def doubtful_codes(table: pd.DataFrame) -> dict[str, float]:
    """Return, by column, a value that may be a code. Call it after `mask_missing_codes`.

    It is empty for a table that was masked with a `missing` list, even an empty list.
    """
    if table.attrs.get(SETTLED):
        return {}
    found = {name: _doubtful_code(values) for _, name, values in _numeric_columns(table)}
    return {name: code for name, code in found.items() if code}


def describe_doubts(doubts: Mapping[str, float]) -> str:
    """Return the message that names doubtful codes and the option that settles them."""
    found = ", ".join(f"{code:.10g} in {name!r}" for name, code in doubts.items())
    codes = ", ".join(dict.fromkeys(f"{code:.10g}" for code in doubts.values()))
    return (
        f"These values stand apart from the rest and may be missing-value codes: {found}. "
        f"Pass missing=[{codes}] to treat them as missing, or missing=[] if they are real."
    )


def _numeric_columns(table: pd.DataFrame) -> Iterator[tuple[int, str, np.ndarray]]:
    for position, (name, column) in enumerate(table.items()):
        if column.dtype.kind in "iuf" and len(column):
            yield position, str(name), column.to_numpy(dtype=float, na_value=np.nan)


def _extremes(values: np.ndarray) -> tuple[float, float]:
    """Return the lowest and the highest value, or NaN if there is none."""
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


def _equals(values: np.ndarray, code: float) -> np.ndarray:
    # A code that was once stored in single precision is no longer exact.
    return (values == code) | (values == float(np.float32(code)))


def _is_usual(value: float) -> bool:
    if abs(value) >= _FLOAT_FILL:
        return bool(np.isfinite(value))
    spelt = f"{value:.7g}" if value % 1 else f"{value:.0f}"
    return value in _INTEGER_FILLS or _NINES.fullmatch(spelt) is not None


def _usual_codes(values: np.ndarray) -> list[float]:
    """Peel usual codes off both ends, and keep those that lie well outside what is left."""
    if not any(abs(end) >= 99 and (np.isinf(end) or _is_usual(end)) for end in _extremes(values)):
        return []
    rest, peeled = values[np.isfinite(values)], list[float]()
    while rest.size and (ends := [end for end in {rest.min(), rest.max()} if _is_usual(end)]):
        peeled += ends
        if len(peeled) > 8:  # so many are data, in very small units
            return []
        rest = rest[~np.isin(rest, ends)]
    if not rest.size:
        return [code for code in peeled if not 0 < code < 9999]
    return [code for code in peeled if _stands_apart(code, values, rest.min(), rest.max())]


def _stands_apart(code: float, values: np.ndarray, low: float, high: float) -> bool:
    if code < 0:
        return low >= 0 or code < min(1.5 * low, low - (high - low) / 2)
    # One flood can be several times the next, but it does not recur to the digit.
    return code > high * (2 if (values == code).sum() > 1 else 8) and code > 2 * high - low


def _doubtful_code(values: np.ndarray) -> float | None:
    low, high = _extremes(values)
    if np.isinf(low) or np.isinf(high):
        return _doubtful_code(values[np.isfinite(values)])
    code = _odd_low(values, low) or _odd_high(values, high) or _spike(values, low, high)
    if code is None or _is_trait(values, code):
        return None
    return float(f"{code:.7g}") if code % 1 else float(code)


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
