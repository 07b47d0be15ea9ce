"""The report's tables, as text."""

from collections.abc import Callable
from dataclasses import dataclass
from math import nan
from typing import Any

import pandas as pd

from ocwprune.plots.candidates import standings
from ocwprune.results.selection import Selection
from ocwprune.results.words import BLANK, interval, number, p_value, percent

Cells = dict[str, Callable[[Any], str]]


@dataclass(frozen=True)
class Table:
    """The first cell names its row. A page may wrap the cells of `prose` and `wrapped`."""

    headings: list[str]
    rows: list[list[str]]
    prose = ("Shows", "Why", "Decision")
    wrapped = ("Verdict", "Effect per unit", "OCW")


def _table(frame: pd.DataFrame, cells: Cells) -> Table:
    """Return the columns that have something to say."""
    rows = list(frame.itertuples())
    columns = {heading: [cell(row) for row in rows] for heading, cell in cells.items()}
    columns = {heading: texts for heading, texts in columns.items() if set(texts) - {"", BLANK}}
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def _figures(result: Selection) -> Cells:
    found = standings(result)

    def name(row: Any) -> str:
        # The figures are those of one column of a category or a cycle: say which.
        part = found[row.Index].column.removeprefix(row.Index).strip("= ")
        return f"{row.Index} ({part})" if part else row.Index

    return {
        "Input": name,
        "Verdict": lambda row: row.verdict,
        "Effect per unit": lambda row: interval(row.effect, row.effect_lower, row.effect_upper),
        "OCW": lambda row: interval(row.ocw, row.ocw_lower, row.ocw_upper),
        "Adjusted p": lambda row: p_value(row.p_value),
    }


def evidence(result: Selection) -> Table:
    """The kept and the borderline candidates."""
    summary = result.summary()
    cells = _figures(result) | {"Shows": lambda row: row.shows}
    return _table(summary[summary["selected"] | summary["borderline"]], cells)


def dropped(result: Selection) -> Table:
    summary = result.summary()
    cells = _figures(result) | {
        "Round": lambda row: BLANK if pd.isna(row.round_pruned) else str(row.round_pruned),
        "Why": lambda row: row.why,
    }
    del cells["Verdict"]
    return _table(summary[summary["verdict"].str.startswith("dropped")], cells)


def skill(result: Selection) -> Table:
    def fixed(value: float) -> str:
        return BLANK if pd.isna(value) else f"{value:z,.2f}".replace("-", "\N{MINUS SIGN}")

    if isinstance(result.held_out, str):
        return Table([], [])
    return _table(
        result.held_out,
        {
            "Held-out skill": lambda row: row.Index,
            "AUC": lambda row: fixed(getattr(row, "auc", nan)),
            "Deviance explained": lambda row: fixed(getattr(row, "deviance_explained", nan)),
            "NSE": lambda row: fixed(row.nse),
            "KGE": lambda row: fixed(row.kge),
            "RMSE": lambda row: number(row.rmse),
            "Bias": lambda row: number(row.bias),
            "In 90% interval": lambda row: percent(round(row.coverage, 2)),
        },
    )


def left_out(result: Selection) -> Table:
    gone = result.record.problem.design.left_out
    return Table(["Column", "Why"], [[each.name, each.reason] for each in gone])


def convergence(result: Selection) -> Table:
    summary = result.summary()
    cells: Cells = {
        "Effect of": lambda row: row.Index,
        "R-hat": lambda row: number(row.r_hat),
        "Bulk ESS": lambda row: number(row.ess),
    }
    return _table(summary[summary["selected"]], cells)


def history(result: Selection) -> Table:
    frame = result.history().assign(decision=[each.decision for each in result.rounds])
    cells: Cells = {
        "Round": lambda row: f"{row.Index}{' (final)' * row.final}",
        "Inputs": lambda row: str(row.inputs),
        "Hidden nodes": lambda row: str(row.hidden),
        "Rows": lambda row: f"{row.rows:,}",
    }
    if "hdi_mass" in frame:
        cells["HDI mass"] = lambda row: percent(row.hdi_mass)
    if result.settings.method == "kingston":
        cells["Significance level"] = lambda row: percent(row.significance)
    if "loss" in frame:
        cells["Held-out loss"] = lambda row: f"{number(row.loss)} ± {number(row.loss_se)}"
    return _table(frame, cells | {"Decision": lambda row: row.decision})
