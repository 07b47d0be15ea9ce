"""From a record to groups of arrays, with all else as JSON in the attribute `run`."""

import json
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocwprune.results.inference_data import posterior
from ocwprune.results.storage.record import Record, data_hash
from ocwprune.selection.rounds import Decision, Round

TAIL_DIMS = {
    "values": ("source", "row"),
    "site": ("row",),
    "step": ("row",),
    "ends": ("reading", "site_end"),
}
STRUCTURE_ARRAYS = ("members", "loads", "variances", "start", "noise")


def to_tree(record: Record) -> xr.DataTree:
    problem, design = record.problem, record.problem.design
    data = {"x": (("column", "row"), design.x)}
    data |= {name: ("row", getattr(design, name)) for name in ("y", "step", "site", "moment")}  # type: ignore[misc]
    if design.coordinates is not None:
        data["coordinates"] = (("row", "axis"), design.coordinates)
    labels, index = _index_values(design.index)
    groups = {
        "data": xr.Dataset(data | labels, {"column": np.array(list(design.columns), str)}),
        "posterior": posterior(record.rounds[record.final].draws),
    }
    if tail := design.tail:
        groups["tail"] = xr.Dataset(
            {name: (dims, getattr(tail, name)) for name, dims in TAIL_DIMS.items()}
        )
    for each in record.rounds:
        groups[f"round_{each.number}/posterior"] = posterior(each.draws)
        if each.whitening:
            groups[f"round_{each.number}/whitening"] = _arrays(each.whitening._asdict())
        if each.structure:
            parts = {name: getattr(each.structure, name) for name in STRUCTURE_ARRAYS}
            groups[f"round_{each.number}/structure"] = _arrays(parts)
    run = {
        "settings": asdict(problem.settings),
        "keep": problem.keep,
        "architecture": asdict(problem.architecture),
        "scales": [asdict(scale) for scale in problem.scales],
        "target_scale": asdict(problem.target_scale),
        "recipe": design.recipe.to_dict(),
        "sites": design.sites,
        "index": index,
        "left_out": [asdict(each) for each in design.left_out],
        "notes": design.notes,
        "tail": tail and {"sites": tail.sites, "sources": tail.sources},
        "rounds": [_describe_round(each) for each in record.rounds],
        "final": record.final,
        "versions": record.versions,
    }
    tree = xr.DataTree.from_dict(groups)
    tree.attrs = {"data_sha256": data_hash(design), "run": json.dumps(run)}
    return tree


def _arrays(parts: dict[str, Any]) -> xr.Dataset:
    return xr.Dataset(
        {
            name: ([f"{name}_{k}" for k in range(np.ndim(part))], part)
            for name, part in parts.items()
        }
    )


def _index_values(index: pd.Index) -> tuple[dict[str, Any], dict[str, Any]]:
    """Dates and numbers are kept as arrays, and any other label as text."""
    name = None if index.name is None else str(index.name)
    if isinstance(index, pd.DatetimeIndex):
        unit = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
        attrs = {"units": f"{unit[index.unit]} since 1970-01-01", "calendar": "proleptic_gregorian"}
        about = {"name": name, "unit": index.unit, "zone": index.tz and str(index.tz)}
        return {"label": ("row", index.asi8, attrs)}, about
    if index.dtype.kind in "iuf":
        return {"label": ("row", index.to_numpy())}, {"name": name}
    return {}, {"name": name, "labels": [str(label) for label in index]}


def _describe_round(each: Round) -> dict[str, Any]:
    outcome = {part.name: getattr(each.outcome, part.name) for part in fields(Decision)}
    outcome["evidence"] = asdict(each.outcome.evidence)
    if plan := each.outcome.next:
        outcome["next"] = {
            "inputs": plan.inputs,
            "starts": [start.flat.tolist() for start in plan.starts],
            "evidence": plan.evidence and asdict(plan.evidence),
            "unproposed": plan.unproposed,
            "waved": plan.waved,
        }
    plain = {
        name: getattr(each, name) for name in ("number", "inputs", "rows", "iterations", "widening")
    }
    return plain | {
        "best": each.best.flat.tolist(),
        "terms": each.terms.to_dict("list"),
        "errors": asdict(each.errors),
        "outcome": outcome,
        "tested": each.tested and {k: part.tolist() for k, part in each.tested.labels.items()},
        "scales": each.scales and [each.scales.inputs.tolist(), each.scales.output],
    }
