"""Any accepted kind of data, split into named columns, times and sites."""

import datetime
import re
import sys
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.columns import read_labels
from ocwprune.data.dates import is_cftime
from ocwprune.data.design import NESTING, Site, site_columns
from ocwprune.data.limits import check_rows
from ocwprune.errors import DataError, SettingsError, suggest

_TIME_NAME = re.compile(
    r"((water|hydro)[ _]?)?(year|yr)s?|(time[ _]?)?steps?|time|t|(month|week|day|hour)s?", re.I
)
_ISO_DATE = re.compile(r"\s*\d{4}[-/]\d\d([-/]\d\d([T ]\d\d:\d\d.*)?)?\s*")


@dataclass
class Table:
    """The user's data. The Series are never written to, and are read by position."""

    columns: dict[str, pd.Series]  # without the time and the site
    index: pd.Index
    times: pd.Index | None
    time: str | None  # the column that held `times`
    sites: pd.Series | pd.Index | None
    site: Site
    attrs: dict  # what the file reader left: notes, calendar

    @property
    def labelling(self) -> tuple[str | None, ...]:
        """The columns that held the sites and the times."""
        return *site_columns(self.site), self.time


def as_frame(data: Any, site: Site, lone_name: str = "x0") -> pd.DataFrame:
    """Return a DataFrame. `lone_name` is for a Series or 1-D array that has no name."""
    xarray = sys.modules.get("xarray")  # whoever holds a Dataset has imported it
    if xarray and isinstance(data, xarray.DataArray):
        data = data.to_dataset(name=lone_name if data.name is None else data.name)
    if xarray and isinstance(data, xarray.Dataset):
        from ocwprune.data.files import dataset_to_table

        check_rows(max((each.size for each in data.data_vars.values()), default=0))
        data = dataset_to_table(data, site_columns(site)[-1] if site else None)
    elif isinstance(data, pd.Series):
        data = data.to_frame(lone_name if data.name is None else data.name)
    elif isinstance(data, np.ndarray) and data.dtype.names:
        data = pd.DataFrame(data)
    elif not isinstance(data, pd.DataFrame):
        array = as_array(data, "The data")
        check_rows(len(array))
        names = [lone_name] if array.ndim == 1 else [f"x{i}" for i in range(array.shape[1])]
        data = pd.DataFrame(array, columns=names, copy=False)
    check_rows(len(data))
    return data


def as_array(values: Any, what: str) -> np.ndarray:
    if isinstance(values, np.ma.MaskedArray):
        return as_array(np.where(np.ma.getmaskarray(values), np.nan, values.data), what)
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise DataError(f"{what} has rows of unequal length. Fill the gaps with NaN.") from error
    if array.ndim not in (1, 2):
        raise DataError(
            f"{what} must be a DataFrame, a Series, an xarray Dataset or an array of one or two "
            f"dimensions, not this {type(values).__name__}. To use a file, call read_table first."
        )
    return array


def split_table(frame: pd.DataFrame, site: Site, time: str | None) -> Table:
    """Find the times and sites among the index levels and the columns."""
    attrs, index = frame.attrs, frame.index
    frame = pd.DataFrame(frame, copy=False)  # sheds attrs, which pandas copies for every column
    columns = {str(label): values for label, values in frame.items()}
    if len(columns) < frame.shape[1]:
        name = Counter(map(str, frame.columns)).most_common(1)[0][0]
        raise DataError(f"More than one column is named {name!r}. Rename or drop one.")
    # Unnamed levels get the names that a recipe finds them by in a later table.
    levels = {}
    for position, label in enumerate(index.names):
        level = index.get_level_values(position)
        unnamed = "time" if holds_dates(level) else "site" if index.nlevels == 2 else f"{position}."
        levels[unnamed if label is None else str(label)] = level

    def take(name: str, option: str) -> Any:
        if name not in columns and name not in levels:
            raise SettingsError(f"{option}={name!r} is not a column. {suggest(name, columns)}")
        level = levels.pop(name, None)
        return columns.pop(name, level)

    parts = [take(name, "site") for name in site_columns(site)]
    sites = _nested(parts) if len(parts) > 1 else parts[0] if parts else None
    if time is not None:
        times = pd.Index(take(time, "time"))
    elif dated := [name for name, level in levels.items() if holds_dates(level)]:
        times = levels.pop(dated[0])
    elif dated := [name for name, values in columns.items() if holds_dates(values)]:
        if len(dated) > 1:
            raise SettingsError(f"The columns {dated} all hold dates. Name the time with time=.")
        time = dated[0]
        times = pd.Index(columns.pop(time))
    elif len(counts := [name for name, level in levels.items() if _counts_time(level)]) == 1:
        times = levels.pop(counts[0])
    else:
        times = None
    if site is None and index.nlevels == 2 and times is not None and len(levels) == 1:
        site, sites = levels.popitem()
        columns.pop(site, None)
    return Table(columns, index, times, time, sites, site, attrs)


def _nested(parts: list[pd.Series | pd.Index]) -> pd.Index:
    """Join the labels, since plot 1 of one region is not plot 1 of another. A blank stays blank."""
    first, *inner = (
        pd.Index([*labels, None], "str")[codes] for codes, labels in map(read_labels, parts)
    )
    return first.str.cat(inner, sep=NESTING)


def holds_dates(values: pd.Series | pd.Index) -> bool:
    if values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype):
        return True
    if values.dtype.kind != "O":
        return False
    first = [each for each in values.array[:20] if pd.isna(each) is not True]
    return bool(first) and all(map(_is_date, first))


def _is_date(value: Any) -> bool:
    if isinstance(value, str):
        return _ISO_DATE.fullmatch(value) is not None and 1 <= int(value.strip()[5:7]) <= 12
    return isinstance(value, datetime.date) or is_cftime(value)


def _counts_time(level: pd.Index) -> bool:
    if level.dtype.kind in "iuf" and _TIME_NAME.fullmatch(str(level.name)):
        return level.dtype.kind != "f" or bool((level.dropna().to_numpy() % 1 == 0).all())
    return level.dtype.kind == "m"


def unused_name(name: str, taken: Container[str | None]) -> str:
    while name in taken:
        name += "_"
    return name
