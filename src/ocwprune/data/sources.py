"""Choose the columns of a table that candidates may come from, and read them."""

from collections.abc import Collection, Mapping

import pandas as pd

from ocwprune.data.candidates import source_of
from ocwprune.data.clerical import clerical_reason
from ocwprune.data.columns import (
    Column,
    as_category,
    mask_codes,
    read_column,
    refuse_doubtful_codes,
    refuse_stray_text,
)
from ocwprune.data.design import CALENDAR_KINDS
from ocwprune.data.findings import Findings
from ocwprune.data.missing import FOUND, NO_CODES, SETTLED, codes_beyond
from ocwprune.data.options import DataOptions
from ocwprune.data.table import Table, holds_dates
from ocwprune.errors import SettingsError, suggest


def named_columns(table: Table, options: DataOptions) -> set[str]:
    """Check the names in the options, and return the columns that they mention."""
    by_option = options.columns_by_option()
    for option, asked in (("inputs", options.inputs or ()), ("keep", options.keep)):
        by_option[option] = tuple(
            source_of(name, table.columns)
            for name in asked
            if name in table.columns or name.removeprefix("calendar ") not in CALENDAR_KINDS
        )
    for option, names in by_option.items():
        for name in names:
            if name in table.labelling:
                raise SettingsError(f"{name!r} holds the sites or times. Drop it from {option}=.")
            if name not in table.columns:
                hint = suggest(name, table.columns)
                raise SettingsError(f"{option}= names {name!r}, which is not a column. {hint}")
    return {name for names in by_option.values() for name in names}


def read_sources(
    table: Table,
    already_read: Mapping[str, Column],
    named: Collection[str],
    options: DataOptions,
    findings: Findings,
) -> tuple[dict[str, Column], dict[str, list[float]]]:
    """Return the usable columns, and the missing-value codes of each, for later tables too.

    A column that is `named` in the options is used even if it looks like a flag or an identifier.
    """
    periods = options.circular or {}
    wanted = {source_of(name, table.columns) for name in options.asked}
    columns, categories = {}, set()
    for name, series in table.columns.items():
        if name in already_read:
            columns[name] = already_read[name]
            continue
        if options.inputs is not None and name not in wanted:
            continue
        categorical = name in options.categorical or (
            isinstance(series.dtype, pd.CategoricalDtype) and name not in periods
        )
        if not categorical and holds_dates(series):
            findings.leave_out(name, "holds dates")
            continue
        column = read_column(series, categorical, options.missing or ())
        reason = None if name in named else clerical_reason(name, column, table.columns)
        # One stray word makes a column of numbers look like free text.
        if not categorical and (reason is None or reason.startswith("text")):
            remedy = " If the column is a category, name it in categorical=."
            refuse_stray_text(name, column, table.index, name in periods, remedy)
        if reason:
            findings.leave_out(name, f"{reason}; name it in inputs= to use it")
            continue
        columns[name] = column
        if categorical:
            categories.add(name)
    usual = options.missing != () and not table.attrs.get(NO_CODES)
    notes, found = mask_codes(columns, options.missing or (), usual, periods)
    findings.notes += notes
    in_file = table.attrs.get(FOUND, {})
    found = {name: [*in_file.get(name, ()), *codes] for name, codes in found.items()}
    settled = {
        name: sorted({*codes, *(codes_beyond(columns[name].values) if usual else ())})
        for name, codes in found.items()
    }
    columns |= {name: as_category(columns[name]) for name in categories}
    if options.missing is None and not table.attrs.get(SETTLED):
        refuse_doubtful_codes(columns, found)
    return columns, settled
