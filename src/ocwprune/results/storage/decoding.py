"""From the groups and the JSON of a saved file back to a record."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocwprune.data.design import Design, LeftOut, Recipe, Tail
from ocwprune.data.scaling import Scale
from ocwprune.model.errors import ErrorModel
from ocwprune.model.network import Architecture, Widening
from ocwprune.model.structure import Structure
from ocwprune.model.weights import WEIGHT_DIMS, Scales, Weights
from ocwprune.model.whitening import Whitening
from ocwprune.results.storage.encoding import STRUCTURE_ARRAYS, TAIL_DIMS
from ocwprune.results.storage.record import Record
from ocwprune.selection.problem import Problem
from ocwprune.selection.rounds import Decision, Evidence, Plan, Round, Tested
from ocwprune.selection.settings import Settings
from ocwprune.selection.terms import TERM_TYPES


def from_tree(tree: xr.DataTree) -> Record:
    run = json.loads(tree.attrs["run"])
    data: Any = tree["data"]
    design = Design(
        Recipe.from_dict(run["recipe"]),
        *(data[name].to_numpy() for name in ("x", "y", "step", "site", "moment")),
        tuple(run["sites"]),
        _index(data, run["index"]),
        tuple(LeftOut(**each) for each in run["left_out"]),
        tuple(run["notes"]),
    )  # type: ignore[call-arg]
    points = data["coordinates"].to_numpy() if "coordinates" in data else None
    design = replace(design, tail=_tail(tree, run.get("tail")), coordinates=points)
    problem = Problem(
        design,
        Settings(**run["settings"]),
        tuple(run["keep"]),
        Architecture(**run["architecture"]),
        tuple(Scale(**each) for each in run["scales"]),
        Scale(**run["target_scale"]),
    )
    rounds = (_round(problem, tree[f"round_{each['number']}"], each) for each in run["rounds"])
    return Record(problem, tuple(rounds), run["final"], run["versions"])


def _tail(tree: xr.DataTree, about: dict[str, Any] | None) -> Tail | None:
    if about is None:
        return None
    sources = {name: levels and tuple(levels) for name, levels in about["sources"].items()}
    arrays = {name: tree["tail"][name].to_numpy() for name in TAIL_DIMS}
    return Tail(tuple(about["sites"]), sources, **arrays)


def _index(data: xr.DataTree, about: dict[str, Any]) -> pd.Index:
    if "unit" not in about:
        return pd.Index(about.get("labels") or data["label"].to_numpy(), name=about["name"])
    times = pd.DatetimeIndex(
        data["label"].to_numpy().view(f"M8[{about['unit']}]"), name=about["name"]
    )
    if not about["zone"]:
        return times
    try:
        return times.tz_localize("UTC").tz_convert(about["zone"])
    except KeyError, ValueError:  # a zone with no standard name
        return times.tz_localize("UTC")


def _round(problem: Problem, node: Any, saved: dict[str, Any]) -> Round:
    logistic, noise_name = problem.architecture.logistic, problem.family.noise_name

    def weights(flat: list[float], inputs: list[str]) -> Weights:
        return Weights(np.array(flat), len(problem.design.columns_of(inputs)), logistic)

    def draws(name: str, dims: tuple[str, ...] = ("input",)) -> np.ndarray:
        if name in node["posterior"]:
            return node["posterior"][name].to_numpy()
        return np.empty(node["posterior"]["output_bias"].shape + (0,) * len(dims))

    outcome = saved["outcome"]
    if plan := outcome["next"]:
        starts = tuple(weights(flat, plan["inputs"]) for flat in plan["starts"])
        evidence = plan["evidence"] and _built(Evidence, plan["evidence"])
        plan = _built(Plan, plan, starts=starts, evidence=evidence)
    whitening = None
    if "whitening" in node:
        whitening = Whitening(**{name: part.to_numpy() for name, part in node["whitening"].items()})
    structure = None
    if "structure" in node:
        parts = {name: node["structure"][name].to_numpy()[()] for name in STRUCTURE_ARRAYS}
        structure = Structure(**parts, names=node["posterior"]["level"].to_numpy().astype(str))
    tested = None
    if labels := saved.get("tested"):
        tested = Tested(draws("tested"), {name: np.array(each) for name, each in labels.items()})
    layers = {name: draws(name, dims) for name, dims in WEIGHT_DIMS.items()}
    return _built(
        Round,
        saved,
        columns=tuple(problem.design.columns_of(saved["inputs"])),
        best=weights(saved["best"], saved["inputs"]),
        sampled=Weights.join(**layers, logistic=logistic),
        noise=draws(noise_name) if noise_name else np.ones_like(layers["output_bias"]),
        noise_name=noise_name,
        ecw=draws("ecw"),
        effect=draws("effect"),
        terms=pd.DataFrame(saved["terms"]).astype(TERM_TYPES),
        errors=_built(ErrorModel, saved["errors"]),
        whitening=whitening,
        widening=Widening(*saved.get("widening", ())),
        tested=tested,
        structure=structure,
        levels=structure and draws("levels"),
        scales=(scales := saved.get("scales")) and Scales(np.array(scales[0]), scales[1]),
        outcome=_built(
            Decision, outcome, evidence=_built(Evidence, outcome["evidence"]), next=plan
        ),
    )


def _built[T](kind: type[T], saved: dict[str, Any], **parts: Any) -> T:
    return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()} | parts)
