"""One column of a table as numbers or as levels."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.doubts import describe_doubts, doubtful_codes
from ocwprune.data.missing import BLANKS, FLOAT_FILL, mask_values
from ocwprune.errors import DataError

_COMMA_NUMBER = re.compile(r"-?\d[\d.]*,\d[\d,.]*")
_LIMIT = re.compile(r"[<>\u2264\u2265]=?\s*-?[\d.,]+")


@dataclass(frozen=True)
class Column:
    """Float64 values with NaN for missing. Those of a category are positions in `levels`."""

    values: np.ndarray
    levels: tuple[str, ...] | None = None

    def count_gaps(self) -> int:
        return int(np.count_nonzero(np.isnan(self.values)))


def label(value: Any) -> str:
    """Spell a level or site, so that 3 stays "3" in a column that a gap has made float."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    return str(value).strip()


def read_labels(values: pd.Series | pd.Index, missing: Sequence = ()) -> tuple[np.ndarray, Any]:
    """Return each row's position in the sorted labels, -1 where it is blank, and the labels."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # cells that hold lists
        codes, distinct = pd.factorize(values.map(str))
    spelt = [label(each) for each in distinct.tolist()]
    labels = tuple(sorted(set(spelt) - set(BLANKS) - set(map(label, missing))))
    position = {each: i for i, each in enumerate(labels)}
    return np.array([*(position.get(each, -1) for each in spelt), -1])[codes], labels


def read_column(series: pd.Series, categorical: bool = False, missing: Sequence = ()) -> Column:
    """Read numbers, also those stored as text. Anything else becomes levels.

    Numeric categories stay numbers until their missing codes are masked: see `as_category`.
    """
    kind = series.dtype.kind
    if kind in "iuf" or (kind == "b" and not categorical):
        return Column(series.to_numpy(np.float64, na_value=np.nan))
    if kind == "m" and not categorical:
        return Column((series / pd.Timedelta(days=1)).to_numpy(np.float64))
    codes, levels = read_labels(series, missing)
    if not categorical:
        numbers = _as_numbers(levels)
        if not np.isnan(numbers).any():
            return Column(np.append(numbers, np.nan)[codes])
    return Column(np.where(codes < 0, np.nan, codes), levels)


def as_category(column: Column) -> Column:
    if column.levels is not None:
        return column
    codes, levels = read_labels(pd.Index(column.values))
    return Column(np.where(codes < 0, np.nan, codes), levels)


def mask_codes(
    columns: dict[str, Column], missing: Sequence, usual: bool, periods: Mapping[str, float]
) -> tuple[list[str], dict[str, list[float]]]:
    """Replace the entries of `columns` that hold codes or infinities by masked copies.

    Return notes, and the codes found in each column.
    """
    stated = [code for code in missing if not isinstance(code, str)]
    notes, range_notes, found = [], [], {}
    for name, column in columns.items():
        if column.levels is not None:
            continue
        values, found[name], note = mask_values(name, column.values, stated, usual)
        notes += [note] if note else []
        bad, what = np.abs(values) >= FLOAT_FILL, "infinite values"
        if period := periods.get(name):
            # Half a turn below zero is allowed, for angles given as -180 to 180.
            bad = (values < -period / 2) | (values > period)
            what = f"values outside its circle of {period:g}"
        if bad.any():
            range_notes.append(f"{name!r} has {bad.sum():,} {what}, taken as missing.")
            values = np.where(bad, np.nan, values)
        columns[name] = Column(values)
    return notes + range_notes, found


def refuse_doubtful_codes(columns: Mapping[str, Column], masked: Mapping[str, list[float]]) -> None:
    numbers = {name: each.values for name, each in columns.items() if each.levels is None}
    if doubts := doubtful_codes(pd.DataFrame(numbers, copy=False)):
        raise DataError(describe_doubts(doubts, masked))


def _as_numbers(levels: tuple[str, ...]) -> np.ndarray:
    if set(levels) <= {"False", "True"}:
        return np.array([each == "True" for each in levels], np.float64)
    return pd.to_numeric(np.array(levels, object), errors="coerce").astype(np.float64)


def refuse_stray_text(
    name: str, column: Column, index: pd.Index, numeric: bool = False, otherwise: str = ""
) -> None:
    """Refuse text in a column of measurements, or in one that has to be `numeric`."""
    if column.levels is None:
        return
    rows = np.flatnonzero(~np.isnan(column.values))
    codes = column.values[rows].astype(np.int64)
    is_word = np.isnan(_as_numbers(column.levels))
    is_text = is_word[codes]
    # One word, such as "<0.1" or "Variable", may fill most rows of a measurement.
    words = sum(not _LIMIT.fullmatch(level) for level in np.array(column.levels)[is_word])
    numeric = numeric or bool(np.count_nonzero(~is_word) > 2 * words)
    with_commas = [level for level in column.levels if _COMMA_NUMBER.fullmatch(level)]
    if len(with_commas) > len(column.levels) / 2:
        raise DataError(
            f"Column {name!r} holds numbers with commas, such as {with_commas[0]!r}. Read the file "
            f"with read_table, or convert them.{otherwise}"
        )
    if is_text.any() and (numeric or is_text.mean() < 0.5):
        first = is_text.argmax()
        raise DataError(
            f"Column {name!r} should hold numbers, but row {index[rows[first]]} holds "
            f"{column.levels[codes[first]]!r} (text cells: {is_text.sum():,}). Correct the cell, "
            f"or list the text in missing= if it marks a gap.{otherwise}"
        )


def is_boolean(series: pd.Series) -> bool:
    return series.dtype.kind in "bO" and pd.api.types.infer_dtype(series) == "boolean"


def recode(name: str, column: Column, codes: dict[str, int]) -> np.ndarray:
    """Give each level the number that `codes` has for it."""
    assert column.levels is not None
    lookup = np.array([*(codes.get(level, -1) for level in column.levels), np.nan])
    positions = np.nan_to_num(column.values, nan=-1).astype(np.int64)
    values = lookup[positions]
    if (unseen := values < 0).any():
        raise DataError(
            f"Column {name!r} has the level {column.levels[positions[unseen.argmax()]]!r}, which "
            f"the selection never saw. Use one of {sorted(codes)[:20]}, or leave the cell blank."
        )
    return values
