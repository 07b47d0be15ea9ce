"""Where each row lies in time: its site, its order and its step."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.calendars import find_calendar, undo_clock_changes
from ocwprune.data.columns import Column, read_labels
from ocwprune.data.dates import DAY, HOUR, MINUTE, SECOND, Times, most_common, read_times
from ocwprune.data.design import Clock
from ocwprune.data.table import Table
from ocwprune.errors import DataError

_REGULAR_SHARE = 0.2  # of the intervals must be one step; the others are gaps
_LONG_PAUSE = 4  # median intervals, after which an irregular record starts afresh


@dataclass
class Timeline:
    """The rows that have a time and a site, by site and then by time."""

    order: np.ndarray  # positions in the user's table
    site: np.ndarray
    sites: tuple[str, ...]
    step: np.ndarray  # counts from 0 in each site
    times: Times | None = None
    clock: Clock = field(default_factory=Clock)
    irregularity: str = ""  # why no regular step fits
    notes: list[str] = field(default_factory=list)

    @cached_property
    def within_site(self) -> np.ndarray:
        """Whether each row but the first is of the same site as the one before."""
        return self.site[1:] == self.site[:-1]

    def arrange(self, columns: Mapping[str, Column]) -> dict[str, Column]:
        """Put columns of the user's table in the timeline's order."""
        order = as_slice(self.order)
        return {name: replace(each, values=each.values[order]) for name, each in columns.items()}

    def sites_of(self, rows: np.ndarray | slice) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return the sites of some rows and their names, leaving out the sites with no such row."""
        if len(self.sites) < 2:
            return self.site[rows], self.sites
        site, used = pd.factorize(self.site[rows])
        return site, tuple(self.sites[i] for i in used)

    def inside(self, intervals: np.ndarray) -> np.ndarray:
        """Drop the intervals that lead from one site to the next."""
        return intervals[self.within_site] if len(self.sites) > 1 else intervals


def build_timeline(table: Table, ordered: bool, expected: Clock | None = None) -> Timeline:
    """Order the rows and find their step, or hold them to the step of an earlier record."""
    line = _by_site(table)
    if ordered:
        line.step = _from_each_site(line.step, line)
    if table.times is None or not len(line.order):
        return line
    times = line.times = read_times(table.times[as_slice(line.order)])
    line.clock = Clock(calendar=times.calendar, utc_offset=times.utc_offset)
    if times.wall is not None:
        first = times.take(times.instant.argmin(keepdims=True))
        line.clock = replace(line.clock, origin=first.years(times.utc_offset).item())
    if ordered:
        _find_steps(line, _ascending(line, times, table), table, expected)
    return line


def as_slice(positions: np.ndarray) -> np.ndarray | slice:
    """Return consecutive positions as a slice, which selects rows without copying them."""
    spans_them = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    if spans_them and (positions[1:] > positions[:-1]).all():
        return slice(positions[0], positions[-1] + 1)
    return positions


def _by_site(table: Table) -> Timeline:
    site, sites = np.zeros(len(table.index), np.int64), ("",)
    if table.sites is not None:
        site, sites = read_labels(table.sites)
    placed = site >= 0 if table.times is None else (site >= 0) & ~table.times.isna()
    order = np.flatnonzero(placed)
    if len(sites) > 1:
        order = order[np.argsort(site[order], kind="stable")]
    line = Timeline(order, site[as_slice(order)], sites, np.arange(len(order)))
    if len(placed) and not len(order) and table.site is not None and site.max() < 0:
        raise DataError(f"The site column {table.site!r} is blank. Fill it, or drop site=.")
    if lost := len(placed) - len(order):
        line.notes.append(f"Rows dropped as they have no time or no site: {lost:,}.")
    return line


def _from_each_site(values: np.ndarray, line: Timeline) -> np.ndarray:
    """Subtract from each row the value in the first row of its site."""
    if len(line.sites) < 2 or not len(values):
        return values - values[:1]
    return values - values[np.searchsorted(line.site, np.arange(line.site[-1] + 1))][line.site]


def _ascending(line: Timeline, times: Times, table: Table) -> Times:
    """Turn round the sites that run newest first, and refuse any other disorder."""
    within = line.within_site
    if not (within & (times.instant[1:] <= times.instant[:-1])).any():
        return times
    direction = np.bincount(line.site[1:], np.sign(np.diff(times.instant)) * within)
    rows = np.arange(len(line.order))
    for site in np.flatnonzero(direction < 0):
        start, stop = np.searchsorted(line.site, [site, site + 1])
        rows[start:stop] = rows[start:stop][::-1]
    line.order, times = line.order[rows], times.take(rows)
    line.times = times
    usual = int(np.median(line.inside(np.diff(times.instant))))
    if times.wall is not None and times.utc_offset is None and 0 < usual <= HOUR:
        steady = undo_clock_changes(times.wall, within, usual)
        if steady is not times.wall:
            times = replace(times, instant=steady)
            line.notes.append("The times repeat an hour, which was read as a clock change.")
    wrong = np.flatnonzero(within & (np.diff(times.instant) <= 0))
    if not len(wrong):
        return times
    repeats = pd.DataFrame({"site": line.site, "time": times.instant}).duplicated().to_numpy()
    if repeats.any():
        stacked = "If several sites are stacked, name their column with site=. "
        raise DataError(
            f"Duplicate times: {repeats.sum():,} rows repeat an earlier time, first "
            f"{_when(line, table, repeats.argmax())}. {stacked if table.sites is None else ''}"
            "Drop or average repeated readings, or pass ordered=False if the rows are separate "
            "observations."
        )
    raise DataError(
        f"The times are neither ascending nor descending: {_when(line, table, wrong[0] + 1)} "
        f"follows {_when(line, table, wrong[0])}, and they turn back {len(wrong):,} times in all. "
        "Check that day and month are not swapped. If the times are right, sort the table, or "
        "pass ordered=False if the order means nothing."
    )


def _when(line: Timeline, table: Table, row: Any) -> str:
    assert table.times is not None
    site = "" if table.sites is None else f" at site {line.sites[line.site[row]]!r}"
    return f"{table.times[line.order[row]]}{site}"


def _find_steps(line: Timeline, times: Times, table: Table, expected: Clock | None) -> None:
    """Count steps by the finest reading of the times that is regular, or say why none is."""
    if not line.within_site.any():
        return
    declared = table.attrs.get("calendar") or (expected.calendar if expected else None)
    calendar, skipped = find_calendar(times, line.within_site, declared)
    for unit, ticks in times.readings(skipped):
        if expected and unit != expected.unit:
            continue
        inside = line.inside(np.diff(ticks))
        if (shortest := int(inside.min())) <= 0:
            continue
        size = expected.size if expected else shortest
        share = np.count_nonzero(inside == size) / len(inside)
        # A table to predict from may be too short for its gaps to be told from its step.
        if share < _REGULAR_SHARE and not (expected and len(inside) < 3):
            continue
        elapsed = _from_each_site(ticks, line)
        step = elapsed // size
        if (step * size == elapsed).all():
            line.clock = replace(line.clock, unit=unit, size=size, calendar=calendar)
            line.step = step
            if calendar != times.calendar:
                line.notes.append(f"Days that the {calendar} calendar lacks are not gaps.")
            if absent := int(inside.sum()) // size - len(inside):
                longest = np.where(line.within_site, np.diff(step), 0).argmax()
                line.notes.append(
                    f"{absent:,} time steps have no row. The longest gap follows "
                    f"{_when(line, table, longest)}."
                )
            return
    _describe_irregularity(line, times, table)


def _describe_irregularity(line: Timeline, times: Times, table: Table) -> None:
    exact = np.diff(times.instant)
    common = most_common(line.inside(exact))
    unit = "count" if times.wall is None else "microsecond"
    line.clock = replace(line.clock, unit="irregular")
    pauses = exact > _LONG_PAUSE * np.median(line.inside(exact))
    line.step = _from_each_site(np.r_[0, np.cumsum(1 + pauses)], line)
    line.irregularity = f"the most common interval is {describe_step(unit, common)}"
    if len(odd := np.flatnonzero(line.within_site & (exact % common != 0))):
        line.irregularity += (
            f", and {_when(line, table, odd[0] + 1)} comes "
            f"{describe_step(unit, int(exact[odd[0]]))} after the row before"
        )


def describe_step(unit: str, size: int) -> str:
    lengths = {
        "microsecond": {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND},
        "month": {"year": 12},
    }.get(unit, {})
    lengths["unit" if unit == "count" else unit] = 1
    name, length = next(each for each in lengths.items() if size % each[1] == 0)
    return f"{size // length:,} {name}{'' if size == length else 's'}"
