"""Days and hours that a record's calendar or clock skips, and that are therefore no gaps."""

import numpy as np
import pandas as pd

from ocwprune.data.dates import DAY, HOUR, Times, month_numbers, most_common

_NO_LEAP = ("noleap", "365_day")


def find_calendar(
    times: Times, within_site: np.ndarray, declared: str | None
) -> tuple[str, np.ndarray | int]:
    """Return the calendar that real dates stand in for, and the time that it skips before each."""
    if times.wall is None or times.months is not None:
        return times.calendar, 0
    intervals = np.diff(times.wall)
    usual = most_common(intervals[within_site])
    if usual >= 28 * DAY:  # months and years are counted, not measured
        return times.calendar, 0
    if declared == "360_day":
        skipped = _days_beyond_360(times.wall) * DAY
        if (np.diff(times.wall - skipped)[within_site] > 0).all():
            return declared, skipped
    at = np.flatnonzero(within_site & (intervals == usual + DAY))
    after = _leap_days_before(times.wall[at + 1])
    passed = np.unique(after[after > _leap_days_before(times.wall[at])])
    if len(passed) > 1 or declared in _NO_LEAP:  # one absent leap day may be a gap
        days = pd.DatetimeIndex(times.wall.astype("M8[us]"))
        if not ((days.month == 2) & (days.day == 29)).any():
            return "noleap", _leap_days_before(times.wall) * DAY
    return times.calendar, 0


def _leap_days_before(wall: np.ndarray) -> np.ndarray:
    year = (month_numbers(wall) - 2) // 12  # years that start in March end with their leap day
    return year // 4 - year // 100 + year // 400


def _days_beyond_360(wall: np.ndarray) -> np.ndarray:
    """Count the dates left unused where 360-day years were spread evenly over real ones."""
    days = wall // DAY
    years = days.astype("M8[D]").astype("M8[Y]")
    ends = (years, years + np.timedelta64(1, "Y"))
    start, stop = (each.astype("M8[D]").astype(np.int64) for each in ends)
    day_of_360 = np.round((days - start + 1) * 360 / (stop - start)).astype(np.int64)
    return days - years.astype(np.int64) * 360 - day_of_360


def undo_clock_changes(wall: np.ndarray, within_site: np.ndarray, step: int) -> np.ndarray:
    """Remove daylight saving from ascending local times that carry no time zone.

    Only a repeated hour proves that the clock changes. Without one, a skipped hour is a gap.
    """
    jumps = np.diff(wall) - step
    at = np.flatnonzero(within_site & (np.abs(jumps) == HOUR))
    changed = wall[at] + step  # what the clock would have shown next
    sunday_night = ((changed // DAY + 3) % 7 == 6) & (changed % DAY <= 4 * HOUR)
    month = month_numbers(changed) % 12 + 1
    possible = sunday_night & np.isin(month, (3, 4, 9, 10, 11))
    repeated = possible & (jumps[at] < 0)
    if not repeated.any():
        return wall
    skipped = possible & (jumps[at] > 0) & ((month > 6) != (month[repeated][0] > 6))
    shift = np.zeros(len(wall), np.int64)
    shift[at[repeated | skipped] + 1] = jumps[at[repeated | skipped]]
    return wall - shift.cumsum()
