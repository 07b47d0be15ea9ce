"""Turn one column of dates, or the parts of a date, into times."""

import re
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd

from ocwprune.data.dates import DAY, SECOND
from ocwprune.data.files.cells import CLOCK
from ocwprune.data.files.options import ReadOptions
from ocwprune.errors import DataError, SettingsError

FIXED_WIDTH = re.compile(
    r"(?:\d{4}[-/.]\d\d[-/.]\d\d|\d\d[-/.]\d\d[-/.]\d{4})(?:[T ]\d\d:\d\d(?::\d\d)?)?", re.ASCII
)
# Where the year, the month and the day start in such a date, by the value of `dayfirst`.
_YEAR_FIRST = (0, 5, 8)
_YEAR_LAST = {True: [(6, 3, 0)], False: [(6, 0, 3)], None: [(6, 3, 0), (6, 0, 3)]}
_ISO = re.compile(r"\d{4}-\d\d-\d\d.*")
# Days are matched after every run of punctuation has become one space.
_PLAIN_FORMATS = ("%Y %m %d", "%Y%m%d", "%Y %m", "%m %Y")
_NAMED_FORMATS = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%b %Y", "%Y %b", "%d %b %y", "%b %y")
_SERIAL_ORIGIN = pd.Timestamp("1899-12-30")


def parse_dates(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Return a column as times, with NaT wherever a cell is not a date."""
    if column.dtype.kind == "M":
        return column
    if options.date_format:
        cells = column.convert_dtypes().astype("str").str.strip()
        zoned = "%z" in options.date_format
        try:
            return pd.to_datetime(cells, format=options.date_format, errors="coerce", utc=zoned)
        except (ValueError, re.error) as error:
            raise SettingsError(f"date_format must be like '%d/%m/%Y': {error}.") from None
    if column.dtype.kind in "iuf":
        return _from_number(column)
    if _ISO.fullmatch(str(column.iloc[0])):
        try:
            return pd.to_datetime(column, format="ISO8601", cache=False)
        except ValueError:
            pass  # hour 24, a clock change or a typing slip: the general way copes, or finds it
    return _from_text(column, options)


def parse_fixed_width(cells: np.ndarray, dayfirst: bool | None) -> np.ndarray | None:
    """Parse bytes quickly, by moving them into ISO order. None leaves them to `parse_dates`."""
    first = cells[0].decode(errors="replace")
    if not FIXED_WIDTH.fullmatch(first) or (np.strings.str_len(cells) != len(first)).any():
        return None
    orders = [_YEAR_FIRST] if first[:4].isdigit() else _YEAR_LAST[dayfirst]
    some = cells[:: len(cells) // 1000 + 1]  # enough to rule out the wrong order, as a rule
    readings = []
    for order in orders:
        with suppress(ValueError):
            _in_iso_order(some, order).astype("M8[us]")
            readings.append(_in_iso_order(cells, order).astype("M8[us]"))
    return readings[0] if len(readings) == 1 else None


def _in_iso_order(cells: np.ndarray, order: tuple[int, int, int]) -> np.ndarray:
    """Rewrite dates of one width, whose year, month and day start at the offsets `order`."""
    if cells[0][4:5] == cells[0][7:8] == b"-":
        return cells
    width = len(cells[0])

    def fields(starts: tuple[int, int, int], size: int) -> np.dtype:
        offsets = [*starts, 10]
        formats = ["V4", "V2", "V2", f"V{width - 10}"]
        names = ["year", "month", "day", "clock"]
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})

    iso = np.full(len(cells) * width, ord("-"), np.uint8)
    iso.view(fields(_YEAR_FIRST, width))[:] = cells.view(fields(order, cells.itemsize))
    return iso.view(f"S{width}")


def from_parts(year: pd.Series, month: pd.Series | int, day: pd.Series | int) -> pd.Series:
    """Return dates, with NaT where the parts name no day."""
    parts = [np.asarray(part) for part in (year, month, day)]
    valid = np.ones(len(year), bool)
    for part, highest in zip(parts, (9999, 12, 31), strict=True):
        valid &= (part >= 1) & (part <= highest)
        if part.dtype.kind == "f":
            valid &= part == np.floor(part)
    if not valid.all():
        parts = [np.where(valid, part, 1) for part in parts]
    years, months, days = (part.astype(np.int64, copy=False) for part in parts)
    starts, position = _month_starts(), years * 12 + months - 1
    day_number = starts[position] + days - 1
    dates = (day_number * DAY).view("M8[us]")
    dates[~valid | (day_number >= starts[1:][position])] = np.datetime64("NaT", "us")
    return pd.Series(dates, year.index, copy=False)


@cache
def _month_starts() -> np.ndarray:
    """Return the first day of each month from the year 0, which is quicker than arithmetic."""
    return np.arange("0000-01", "10001-01", dtype="M8[M]").astype("M8[D]").view(np.int64)


def add_seconds(dates: pd.Series, seconds: pd.Series | np.ndarray) -> pd.Series:
    microseconds = np.asarray(seconds) * np.int64(SECOND)
    return dates + microseconds.round().astype("m8[us]")


def add_clock(dates: pd.Series, clocks: pd.Series | list[str]) -> pd.Series:
    """Add times of day such as "24:00" or "1:30 PM". Times with an offset come out in UTC."""
    codes, levels = pd.factorize(np.asarray(clocks, dtype=object), use_na_sentinel=False)
    matches = [CLOCK.fullmatch(str(level).strip(" T,_") or "0:00") for level in levels]
    zoned = any(match and match["zone"] for match in matches)
    # Among times with an offset, one that has none could be in any zone.
    seconds = [_seconds(m) if m and bool(m["zone"]) == zoned else np.nan for m in matches]
    times = add_seconds(dates, np.array(seconds)[codes])
    return times.dt.tz_localize("UTC") if zoned else times


def _seconds(clock: re.Match[str]) -> float:
    hour, minute, second = (float(clock[part] or 0) for part in ("hour", "minute", "second"))
    half = (clock["half"] or "").lower()
    if hour > (12 if half == "am" else 24) or minute > 59 or second >= 61:
        return np.nan
    if half:
        hour = hour % 12 + 12 * (half == "pm")
    if (zone := (clock["zone"] or "z").replace(":", ""))[0] in "+-":
        minute -= int(zone[0] + "1") * (60 * int(zone[1:3]) + int(zone[3:] or 0))
    return 3600 * hour + 60 * minute + second


def _from_number(column: pd.Series) -> pd.Series:
    """Read YYYY, a spreadsheet's day count, or YYYYMM up to YYYYMMDDhhmmss."""
    digits = len(f"{column.median():.0f}")
    if digits <= 4:
        return from_parts(column, 1, 1)
    if digits == 5:
        days = column.where(column.between(0, 1e6))
        return _SERIAL_ORIGIN + pd.to_timedelta((days * 86400).round(), unit="s")
    if digits == 6:
        return from_parts(column // 100, column % 100, 1)
    scale = 10 ** max(digits - 8, 0)
    day, clock = column // scale, column % scale * (10**6 // scale)
    dates = from_parts(day // 10000, day // 100 % 100, day % 100)
    if digits == 8:
        return dates
    minute, second = clock // 100 % 100, clock % 100
    seconds = clock // 10000 * 3600 + minute * 60 + second
    return add_seconds(dates, seconds.where((seconds <= 86400) & (minute < 60) & (second <= 60)))


def _from_text(column: pd.Series, options: ReadOptions) -> pd.Series:
    """Parse the days and the times of day apart: each has few distinct values."""
    cells = column.astype(object).where(column.notna(), "").tolist()
    cells = cells if pd.api.types.infer_dtype(cells) == "string" else list(map(str, cells))
    cuts = [colon - 2 if (colon := cell.find(":")) > 2 else len(cell) for cell in cells]
    days = np.array([cell[:cut] for cell, cut in zip(cells, cuts, strict=True)], dtype=object)
    codes, levels = pd.factorize(days)
    dates = _parse_days(pd.Series(levels, dtype="str"), str(column.name), options.dayfirst)
    clocks = [cell[cut:] for cell, cut in zip(cells, cuts, strict=True)]
    return add_clock(pd.Series(dates.to_numpy()[codes], column.index), clocks)


def _parse_days(written: pd.Series, name: str, dayfirst: bool | None) -> pd.Series:
    days = written.str.replace(r"(\d)T$", r"\1", regex=True)
    days = days.str.replace(r"([A-Za-z]{3})[A-Za-z]*", r" \1 ", regex=True)
    days = days.str.replace(r"[-/.,_ ]+", " ", regex=True).str.strip()
    orders = {True: ["%d %m"], False: ["%m %d"], None: ["%d %m", "%m %d"]}[dayfirst]
    formats = [*_PLAIN_FORMATS, *_NAMED_FORMATS]
    formats += [f"{order} {year}" for year in ("%Y", "%y") for order in orders]
    if dayfirst is None and "-" in written.iloc[0]:
        formats.append("%y %m %d")
    sample = days.iloc[:: len(days) // 20 + 1]
    readings = {
        form: pd.to_datetime(days, format=form, errors="coerce")
        for form in formats
        if pd.to_datetime(sample, format=form, errors="coerce").count()
    }
    if not readings:
        return pd.Series(pd.NaT, written.index, dtype="M8[us]")
    form, best = max(readings.items(), key=lambda reading: reading[1].count())
    for rival in readings.values():
        if (
            rival.count() == best.count()
            and (differs := (rival - best).abs() > pd.Timedelta(0)).any()
        ):
            row = differs.idxmax()
            raise DataError(
                f"The dates in {name!r} fit more than one order: {written[row].strip()!r} may be "
                f"{best[row]:%d %B %Y} or {rival[row]:%d %B %Y}. Pass dayfirst=True if the day "
                "comes first, dayfirst=False if the month does, or date_format=."
            )
    if "%y" in form:  # records look back, so "55" is not a year to come
        future = best.dt.year > pd.Timestamp.now().year + 1
        best = best.mask(future, best - pd.DateOffset(years=100))
    return best
