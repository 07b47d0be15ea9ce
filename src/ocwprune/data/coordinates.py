"""The two columns that `coordinates=` declares to be a map."""

import numpy as np

from ocwprune.data.columns import mask_codes, read_column, refuse_stray_text
from ocwprune.data.findings import Findings
from ocwprune.data.options import DataOptions
from ocwprune.data.table import Table
from ocwprune.errors import DataError, SettingsError, suggest


def take_coordinates(
    table: Table, target: str, named: set[str], options: DataOptions, findings: Findings
) -> np.ndarray | None:
    """Return (rows, 2). The columns leave the table, unless another option has `named` them."""
    if options.coordinates is None:
        return None
    columns = {}
    for name in options.coordinates:
        if name == target or name not in table.columns:
            hint = suggest(name, table.columns.keys() - {target})
            raise SettingsError(f"coordinates= names {name!r}, which is no input column. {hint}")
        columns[name] = read_column(table.columns[name], missing=options.missing or ())
        refuse_stray_text(name, columns[name], table.index, numeric=True)
        if name not in named:
            del table.columns[name]
            findings.leave_out(name, "declared as a coordinate; name it in inputs= to test it too")
    findings.notes += mask_codes(columns, options.missing or (), options.missing != (), {})[0]
    points = np.column_stack([each.values for each in columns.values()])
    if unknown := np.count_nonzero(np.isnan(points).any(axis=1)):
        if 2 * unknown > len(points):
            raise DataError(
                f"{unknown:,} of {len(points):,} rows lack a coordinate. Fill them in, or drop "
                "coordinates=."
            )
        findings.notes.append(f"Rows placed mid-map, as they lack a coordinate: {unknown:,}.")
    return points
