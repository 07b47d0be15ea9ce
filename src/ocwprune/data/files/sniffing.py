"""Work out from the head and tail of a text how its table is laid out."""

import csv
import re
from dataclasses import dataclass

from ocwprune.data.files.layout import Layout, Row, find_layout
from ocwprune.data.files.options import ReadOptions
from ocwprune.errors import DataError

ONE_COLUMN = "\x1f"  # a separator that text does not contain
_SEPARATORS = ("\t", ";", ",", "|", " ", ONE_COLUMN)  # the first wins a tie
_HEAD_LINES = (200, 5000)  # the longer look is for a long preamble
_TAIL_BYTES = 200_000
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n|$)")


@dataclass(frozen=True)
class Head:
    separator: str
    lines: list[str]  # with their line ends
    rows: list[Row]
    layout: Layout

    @property
    def sample(self) -> list[Row]:
        """The rows that hold data."""
        return [self.rows[position] for position in self.layout.data]


def sniff_head(data: bytes, options: ReadOptions) -> Head:
    """Choose the separator under which the first lines look most like a table."""
    header = None if options.header_line is None else options.header_line - 1
    for count in _HEAD_LINES:
        pieces = zip(range(count + (header or 0)), _LINE.finditer(data), strict=False)
        lines = [piece[0].decode() for _, piece in pieces]
        best = _best_split(lines, options.separator, header)
        if len(lines) < count or (best and best.layout.score >= count):
            break
    if best is None:
        raise DataError(
            "It has no rows of numbers or dates. Check that the export is complete, "
            "or pass separator= if its columns are divided in an unusual way."
        )
    return best


def _best_split(lines: list[str], stated: str | None, header: int | None) -> Head | None:
    best = None
    for separator in [stated] if stated else _SEPARATORS:
        may_be_narrow = separator in (ONE_COLUMN, stated)
        rows = _split_lines(lines, separator)
        if not may_be_narrow and max(map(len, rows)) < 2:
            continue
        layout = find_layout(rows, separator == " ", header)
        if layout is None or not (may_be_narrow or layout.shape.width > 1):
            continue
        if best is None or layout.score > best.layout.score:
            best = Head(separator, lines, rows, layout)
        if layout.header is not None and len(layout.data) == len(lines) - 1:
            break  # every line is explained, so no other separator can do better
    return best


def find_footer(data: bytes, start: int, head: Head) -> list[bytes]:
    """Return the lines below the table, whose first row begins at byte `start`."""
    footer: list[bytes] = []
    for line in data[max(start, len(data) - _TAIL_BYTES) :].splitlines(keepends=True)[:0:-1]:
        text = line.decode()
        closes_a_cell = text.count('"') % 2 and head.separator in text.rpartition('"')[2]
        if closes_a_cell or not head.layout.shape.is_footer(split_line(text, head.separator)):
            break
        footer.append(line)
    return footer[::-1]


def split_line(line: str, separator: str) -> Row:
    line = line.replace("\t", " ").strip() if separator == " " else line.rstrip("\r\n")
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _split_lines(lines: list[str], separator: str) -> list[Row]:
    """Split each line. A quoted cell that spans lines joins its row, and leaves empty rows."""
    rows: list[Row] = []
    while (first := len(rows)) < len(lines):
        span = 1
        if lines[first].count('"') % 2 and re.search(f'(^|{re.escape(separator)})"', lines[first]):
            ahead = lines[first + 1 : first + 6]
            span = next((n for n, line in enumerate(ahead, 2) if line.count('"') % 2), 1)
        joined = " ".join(line.rstrip("\r\n") for line in lines[first : first + span])
        rows += [split_line(joined, separator)] + [[]] * (span - 1)
    return rows
