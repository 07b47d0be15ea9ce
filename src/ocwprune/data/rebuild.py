"""The candidates of an earlier selection, built from another table."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.candidates import unknown_name
from ocwprune.data.columns import (
    Column,
    as_category,
    mask_codes,
    read_column,
    read_labels,
    recode,
    refuse_stray_text,
)
from ocwprune.data.dates import SECOND, read_times
from ocwprune.data.design import Candidate, Recipe, Tail, site_columns
from ocwprune.data.lagging import candidate_values
from ocwprune.data.names import as_named
from ocwprune.data.places import coordinate_columns
from ocwprune.data.table import Table, as_frame, split_table
from ocwprune.data.tail import with_tail
from ocwprune.data.timeline import Timeline, build_timeline, describe_step
from ocwprune.errors import DataError, suggest


def build_inputs(
    recipe: Recipe, data: Any, names: Iterable[str | Candidate], tail: Tail | None = None
) -> tuple[pd.Index, np.ndarray, np.ndarray | None]:
    """Return the index of `data`, the candidates' values and each row's site, in the rows' order.

    The values have shape (columns, rows), with NaN where one is missing. The sites are an object
    array with None for a blank, or None if the selection or this table has no sites. Lags reach
    back into a `tail` where the table follows it.
    """
    by_name = {each.name: each for each in recipe.candidates}
    candidates = []
    for name in names:
        if isinstance(name, str) and name not in by_name:
            raise unknown_name(name, recipe.candidates)
        candidates.append(by_name[name] if isinstance(name, str) else name)
    # Values without a name can only be meant for a selection that had one column.
    sources = {each.source for each in recipe.candidates if each.source is not None}
    table = _table(recipe, data, lone_name=sources.pop() if len(sources) == 1 else "x0")
    line = _timeline(recipe, table, candidates)
    columns = line.arrange(_read_columns(recipe, table, candidates))
    longer, rows = line, np.arange(len(line.order))
    if tail and rows.size and (reach := max((each.reach for each in candidates), default=0)):
        columns, longer, rows = with_tail(tail, columns, line, table.index, recipe.clock, reach)
    values = candidate_values(candidates, columns, longer, recipe.clock, rows)
    x = np.full((len(values), len(table.index)), np.nan)
    x[:, line.order] = values
    if table.sites is None or recipe.site is None:
        return table.index, x, None
    codes, labels = read_labels(table.sites)
    return table.index, x, np.array([*labels, None], object)[codes]


def target_values(recipe: Recipe, data: Any) -> np.ndarray:
    """Return the target in every row of `data`, with NaN where it is missing."""
    name = recipe.target
    as_input = Candidate(name, "value", name, (name,))
    return _read_columns(recipe, _table(recipe, data, name), [as_input])[name].values.copy()


def moments(recipe: Recipe, data: Any) -> np.ndarray | None:
    """Return each row's time as `Design.moment` counts it, or None where there are no times."""
    table = _table(recipe, data, recipe.target)
    if table.times is None or not recipe.clock.has_times:
        return None
    found, known = np.full(len(table.index), np.nan), ~table.times.isna()
    times, offset = read_times(table.times[known]), recipe.clock.utc_offset
    if (times.wall is None) != (recipe.clock.origin is None):  # dates beside a count
        return None
    found[known] = times.local(offset) - (offset or 0) * SECOND
    return found


def points(recipe: Recipe, data: Any) -> np.ndarray | None:
    """Return each row's place on the map as (2, rows), or None if the table does not give it."""
    table, names = _table(recipe, data, recipe.target), coordinate_columns(recipe)
    if not (names and set(names) <= table.columns.keys()):
        return None
    columns = _read_columns(recipe, table, [Candidate(n, "value", n, (n,)) for n in names])
    return np.array([columns[name].values for name in names])


def _table(recipe: Recipe, data: Any, lone_name: str) -> Table:
    names = site_columns(recipe.site)
    in_dataset = any(set(names) <= set(getattr(data, part, ())) for part in ("variables", "dims"))
    frame = as_frame(data, recipe.site if in_dataset else None, lone_name)
    sources = (each.source for each in recipe.candidates)
    frame = as_named(frame, [*names, recipe.time, recipe.target, *recipe.coordinates, *sources])
    labels = set(map(str, [*frame.columns, *frame.index.names]))
    site = recipe.site if labels.issuperset(names) else None
    time = recipe.time if recipe.time in labels else None
    return split_table(frame, site, time)


def _timeline(recipe: Recipe, table: Table, candidates: Sequence[Candidate]) -> Timeline:
    clock = recipe.clock
    lagged = [each.name for each in candidates if each.reach]
    dated = [each.name for each in candidates if each.source is None]
    if not lagged:
        table = replace(table, sites=None, times=table.times if dated else None)
    elif recipe.site is not None and table.sites is None:
        raise DataError(
            f"The table has no column {recipe.site!r}. Add it: lags stay within a site."
        )
    line = build_timeline(table, bool(lagged), None if clock.unit == "row" else clock)
    if not len(line.order):
        return line
    has_dates = line.times is not None and line.times.wall is not None
    if clock.origin is not None and not has_dates and (lagged or dated):
        where = f"a column {recipe.time!r}" if recipe.time else "a DatetimeIndex"
        raise DataError(
            f"{(lagged + dated)[0]!r} needs dates, and the table has none. Add {where}."
        )
    if lagged and clock.unit != "row" and line.times is None:
        where = f"the column {recipe.time!r}" if recipe.time else "an index of times, as in the fit"
        raise DataError(f"{lagged[0]!r} counts time steps, and the table has none. Add {where}.")
    if line.irregularity:
        step = "regular" if clock.unit == "row" else describe_step(clock.unit, clock.size)
        raise DataError(
            f"The selection's time step is {step}, but in this table {line.irregularity}. "
            "Resample the table to that step."
        )
    return line


def _read_columns(
    recipe: Recipe, table: Table, candidates: Sequence[Candidate]
) -> dict[str, Column]:
    by_source = {each.source: each for each in candidates if each.source is not None}
    columns = {}
    for name, each in by_source.items():
        if name not in table.columns:
            raise DataError(f"The table has no column {name!r}. {suggest(name, table.columns)}")
        two_valued = name == recipe.target and bool(recipe.target_levels)
        categorical = two_valued or each.kind == "category"
        codes = recipe.found_codes.get(name, [])
        column = read_column(table.columns[name], categorical, (*recipe.missing, *codes))
        if two_valued and column.levels is not None:
            levels = {level: i for i, level in enumerate(recipe.target_levels)}
            column = Column(recode(name, column, levels))
        if not categorical:
            refuse_stray_text(name, column, table.index, numeric=True)
        if codes and column.levels is None:
            as_stored = [*codes, *np.array(codes, np.float32)]
            column = Column(np.where(np.isin(column.values, as_stored), np.nan, column.values))
        columns[name] = column
    periods = {name: each.period for name, each in by_source.items() if each.period}
    mask_codes(columns, recipe.missing, False, periods)
    return {
        name: as_category(column) if by_source[name].kind == "category" else column
        for name, column in columns.items()
    }
