"""`read_tables`: put several files side by side, matched on time and site."""

import os
from collections import ChainMap
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ocwprune.data.files.options import ReadOptions
from ocwprune.data.files.reader import read_file, read_table
from ocwprune.data.missing import FOUND
from ocwprune.errors import DataError, SettingsError, suggest

_TIME = "\0time"  # a key that no column is named
_PERIODS = {"a day": ("D", 1, 1), "a month": ("M", 28, 31), "a year": ("Y", 365, 366)}


def read_tables(paths: Sequence[str | os.PathLike[str]], **options: Any) -> pd.DataFrame:
    """Read files with `read_table`'s options, and join them on time, and on `site` if given.

    Every time of every file is kept, oldest first, so that forcing from before the first flow
    can serve as its lags. `names` applies to the files that have no header.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not paths:
        raise SettingsError("There is no file to read. Name at least one.")
    if len(paths) == 1:
        return read_table(paths[0], **options)
    settings = ReadOptions.from_keywords(options)
    tables = {str(path): read_file(path, settings, alone=False) for path in paths}
    return join_tables(tables, settings.site)


def join_tables(tables: dict[str, pd.DataFrame], site: str | None) -> pd.DataFrame:
    """Join tables that `read_file` gave, keyed by their paths."""
    if site is not None and not any(site in table for table in tables.values()):
        columns = [name for table in tables.values() for name in table]
        raise SettingsError(f"No file has a column {site!r}. {suggest(site, columns)}")
    notes = [f"{path}: {note}" for path, table in tables.items() for note in table.attrs["notes"]]
    attrs = {key: value for table in tables.values() for key, value in table.attrs.items()}
    step = _shared("steps", {path: _step(path, table, site) for path, table in tables.items()})
    zones = {path: "a time zone" if t.index.tz else "no time zone" for path, t in tables.items()}
    _shared("kinds of time", zones)
    if step in _PERIODS:
        _align_stamps(tables, _PERIODS[step][0], notes)
    calendars = {table.attrs.get("calendar") for table in tables.values()}
    if len(calendars) > 1:  # a real 29 February is among the rows, so it counts
        del attrs["calendar"]
    _refuse_shared_columns(tables, site)
    joined = _join(tables, site)
    found = ChainMap(*(table.attrs.get(FOUND, {}) for table in tables.values()))
    joined.attrs = attrs | {"notes": notes, FOUND: dict(found)}
    return joined


def _step(path: str, table: pd.DataFrame, site: str | None) -> str:
    """Describe a file's usual step, after checking that its times can serve as a key."""
    if not isinstance(table.index, pd.DatetimeIndex):
        if calendar := table.attrs.get("calendar"):
            raise DataError(f"{path} has a {calendar} calendar. Merge such files with xarray.")
        raise DataError(f"{path} has no dates to join on. Pass time= to name their column.")
    times = table.index.to_series(index=range(len(table)))
    sites = table[site].to_numpy() if site in table else pd.Series(0, times.index)
    if (repeats := pd.DataFrame({"time": times, "site": sites}).duplicated()).any():
        raise DataError(
            f"{path} has several rows for {times[repeats.idxmax()]}. Pass site= to name the "
            "column that tells them apart, or remove the repeats."
        )
    steps = times.groupby(sites).diff().dropna()
    forward = steps > pd.Timedelta(0)
    if (turns := forward != (forward.mean() >= 0.5)).any():
        raise DataError(
            f"The times in {path} are out of order at {times[turns.idxmax()]}. Check that day "
            "and month are not swapped, and sort the file if its dates are right."
        )
    if steps.empty:
        raise DataError(f"{path} has a single time, so it is no series. Leave it out.")
    step = steps.abs().mode()[0]
    days = step / pd.Timedelta(days=1)
    return next(
        (name for name, (_, low, high) in _PERIODS.items() if low <= days <= high), str(step)
    )


def _shared(what: str, by_file: dict[str, str]) -> str:
    if len(values := set(by_file.values())) > 1:
        found = ", ".join(f"{path} has {value}" for path, value in by_file.items())
        raise DataError(f"The files have different {what}: {found}. Convert them to one first.")
    return values.pop()


def _align_stamps(tables: dict[str, pd.DataFrame], period: str, notes: list[str]) -> None:
    """Move every stamp to the start of its day, month or year: noon and midnight then match."""
    for path, table in tables.items():
        starts = table.index.tz_localize(None).to_period(period).to_timestamp()
        if starts.nunique() < table.index.nunique():
            raise DataError(f"{path} has some rows closer than its usual step. Resample it first.")
        if not starts.equals(table.index):
            notes.append(
                f"{path}: Times such as {table.index[0]} were joined as {starts[0]:%Y-%m-%d}."
            )
        table.index = starts.rename(table.index.name)


def _refuse_shared_columns(tables: dict[str, pd.DataFrame], site: str | None) -> None:
    owners: dict[str, str] = {}
    for path, table in tables.items():
        for name in table.columns:
            if name != site and owners.setdefault(name, path) != path:
                raise DataError(
                    f"{owners[name]} and {path} both have a column {name!r}. Rename one, or pass "
                    f"site={name!r} if it names the site."
                )


def _join(tables: dict[str, pd.DataFrame], site: str | None) -> pd.DataFrame:
    # Files with sites go first, so that a file without them is repeated for every site.
    first, *others = sorted(tables, key=lambda path: site not in tables[path])
    joined = _with_time_column(tables[first])
    keys = [site, _TIME] if site in joined else [_TIME]
    for path in others:
        part = _with_time_column(tables[path])
        if site in part and joined[site].dtype != part[site].dtype:
            joined[site], part[site] = joined[site].astype("str"), part[site].astype("str")
        elif site in joined and site not in part:
            part = joined[[site]].drop_duplicates().merge(part, how="cross")
        merged = joined.merge(part, on=keys, how="outer", sort=True)
        if len(merged) == len(joined) + len(part):
            raise DataError(
                f"{path}, from {part[_TIME].min()} to {part[_TIME].max()}, shares no "
                f"{'site and time' if site else 'time'} with the other files. Check its dates."
            )
        joined = merged
    return joined.set_index(_TIME).rename_axis("time")


def _with_time_column(table: pd.DataFrame) -> pd.DataFrame:
    times = table.index.tz_convert("UTC") if table.index.tz else table.index
    return table.reset_index(drop=True).assign(**{_TIME: times.as_unit("us")})
