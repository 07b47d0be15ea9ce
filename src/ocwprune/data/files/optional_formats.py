"""Read the formats that need an optional package: spreadsheets and Parquet."""

import csv
import io
from dataclasses import replace
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pandas as pd

from ocwprune.data.files.options import ReadOptions
from ocwprune.data.files.raw import RawTable
from ocwprune.data.files.text import read_text
from ocwprune.data.limits import MAX_CELLS
from ocwprune.errors import DataError, SettingsError, suggest


def read_spreadsheet(path: Path, options: ReadOptions, rename: bool) -> RawTable:
    """Read a sheet as text, so that titles, units and totals are found in the same way."""
    calamine = _import_extra("python_calamine", "excel")
    try:
        with path.open("rb") as stream:
            book = calamine.CalamineWorkbook.from_filelike(stream)
        if options.sheet is not None and options.sheet not in book.sheet_names:
            hint = suggest(options.sheet, book.sheet_names)
            raise SettingsError(f"There is no sheet {options.sheet!r}. {hint}")
        names = book.sheet_names if options.sheet is None else [options.sheet]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except calamine.CalamineError as error:
        raise DataError(
            f"It cannot be read as a spreadsheet ({error}). Unpack it if it is an archive; "
            "otherwise save it again as .xlsx, with no password."
        ) from error
    # A cover sheet or a list of stations is much shorter than the data.
    tallest = max(sheets, key=lambda name: sheets[name].height)
    rivals = [name for name, sheet in sheets.items() if sheet.height > sheets[tallest].height / 2]
    if len(rivals) > 1:
        raise DataError(f"It has several sheets of data: {rivals}. Pass sheet= to choose one.")
    text = io.StringIO()
    rows = sheets[tallest].to_python(skip_empty_area=False)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        map(_spell, row) for row in rows
    )
    raw = read_text(text.getvalue().encode(), replace(options, separator="\t"), rename)
    if len(sheets) > 1:
        raw.notes.insert(0, f"Read the longest sheet, {tallest!r}.")
    return raw


def read_parquet(path: Path) -> RawTable:
    parquet = _import_extra("pyarrow.parquet", "parquet")
    try:
        size = parquet.read_metadata(path)
        too_large = size.num_rows * size.num_columns > MAX_CELLS
        table = None if too_large else pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise DataError(f"It cannot be read as Parquet ({error}). Export it again.") from error
    if table is None:
        raise DataError(f"It holds more than the limit of {MAX_CELLS:,} values. Export a part.")
    index_is_data = any(table.index.names) or isinstance(table.index, pd.DatetimeIndex)
    table = table.reset_index(drop=not index_is_data, allow_duplicates=True)
    # Parquet says which columns are text, so there is nothing to work out.
    text = [str(name) for name, column in table.items() if column.dtype in ("str", "category")]
    return RawTable(table, identifiers=text)


def _spell(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if isinstance(cell, timedelta):  # how a spreadsheet keeps "24:00"
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return " ".join(cell.splitlines()) if isinstance(cell, str) else cell


def _import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise DataError(f'This format needs a package: pip install "ocwprune[{extra}]"') from None
