"""Cells that stand for "no value": the usual codes, and those that the user lists."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ocwprune.errors import SettingsError

# What the file reader leaves in `attrs`, so that `select` neither asks nor decides a second time.
SETTLED = "missing_codes_settled"  # the user listed the codes
NO_CODES = "no_missing_codes"  # the list was empty
FOUND = "missing_codes_found"  # those that were masked, by column

# "None" is absent because it is a common level of a category.
BLANKS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "NULL", "null", "<NA>", "#N/A")
FLOAT_FILL = 1e20  # NetCDF and GIS fills start here; no measurement does

_NINES = re.compile(r"(-99+|999+)(\.9+)?")
_INTEGER_FILLS = (-32768, -32767, 32767, -2147483648, -2147483647, 2147483647)
_ALL_USUAL = tuple(
    float(str(code))
    for code in (
        *_INTEGER_FILLS,
        *(
            f"{sign}{'9' * whole}.{'9' * decimals}"
            for sign, fewest in (("-", 2), ("", 3))
            for whole in range(fewest, 11)
            for decimals in range(max(8 - whole, 1))
        ),
    )
)


def mask_missing_codes(
    table: pd.DataFrame, missing: Sequence[float] | None = None, usual: bool | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table with codes as NaN, and a sentence for each column that had any.

    The values in `missing` are masked wherever they occur. A `usual` code (-999, 9999 and the
    like) is masked where it stands apart from the column's other values: by default, unless
    `missing` is empty.
    """
    try:
        stated = [] if missing is None else np.asarray(missing, dtype=float).ravel().tolist()
    except TypeError, ValueError:
        raise SettingsError(f"missing must list numbers, as in [-200], not {missing!r}.") from None
    usual = (missing is None or bool(stated)) if usual is None else usual
    masked, notes, found = table.copy(deep=False), [], {}
    for position, name, values in numeric_columns(table):
        values, codes, note = mask_values(name, values, stated, usual)
        notes += [note] if note else []
        if codes:
            found[name] = codes
            masked.isetitem(position, values)
    marks = {SETTLED: missing is not None, NO_CODES: not usual, FOUND: found}
    masked.attrs |= {key: value for key, value in marks.items() if value}
    return masked, notes


def mask_values(
    name: str, raw: np.ndarray, stated: Sequence[float], usual: bool
) -> tuple[np.ndarray, list[float], str]:
    """Return one column with its codes as NaN, those codes, and a sentence on them."""
    values, codes = raw, [code for code in stated if _equals(raw, code).any()]
    for code in codes:
        values = np.where(_equals(values, code), np.nan, values)
    apart = _usual_codes(values)
    shown = " or ".join(f"{code:.7g}" for code in codes + apart)
    if apart and not usual:
        return values, codes, f"{name!r} holds {shown}, taken as real because of missing=[]."
    if not shown:
        return raw, [], ""
    values = np.where(np.isin(values, apart), np.nan, values)
    count = np.count_nonzero(np.isnan(values)) - np.count_nonzero(np.isnan(raw))
    return values, codes + apart, f"{name!r} holds {shown} in {count} row(s), taken as missing."


def codes_beyond(values: np.ndarray) -> list[float]:
    """Return the usual codes that would stand apart from these values, in any later table."""
    low, high = extremes(values)
    return [code for code in _ALL_USUAL if _stands_apart(code, False, low, high)]


def numeric_columns(table: pd.DataFrame) -> Iterator[tuple[int, str, np.ndarray]]:
    for position, (name, column) in enumerate(table.items()):
        if column.dtype.kind in "iuf" and len(column):
            yield position, str(name), column.to_numpy(dtype=float, na_value=np.nan)


def extremes(values: np.ndarray) -> tuple[float, float]:
    """Return the lowest and the highest value, or NaN if there is none."""
    return np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)


def _equals(values: np.ndarray, code: float) -> np.ndarray:
    # A code that was once stored in single precision is no longer exact.
    return (values == code) | (values == float(np.float32(code)))


def _is_usual(value: float) -> bool:
    if abs(value) >= FLOAT_FILL:
        return bool(np.isfinite(value))
    spelt = f"{value:.7g}" if value % 1 else f"{value:.0f}"
    return value in _INTEGER_FILLS or _NINES.fullmatch(spelt) is not None


def _usual_codes(values: np.ndarray) -> list[float]:
    """Peel usual codes off both ends, and keep those that lie well outside what is left."""
    if not any(abs(end) >= 99 and (np.isinf(end) or _is_usual(end)) for end in extremes(values)):
        return []
    rest, peeled = values[np.isfinite(values)], list[float]()
    while rest.size and (ends := [end for end in {rest.min(), rest.max()} if _is_usual(end)]):
        peeled += map(float, ends)
        if len(peeled) > 8:  # so many are data, in very small units
            return []
        rest = rest[~np.isin(rest, ends)]
    if not rest.size:
        return [code for code in peeled if not 0 < code < 9999]
    low, high = rest.min(), rest.max()
    return [code for code in peeled if _stands_apart(code, (values == code).sum() > 1, low, high)]


def _stands_apart(code: float, recurs: bool, low: float, high: float) -> bool:
    if code < 0:
        return low >= 0 or code < min(1.5 * low, low - (high - low) / 2)
    # One flood can be several times the next, but it does not recur to the digit.
    return code > high * (2 if recurs else 8) and code > 2 * high - low
