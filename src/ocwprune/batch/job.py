"""One site's selection, as a worker runs it."""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ocwprune.api import select
from ocwprune.batch.reading import read_files
from ocwprune.batch.receipt import fingerprint, read_receipt, receipt_path, write_receipt
from ocwprune.batch.sites import Source
from ocwprune.data import examples
from ocwprune.data.design import Design
from ocwprune.data.names import as_named
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.data.table import as_frame
from ocwprune.errors import DataError, OcwpruneError
from ocwprune.selection.settings import Settings

if TYPE_CHECKING:
    from ocwprune.result import Result

# A Dask worker may have several threads, but PyTensor's compiler and BLAS's limit are per process.
_ONE_AT_A_TIME = threading.Lock()
_SIGNED_KINDS = ("value", "sum", "mean", "trend")  # a category or a cycle has no direction


@dataclass(frozen=True)
class Job:
    name: str
    source: Source
    target: str
    unwanted: tuple[str, ...]  # the other targets
    reading: Mapping[str, Any]
    data_options: DataOptions
    settings: Settings  # with the seed of the whole batch
    path: Path | None
    overwrite: bool


@dataclass(frozen=True)
class Reply:
    """All that returns from a worker: draws stay there, or go to the site's file."""

    name: str
    summary: pd.DataFrame | None = None
    skipped: bool = False
    cause: str = ""


def site_seed(seed: int, name: str) -> int:
    """Return a seed that depends on nothing but the batch's seed and the site's name."""
    digest = hashlib.sha256(f"{seed}:{name}".encode(errors="backslashreplace")).digest()
    return int.from_bytes(digest[:6])  # short enough for any JSON reader


def failure(name: str, error: BaseException) -> Reply:
    is_ours = isinstance(error, OcwpruneError)
    return Reply(name, cause=str(error) if is_ours else f"{type(error).__name__}: {error}")


def run_job(job: Job) -> Reply:
    with _ONE_AT_A_TIME:
        try:
            # Before the data are read, so that a file that changes meanwhile fails to match.
            made_from = _made_from(job) if job.path else None
            result, skipped = _result(job)
            summary, candidates = result.summary(), result.record.problem.design.candidates
            signed = [name for name, each in candidates.items() if each.kind in _SIGNED_KINDS]
            summary = summary.assign(target=job.target, signed=summary.index.isin(signed))
            summary = summary.assign(**_skill(result))
            if job.path and made_from:
                write_receipt(job.path, made_from, summary)
            return Reply(job.name, summary, skipped)
        except Exception as error:  # whatever is wrong with one site must not stop the rest
            return failure(job.name, error)


def _skill(result: Result) -> dict[str, Any]:
    found = {"outcome": result.outcome, "worse_than_mean": result.worse_than_mean}
    if isinstance(skill := result.held_out, str):
        return found | {"nse": float("nan")}
    by_model = skill["nse"].drop("network").add_prefix("nse_")
    return found | skill.to_dict("index")["network"] | by_model.to_dict()


def earlier_reply(job: Job) -> Reply | None:
    """Return the reply of an earlier run, if its receipt shows that nothing has changed."""
    if not (job.path and receipt_path(job.path).exists() and (made_from := _made_from(job))):
        return None
    summary = read_receipt(job.path, made_from)
    return None if summary is None else Reply(job.name, summary, skipped=True)


def _made_from(job: Job) -> str | None:
    recipe = job.target, job.unwanted, job.reading, job.data_options, job.settings
    try:
        return fingerprint(job.source, job.data_options.site, recipe)
    except OSError, TypeError, ValueError, OcwpruneError:
        return None  # the reader has better words for what is wrong


def warm_up(compiles: bool) -> None:
    """Load the libraries, and if this worker `compiles`, fill the cache that the others read."""
    with _ONE_AT_A_TIME:
        import_module("ocwprune.run")
        if compiles:
            select(examples.ar9(rows=60), lags=4, seed=1, progress=False, cores=1)


def _design(job: Job) -> Design:
    data = read_files(job.source, job.reading) if isinstance(job.source, tuple) else job.source
    table = as_named(as_frame(data, job.data_options.site), [job.target, *job.unwanted])
    unwanted = [column for column in table.columns if str(column) in job.unwanted]
    return prepare(table.drop(columns=unwanted), job.target, job.data_options)


def _result(job: Job) -> tuple[Result, bool]:
    """Return the site's result, and whether it was there already."""
    design, keep = _design(job), job.data_options.keep
    settings = replace(job.settings, seed=site_seed(job.settings.seed, job.name))

    from ocwprune.run import run

    if job.path and job.path.exists():
        try:
            # A saved result is a checkpoint with no round left to run.
            return run(design, settings, keep, cores=1, checkpoint=job.path), True
        except OcwpruneError as error:
            if str(job.path) not in str(error):
                raise
            if not job.overwrite:
                cause = str(error).rpartition(". ")[0].removeprefix("The checkpoint ")
                raise DataError(f"{cause}. Pass overwrite=True to redo the site.") from None
    result = run(design, settings, keep, cores=1)
    if job.path:
        result.save(job.path)
    return result, False
