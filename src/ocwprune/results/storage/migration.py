"""Bring a record that was read from an older format up to the present one."""

from dataclasses import replace

from ocwprune.data.missing import codes_beyond
from ocwprune.results.storage.record import Record


def from_format_1(record: Record) -> Record:
    """Format 1 saved only the missing-value codes that it met. Add those that its values rule out.

    All else that format 2 added has a default that describes a network of format 1.
    """
    design = record.problem.design
    series = {design.recipe.target: design.y}
    for each in design.recipe.candidates:
        if each.source and each.kind in ("value", "sum", "mean"):
            values = design.x[design.columns[each.name]]
            series.setdefault(each.source, values / each.window if each.kind == "sum" else values)
    codes = dict(design.recipe.found_codes)
    for name, values in series.items():
        codes[name] = sorted({*codes.get(name, ()), *codes_beyond(values)})
    design = replace(design, recipe=replace(design.recipe, found_codes=codes))
    return replace(record, problem=replace(record.problem, design=design))
