"""Read delimited text: look at its head and tail, then parse the body in one pass."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

import pandas as pd

from ocwprune.data.files.cells import BLANKS, Cell
from ocwprune.data.files.layout import Layout, Row, find_layout, header_names, is_comment
from ocwprune.data.files.numbers import find_decimal
from ocwprune.data.files.options import RawTable, ReadOptions
from ocwprune.errors import DataError, SettingsError

_ONE_COLUMN = "\x1f"  # a separator that text does not contain
_SEPARATORS = ("\t", ";", ",", "|", " ", _ONE_COLUMN)  # the first wins a tie
_HEAD_LINES = (200, 5000)  # the longer look is for a long preamble
_FOOTER_LINES = 200
_IDENTIFIER = re.compile(r"0\d{6,}")


def read_text(text: str, options: ReadOptions, rename: bool) -> RawTable:
    """Parse a table. `options.names` replaces a header only if `rename` is true."""
    separator, lines, rows, layout = _sniff(text, options)
    names = _column_names(rows, layout, separator, options, rename)
    notes = _skipped_above(lines, layout)
    start = sum(len(line) + 1 for line in lines[: layout.start])
    body = text[start : _footer_start(text, start, layout, separator, notes)]
    if "#" in body:
        body = _blank_comments(body, separator, notes)
    sample = [row for row in rows[layout.start :] if layout.shape.is_data(row)]
    kinds = layout.shape.kinds
    decimal = options.decimal or find_decimal(
        cell
        for row in sample
        for kind, cell in zip(kinds, row, strict=False)
        if kind is Cell.NUMBER
    )
    identifiers = {
        i for row in sample for i, cell in enumerate(row) if _IDENTIFIER.fullmatch(cell)
    } | {i for i, name in enumerate(names) if name in options.text}
    dates = {i for i, kind in enumerate(kinds) if kind is Cell.DATE}
    if options.date_format and options.time:
        dates |= {i for i, name in enumerate(names) if name in options.time}
    # In a lone column a blank line is a missing value, and dropping it would shift the lags.
    skip_blanks = separator != _ONE_COLUMN

    def numbered_lines() -> Iterator[tuple[int, str]]:
        numbered = enumerate(body.split("\n"), layout.start + 1)
        spaces = " \t".replace(separator, "") if separator != " " else " \t"
        return ((n, line) for n, line in numbered if line.strip(spaces) or not skip_blanks)

    def locate(row: int) -> str:
        return f"line {next(islice(numbered_lines(), row, None))[0]}"

    try:
        table = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(max(len(names), *map(len, sample))),
            dtype=dict.fromkeys(identifiers, "str") | dict.fromkeys(dates, object),
            decimal="," if decimal == "," != separator else ".",
            skipinitialspace=True,
            skip_blank_lines=skip_blanks,
            keep_default_na=False,
            na_values=[*BLANKS, *options.missing_words],
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            raise _too_many_cells(f"line {int(long[1]) + layout.start}", names) from None
        raise DataError(f"A quotation mark is never closed. Remove it. ({error})") from None
    for extra in table.columns[len(names) :]:
        if (surplus := table.pop(extra).first_valid_index()) is not None:
            raise _too_many_cells(locate(surplus), names)
    if separator == " " and (last := table.iloc[:, -1]).dtype.kind == "f" and last.hasnans:
        _refuse_short_lines(numbered_lines(), len(names))
    table.columns = names
    kept_as_text = [names[i] for i in identifiers if i < len(names)]
    return RawTable(table, notes, locate, decimal, kept_as_text)


def _split(line: str, separator: str) -> Row:
    line = line.replace("\t", " ").strip() if separator == " " else line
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
        rows += [_split(" ".join(lines[first : first + span]), separator)] + [[]] * (span - 1)
    return rows


def _sniff(text: str, options: ReadOptions) -> tuple[str, list[str], list[Row], Layout]:
    """Choose the separator under which the head of the file looks most like a table."""
    header = None if options.header_line is None else options.header_line - 1
    best = None
    for count in _HEAD_LINES:
        pieces = re.finditer(r"^.*$", text, re.M)
        lines = [piece[0] for piece in islice(pieces, count + (header or 0))]
        found = []
        for separator in [options.separator] if options.separator else _SEPARATORS:
            rows = _split_lines(lines, separator)
            if separator in _SEPARATORS[:-1] and not options.separator and max(map(len, rows)) < 2:
                continue
            layout = find_layout(rows, separator == " ", header)
            if layout and (layout.shape.width > 1 or separator in (_ONE_COLUMN, options.separator)):
                found.append((separator, lines, rows, layout))
        best = max(found, key=lambda candidate: candidate[3].score, default=None)
        if len(lines) < count or (best and best[3].header is not None and best[3].score >= count):
            break
    if best is None:
        raise DataError(
            "It has no rows of numbers or dates. Check that the export is complete, "
            "or pass separator= if its columns are divided in an unusual way."
        )
    return best


def _column_names(
    rows: list[Row], layout: Layout, separator: str, options: ReadOptions, rename: bool
) -> list[str]:
    if layout.header is not None and not (rename and options.names):
        return header_names(rows[layout.header], layout.shape, separator == " ")
    first = f"line {layout.start + 1} has {layout.shape.width} column(s): {rows[layout.start][:8]}"
    if not options.names:
        raise DataError(
            f"It has no header that names every column; {first}. Pass names=[...] with a name for "
            "each (parts of a date as 'year', 'month', 'day'), or header_line= if it has one."
        )
    if len(options.names) not in layout.shape.widths:
        raise SettingsError(f"names has {len(options.names)} name(s), but {first}. Name each one.")
    return [str(name) for name in options.names]


def _skipped_above(lines: list[str], layout: Layout) -> list[str]:
    top = layout.start if layout.header is None else layout.header
    notes = [f"Skipped {top} line(s) above the table."] if top else []
    if under := [line for line in lines[top + 1 : layout.start] if line.strip()]:
        notes.append(f"Skipped {len(under)} line(s) under the header, from {under[0][:60]!r}.")
    return notes


def _footer_start(text: str, start: int, layout: Layout, separator: str, notes: list[str]) -> int:
    end, skipped = len(text), []
    for _ in range(_FOOTER_LINES):
        previous = text.rfind("\n", start, end)
        if previous < 0:
            break
        line = text[previous + 1 : end]
        row = _split(line, separator)
        closes_a_cell = line.count('"') % 2 and separator in line.rpartition('"')[2]
        if closes_a_cell or not layout.shape.is_footer(row):
            break
        skipped += [line] if any(row) else []
        end = previous
    if skipped:
        notes.append(f"Skipped {len(skipped)} line(s) below the table, from {skipped[-1][:60]!r}.")
    return end


def _blank_comments(body: str, separator: str, notes: list[str]) -> str:
    """Empty the comment lines, so that the other lines keep their numbers."""
    blanked = re.sub(
        r"\n(#.*)", lambda line: "\n" if is_comment(_split(line[1], separator)) else line[0], body
    )
    if count := body.count("\n#") - blanked.count("\n#"):
        notes.append(f"Skipped {count} comment line(s) among the rows.")
    return blanked


def _too_many_cells(place: str, names: list[str]) -> DataError:
    return DataError(
        f"There are more cells on {place} than the {len(names)} names in the header. Quote any "
        "value that holds the separator, or pass header_line= if the header is another line."
    )


def _refuse_short_lines(lines: Iterator[tuple[int, str]], width: int) -> None:
    for number, line in lines:
        if len(line.split()) < width:
            raise DataError(
                f"Only {len(line.split())} of {width} values are on line {number}, and spaces do "
                "not show which is missing. Write NA in the gaps, or export the file as CSV."
            )
