"""From the user's table to a `Design`."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data import screening
from ocwprune.data.candidates import (
    calendar_candidates,
    column_candidates,
    resolve,
    source_of,
    unknown_name,
)
from ocwprune.data.clerical import clerical_reason
from ocwprune.data.columns import (
    Column,
    as_category,
    mask_codes,
    read_column,
    refuse_doubtful_codes,
    refuse_stray_text,
)
from ocwprune.data.design import CALENDAR_KINDS, Candidate, Design, LeftOut, Recipe
from ocwprune.data.gaps import account_for_gaps
from ocwprune.data.lagging import candidate_values
from ocwprune.data.limits import MIN_ROWS, check_candidates
from ocwprune.data.missing import SETTLED
from ocwprune.data.options import DataOptions
from ocwprune.data.rebuild import build_inputs, target_values
from ocwprune.data.table import Table, holds_dates, table_with_target
from ocwprune.data.target import read_target, rows_with_target
from ocwprune.data.timeline import Timeline, as_slice, build_timeline
from ocwprune.errors import DataError, SettingsError, suggest

__all__ = ["DataOptions", "build_inputs", "prepare", "resolve", "target_values"]


def prepare(data: Any, target: Any = None, options: DataOptions | None = None) -> Design:
    """Build the candidates for `target`, a column's name or its values. `data` is not changed."""
    options = options or DataOptions()
    table, target = table_with_target(data, target, options.site, options.time)
    return _Preparation(table, target, options).design()


class _Preparation:
    """The stages of `prepare`, which all add to one list of notes and of things left out."""

    def __init__(self, table: Table, target: str, options: DataOptions) -> None:
        self.table, self.target, self.options = table, target, options
        self.notes: list[str] = list(table.attrs.get("notes", ()))
        self.left_out: list[LeftOut] = []
        self.asked = (*(options.inputs or ()), *options.keep)
        self.named = self._named_columns()

    def design(self) -> Design:
        table, target, options = self.table, self.target, self.options
        line = build_timeline(table, options.ordered)
        self.notes += line.notes
        target_column, target_levels = read_target(target, table.columns[target], options)
        columns, found_codes = self._read_columns(target_column)
        order = as_slice(line.order)
        columns = {name: column.take(order) for name, column in columns.items()}
        rows = rows_with_target(target, columns[target].values)
        gaps = {name: each.count_gaps() for name, each in columns.items()}
        self._note_gaps(gaps)
        candidates = self._plan(columns, line, rows)
        _check_history(candidates, line, rows)
        x = candidate_values(candidates, columns, line, line.clock, rows)
        chosen = as_slice(rows)
        y, step = columns[target].values[rows], line.step[chosen]
        starts = np.cumsum([0, *(len(each.columns) for each in candidates)])
        blocks = {each.name: x[starts[i] : starts[i + 1]] for i, each in enumerate(candidates)}
        survivors = self._screen(candidates, blocks, gaps, y)
        if all(each.source is None for each in survivors):
            raise self._no_candidates()
        self.notes += account_for_gaps(survivors, blocks, step)
        if len(survivors) < len(candidates):
            x = np.concatenate([blocks[each.name] for each in survivors])
        recipe = Recipe(
            target, tuple(survivors), options.horizon or None, table.site, options.ordered,
            target_levels, table.time, line.clock, options.missing or (), found_codes,
        )  # fmt: skip
        site, sites = line.sites_of(chosen)
        index = table.index[as_slice(line.order[chosen])]
        notes = tuple(dict.fromkeys(self.notes))
        design = Design(recipe, x, y, step, site, sites, index, tuple(self.left_out), notes)
        resolve(design, options.keep)  # refuses what was left out
        return design

    def _named_columns(self) -> set[str]:
        """Check the names in the options, and return the columns that they mention."""
        columns = self.table.columns
        by_option = self.options.columns_by_option()
        for option in ("inputs", "keep"):
            names = getattr(self.options, option) or ()
            by_option[option] = tuple(
                source_of(name, columns)
                for name in names
                if name in columns or name.removeprefix("calendar ") not in CALENDAR_KINDS
            )
        for option, names in by_option.items():
            for name in names:
                if name in (self.table.site, self.table.time):
                    raise SettingsError(
                        f"{name!r} holds the sites or times. Drop it from {option}=."
                    )
                if name not in columns:
                    raise SettingsError(
                        f"{option}= names {name!r}, which is not a column. {suggest(name, columns)}"
                    )
        return {name for names in by_option.values() for name in names}

    def _read_columns(self, target: Column) -> tuple[dict[str, Column], dict[str, list[float]]]:
        table, options = self.table, self.options
        periods = options.circular or {}
        wanted = {source_of(name, table.columns) for name in self.asked}
        columns, categories = {}, set()
        for name, series in table.columns.items():
            if name == self.target:
                columns[name] = target
                continue
            if options.inputs is not None and name not in wanted:
                continue
            categorical = name in options.categorical or (
                isinstance(series.dtype, pd.CategoricalDtype) and name not in periods
            )
            if not categorical and holds_dates(series):
                self.left_out.append(LeftOut(name, "holds dates"))
                continue
            column = read_column(series, categorical, options.missing or ())
            reason = None if name in self.named else clerical_reason(name, column, table.columns)
            if not categorical and (reason is None or reason.startswith("text")):
                remedy = " If the column is a category, name it in categorical=."
                refuse_stray_text(name, column, table.index, name in periods, remedy)
            if reason:
                self.left_out.append(LeftOut(name, f"{reason}; name it in inputs= to use it"))
                continue
            columns[name] = column
            if categorical:
                categories.add(name)
        notes, found_codes = mask_codes(columns, options.missing, periods)
        self.notes += notes
        columns |= {name: as_category(columns[name]) for name in categories}
        if options.missing is None and not table.attrs.get(SETTLED):
            refuse_doubtful_codes(columns)
        return columns, found_codes

    def _note_gaps(self, gaps: Mapping[str, int]) -> None:
        if lost := gaps[self.target]:
            self.notes.append(f"Rows dropped as the target {self.target!r} is missing: {lost:,}.")
        counts = [f"{n:,} in {name!r}" for name, n in gaps.items() if n and name != self.target]
        if counts:
            self.notes.append(f"Missing values: {', '.join(counts)}.")

    def _plan(
        self, columns: Mapping[str, Column], line: Timeline, rows: np.ndarray
    ) -> list[Candidate]:
        options = self.options
        candidates: list[Candidate] = []
        width = 0
        for name, column in columns.items():
            if reason := screening.emptiness(column.values[None], sparse_allowed=True):
                self.left_out.append(LeftOut(name, reason))
                continue
            planned = column_candidates(name, column, name == self.target, options, line, rows)
            for asked in self.asked:
                exists = any(asked in (name, each.name) for each in planned)
                if not exists and source_of(asked, self.table.columns) == name:
                    raise unknown_name(asked, planned or candidates)
            if options.inputs is not None and name not in self.asked:
                planned = [each for each in planned if each.name in self.asked]
            if planned and planned[0].pooled:
                self.notes.append(
                    f"Levels of {name!r} that are too rare to judge count as "
                    f"{planned[0].levels[0]!r}: {_some(planned[0].pooled)}."
                )
            candidates += planned
            check_candidates(width := width + sum(len(each.columns) for each in planned))
        if options.inputs is not None:
            sources = {source_of(name, self.table.columns) for name in self.asked}
            if unused := [
                n for n in options.columns_by_option().get("lags", ()) if n not in sources
            ]:
                self.notes.append(f"Not in inputs=, so not lagged either: {_some(unused)}.")
        if options.calendar:
            candidates += calendar_candidates(line, rows, self.table.columns)
        _check_unique([each.name for each in candidates])
        _check_unique([name for each in candidates for name in each.columns])
        return candidates

    def _screen(
        self,
        candidates: list[Candidate],
        blocks: Mapping[str, np.ndarray],
        gaps: Mapping[str, int],
        y: np.ndarray,
    ) -> list[Candidate]:
        def remaining() -> list[Candidate]:
            gone = {each.name for each in self.left_out}
            return [each for each in candidates if each.name not in gone]

        keep = set(self.options.keep)
        kept = {each.name for each in candidates if {each.name, each.source} & keep}
        for each in candidates:
            if reason := screening.emptiness(blocks[each.name], each.name in kept):
                self.left_out.append(LeftOut(each.name, reason))
        leaks = screening.find_leaks(remaining(), blocks, y, self.target, kept)
        self.left_out += leaks
        if names := [each.name for each in leaks if each.twin is None]:
            self.notes.append(
                f"Left out as a likely leak: {_some(names)}, in step with the target "
                f"{self.target!r} in every row. Use keep= for a real input."
            )

        def precedence(each: Candidate) -> tuple:
            # The name comes last, so that the order of the columns never decides.
            source = each.source or ""
            claims = (each.name in kept, not source, source == self.target, source in self.named)
            return [not claim for claim in claims], gaps.get(source, 0), len(source), source

        self.left_out += screening.find_twins(sorted(remaining(), key=precedence), blocks, kept)
        return remaining()

    def _no_candidates(self) -> DataError:
        reasons = "".join(f"{each.name!r}: {each.reason}. " for each in self.left_out[:5])
        return DataError(
            f"There are no candidates. {reasons}Add input columns, or ask for the target's own "
            "past with lags=."
        )


def _check_history(candidates: list[Candidate], line: Timeline, rows: np.ndarray) -> None:
    reach = max((each.reach for each in candidates), default=0)
    if reach and line.irregularity:
        raise DataError(
            f"Lags need a regular time step, and none fits: {line.irregularity}. Resample the "
            "table, as with table.resample('D').mean(), or select without lags."
        )
    if (usable := np.count_nonzero(line.step[as_slice(rows)] >= reach)) < MIN_ROWS:
        raise DataError(
            f"Looking {reach:,} steps back leaves {usable} of {len(rows):,} rows, and at least "
            f"{MIN_ROWS} are needed. Use fewer lags or a longer record."
        )


def _check_unique(names: list[str]) -> None:
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        raise DataError(f"Two candidates would be named {name!r}. Rename one of their columns.")


def _some(names: Collection[str]) -> str:
    return ", ".join(map(repr, list(names)[:10])) + (" and others" if len(names) > 10 else "")
