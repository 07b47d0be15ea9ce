"""From the user's table to a `Design`."""

from typing import Any

import numpy as np

from ocwprune.data.candidates import resolve
from ocwprune.data.coordinates import take_coordinates
from ocwprune.data.design import Design, Recipe
from ocwprune.data.findings import Findings
from ocwprune.data.gaps import account_for_gaps, describe_gaps
from ocwprune.data.lagging import candidate_values, split_by_candidate
from ocwprune.data.options import DataOptions
from ocwprune.data.planning import plan_candidates
from ocwprune.data.screening import screen
from ocwprune.data.sources import named_columns, read_sources
from ocwprune.data.tail import cut_tail
from ocwprune.data.target import read_target, rows_with_target, table_with_target
from ocwprune.data.timeline import as_slice, build_timeline


def prepare(data: Any, target: Any = None, options: DataOptions | None = None) -> Design:
    """Build the candidates for `target`, a column's name or its values. `data` is not changed."""
    options = options or DataOptions()
    table, target = table_with_target(data, target, options)
    named = named_columns(table, options)
    line = build_timeline(table, options.ordered)
    findings = Findings([*table.attrs.get("notes", ()), *line.notes])

    points = take_coordinates(table, target, named, options, findings)
    target_column, target_levels = read_target(target, table.columns[target], options)
    columns, found_codes = read_sources(table, {target: target_column}, named, options, findings)
    columns = line.arrange(columns)
    rows = rows_with_target(target, columns[target].values)
    gaps = {name: column.count_gaps() for name, column in columns.items()}
    findings.notes += describe_gaps(gaps, target)

    planned = plan_candidates(
        columns, target, line, rows, column_names=table.columns, options=options, findings=findings
    )
    x = candidate_values(planned, columns, line, line.clock, rows)
    y = columns[target].values[rows]
    blocks = {each.name: block for each, block in split_by_candidate(x, planned)}
    candidates = screen(
        planned, blocks, y, target, keep=options.keep, named=named, gaps=gaps, findings=findings
    )
    if len(candidates) < len(planned):
        x = np.concatenate([blocks[each.name] for each in candidates])

    used = as_slice(rows)
    findings.notes += account_for_gaps(candidates, blocks, line.step[used])
    site, sites = line.sites_of(used)
    recipe = Recipe(
        target=target,
        candidates=tuple(candidates),
        horizon=options.horizon or None,
        site=table.site,
        ordered=options.ordered,
        target_levels=target_levels,
        time=table.time,
        clock=line.clock,
        missing=options.missing or (),
        found_codes=found_codes,
        coordinates=tuple(options.coordinates or ()),
    )
    sources = {target, *(each.source for each in candidates)}
    lagged = {name: column for name, column in columns.items() if name in sources}
    reach = max(options.horizon or 1, *(each.reach for each in candidates))
    design = Design(
        recipe,
        x,
        y,
        step=line.step[used],
        site=site,
        moment=(line.order if line.times is None else line.times.instant)[used],
        sites=sites,
        index=table.index[as_slice(line.order[used])],
        left_out=tuple(findings.left_out),
        notes=tuple(dict.fromkeys(findings.notes)),
        coordinates=None if points is None else points[line.order[used]],
        tail=cut_tail(lagged, line, table.index, rows, reach) if options.ordered else None,
    )
    resolve(design, options.keep)  # refuses what was left out
    return design
