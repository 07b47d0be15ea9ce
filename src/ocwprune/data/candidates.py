"""Which candidates the options ask for, and what they are called."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np

from ocwprune.data.columns import Column
from ocwprune.data.dates import DAY
from ocwprune.data.design import Candidate, Design, Kind
from ocwprune.data.limits import check_candidates, check_lag
from ocwprune.data.options import DataOptions, as_names
from ocwprune.data.table import unused_name
from ocwprune.data.timeline import Timeline, as_slice
from ocwprune.errors import SettingsError, suggest

_LAGGED = re.compile(r"(?:sum|mean)\((.*)\[t-\d+\.\.t(?:-\d+)?\]\)|(.*)\[t(?:-\d+)?\]", re.S)


def source_of(name: str, columns: Collection[str]) -> str:
    """Return the column that a column name or candidate name refers to."""
    match = None if name in columns else _LAGGED.fullmatch(name)
    return match[match.lastindex or 0] if match else name


def resolve(design: Design, names: Iterable[str] | str) -> tuple[str, ...]:
    """Turn names of columns or candidates into names of candidates, in the order given."""
    found: list[str] = []
    for name in as_names(names):
        matches = [
            each.name for each in design.recipe.candidates if name in (each.name, each.source)
        ]
        if not matches:
            for each in design.left_out:
                if (
                    name in (each.name, source_of(each.name, ()))
                    or source_of(name, ()) == each.name
                ):
                    raise SettingsError(f"{name!r} was left out of the candidates: {each.reason}.")
            raise unknown_name(name, design.recipe.candidates)
        found += matches
    return tuple(dict.fromkeys(found))


def unknown_name(name: str, candidates: Iterable[Candidate]) -> SettingsError:
    choices = [text for each in candidates for text in (each.source or each.name, each.name)]
    remedy = " A lag must also be asked for in lags=." if _LAGGED.fullmatch(name) else ""
    return SettingsError(f"{name!r} is not a candidate. {suggest(name, choices)}{remedy}")


def column_candidates(
    name: str,
    column: Column,
    is_target: bool,
    options: DataOptions,
    line: Timeline,
    rows: np.ndarray,
) -> list[Candidate]:
    """Return a column's lags and windows. `rows` are those with a known target."""
    base = Candidate(name, "value", name, (name,))
    if column.levels is not None:
        base = _category(base, column.levels, column.values[rows])
    elif period := (options.circular or {}).get(name):
        base = replace(base, kind="circular", period=period)
    fixed = not is_target and _constant_within_sites(column, line)
    first = 0 if fixed or name in options.known else max(options.horizon or 0, int(is_target))
    lags = _lags_of(name, is_target, options, first, once=fixed or base.kind == "category")
    candidates = [_named(base, name if lag is None else f"{name}[{_at(lag)}]", lag) for lag in lags]
    kind: Kind
    for kind, windows in (("sum", options.sums), ("mean", options.means)):  # type: ignore[assignment]
        for window in (windows or {}).get(name, ()):
            if base.kind != "value":
                raise SettingsError(f"{name!r} is not a quantity, so drop it from {kind}s=.")
            title = f"{kind}({name}[{_at(first + window - 1)}..{_at(first)}])"
            candidates.append(Candidate(title, kind, name, (title,), first, window))
    return candidates


def _lags_of(
    name: str, is_target: bool, options: DataOptions, first: int, once: bool
) -> Sequence[int | None]:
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
        asked = (0,)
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


def calendar_candidates(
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
