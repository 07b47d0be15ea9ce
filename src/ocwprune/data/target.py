"""Find the target, by its name or its values, and read it as numbers."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.candidates import source_of
from ocwprune.data.columns import (
    Column,
    as_category,
    is_boolean,
    mask_codes,
    read_column,
    recode,
    refuse_stray_text,
)
from ocwprune.data.design import CALENDAR_KINDS, site_columns
from ocwprune.data.limits import MIN_ROWS
from ocwprune.data.names import as_named
from ocwprune.data.options import DataOptions
from ocwprune.data.screening import emptiness
from ocwprune.data.table import Table, as_array, as_frame, split_table, unused_name
from ocwprune.errors import DataError, SettingsError, suggest

_ABSENCE = re.compile(
    r"(no|not|non|none|nil|zero|abs|absent|absence|false|neg|negative|below|empty|vacant|dry)\b"
    r"|non.?det|un(det|occ|seen|obs|inf|rec|suit)|<"
    r"|(n|a|0|-|n\W?d\W?|b\W?d\W?l?\W?|b?lo[dq])$",
    re.I,
)


def table_with_target(data: Any, target: Any, options: DataOptions) -> tuple[Table, str]:
    """Return the table, with the target among its columns, and the target's name."""
    site, time = options.site, options.time
    frame = as_frame(data, site, lone_name="y" if target is None else "x0")
    frame = as_named(frame, [target if isinstance(target, str) else None, *_named_in(options)])
    by_name = target is None or np.isscalar(target) or isinstance(target, tuple)
    if by_name and (not isinstance(target, tuple) or target in list(frame.columns)):
        table = split_table(frame, site, time)
        if target is None and len(table.columns) != 1:
            raise SettingsError(f"Name the target column. {suggest('', table.columns)}")
        name = next(iter(table.columns)) if target is None else str(target)
        if name in table.labelling:
            raise SettingsError(f"{name!r} holds the sites or the times. Choose another target.")
        if name not in table.columns:
            raise DataError(f"The target {name!r} is not a column. {suggest(name, table.columns)}")
        return table, name

    values = _target_series(target, len(frame))
    if isinstance(target, pd.Series | pd.DataFrame) and not values.index.equals(frame.index):
        if isinstance(data, np.ndarray | list):
            frame = frame.set_axis(values.index)
        else:
            values = _aligned(values, frame.index)
    table = split_table(frame, site, time)
    name = "y" if values.name is None else str(values.name)
    namesake = table.columns.get(name)
    if namesake is None or not namesake.array.equals(values.array):
        name = unused_name(name, {*table.columns, *table.labelling})
    table.columns[name] = values
    return table, name


def _named_in(options: DataOptions) -> list[str | None]:
    asked = [name for name in options.asked if name not in CALENDAR_KINDS]
    labelling = (*site_columns(options.site), options.time, *(options.coordinates or ()))
    return [*labelling, *map(source_of, asked), *chain(*options.columns_by_option().values())]


def _target_series(target: Any, rows: int) -> pd.Series:
    if not isinstance(target, pd.Series | pd.DataFrame):
        array = as_array(target, "The target")
        name = getattr(target, "name", None)
        target = pd.Series(array, name=name) if array.ndim == 1 else pd.DataFrame(array)
        if isinstance(target, pd.DataFrame) and target.shape[1] == 1:
            target = target[0].rename(name)
    if isinstance(target, pd.DataFrame):
        if target.shape[1] != 1:
            raise DataError(f"The target has {target.shape[1]} columns. Pass one at a time.")
        target = target.iloc[:, 0]
    if len(target) != rows:
        raise DataError(
            f"The target has {len(target):,} values, but the data have {rows:,} rows. "
            "Pass one value per row, or the name of a column."
        )
    return target


def _aligned(values: pd.Series, index: pd.Index) -> pd.Series:
    if not (values.index.is_unique and index.is_unique and index.isin(values.index).all()):
        raise DataError(
            "The target's index differs from the table's. Join them into one table, or pass "
            "target.to_numpy() to pair the rows by position."
        )
    return values.reindex(index)


def read_target(
    name: str, series: pd.Series, options: DataOptions
) -> tuple[Column, tuple[str, ...]]:
    """Return the values, and (absent, present) where the target is text or boolean."""
    if name in options.known:
        raise SettingsError(f"The target {name!r} cannot be known in advance. Drop it from known=.")
    if name in (options.circular or ()):
        raise SettingsError(f"The target {name!r} cannot be circular. Use its sine or cosine.")
    column = read_column(series, is_boolean(series), options.missing or ())
    if name in options.categorical or isinstance(series.dtype, pd.CategoricalDtype):
        _refuse_classes(name, column, options.missing)
    if column.levels is None:
        return column, ()
    if len(column.levels) > 2:
        refuse_stray_text(name, column, series.index)
        raise DataError(
            f"The target {name!r} is text with {len(column.levels):,} values, such as "
            f"{column.levels[0]!r}. It must be numbers, or have two values: compare one level "
            "with the rest."
        )
    levels = sorted(column.levels, key=lambda level: (not _is_absence(level), level.lower()))
    return Column(recode(name, column, {level: i for i, level in enumerate(levels)})), tuple(levels)


def _is_absence(level: str) -> bool:
    return _ABSENCE.match(level.replace("_", " ")) is not None


def _refuse_classes(name: str, column: Column, missing: Sequence | None) -> None:
    masked = {name: column}
    mask_codes(masked, missing or (), missing != (), {})
    if (count := len(as_category(masked[name]).levels or ())) > 2:
        raise DataError(
            f"The target {name!r} is categorical with {count:,} classes, which no family models. "
            "Compare one class with the rest or, if its numbers are amounts, make it a plain "
            "numeric column and leave it out of categorical=."
        )


def rows_with_target(name: str, values: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(~np.isnan(values))
    if len(rows) < MIN_ROWS:
        raise DataError(
            f"Only {len(rows)} rows have a value of the target {name!r}, and at least {MIN_ROWS} "
            "are needed. Use a longer record."
        )
    if emptiness(values[None], sparse_allowed=True):
        raise DataError(
            f"The target {name!r} is constant, so nothing can explain it. Choose another column "
            "or period."
        )
    return rows
