"""`read_table`: choose the format, then make sense of names, dates, numbers and codes."""

import csv
import os
import unicodedata
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.doubts import describe_doubts, doubtful_codes
from ocwprune.data.files.cells import is_filled
from ocwprune.data.files.netcdf import read_netcdf
from ocwprune.data.files.numbers import tidy_column
from ocwprune.data.files.optional_formats import read_parquet, read_spreadsheet
from ocwprune.data.files.options import ReadOptions
from ocwprune.data.files.raw import RawTable
from ocwprune.data.files.text import read_text
from ocwprune.data.files.time_axis import take_times
from ocwprune.data.limits import MAX_FILE_BYTES
from ocwprune.data.missing import FOUND, mask_missing_codes
from ocwprune.data.names import as_named
from ocwprune.errors import DataError, OcwpruneError, SettingsError, suggest

_NETCDF_MARKS = (b"\x89HDF", b"CDF\x01", b"CDF\x02", b"CDF\x05")
_SPREADSHEET_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read delimited text, a spreadsheet, Parquet or NetCDF, as an agency publishes it.

    The table has a DatetimeIndex where the file has dates, and its rows are never sorted.
    `table.attrs["notes"]` says what was skipped or taken as missing. Where a file is ambiguous,
    the error names the option that settles it:

    - `missing`: further numbers or words that mean "no value"; `[]` says that there are none.
    - `names`, `header_line`: the column names, or the line (from 1) that holds them.
    - `time`: the column or columns of the date, or False for no dates.
    - `dayfirst`, `date_format`: how dates are written.
    - `separator`, `decimal`, `encoding`: how text is written.
    - `text`: columns to keep as text.
    - `sheet`, `station`: the sheet of a workbook, or the station of a NetCDF file.
    - `site`: the column that names the sites, or the NetCDF dimension to stack into one.
    """
    settings = ReadOptions.from_keywords(options)
    table = read_file(path, settings, alone=True)
    for name in filter(None, (settings.site, *settings.text)):
        if name not in table:
            raise SettingsError(f"{path} has no column {name!r}. {suggest(name, table.columns)}")
    return table


def read_file(path: str | os.PathLike[str], options: ReadOptions, alone: bool) -> pd.DataFrame:
    """Read one file. Unless it is read `alone`, `options.names` never replaces its header."""
    try:
        table = _read_format(Path(path).expanduser(), options, alone)
        return _settle_codes(table, options)
    except OcwpruneError as error:
        raise type(error)(f"{path}: {error}") from error.__cause__
    except OSError as error:
        raise DataError(f"{path} cannot be opened: {error.strerror}. Check the path.") from None


def _read_format(path: Path, options: ReadOptions, rename: bool) -> pd.DataFrame:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise DataError(
            f"Its {size / 1e9:.1f} GB are over the limit of {MAX_FILE_BYTES / 1e9:g} GB. "
            "Export fewer years, stations or columns."
        )
    with path.open("rb") as stream:
        mark = stream.read(4)
    if mark in _NETCDF_MARKS:
        return read_netcdf(path, options)
    if mark == b"PAR1":
        return _interpret(read_parquet(path), options)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # tidy_column deals with a mix
        if mark in _SPREADSHEET_MARKS:
            return _interpret(read_spreadsheet(path, options, rename), options)
        return _interpret(_read_encoded(path, options, rename), options)


def _read_encoded(path: Path, options: ReadOptions, rename: bool) -> RawTable:
    try:
        if options.encoding == "utf-8":
            return read_text(path.read_bytes(), options, rename, path)
        return read_text(path.read_text(options.encoding).encode(), options, rename)
    except csv.Error as error:
        raise DataError(f"It is not a table ({error}). Export it as CSV.") from None
    except UnicodeError:
        raise DataError(
            f"It is not {options.encoding} text. Unpack it if it is compressed, or pass "
            "encoding= (files from Windows are often 'cp1252' or 'utf-16')."
        ) from None


def _interpret(raw: RawTable, options: ReadOptions) -> pd.DataFrame:
    if raw.table.empty:
        raise DataError("It has no rows. Check that the export is complete.")
    _name_columns(raw)
    raw.table = as_named(raw.table, [options.site, *options.text])
    times = take_times(raw, options)
    table = raw.table
    for name, column in table.items():
        if column.dtype.kind == "O":
            table[name] = tidy_column(column, raw, options)
    if times is not None:
        table.index = index = pd.DatetimeIndex(times)
        if not (index.is_monotonic_increasing or index.is_monotonic_decreasing):
            raw.notes.append("The times are not in order; the rows keep the order of the file.")
    table.attrs["notes"] = raw.notes
    return table


def _name_columns(raw: RawTable) -> None:
    """Give every column a name of its own, and drop those that are only an export's padding."""
    seen: Counter[str] = Counter()
    names = {}
    for position, (written, column) in enumerate(raw.table.items()):
        name = unicodedata.normalize("NFC", str(written)).strip()
        if not name and not is_filled(column).any():
            continue
        if not name and column.dtype.kind == "i" and (np.diff(column) == 1).all() and column[0] < 2:
            raw.notes.append(f"Left out column {position + 1}, which only numbers the rows.")
            continue
        name = base = name or f"column {position + 1}"
        while seen[name]:
            seen[base] += 1
            name = f"{base}.{seen[base] - 1}"
        if name != base:
            raw.notes.append(
                f"Column {position + 1} repeats the name {base!r}, and is now {name!r}."
            )
        seen[name] += 1
        names[position] = name
    if len(names) < raw.table.shape[1]:
        raw.table = raw.table.iloc[:, list(names)]
    raw.table.columns = list(names.values())


def _settle_codes(table: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    sites = table.get(options.site)
    if sites is not None:  # site 999 is a name
        table[options.site] = pd.Categorical(sites)
    table, notes = mask_missing_codes(table, options.missing_numbers, options.usual_codes)
    doubts = doubtful_codes(table)
    if sites is not None:
        table[options.site] = sites.array
    # -1 and high values often mean something (a trace of rain, a variable wind), so they can wait
    # until `select` uses their column. Any other odd negative value would spoil even a sum.
    question = describe_doubts(doubts, table.attrs.get(FOUND, {}))
    if any(code < 0 and code != -1 for codes in doubts.values() for code in codes):
        raise DataError(question)
    table.attrs["notes"] += notes + ([question] if doubts else [])
    return table
