"""Find the header, the data and the footer among a file's rows of cells."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from ocwprune.data.files.cells import CLOCK, Cell, classify

type Row = list[str]

_UNIT_WORD = (
    r"(?:[kcmµμunhd]?(?:m|g|l|s|w|j|pa|v|mol|bar)|[cfk]|deg(?:rees?)?_?[cfkt]?|celsius|h|hr|d|day"
    r"|yr|mo|dy|mn|min|sec|cfs|cms|cumecs?|ft|in|inch(?:es)?|met(?:er|re)s?|pp[mbt]|[nf][tn]u|psu|percent"
    r"|mph|knots?|ha|t|volts|units?|avg|smp|tot|max|ts|rn|utc|yyyy|dd|hh|ss)"
)
_UNIT = re.compile(rf"[(\[].*[)\]]|\d+[sdn]|(?:{_UNIT_WORD}(?![a-z])|[\W\d²³])+", re.I)
_TIME_WORD = re.compile(r"dat[eu]|time|year|zeit|fecha", re.I)
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|mean|average|min(imum)?|max(imum)?):?", re.I)
_RUN_PAST_PREAMBLE = 8  # this many data rows in a row are not part of a preamble


@dataclass(frozen=True)
class Shape:
    """What the data rows of a file look like."""

    width: int
    widths: frozenset[int]
    kinds: tuple[Cell, ...]  # the commonest kind of cell in each column, gaps aside
    filled: tuple[int, ...]  # the columns that are seldom blank
    clock_after_date: int | None  # the column of a time of day that follows a date

    def is_data(self, row: Row) -> bool:
        if is_comment(row):
            return False
        # Each pair is the kind that a column usually holds, and the kind that this row has there.
        pairs = list(zip(self.kinds, map(classify, row), strict=False))
        if (Cell.DATE, Cell.DATE) in pairs:
            return True
        numbers = pairs.count((Cell.NUMBER, Cell.NUMBER))
        if (Cell.DATE, Cell.WORD) in pairs:  # a mistyped date is still data, to be named later
            return row[self.kinds.index(Cell.DATE)][:1].isdigit() and numbers > 0
        if words := pairs.count((Cell.NUMBER, Cell.WORD)):
            # Numbered columns ("Year,1,2,3") are told from data by the word that opens the row.
            labelled = self.kinds[0] is Cell.NUMBER and _TIME_WORD.search(row[0])
            return numbers >= words and not labelled
        return numbers > 0 or ((Cell.NUMBER, Cell.GAP) in pairs and len(row) >= self.width)

    def is_footer(self, row: Row) -> bool:
        return not self.is_data(row) or bool(_SUMMARY.fullmatch(next(filter(None, row), "")))


@dataclass(frozen=True)
class Layout:
    shape: Shape
    header: int | None  # positions among the rows
    data: list[int]

    @property
    def start(self) -> int:
        return self.data[0]

    @property
    def score(self) -> int:
        """How well this way of splitting the lines explains the file."""
        return len(self.data) * (1 if self.header is None else 3)


def is_comment(row: Row) -> bool:
    return (
        bool(row)
        and row[0].startswith("#")
        and not re.fullmatch(r"#(\d+|[A-Z/0]+[!?]|N/A)", row[0])
    )


def find_layout(rows: list[Row], spaced: bool, header: int | None = None) -> Layout | None:
    """Return where the table starts, or None if the rows hold no numbers or dates."""
    shape = _find_shape(rows if header is None else rows[header + 1 :])
    if shape is None:
        return None
    data = [
        i for i, row in enumerate(rows) if shape.is_data(row) and (header is None or i > header)
    ]
    if not data:
        return None
    start = data[0]
    if header is None:
        header, start = _find_header(rows, data, shape, spaced)
    if header is not None:
        # A row of units can pass for data: "-" reads as a gap, and "1" is a unit.
        while start != data[-1] and _is_units(rows[start]):
            start = data[data.index(start) + 1]
    return Layout(shape, header, [i for i in data if i >= start])


def header_names(row: Row, shape: Shape, spaced: bool) -> Row:
    """Return a header's names, without a comment mark and in line with the data's columns."""
    names = [row[0].lstrip("#").strip() if is_comment(row) else row[0], *row[1:]]
    if spaced and not names[0]:
        names = names[1:]
    if spaced and len(names) == shape.width - 1 and shape.clock_after_date is not None:
        names.insert(shape.clock_after_date, "time of day")
    return names


def _find_shape(rows: list[Row]) -> Shape | None:
    valued = [
        row
        for row in rows
        if not is_comment(row) and any(classify(cell) in (Cell.NUMBER, Cell.DATE) for cell in row)
    ]
    if not valued:
        return None
    late = valued[len(valued) // 3 :] if len(valued) > 6 else valued  # past any preamble
    widths = Counter(map(len, reversed(late)))
    width = widths.most_common(1)[0][0]
    kinds, filled = [], []
    for position, column in enumerate(zip_longest(*late, fillvalue="")):
        seen = Counter(map(classify, column))
        # One word among few rows must not hide that a column holds values.
        weight = {Cell.DATE: 2 * seen[Cell.DATE], Cell.NUMBER: 2 * seen[Cell.NUMBER]}
        weight[Cell.WORD] = seen[Cell.WORD] + 1
        kinds.append(max(weight, key=weight.__getitem__))
        if seen[Cell.BLANK] < len(late) / 2:
            filled.append(position)
    typical = next(row for row in reversed(late) if len(row) == width)
    clocks = (
        i for i in range(1, width) if kinds[i - 1] is Cell.DATE and CLOCK.fullmatch(typical[i])
    )
    return Shape(width, frozenset(widths), tuple(kinds), tuple(filled), next(clocks, None))


def _find_header(
    rows: list[Row], data: list[int], shape: Shape, spaced: bool
) -> tuple[int | None, int]:
    """Return the header, if there is one, and the first row of data."""
    header, previous, run = None, -1, list[int]()
    for position, start in enumerate(data):
        between = range(previous + 1, start)
        found = _best_header(rows, between, shape, spaced)
        if found is not None and _is_metadata(rows[start], shape):
            continue  # "Latitude,45.4" under "Station,Mill" is more preamble
        if header is None:
            restart = found is not None or (len(run) < 3 and any(any(rows[i]) for i in between))
        else:  # a little table about the station may stand above the record, a blank line apart
            is_new = found is not None and rows[found] != rows[header]
            apart = not all(any(rows[i]) for i in between)
            restart = is_new and apart and len(data) - position > len(run)
        if restart:
            header, run = found, []
        run.append(previous := start)
        if len(run) >= _RUN_PAST_PREAMBLE:
            break
    return header, run[0] if run else data[0]


def _is_metadata(row: Row, shape: Shape) -> bool:
    return len(row) < min(shape.width, 3) and classify(row[0]) is Cell.WORD


def _best_header(rows: list[Row], among: range, shape: Shape, spaced: bool) -> int | None:
    """Tell the header from titles, units and group names."""
    ranked, words_below = [], False
    for position in reversed([i for i in among if any(rows[i])]):
        row = rows[position]
        names = header_names(row, shape, spaced)
        named = [name for name in names if name]
        units = sum(bool(_UNIT.fullmatch(name)) for name in named)
        is_units = units > len(named) / 2
        # Rows may omit their last cells, but prose and comments must not pass for a long header.
        may_be_longer = not (spaced or is_comment(row) or words_below)
        may_be_shorter = not spaced and len(names) < shape.width
        words_below |= not (is_units or is_comment(row))
        unnamed = [i for i in shape.filled if i and not any(names[i : i + 1])]
        if (
            len(names) > max(shape.filled, default=0)
            and len(unnamed) <= len(shape.filled) // 4
            and (len(names) in shape.widths or may_be_longer or may_be_shorter)
            and named
            and Cell.DATE not in map(classify, named)
        ):
            fits = (not is_units, len(names) == shape.width, not is_comment(row))
            timed = any(_TIME_WORD.search(name) and len(name) < 25 for name in named)
            ranked.append((fits, len(set(named)), timed, -units * is_units, position))
    return max(ranked)[-1] if ranked else None


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row if cell and cell != "1"]
    valued = any(classify(cell) in (Cell.NUMBER, Cell.DATE) for cell in cells)
    return bool(cells) and not valued and all(map(_UNIT.fullmatch, cells))
