"""One NetCDF file for a run, finished or not. `docs/saved-results.md` describes the format."""

import hashlib
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocwprune.data.design import Design, LeftOut, Recipe
from ocwprune.data.scaling import Scale
from ocwprune.errors import DataError
from ocwprune.model.errors import ErrorModel
from ocwprune.model.network import Architecture
from ocwprune.model.weights import WEIGHT_DIMS, Weights
from ocwprune.model.whitening import Whitening
from ocwprune.results.inference_data import posterior
from ocwprune.selection.problem import Problem
from ocwprune.selection.rounds import Decision, Evidence, Plan, Round
from ocwprune.selection.settings import Settings
from ocwprune.selection.terms import TERM_TYPES

FORMAT = 1
_LIBRARIES = (
    "ocwprune",
    "pymc",
    "pytensor",
    "arviz",
    "numba",
    "numpy",
    "scipy",
    "pandas",
    "xarray",
)


@dataclass(frozen=True)
class Record:
    """Everything that a run leaves behind."""

    problem: Problem
    rounds: tuple[Round, ...]
    final: int  # the position of the round that is the answer
    versions: dict[str, str]

    def require_finished(self, path: str | Path) -> None:
        if self.rounds[-1].outcome.next is not None:
            raise DataError(
                f"{path} is the checkpoint of an unfinished run. Run the same selection again "
                "with it as the checkpoint to finish it."
            )


@cache
def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in _LIBRARIES}


def data_hash(design: Design) -> str:
    """Return a SHA-256 of the candidates' names and values, the target, the times and the sites."""
    digest = hashlib.sha256(json.dumps([design.recipe.target, list(design.columns)]).encode())
    for array in (design.x, design.y, design.step, design.site):
        digest.update(np.ascontiguousarray(array))
    return digest.hexdigest()


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only once it is wholly written."""
    path = Path(path)
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as folder:
            yield (scratch := Path(folder, path.name))
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
    except OSError as error:
        raise DataError(
            f"Cannot write {path}: {error.strerror or error}. Choose another path."
        ) from None


def write_record(record: Record, path: str | Path) -> None:
    problem, design = record.problem, record.problem.design
    data = {"x": (("column", "row"), design.x)}
    data |= {name: ("row", getattr(design, name)) for name in ("y", "step", "site")}  # type: ignore[misc]
    labels, index = _index_values(design.index)
    groups = {
        "data": xr.Dataset(data | labels, {"column": np.array(list(design.columns), str)}),
        "posterior": posterior(record.rounds[record.final].draws),
    }
    for each in record.rounds:
        groups[f"round_{each.number}/posterior"] = posterior(each.draws)
        if each.whitening:
            parts = each.whitening._asdict().items()
            groups[f"round_{each.number}/whitening"] = xr.Dataset(
                {name: ([f"{name}_{k}" for k in range(part.ndim)], part) for name, part in parts}
            )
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
        "rounds": [_describe_round(each) for each in record.rounds],
        "final": record.final,
        "versions": record.versions,
    }
    tree = xr.DataTree.from_dict(groups)
    tree.attrs = {
        "ocwprune_format": FORMAT,
        "data_sha256": data_hash(design),
        "run": json.dumps(run),
    }
    tree.attrs["checksum"] = _checksum(tree)
    with replacing(path) as scratch:
        tree.to_netcdf(scratch, engine="netcdf4")


def read_record(path: str | Path) -> Record:
    if not Path(path).is_file():
        raise DataError(f"There is no file {path}. Check the path.")
    unreadable = f"{path} is damaged or is not a result saved by ocwprune. Save the result again."
    try:
        with xr.open_datatree(path, engine="netcdf4", decode_cf=False) as tree:
            version = tree.attrs["ocwprune_format"]
            if version > FORMAT:
                raise DataError(
                    f"{path} has format {version}, from a newer ocwprune; this one reads format "
                    f"{FORMAT}. Upgrade ocwprune."
                )
            if _checksum(tree.load()) != tree.attrs["checksum"]:
                raise DataError(unreadable)
        return _record(tree, json.loads(tree.attrs["run"]))
    except DataError:
        raise
    except Exception as error:  # HDF5 reports damage in many ways
        raise DataError(unreadable) from error


def _checksum(tree: xr.DataTree) -> str:
    """HDF5 does not check its arrays, so a flipped bit would otherwise change predictions."""
    total = zlib.crc32(tree.attrs["run"].encode())
    for _, group in sorted(tree.to_dict().items()):
        for name in sorted(map(str, group.data_vars)):
            total = zlib.crc32(np.ascontiguousarray(group[name]), total)
    return f"{total:08x}"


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
    except (KeyError, ValueError):  # a zone with no standard name
        return times.tz_localize("UTC")


def _describe_round(each: Round) -> dict[str, Any]:
    outcome = {part.name: getattr(each.outcome, part.name) for part in fields(Decision)}
    outcome["evidence"] = asdict(each.outcome.evidence)
    if plan := each.outcome.next:
        outcome["next"] = {
            "inputs": plan.inputs,
            "starts": [start.flat.tolist() for start in plan.starts],
            "evidence": plan.evidence and asdict(plan.evidence),
        }
    plain = {name: getattr(each, name) for name in ("number", "inputs", "rows", "iterations")}
    return plain | {
        "best": each.best.flat.tolist(),
        "terms": each.terms.to_dict("list"),
        "errors": asdict(each.errors),
        "outcome": outcome,
    }


def _built[T](kind: type[T], saved: dict[str, Any], **parts: Any) -> T:
    return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in saved.items()} | parts)


def _record(tree: xr.DataTree, run: dict[str, Any]) -> Record:
    data: Any = tree["data"]
    design = Design(
        Recipe.from_dict(run["recipe"]),
        *(data[name].to_numpy() for name in ("x", "y", "step", "site")),
        tuple(run["sites"]),
        _index(data, run["index"]),
        tuple(LeftOut(**each) for each in run["left_out"]),
        tuple(run["notes"]),
    )  # type: ignore[call-arg]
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
        whitening = Whitening(*(node["whitening"][name].to_numpy() for name in Whitening._fields))
    layers = {name: draws(name, dims) for name, dims in WEIGHT_DIMS.items()}
    return _built(
        Round,
        saved,
        columns=tuple(problem.design.columns_of(saved["inputs"])),
        best=weights(saved["best"], saved["inputs"]),
        weights=Weights.join(**layers, logistic=logistic),
        noise=draws(noise_name) if noise_name else np.ones_like(layers["output_bias"]),
        noise_name=noise_name,
        ecw=draws("ecw"),
        effect=draws("effect"),
        terms=pd.DataFrame(saved["terms"]).astype(TERM_TYPES),
        errors=_built(ErrorModel, saved["errors"]),
        whitening=whitening,
        outcome=_built(
            Decision, outcome, evidence=_built(Evidence, outcome["evidence"]), next=plan
        ),
    )
