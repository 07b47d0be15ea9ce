"""The values of candidates. Fitting and prediction share this code, and it only looks back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ocwprune.data.columns import Column, recode
from ocwprune.data.dates import DAY
from ocwprune.data.design import Candidate, Clock
from ocwprune.data.limits import check_cells
from ocwprune.data.timeline import Timeline, as_slice


class _Past:
    """Finds the rows that lie a number of steps before `rows`, in the same site."""

    def __init__(self, line: Timeline, rows: np.ndarray, reach: int) -> None:
        # A gap longer than the reach, or a change of site, shrinks to just over the reach.
        self.position = np.diff(line.step, prepend=0).clip(max=reach + 1)
        self.position[1:][~line.within_site] = reach + 1
        self.position[0] = reach
        self.position.cumsum(out=self.position)
        self.reach, self.rows = reach, as_slice(rows)
        self.row_at = None
        if self.position[-1] <= 8 * len(self.position):  # a lookup table is affordable
            self.row_at = np.full(self.position[-1] + 1, -1)
            self.row_at[as_slice(self.position)] = np.arange(len(self.position))
            self.oldest = as_slice(self.position[self.rows] - reach)

    def earlier(self, lag: int) -> np.ndarray:
        """Return the earlier rows, with -1 where there is none."""
        if self.row_at is not None:
            return self.row_at[self.reach - lag :][self.oldest]
        wanted = self.position[self.rows] - lag
        found = np.searchsorted(self.position, wanted)
        return np.where(self.position[found] == wanted, found, -1)


def candidate_values(
    candidates: Sequence[Candidate],
    columns: Mapping[str, Column],
    line: Timeline,
    clock: Clock,
    rows: np.ndarray,
) -> np.ndarray:
    """Return (network columns, rows). `columns` and `rows` are in the timeline's order."""
    width = sum(len(each.columns) for each in candidates)
    check_cells(len(rows), width)
    x = np.empty((width, len(rows)))
    if not x.size:
        return x
    past = _Past(line, rows, max(each.reach for each in candidates))
    by_lag = defaultdict(list)
    for each, block in split_by_candidate(x, candidates):
        by_lag[each.lag or 0].append((each, block))
    encoded: dict[tuple, list[np.ndarray]] = {}
    for lag, group in by_lag.items():
        earlier = past.earlier(lag)
        absent = np.flatnonzero(earlier < 0)
        for each, out in group:
            key = (each.source, each.kind, each.window)
            if key not in encoded:
                encoded[key] = _encode(each, columns, line, clock, past)
            for values, row in zip(encoded[key], out, strict=True):
                values.take(earlier, out=row, mode="clip")
                row[absent] = np.nan
    return x


def split_by_candidate(
    x: np.ndarray, candidates: Sequence[Candidate]
) -> Iterator[tuple[Candidate, np.ndarray]]:
    """Yield each candidate with a view of its own network columns."""
    start = 0
    for each in candidates:
        yield each, x[start : start + len(each.columns)]
        start += len(each.columns)


def _encode(
    candidate: Candidate, columns: Mapping[str, Column], line: Timeline, clock: Clock, past: _Past
) -> list[np.ndarray]:
    """Return a candidate's network columns in every row, before they are lagged."""
    if candidate.source is None:
        assert line.times is not None and clock.origin is not None
        if candidate.kind == "daily cycle":
            return _on_circle(line.times.local(clock.utc_offset) / DAY)
        years = line.times.years(clock.utc_offset)
        return _on_circle(years) if candidate.kind == "season" else [years - clock.origin]
    column = columns[candidate.source]
    if candidate.kind == "category":
        codes = {level: i for i, level in enumerate(candidate.levels)}
        values = recode(candidate.source, column, codes | dict.fromkeys(candidate.pooled, 0))
        return [np.where(np.isnan(values), np.nan, values == i) for i in range(1, len(codes))]
    if candidate.period is not None:
        return _on_circle(column.values / candidate.period)
    if candidate.window == 1:
        return [column.values]
    back = candidate.window - 1
    sums = _trailing_sums(column.values, candidate.window)
    sums[back:][past.position[back:] - past.position[:-back] != back] = np.nan
    return [sums if candidate.kind == "sum" else sums / candidate.window]


def _trailing_sums(values: np.ndarray, window: int) -> np.ndarray:
    """Add blocks of 1, 2, 4, ... values: a running sum would carry rounding in from outside."""
    sums, block = np.zeros(len(values)), np.concatenate([np.full(window - 1, np.nan), values])
    for size in 2 ** np.arange(window.bit_length()):
        if window & size:
            sums += block[: len(values)]
            block = block[size:]
        block = block[:-size] + block[size:]
    return sums


def _on_circle(turns: np.ndarray) -> list[np.ndarray]:
    # Single precision is several times faster. Rounding makes sin(pi) exactly 0, so that
    # standardising cannot magnify its error.
    angle = np.subtract(turns, np.floor(turns), out=np.empty(len(turns), np.float32))
    angle *= np.float32(2 * np.pi)
    return [wave(angle).round(6).astype(np.float64) for wave in (np.sin, np.cos)]
