"""A run as tables: a row per candidate, per term or per round."""

from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.design import Candidate
from ocwprune.results.network import FittedNetwork
from ocwprune.results.storage import Record
from ocwprune.results.words import listing
from ocwprune.selection.curves import waves_in
from ocwprune.selection.holdout import standard_error
from ocwprune.selection.intervals import convergence
from ocwprune.selection.rounds import Round

CONDITIONAL = "Intervals are 95% HDIs, and are conditional on the selection."
_NUMBERS = [
    "effect",
    "effect_lower",
    "effect_upper",
    "ocw",
    "ocw_lower",
    "ocw_upper",
    "r_hat",
    "ess",
]
_COLUMNS = [
    "verdict",
    "selected",
    "borderline",
    "shows",
    *_NUMBERS,
    "p_value",
    "round_pruned",
    "stand_in",
    "why",
    "column",
]


def summary(record: Record) -> pd.DataFrame:
    """A dropped candidate's figures come from the last round that held it."""
    problem, rounds = record.problem, record.rounds[: record.final + 1]
    final, last_in = rounds[-1], last_rounds(record)
    evidence = final.outcome.evidence
    reasons, p_values = _latest_evidence(rounds)
    figures = {each.number: term_figures(each) for each in rounds}
    shapes = shown_terms(final) if problem.settings.method == "effects" else None
    rows = {}
    for name, candidate in problem.design.candidates.items():
        kept, borderline = name in final.inputs, name in evidence.borderline
        stand_in = evidence.stand_ins.get(name, "")
        if name in problem.forced:
            why = "forced in by keep="
        elif stand_in:
            why = f"redundant: adds nothing to {stand_in}"
        elif kept:
            why = reasons.get(name, "it is in the network of the chosen size")
        else:
            why = reasons.get(name, "the screen never proposed it")
        rows[name] = {
            "verdict": verdict(name, final),
            "selected": kept,
            "borderline": borderline,
            "shows": _shows(candidate, final, shapes) if kept and shapes is not None else "",
            "p_value": p_values.get(name),
            "round_pruned": last_in[name].number if name in last_in and not kept else None,
            "stand_in": stand_in,
            "why": why,
        }
        if last := last_in.get(name):
            rows[name] |= _figures(candidate, last, figures[last.number])
    for gone in problem.design.left_out:
        texts = {
            "verdict": "left out",
            "shows": "",
            "stand_in": gone.twin or "",
            "why": gone.reason,
        }
        rows.setdefault(gone.name, texts | {"selected": False, "borderline": False})
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="input"), _COLUMNS)
    table = table.astype(dict.fromkeys([*_NUMBERS, "p_value"], float) | {"round_pruned": "Int64"})
    table.attrs["note"] = CONDITIONAL
    return table


def last_rounds(record: Record) -> dict[str, Round]:
    """Return the last round, up to the final one, that held each candidate."""
    return {name: each for each in record.rounds[: record.final + 1] for name in each.inputs}


def _latest_evidence(rounds: tuple[Round, ...]) -> tuple[dict[str, str], dict[str, float]]:
    reasons: dict[str, str] = {}
    p_values: dict[str, float] = {}
    for each in rounds:
        # With another size chosen, the last round's own pruning never took place.
        undone = each.pruned if each is rounds[-1] else ()
        reasons |= {n: why for n, why in each.outcome.evidence.reasons.items() if n not in undone}
        p_values |= each.outcome.evidence.p_values
    return reasons, p_values


def verdict(name: str, final: Round) -> str:
    flag = " (borderline)" if name in final.outcome.evidence.borderline else ""
    return ("kept" if name in final.inputs else "dropped") + flag


def strongest_column(candidate: Candidate, last: Round) -> int:
    """Return where in the round the candidate's column with the largest effect is."""
    positions = [last.columns.index(column) for column in candidate.columns]
    return positions[int(np.argmax(np.abs(last.effect[..., positions].mean(axis=(0, 1)))))]


def term_figures(last: Round) -> dict[tuple[str, str], np.ndarray]:
    """Return the estimate and its bounds, by column and term."""
    keys = zip(last.terms["column"].tolist(), last.terms["term"].tolist(), strict=True)
    numbers = np.column_stack([last.terms[name] for name in ("estimate", "lower", "upper")])
    return dict(zip(keys, numbers, strict=True))


def shown_terms(last: Round) -> list[Any]:
    """Return the rows of `terms` that passed their test, as named tuples."""
    return list(last.terms[last.terms["shown"]].itertuples())


def _figures(candidate: Candidate, last: Round, known: dict) -> dict[str, Any]:
    at = strongest_column(candidate, last)
    column = last.columns[at]
    (r_hat,), (ess,) = convergence(last.effect[..., [at]])
    figures = [*known[column, "trend"], *known[column, "ocw"], r_hat, ess]
    return dict(zip(_NUMBERS, figures, strict=True)) | {"column": column}


def _shows(candidate: Candidate, last: Round, shapes: list[Any]) -> str:
    own = candidate.columns
    terms = [row for row in shapes if row.column in own and row.partner not in own]
    if candidate.kind == "category":
        level = own.index(last.columns[strongest_column(candidate, last)]) + 1
        words = [f"{candidate.levels[level]} against {candidate.levels[0]}"]
    elif len(own) > 1:
        words = ["cycle"]
    else:
        words = [_signed(row) for row in terms if not row.partner]
        words += ["fine waves"] * bool(waves_in(last.structure, own))
    if partners := dict.fromkeys(row.partner for row in terms if row.partner):
        words.append(f"interaction with {listing(partners)}")
    return ", ".join(dict.fromkeys(words)) or "no clear shape"


def _signed(row: Any) -> str:
    if row.term == "higher curvature":
        return row.term
    return f"{row.term} ({'+' if row.estimate > 0 else '-'})"


def effects(network: FittedNetwork) -> pd.DataFrame:
    design, terms = network.problem.design, network.round.terms
    owner = {
        column: name for name in network.round.inputs for column in design.candidates[name].columns
    }
    table = terms[terms["term"] != "ocw"].assign(input=lambda each: each["column"].map(owner))
    table = table.sort_values("column", key=lambda each: each.map(design.columns), kind="stable")
    table = table[["input", *terms.columns]].reset_index(drop=True)
    table.attrs["note"] = CONDITIONAL
    return table


def history(record: Record) -> pd.DataFrame:
    rows = []
    for position, each in enumerate(record.rounds):
        row: dict[str, Any] = {"inputs": len(each.inputs), "hidden": each.hidden, "rows": each.rows}
        if each.level is not None:
            row |= {"hdi_mass": each.level, "significance": round(1 - each.level, 12)}
        if losses := each.outcome.loss_batches:
            row |= {"loss": np.mean(losses), "loss_se": standard_error(losses)}
        moves = {"pruned": ", ".join(each.pruned), "readmitted": ", ".join(each.readmitted)}
        rows.append(row | moves | {"final": position == record.final})
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="round"))
