"""Results as text for people, as JSON for programs and as CSV for spreadsheets."""

import json
import math
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ocwprune.cli.options import as_flags
from ocwprune.results.words import HEADLINES

if TYPE_CHECKING:
    from ocwprune.batch import BatchResult
    from ocwprune.result import Result

_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def result_text(result: Result) -> str:
    history = result.history()
    moves = history[["pruned", "readmitted"]]
    figures = history.drop(columns=[*moves, "final"]).reset_index()
    header, *rows = figures.to_string(index=False, float_format="{:.4g}".format).splitlines()
    lines = [f"{header}  decision"]
    for row, (_, move) in zip(rows, moves.iterrows(), strict=True):
        decision = "; ".join(f"{verb} {names}" for verb, names in move.items() if names)
        short = textwrap.shorten(decision or "no change", 400, placeholder=" ...")
        wrapped = textwrap.wrap(short, max(98 - len(row), 30), break_on_hyphens=False)
        lines.append(f"{row}  " + f"\n{' ' * len(row)}  ".join(wrapped))
    settings = f"Method {result.settings.method}, seed {result.settings.seed}."
    if not isinstance(skill := result.held_out, str):
        scores = skill.dropna(axis=1, how="all").rename_axis(None)
        lines += ["", "Held-out skill", scores.to_string(float_format="{:.3g}".format, na_rep="-")]
    answer, rounds = as_flags(repr(result)), "\n".join(lines)
    # A failing network is said to fail before anything else.
    parts = (answer, rounds) if result.worse_than_mean else (rounds, answer)
    return "\n\n".join(parts) + f"\n{settings}"


def result_json(result: Result) -> str:
    return _json(
        worse_than_mean=result.worse_than_mean,
        target=result.target,
        outcome=result.outcome,
        method=result.settings.method,
        seed=result.settings.seed,
        selected=result.selected,
        summary=result.summary().reset_index(),
        skill=[] if isinstance(result.held_out, str) else result.held_out.reset_index(),
        skill_note=result.held_out
        if isinstance(result.held_out, str)
        else result.held_out.attrs["note"],
        history=result.history().reset_index(),
        notes=[as_flags(note) for note in result.notes],
    )


def batch_text(batch: BatchResult) -> str:
    lines, by_site = [], batch.skill.to_dict("index")
    if failing := [site for site, row in by_site.items() if row["worse_than_mean"]]:
        lines.append(f"Worse than the mean on held-out rows: {', '.join(map(str, failing))}.")
    for site, kept in batch.selected.items():
        row = by_site[site]
        name = next((each for each in HEADLINES if pd.notna(row.get(each))), None)
        about = [f"held-out {HEADLINES[name]} {row[name]:z.2f}"] if name else []
        about += [row["outcome"]] * (row["outcome"] != row["target"])
        lines.append(
            f"{site}: {', '.join(kept) or '(none)'}" + f" ({'; '.join(about)})" * bool(about)
        )
    return "\n".join([*lines, repr(batch)])


def batch_json(batch: BatchResult) -> str:
    return _json(
        seed=batch.seed,
        selected=batch.selected,
        table=batch.table,
        failures={site: as_flags(cause) for site, cause in batch.failures.items()},
        skipped=batch.skipped,
    )


def _json(**parts: Any) -> str:
    def cell(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    for name, part in parts.items():
        if isinstance(part, pd.DataFrame):
            parts[name] = [{k: cell(v) for k, v in row.items()} for row in part.to_dict("records")]
    return json.dumps(parts, indent=2, allow_nan=False)


def write_csv(table: pd.DataFrame, path: Path | None) -> None:
    """Write the columns to a file or to standard output, with no text that a spreadsheet runs."""
    from ocwprune.results.atomic import replacing

    table = table.apply(lambda column: column.map(_inert) if column.dtype.kind == "O" else column)
    table = table.rename(columns=_inert)
    if path is None:
        table.to_csv(sys.stdout, index=False, lineterminator="\n")
        return
    with replacing(path) as scratch:
        table.to_csv(scratch, index=False)


def _inert(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_MARKS)
    return f"'{cell}" if is_formula else cell
