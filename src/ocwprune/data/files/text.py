"""Read delimited text: look at its head and tail, then parse the body in one pass."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.files.cells import Cell, is_filled
from ocwprune.data.files.dates import FIXED_WIDTH, parse_fixed_width
from ocwprune.data.files.layout import Row, header_names, is_comment
from ocwprune.data.files.numbers import find_decimal, refuse_mixed_marks
from ocwprune.data.files.options import ReadOptions
from ocwprune.data.files.raw import RawTable
from ocwprune.data.files.sniffing import ONE_COLUMN, Head, find_footer, sniff_head, split_line
from ocwprune.data.missing import BLANKS
from ocwprune.data.names import respelled
from ocwprune.errors import DataError, SettingsError

_IDENTIFIER = re.compile(r"0\d{6,}")
_DOTTED_NAME = re.compile(r"\d+\.\d*[1-9]\d*")  # gauges 12.7 and 12.70 are two sites


@dataclass(frozen=True)
class _Body:
    """The rows of a table: all of `data` from the byte `start`."""

    data: bytes
    start: int
    head: Head
    path: Path | None  # set if the file ends with just these rows: pandas reads a path faster

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Yield the lines that become rows, with their numbers in the file."""
        separator = self.head.separator
        spaces = b" " if separator == "\t" else b" \t"
        numbered = enumerate(self.data[self.start :].splitlines(), self.head.layout.start + 1)
        return ((n, line) for n, line in numbered if line.strip(spaces) or separator == ONE_COLUMN)

    def locate(self, row: int) -> str:
        return f"line {next(islice(self.lines(), row, None))[0]}"

    def _may_be_padded(self) -> bool:
        """Whether the parser has to skip the spaces before a cell, which slows it by a third.

        A stray space is trimmed afterwards, unless it hides the opening of a quoted cell.
        """
        padding = re.compile(f"(?:^|{re.escape(self.head.separator)}) ")
        lines = self.head.lines[self.head.layout.start :]
        return any(map(padding.search, lines)) or self.data.find(b'"', self.start) >= 0

    def parse(self, **keywords: Any) -> pd.DataFrame:
        separator, stream = self.head.separator, io.BytesIO(self.data)
        stream.seek(self.start)
        return pd.read_csv(
            self.path or stream,
            skiprows=self.head.layout.start if self.path else 0,
            compression=None,
            sep=r"\s+" if separator == " " else separator,
            # In a lone column a blank line is a missing value; dropping it would shift the lags.
            skip_blank_lines=separator != ONE_COLUMN,
            skipinitialspace=self._may_be_padded(),
            keep_default_na=False,
            **keywords,
        )


def read_text(
    data: bytes, options: ReadOptions, rename: bool, path: Path | None = None
) -> RawTable:
    """Parse UTF-8 text, which `path` holds too. `names` replaces a header only with `rename`."""
    data = data.removeprefix(codecs.BOM_UTF8)
    head = sniff_head(data, options)
    names = _column_names(head, options, rename)
    notes = _skipped_above(head)
    body = _cut_body(data, head, path, notes)
    shape, sample = head.layout.shape, head.sample
    cells = (pair for row in sample for pair in zip(shape.kinds, row, strict=False))
    decimal = options.decimal or find_decimal(cell for kind, cell in cells if kind is Cell.NUMBER)
    as_text = _text_columns(sample, names, options)
    as_bytes = _fixed_width_dates(sample, shape.kinds, options)
    try:
        table = body.parse(
            names=range(max(len(names), *map(len, sample))),
            dtype=as_bytes | dict.fromkeys(as_text, "str"),
            decimal=decimal or ".",
            na_values=[*BLANKS, *options.missing_words],
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw", str(error)):
            line = int(long[1]) + (0 if body.path else head.layout.start)
            raise _too_many_cells(f"line {line}", names) from None
        raise DataError(f"A quotation mark is never closed. Remove it. ({error})") from None
    for position in as_bytes.keys() - as_text:
        written = table[position].to_numpy()
        if (dates := parse_fixed_width(written, options.dayfirst)) is None:
            spelt = pd.Series(np.strings.decode(written, "utf-8", "replace"), dtype="str")
            dates = spelt.mask(spelt.isin(BLANKS))
        table[position] = dates
    for extra in table.columns[len(names) :]:
        if (surplus := is_filled(table.pop(extra))).any():
            raise _too_many_cells(body.locate(surplus.idxmax()), names)
    if head.separator == " " and (last := table.iloc[:, -1]).dtype.kind == "f" and last.hasnans:
        _refuse_short_lines(body.lines(), len(names))
    table.columns = names
    if decimal is None:
        numeric = [i for i, kind in enumerate(shape.kinds[: len(names)]) if kind is Cell.NUMBER]
        refuse_mixed_marks(table.iloc[:, [i for i in numeric if i not in as_text]])
    return RawTable(table, notes, body.locate, decimal, [names[i] for i in as_text])


def _text_columns(sample: list[Row], names: list[str], options: ReadOptions) -> set[int]:
    """Return the columns whose digits are names, which reading them as numbers would alter."""
    names = respelled(names, [options.site, *options.text])
    found = {i for i, name in enumerate(names) if name in options.text}
    for row in sample:
        for i, (name, cell) in enumerate(zip(names, row, strict=False)):
            is_dotted_site = name == options.site and _DOTTED_NAME.fullmatch(cell)
            if is_dotted_site or _IDENTIFIER.fullmatch(cell):
                found.add(i)
    return found


def _fixed_width_dates(
    sample: list[Row], kinds: tuple[Cell, ...], options: ReadOptions
) -> dict[int, str]:
    """Ask for the date column as bytes, which spares a Python string for every row."""
    if Cell.DATE not in kinds or options.date_format or options.time is False:
        return {}
    position = kinds.index(Cell.DATE)
    cells = [row[position] for row in sample if len(row) > position]
    return {position: "S32"} if all(map(FIXED_WIDTH.fullmatch, cells)) else {}


def _column_names(head: Head, options: ReadOptions, rename: bool) -> list[str]:
    layout = head.layout
    if layout.header is not None and not (rename and options.names):
        return header_names(head.rows[layout.header], layout.shape, head.separator == " ")
    first = (
        f"line {layout.start + 1} has {layout.shape.width} column(s): {head.rows[layout.start][:8]}"
    )
    if not options.names:
        raise DataError(
            f"It has no header that names every column; {first}. Pass names=[...] with a name for "
            "each (parts of a date as 'year', 'month', 'day'), or header_line= if it has one."
        )
    if len(options.names) not in layout.shape.widths:
        raise SettingsError(f"names has {len(options.names)} name(s), but {first}. Name each one.")
    return [str(name) for name in options.names]


def _skipped_above(head: Head) -> list[str]:
    top = head.layout.start if head.layout.header is None else head.layout.header
    notes = [f"Skipped {top} line(s) above the table."] if top else []
    return notes + _skipped("under the header", head.lines[top + 1 : head.layout.start])


def _skipped(place: str, lines: list[str]) -> list[str]:
    texts = [line.strip() for line in lines if line.strip(" \t\r\n,;")]
    return [f"Skipped {len(texts)} line(s) {place}, from {texts[0][:60]!r}."] if texts else []


def _cut_body(data: bytes, head: Head, path: Path | None, notes: list[str]) -> _Body:
    above = "".join(head.lines[: head.layout.start]).encode()
    start, comments = len(above), []

    def blank_comment(line: re.Match[bytes]) -> bytes:
        if not is_comment(split_line(line[0].decode(), head.separator)):
            return line[0]
        comments.append(line[0].decode())
        return b""  # the line stays, so that the others keep their numbers

    if footer := find_footer(data, start, head):
        data = data[: -sum(map(len, footer))]
    if data.find(b"#", start) >= 0:
        data = above + re.sub(rb"(?<=[\r\n])#[^\r\n]*", blank_comment, data[start:])
    notes += _skipped("among the rows", comments)
    notes += _skipped("below the table", [line.decode() for line in footer])
    # pandas counts skipped lines in its own way if they hold quotation marks or bare returns.
    is_plain = not (footer or comments or re.search(rb'"|\r(?!\n)', above))
    return _Body(data, start, head, path if is_plain else None)


def _too_many_cells(place: str, names: list[str]) -> DataError:
    return DataError(
        f"There are more cells on {place} than the {len(names)} names in the header. Quote any "
        "value that holds the separator, or pass header_line= if the header is another line."
    )


def _refuse_short_lines(lines: Iterator[tuple[int, bytes]], width: int) -> None:
    for number, line in lines:
        if len(line.split()) < width:
            raise DataError(
                f"Only {len(line.split())} of {width} values are on line {number}, and spaces do "
                "not show which is missing. Write NA in the gaps, or export the file as CSV."
            )
