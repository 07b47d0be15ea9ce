"""The end of a fitted record, into which the lags of a later table can reach back."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ocwprune.data.calendars import find_calendar
from ocwprune.data.columns import Column
from ocwprune.data.dates import Times, month_numbers
from ocwprune.data.design import Clock, Tail
from ocwprune.data.timeline import Timeline


def cut_tail(
    columns: Mapping[str, Column], line: Timeline, index: pd.Index, rows: np.ndarray, reach: int
) -> Tail | None:
    """Keep each site's rows from `reach` steps before the last of `rows`, which have a target."""
    times = _times(line, index)
    if times is None or line.irregularity:
        return None
    last_target = np.zeros(len(line.sites), np.int64)
    last_target[line.site[rows]] = line.step[rows]
    kept = np.flatnonzero(line.step > (last_target - reach)[line.site])
    used, site = np.unique(line.site[kept], return_inverse=True)
    ends = np.searchsorted(line.site, used, side="right") - 1
    return Tail(
        sites=tuple(line.sites[each] for each in used),
        sources={name: each.levels for name, each in columns.items()},
        values=np.array([each.values[kept] for each in columns.values()]),
        site=site,
        step=line.step[kept] - line.step[ends][site],
        ends=_as_array(times.take(ends)),
    )


def with_tail(
    tail: Tail,
    columns: Mapping[str, Column],
    line: Timeline,
    index: pd.Index,
    clock: Clock,
    reach: int,
) -> tuple[dict[str, Column], Timeline, np.ndarray]:
    """Put the tail's rows before those of each site that follows it within `reach` steps.

    Return the longer columns and timeline, and where the table's own rows lie in them.
    """
    times = _times(line, index)
    earlier, leaders, steps = [], [], []
    for first in np.flatnonzero(np.r_[True, ~line.within_site]) if times else ():
        assert times is not None
        if (name := line.sites[line.site[first]]) not in tail.sites:
            continue
        own = np.flatnonzero(tail.site == (at := tail.sites.index(name)))
        step = tail.step[own] - _steps_after(tail.ends[:, at], times.take(first[None]), clock)
        near = (step < 0) & (step >= -reach)
        earlier += own[near].tolist()
        steps += step[near].tolist()
        leaders += [first] * np.count_nonzero(near)
    if not earlier:
        return dict(columns), line, np.arange(line.order.size)

    like = np.insert(np.arange(line.order.size), leaders, leaders)  # whose site and date they take
    longer = Timeline(
        line.order[like],
        line.site[like],
        line.sites,
        np.insert(line.step, leaders, steps),
        line.times and line.times.take(like),
    )
    joined = {}
    for name, column in columns.items():
        values = tail.values[list(tail.sources).index(name), earlier]
        if column.levels is not None:  # each table numbers its own levels
            values = values + len(column.levels)
            column = replace(column, levels=column.levels + (tail.sources[name] or ()))
        joined[name] = replace(column, values=np.insert(column.values, leaders, values))
    return joined, longer, np.flatnonzero(longer.step >= 0)


def _times(line: Timeline, index: pd.Index) -> Times | None:
    """Undated rows show their place by a whole-number index, as two slices of one table do."""
    if line.times is None and index.dtype.kind in "iu":
        return Times(index.to_numpy(np.int64)[line.order])
    return line.times


def _as_array(times: Times) -> np.ndarray:
    wall = times.instant if times.wall is None else times.wall
    months = month_numbers(wall) if times.months is None else times.months
    return np.array([times.instant, wall, months])


def _steps_after(end: np.ndarray, first: Times, clock: Clock) -> float:
    """Count the steps from the tail's last row to a table's first; infinite if off the grid."""
    instant, wall, months = np.column_stack([end, _as_array(first)])
    if clock.unit == "row":
        return float(instant[1] - instant[0])
    pair = replace(first, instant=instant, wall=None if first.wall is None else wall)
    if first.months is not None:
        pair = replace(pair, months=months)
    skipped = find_calendar(pair, np.ones(1, bool), clock.calendar)[1]
    for unit, (before, after) in pair.readings(skipped):
        if unit == clock.unit and (after - before) % clock.size == 0:
            return float((after - before) // clock.size)
    return np.inf
