"""Find the columns that tell a row's time, and read them."""

import calendar
import re

import pandas as pd

from ocwprune.data.files.cells import CLOCK, DATE, is_filled
from ocwprune.data.files.dates import add_clock, add_seconds, from_parts, parse_dates
from ocwprune.data.files.options import ReadOptions
from ocwprune.data.files.raw import RawTable
from ocwprune.errors import DataError, SettingsError, suggest

_PARTS = {
    "year": "year|yr|yyyy|yy|jahr|ann[eé]e|a[nñ]o|anno|jaar",
    "month": "month|mnth|mon|mo|mm|monat|mois|mes|mese|maand",
    "day": "day|dy|dd|da|tag|jour|d[ií]a|giorno|dag",
    "day of year": "doy|yday|jday|julian ?day|day ?of ?year",
    "hour": "hour|hr|hh|hhmm|hrmn|time|stunde|heure|hora|uur|tid|(uhr)?zeit|tijd",
    "minute": "minute|min|mi|mn|mm",
    "second": "second|sec|ss",
}
_DATE_NAME = re.compile(r"date|datum|fecha|time|zeit|yyyymm", re.I)
_SURELY_DATE_NAME = re.compile(r"date|date.?time|datum|fecha|timestamp", re.I)
_MONTHS = {calendar.Month(number).name[:3]: number for number in range(1, 13)}


def take_times(raw: RawTable, options: ReadOptions) -> pd.Series | None:
    """Take the time columns out of `raw.table` and return each row's time, if it has one."""
    if options.time is False:
        return None
    table = raw.table
    for name in options.time or ():
        if name not in table:
            raise SettingsError(f"time names no column {name!r}. {suggest(name, table.columns)}")
    offered = table[list(options.time)] if options.time else table
    found = _find_dates(offered, options)
    if found is None:
        if options.time:
            raise SettingsError(f"time={list(options.time)} holds no dates. Pass date_format=.")
        return None
    times, used = found
    if table[used[0]].dtype.kind in "iuf" and 10_000 <= table[used[0]].iloc[0] < 100_000:
        raw.notes.append(f"{used[0]!r} was read as a spreadsheet's count of days since 1900.")
    times = _add_time_of_day(times, offered, used, raw.notes, stated=bool(options.time))
    if times.hasnans:
        undated = times.isna()
        if (bad := table[undated].apply(is_filled).any(axis=1)).any():
            row = bad.idxmax()
            shown = " ".join(table.loc[[row], used].astype("str").fillna("").iloc[0])
            raise DataError(
                f"{shown!r} on {raw.locate(row)}, in {', '.join(map(repr, used))}, is not a date "
                f"like the others ({bad.sum()} such row(s)). Correct it, or pass date_format= "
                "(as '%d/%m/%Y'), time= to name other columns, or time=False for no dates."
            )
        table, times = table[~undated], times[~undated]
    raw.table = table.drop(columns=used)
    return times.rename(used[0] if len(used) == 1 and not _part(used[0]) else "time")


def _part(name: str) -> list[str]:
    """Return the parts of a date that a column's name can stand for."""
    bare = re.sub(r"\(.*\)|\[.*\]", "", name).replace("_", " ").strip()
    return [part for part, words in _PARTS.items() if re.fullmatch(words, bare, re.I)]


def _sample(column: pd.Series) -> pd.Series:
    return column.iloc[:: len(column) // 50 + 1].dropna()


def _mostly(pattern: re.Pattern[str], column: pd.Series) -> bool:
    if column.dtype.kind != "O":
        return False
    cells = _sample(column)
    return sum(bool(pattern.fullmatch(str(cell).strip())) for cell in cells) > len(cells) / 2


def _holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind not in "iuf":
        return column.dtype.kind == "M" or _mostly(DATE, column)
    cells, name = _sample(column), str(column.name)
    if cells.empty:
        return False
    is_date_name = _SURELY_DATE_NAME.fullmatch(name) or name.lower() == "time"
    if is_date_name and cells.between(10_000, 80_000).all():  # a spreadsheet's count of days
        return True
    digits, named = len(f"{cells.median():.0f}"), _DATE_NAME.search(name)
    if digits not in (6, 8, 10, 12, 14) or (cells % 1).any():
        return False
    valid = parse_dates(cells, ReadOptions()).dt.year.between(1700, 2300)
    return valid.mean() > 0.5 if named else digits > 6 and valid.all() and cells.nunique() > 4


def _find_dates(table: pd.DataFrame, options: ReadOptions) -> tuple[pd.Series, list[str]] | None:
    """Return each row's date, perhaps without its time of day, and the columns that gave it."""
    dated = [name for name in table if name != options.site and _holds_dates(table[name])]
    parts = {part: name for name in reversed(table.columns) for part in _part(name)}
    # The date of a download, or of a note on a few rows, is not the time axis.
    dated.sort(
        key=lambda name: (_sample(table[name]).nunique() < 2, table[name].iloc[:200].hasnans)
    )
    if dated and (_sample(table[dated[0]]).nunique() > 1 or "year" not in parts):
        return parse_dates(table[dated[0]], options), dated[:1]
    if "year" in parts and (found := _join_parts(table, parts, options)):
        return found
    for name in table:
        unread = table[name].dtype.kind == "O" and _SURELY_DATE_NAME.fullmatch(name)
        if options.time or unread or (options.date_format and _DATE_NAME.search(name)):
            return parse_dates(table[name], options), [name]
    return None


def _numbers(column: pd.Series) -> pd.Series:
    if column.dtype == "int64":
        return column
    return pd.to_numeric(column, errors="coerce").astype(float)


def _join_parts(
    table: pd.DataFrame, parts: dict[str, str], options: ReadOptions
) -> tuple[pd.Series, list[str]] | None:
    year, used = _numbers(table[parts["year"]]), [parts["year"]]
    some = _sample(year.dropna())
    if not 1000 <= some.median() <= 3000 or (some % 1).any():
        return None
    if "month" in parts:
        month = _numbers(written := table[parts["month"]])
        if written.dtype.kind == "O":
            month = month.fillna(written.astype("str").str.strip().str[:3].str.upper().map(_MONTHS))
        if _sample(month).isin(range(1, 13)).mean() > 0.9:  # "mm" may be rain
            used += [parts[part] for part in ("month", "day") if part in parts]
            day = _numbers(table[parts["day"]]) if "day" in parts else 1
            return from_parts(year, month, day), used
    if name := parts.get("day of year") or parts.get("day"):
        day = _numbers(table[name])
        if "day of year" in parts or 31 < day.max() <= 366:
            dates = add_seconds(from_parts(year, 1, 1), (day - 1) * 86400)
            return dates.where(dates.dt.year == year), [*used, name]
    # Years that repeat or jump about describe the rows of a survey.
    within_site = year.groupby(table[options.site]) if options.site in table else year
    steps = within_site.diff().dropna()
    regular = len(steps) > 1 and ((steps > 0).all() or (steps < 0).all())
    if options.time or (regular and (steps == steps.mode()[0]).mean() > 0.5):
        return from_parts(year, 1, 1), used
    return None


def _add_time_of_day(
    dates: pd.Series, table: pd.DataFrame, used: list[str], notes: list[str], stated: bool
) -> pd.Series:
    """Add a clock column, or hour, minute and second columns, and append their names to `used`."""
    sample = _sample(dates)
    if dates.dt.tz or (sample != sample.dt.normalize()).any():
        return dates
    names = list(table.columns)
    after_date = max(map(names.index, used)) + 1
    for position, name in enumerate(names):
        # "HR" may be humidity, and a clock may be the time of the day's peak.
        is_hour = "hour" in _part(name)
        if name in used or not (is_hour or _mostly(CLOCK, table[name])):
            continue
        beside = position == after_date and is_hour
        if not (stated or beside or dates.iloc[:1000].duplicated().any()):
            continue
        if _mostly(CLOCK, table[name]):
            times, clock = add_clock(dates, table[name]), [name]
        elif found := _hours_onward(table.iloc[:, position:]):
            times, clock = add_seconds(dates, found[0]), found[1]
        else:
            continue
        used += clock
        offsets = times.dt.tz_localize(None).to_numpy() - dates.to_numpy()
        if (offsets == offsets[0]).all():
            notes.append(f"{name!r} is the same in every row, so the dates carry no time of day.")
            return dates
        return times
    return dates


def _hours_onward(table: pd.DataFrame) -> tuple[pd.Series, list[str]] | None:
    """Return seconds into the day from an hour (or hhmm) column and those right after it."""
    hour, used = _numbers(table.iloc[:, 0]), [table.columns[0]]
    if not 0 <= hour.min() <= hour.max() <= 2400:
        return None
    if hour.max() > 24:
        is_hhmm = hour.max() >= 100 and (hour % 100).isin(range(60))[hour.notna()].all()
        return (hour // 100 * 3600 + hour % 100 * 60, used) if is_hhmm else None
    seconds = hour * 3600
    for name, part, size in zip(table.columns[1:], ("minute", "second"), (60, 1), strict=False):
        if (
            part not in _part(name)
            or not _sample(count := _numbers(table[name])).isin(range(60)).all()
        ):
            break
        seconds, used = seconds + count * size, [*used, name]
    return seconds, used
