"""Times of any type and calendar as plain integers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ocwprune.data.design import Unit
from ocwprune.errors import DataError

SECOND = 1_000_000
MINUTE, HOUR, DAY = 60 * SECOND, 3_600 * SECOND, 86_400 * SECOND
_DAYS_IN_YEAR = {"noleap": 365, "360_day": 360, "all_leap": 366, "julian": 365.25}


@dataclass(frozen=True)
class Times:
    """Microseconds since 1970 for dates, or the user's own count."""

    instant: np.ndarray  # in UTC, where there is a time zone
    wall: np.ndarray | None = None  # as the local clock shows them; None for a count
    utc_offset: int | None = None  # seconds, at the earliest date
    calendar: str = "standard"
    months: np.ndarray | None = None  # since the year 0; only from cftime

    def take(self, rows: np.ndarray) -> Self:
        wall, months = (None if each is None else each[rows] for each in (self.wall, self.months))
        return replace(self, instant=self.instant[rows], wall=wall, months=months)

    def local(self, utc_offset: int | None) -> np.ndarray:
        """Return the times on a fixed local clock, whichever zone they were given in."""
        if utc_offset is None or self.utc_offset is None:
            return self.instant if self.wall is None else self.wall
        return self.instant + utc_offset * SECOND

    def years(self, utc_offset: int | None) -> np.ndarray:
        return 1970 + self.local(utc_offset) / (DAY * _DAYS_IN_YEAR.get(self.calendar, 365.2425))

    def readings(self, skipped: np.ndarray | int) -> Iterator[tuple[Unit, np.ndarray]]:
        """Yield (unit, ticks) from the exact times to ever coarser ones.

        `skipped` is the time before each date that the record's calendar does not have.
        """
        if self.wall is None:
            yield "count", self.instant
            return
        yield "microsecond", self.instant - skipped
        yield "microsecond", (self.instant - skipped + MINUTE // 2) // MINUTE * MINUTE  # jitter
        yield "microsecond", self.wall - skipped  # read at fixed local hours
        yield "microsecond", (self.wall - skipped) // DAY * DAY  # read once a day, at any hour
        months = month_numbers(self.wall) if self.months is None else self.months
        yield "month", months
        yield "month", months // 3 * 3
        yield "month", months // 12 * 12


def month_numbers(wall: np.ndarray) -> np.ndarray:
    return wall.astype("M8[us]").astype("M8[M]").astype(np.int64) + 1970 * 12


def most_common(intervals: np.ndarray) -> int:
    values, counts = np.unique(intervals[:: 1 + len(intervals) // 10_000], return_counts=True)
    return int(values[counts.argmax()])


def is_cftime(value: object) -> bool:
    return type(value).__module__.startswith("cftime")


def read_times(labels: pd.Index) -> Times:
    """Read labels that have no missing value."""
    if isinstance(labels, pd.CategoricalIndex):
        labels = pd.Index(np.asarray(labels))
    if labels.dtype.kind == "m":
        return Times(pd.TimedeltaIndex(labels).as_unit("us").asi8)
    if labels.dtype.kind in "iuf":
        return _read_numbers(labels)
    if isinstance(labels, pd.PeriodIndex):
        labels = labels.to_timestamp()
    elif len(labels) and is_cftime(labels[0]):
        return _read_cftime(labels.to_numpy())
    elif labels.dtype.kind != "M":
        labels = _parse(labels)
    labels = pd.DatetimeIndex(labels).as_unit("us")
    if labels.tz is None or not len(labels):
        return Times(labels.asi8, labels.asi8)
    instant, wall = labels.asi8, labels.tz_localize(None).asi8
    first = instant.argmin()
    return Times(instant, wall, int(wall[first] - instant[first]) // SECOND)


def _read_numbers(labels: pd.Index) -> Times:
    numbers = labels.to_numpy()
    if labels.dtype.kind == "f" and not (np.isfinite(numbers) & (numbers == numbers.round())).all():
        raise DataError(
            f"The times in {labels.name!r} are not whole numbers. Convert them to dates or to "
            "whole numbers of steps."
        )
    numbers = numbers.astype(np.int64)
    if len(numbers) and numbers.min() >= 1500_01_01 and numbers.max() <= 2500_12_31:
        dates = pd.to_datetime(numbers.astype(str), format="%Y%m%d", errors="coerce")
        if not dates.hasnans:
            return read_times(dates)
    return Times(numbers)


def _read_cftime(dates: np.ndarray) -> Times:
    import cftime

    calendar = dates[0].calendar
    instant = np.asarray(cftime.date2num(dates, "microseconds since 1970-01-01", calendar))
    months = np.array([date.year * 12 + date.month - 1 for date in dates])
    return Times(instant.astype(np.int64), instant.astype(np.int64), None, calendar, months)


def _parse(labels: pd.Index) -> pd.DatetimeIndex:
    try:
        dates = pd.to_datetime(labels, format="ISO8601", errors="coerce")
    except ValueError:  # offsets from UTC that change with the season
        dates = pd.to_datetime(labels, format="ISO8601", errors="coerce", utc=True)
    if dates.hasnans:
        raise DataError(
            f"The time {labels[dates.isna()][0]!r} is not a date written year first. Convert the "
            "times with pandas.to_datetime(..., format=...)."
        )
    return dates
