"""One run on built candidates: its threads, its progress and its checkpoint."""

import reprlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

# ArviZ compares its call stack with every loaded module as it imports. That is quick here, and
# takes most of a second from deep within the package, after PyMC.
import arviz_stats  # noqa: F401
import numpy as np

from ocwprune.compiled import on_compiling
from ocwprune.data.design import Design
from ocwprune.errors import DataError, SettingsError
from ocwprune.progress import status_line
from ocwprune.result import Result
from ocwprune.results import storage
from ocwprune.selection.controller import run_rounds
from ocwprune.selection.fitting import Fit
from ocwprune.selection.groupings import without_copies
from ocwprune.selection.problem import Problem
from ocwprune.selection.quick_fit import QuickFitter
from ocwprune.selection.rounds import Plan
from ocwprune.selection.rules import RULES
from ocwprune.selection.settings import Settings
from ocwprune.threads import threads

_COMPILING = "Compiling the sampler. This happens once; later runs reuse it."


def run(
    design: Design,
    settings: Settings,
    keep: tuple[str, ...] = (),
    progress: bool = False,
    cores: int | None = None,
    checkpoint: str | Path | None = None,
    seeded: bool = True,
) -> Result:
    """Run the rounds. A run that was not `seeded` takes its seed from the checkpoint."""
    if settings.method == "effects":
        design = without_copies(design)
    with (
        status_line(progress) as say,
        on_compiling(lambda: say(_COMPILING)),
        threads(cores, design.y.size) as map_,
    ):
        record = storage.Record(
            Problem.scale(design, settings, keep), (), 0, storage.library_versions()
        )
        if checkpoint is not None:
            record = _resumed(record, Path(checkpoint), seeded)
        rule, fitter = RULES[settings.method](record.problem, map_), QuickFitter(record.problem)

        def fit_round(plan: Plan, rng: np.random.Generator) -> Fit:
            say(f"Round {len(record.rounds) + 1}: sampling a network of {len(plan.inputs)} inputs")
            return Fit(fitter, map_, plan, rng)

        say(f"{len(design.candidates):,} candidates, {design.y.size:,} rows")
        for finished in run_rounds(rule, fit_round, record.rounds):
            rounds = (*record.rounds, finished)
            record = replace(record, rounds=rounds, final=rule.final_round(rounds))
            if checkpoint is not None:
                storage.write_record(record, checkpoint)
    return Result(record)


def _resumed(fresh: storage.Record, path: Path, seeded: bool) -> storage.Record:
    if not path.parent.is_dir():
        raise DataError(f"The checkpoint's folder {path.parent} does not exist. Create it first.")
    if not path.exists():
        return fresh
    saved = storage.read_record(path)
    remedy = "Delete it or choose another checkpoint path."
    if storage.data_hash(saved.problem.design) != storage.data_hash(fresh.problem.design):
        raise SettingsError(
            f"The checkpoint {path} was made from other data or candidates. {remedy}"
        )
    old, new = _made_with(saved), _made_with(fresh)
    for name in old:
        if old[name] != new[name] and (seeded or name != "seed"):
            raise SettingsError(
                f"The checkpoint {path} was made with {name}={reprlib.repr(old[name])}, not "
                f"{reprlib.repr(new[name])}. {remedy}"
            )
    # Its rounds still hold, but the notes and the rows past the last target may be newer.
    return replace(saved, problem=replace(saved.problem, design=fresh.problem.design))


def _made_with(record: storage.Record) -> dict[str, Any]:
    """Return all that shapes a result or its predictions, beyond the values that are hashed."""
    problem, recipe = record.problem, record.problem.design.recipe
    about_data = ("horizon", "ordered", "site", "time", "missing", "target_levels")
    return (
        {"version": record.versions["ocwprune"]}
        | asdict(problem.settings)
        | {name: getattr(recipe, name) for name in about_data}
        | {"keep": problem.keep, "sites": problem.design.sites, "codes": recipe.found_codes}
        | {"levels": [each.levels + each.pooled for each in recipe.candidates if each.levels]}
    )
