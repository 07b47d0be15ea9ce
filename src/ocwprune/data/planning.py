"""Which candidates the options ask for, and what they are called."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ocwprune.data.candidates import source_of, unknown_name
from ocwprune.data.columns import Column
from ocwprune.data.dates import DAY
from ocwprune.data.design import Candidate, Kind
from ocwprune.data.findings import Findings, list_some
from ocwprune.data.limits import MIN_ROWS, check_candidates, check_lag
from ocwprune.data.options import DataOptions
from ocwprune.data.screening import emptiness
from ocwprune.data.table import unused_name
from ocwprune.data.timeline import Timeline, as_slice
from ocwprune.errors import DataError, SettingsError


def plan_candidates(
    columns: Mapping[str, Column],
    target: str,
    line: Timeline,
    rows: np.ndarray,
    *,
    column_names: Collection[str],
    options: DataOptions,
    findings: Findings,
) -> list[Candidate]:
    """Return the candidates to build for `rows`, which are those with a known target.

    `column_names` has every column of the table, also those that were not read.
    """
    asked = {name: source_of(name, column_names) for name in options.asked}
    candidates: list[Candidate] = []
    width = 0
    for name, column in columns.items():
        if reason := emptiness(column.values[None], sparse_allowed=True):
            findings.leave_out(name, reason)
            continue
        planned = _column_candidates(name, column, name == target, options, line, rows)
        for wish, source in asked.items():
            if source == name and not any(wish in (name, each.name) for each in planned):
                raise unknown_name(wish, planned or candidates)
        if options.inputs is not None and name not in asked:
            planned = [each for each in planned if each.name in asked]
        if planned and planned[0].pooled:
            findings.notes.append(
                f"Levels of {name!r} that are too rare to judge count as "
                f"{planned[0].levels[0]!r}: {list_some(planned[0].pooled)}."
            )
        candidates += planned
        width += sum(len(each.columns) for each in planned)
        check_candidates(width)
    lagged = options.columns_by_option().get("lags", ())
    unused = [name for name in lagged if name not in asked.values()]
    if unused and options.inputs is not None:
        findings.notes.append(f"Not in inputs=, so not lagged either: {list_some(unused)}.")
    if options.calendar:
        candidates += _calendar_candidates(line, rows, column_names)
    _check_unique([each.name for each in candidates])
    _check_unique([name for each in candidates for name in each.columns])
    _check_history(candidates, line, rows)
    return candidates


def _column_candidates(
    name: str,
    column: Column,
    is_target: bool,
    options: DataOptions,
    line: Timeline,
    rows: np.ndarray,
) -> list[Candidate]:
    """Return a column's lags and windows."""
    base = Candidate(name, "value", name, (name,))
    if column.levels is not None:
        base = _category(base, column.levels, column.values[rows])
    elif period := (options.circular or {}).get(name):
        base = replace(base, kind="circular", period=period)
    # A site's area or soil is always known, and its lags would only be copies of it.
    fixed = not is_target and _constant_within_sites(column, line)
    first = 0 if fixed or name in options.known else max(options.horizon or 0, int(is_target))
    lags = _lags_of(name, is_target, options, first, once=fixed or base.kind == "category")
    candidates = [_named(base, name if lag is None else f"{name}[{_at(lag)}]", lag) for lag in lags]
    windows: dict[Kind, dict | None] = {"sum": options.sums, "mean": options.means}
    for kind, by_column in windows.items():
        for window in (by_column or {}).get(name, ()):
            if base.kind != "value":
                raise SettingsError(f"{name!r} is not a quantity, so drop it from {kind}s=.")
            title = f"{kind}({name}[{_at(first + window - 1)}..{_at(first)}])"
            candidates.append(Candidate(title, kind, name, (title,), first, window))
    return candidates


def _lags_of(
    name: str, is_target: bool, options: DataOptions, first: int, once: bool
) -> Sequence[int | None]:
    """Return lags from `first` on, or [None] for a column that enters under its own name.

    With `once`, a single number in lags= does not apply to the column.
    """
    if isinstance(options.lags, dict):
        asked = options.lags.get(name)
    else:
        asked = None if once and not is_target else options.lags
    if asked is None:
        return [] if is_target else [first or None]
    if isinstance(asked, int):
        last = (options.horizon or 0) + asked
        check_lag(last, "lags= with horizon=")
        check_candidates(last - first + 1)
        if last >= first or not isinstance(options.lags, dict):
            return range(first, last + 1)
        asked = (0,)  # refused below
    if asked and asked[0] < first:
        if is_target and asked[0] == 0:
            raise SettingsError(
                f"Lag 0 of {name!r} is the target itself. Start its lags at {first}."
            )
        otherwise = "" if is_target else ", or name it in known= if it is known in advance"
        raise SettingsError(
            f"Lag {asked[0]} of {name!r} is under the horizon of {options.horizon}. "
            f"Start its lags at {first}{otherwise}."
        )
    return asked


def _at(lag: int) -> str:
    return f"t-{lag}" if lag else "t"


def _named(base: Candidate, name: str, lag: int | None) -> Candidate:
    suffixes = {"category": [f"={level}" for level in base.levels[1:]], "value": [""]}
    columns = tuple(name + suffix for suffix in suffixes.get(base.kind, [" sin", " cos"]))
    return replace(base, name=name, columns=columns, lag=lag)


def _category(base: Candidate, levels: tuple[str, ...], codes: np.ndarray) -> Candidate:
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=len(levels))
    ranked = np.argsort(-counts, kind="stable")  # the levels are sorted, so ties go by name
    # A level of a row or two would only let the network fit those rows' noise.
    common = max(1, int((counts >= np.clip(len(codes) // 200, 3, 10)).sum()))
    names = tuple(levels[i] for i in ranked)
    return replace(base, kind="category", levels=names[:common], pooled=names[common:])


def _constant_within_sites(column: Column, line: Timeline) -> bool:
    if len(line.sites) < 2:
        return False
    present = ~np.isnan(column.values)
    changes = (np.diff(column.values[present]) != 0)[np.diff(line.site[present]) == 0]
    return len(changes) > 0 and not changes.any()


def _calendar_candidates(
    line: Timeline, rows: np.ndarray, taken: Collection[str]
) -> list[Candidate]:
    """Return the season, daily cycle and trend, as far as the dates of `rows` can show them."""
    if line.times is None or line.times.wall is None:
        return []
    instants = np.sort(line.times.instant[as_slice(rows)], kind="stable")
    intervals = np.diff(instants)
    if not intervals.any():
        return []
    intervals = intervals[intervals > 0]
    span = (instants[-1] - instants[0]) / DAY
    usual = np.median(intervals[:: 1 + len(intervals) // 10_000]) / DAY
    if line.clock.unit == "month":  # sites may be sampled on different days
        usual = line.clock.size * 30.4
    elif line.clock.unit == "microsecond":
        usual = max(usual, line.clock.size / DAY)
    shown: dict[Kind, bool] = {
        "season": usual < 300 and span + usual >= 540,
        "daily cycle": usual <= 0.5 and span >= 3,
        "trend": True,
    }
    candidates = []
    for kind in filter(shown.__getitem__, shown):
        name = unused_name(f"calendar {kind}" if kind in taken else kind, taken)
        columns = (name,) if kind == "trend" else (f"{name} sin", f"{name} cos")
        candidates.append(Candidate(name, kind, None, columns))
    return candidates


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
