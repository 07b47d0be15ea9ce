"""What each command does. It checks its outputs first, and returns how many sites failed."""

import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

import ocwprune as op
from ocwprune.api import check_options
from ocwprune.batch.reading import check_reading, read_files
from ocwprune.batch.sites import files_by_site
from ocwprune.cli import formats
from ocwprune.cli.destinations import check_outputs
from ocwprune.cli.options import CANDIDATES, METHOD, READING, as_flags
from ocwprune.data import examples
from ocwprune.data.design import site_columns
from ocwprune.data.names import as_named
from ocwprune.errors import SettingsError, require_choice

Given = dict[str, Any]

_SELECT_OUTPUTS = ("out", "report", "table", "checkpoint")
_EXAMPLES: dict[str, tuple[Callable[[], pd.DataFrame], int, str]] = {
    "ar9": (examples.ar9, 15, "x[t] = 0.3 x[t-1] - 0.6 x[t-4] - 0.5 x[t-9] + noise"),
    "sunspots": (examples.sunspots, 12, "Yearly sunspot numbers of 1700 to 2008"),
}


def demo(given: Given) -> None:
    outputs = check_outputs(given, _SELECT_OUTPUTS)
    table, lags, about = _EXAMPLES[given["example"]]
    if not given.get("json"):
        print(f"{about}, with lags 1 to {lags} as candidates.\n", flush=True)
    _select(table(), None, {"seed": 1, "lags": lags} | given, outputs)


def select(given: Given) -> None:
    outputs = check_outputs(given, _SELECT_OUTPUTS, given["files"])
    check_options(**_recipe(given))  # before a large file is read
    check_reading(_reading(given), given["files"])
    _select(read_files(given["files"], _reading(given)), given["target"][0], given, outputs)


def _select(table: pd.DataFrame, target: str | None, given: Given, paths: dict[str, Path]) -> None:
    result = op.select(
        table,
        target,
        progress=not given.get("quiet"),
        cores=given.get("cores"),
        checkpoint=paths.get("checkpoint"),
        **_recipe(given),
    )
    # Files come first, so that a closed pipe cannot cost them.
    if "out" in paths:
        result.save(paths["out"])
    if "table" in paths:
        table = result.summary().assign(outcome=result.outcome)
        formats.write_csv(table.reset_index(), paths["table"])
    if "report" in paths:
        result.report(paths["report"])
    print(formats.result_json(result) if given.get("json") else formats.result_text(result))


def predict(given: Given) -> None:
    outputs = check_outputs(given, ["out"], given["files"])
    result = op.load(Path(given["result"]).expanduser())
    recipe = result.record.problem.design.recipe
    # The result knows each column's codes, so the reader must not judge them by this file.
    remembered = {"site": recipe.site, "missing": recipe.missing, "usual_codes": False}
    table = read_files(given["files"], remembered | _reading(given))
    table = as_named(table, [recipe.time])
    with warnings.catch_warnings(
        record=True, action="always", category=op.ExtrapolationWarning
    ) as doubts:
        predicted = result.predict(table, given.get("interval", 0.9))
    remarks = [str(each.message) for each in doubts]
    if result.outcome != result.target:
        remarks.append(f"The mean is {result.outcome}.")
    for remark in remarks:
        print(f"ocwprune: {remark}", file=sys.stderr)
    labels = [table[name] for name in (recipe.time, *site_columns(recipe.site)) if name in table]
    if not isinstance(table.index, pd.RangeIndex):
        labels.insert(0, table.index.to_series(name="time"))
    elif recipe.time not in table:
        labels.insert(0, table.index.to_series(name="row") + 1)
    columns = [each.reset_index(drop=True) for each in (*labels, predicted)]
    formats.write_csv(pd.concat(columns, axis=1), outputs.get("out"))


def report(given: Given) -> None:
    beside = str(Path(given["result"])).removesuffix(".nc") + ".html"
    path = check_outputs({"out": beside} | given, ["out"])["out"]
    op.load(Path(given["result"]).expanduser()).report(path)
    print(path)


def batch(given: Given) -> int:
    sites = files_by_site(given["files"])
    files = [path for paths in sites.values() for path in paths]
    outputs = check_outputs(given, ["table", "dataset", "heatmap"], files)
    if "heatmap" in outputs:
        require_choice("picture format", outputs["heatmap"].suffix, (".png", ".svg", ".pdf"))
    if "by" in given and len(sites) > 1 and any("{site}" in each for each in given["files"]):
        raise SettingsError("--by and {site} both name the sites. Use one of them.")
    # With --by, or several targets in one file, the files are one record and not a site each.
    is_one_record = "by" in given or (len(given["target"]) > 1 and len(files) == 1)
    outcome = op.select_many(
        tuple(files) if is_one_record else sites,
        given["target"],
        client=given.get("scheduler"),
        reading=_reading(given),
        progress=not given.get("quiet"),
        **_picked(given, ["by", "out", "overwrite", "cores"]),
        **_recipe(given),
    )
    for site, cause in outcome.failures.items():
        print(f"ocwprune: {site} failed: {as_flags(cause)}", file=sys.stderr)
    if outcome.selected:
        _save_batch(outcome, outputs)
    print(formats.batch_json(outcome) if given.get("json") else formats.batch_text(outcome))
    return len(outcome.failures)


def _save_batch(outcome: Any, paths: dict[str, Path]) -> None:
    if not paths:
        return
    from ocwprune.results.atomic import replacing

    if "table" in paths:
        formats.write_csv(outcome.table, paths["table"])
    if "dataset" in paths:
        with replacing(paths["dataset"]) as scratch:
            outcome.dataset.to_netcdf(scratch, engine="netcdf4")
    if "heatmap" in paths:
        with replacing(paths["heatmap"]) as scratch:
            outcome.heatmap().savefig(scratch, dpi=200)


def _picked(given: Given, names: Iterable[str]) -> Given:
    return {name: given[name] for name in names if name in given}


def _reading(given: Given) -> Given:
    return _picked(given, [*READING, "for_file"])


def _recipe(given: Given) -> Given:
    """Return the options of `select`. Its `time` is --step-column, as the reader finds dates."""
    options = _picked(given, [*CANDIDATES, *METHOD, "site", "missing"])
    options.pop("cores", None)
    options["time"] = options.pop("step_column", None)
    return options


COMMANDS: dict[str, Callable[[Given], int | None]] = {
    each.__name__: each for each in (demo, select, predict, report, batch)
}
