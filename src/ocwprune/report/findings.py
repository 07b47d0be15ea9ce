"""The answer in plain words: a few sentences on each kept input, and on each close call."""

import calendar
from typing import Any, NamedTuple

import numpy as np

from ocwprune.data.design import Candidate
from ocwprune.plots.candidates import Interval, Standing, spread, standings
from ocwprune.plots.dependence import dependence, sweep
from ocwprune.results.selection import Selection
from ocwprune.results.tables import shown_terms
from ocwprune.results.words import listing, number, p_value

_CYCLES = {"season": "the year", "daily cycle": "the day", "circular": "its circle"}
_CURVES = ("curvature", "higher curvature")


class Finding(NamedTuple):
    name: str
    text: str
    borderline: bool


def findings(result: Selection) -> list[Finding]:
    """Return the kept inputs, the largest average effect first."""
    summary, candidates = result.summary(), result.record.problem.design.candidates
    kept = [each for each in standings(result).values() if each.kept]
    terms, found = shown_terms(result.final), []
    for each in sorted(kept, key=lambda each: -abs(each.effect.estimate)):
        row = summary.loc[each.name]
        sentences = [
            _size(result, each, candidates[each.name]),
            *_shapes(result, candidates[each.name], terms),
            _certainty(result, each.name, row),
        ]
        found.append(Finding(each.name, " ".join(sentences), bool(row["borderline"])))
    return found


def doubts(result: Selection) -> list[Finding]:
    """Return the dropped candidates that nearly stayed, or that a kept input stands in for."""
    summary, found = result.summary(), []
    dropped = summary[summary["verdict"].str.startswith("dropped")]
    for row in dropped[dropped["borderline"]].itertuples():
        if row.stand_in:
            text = f"It may matter, but adds little once {row.stand_in} is in."
        elif row.p_value < result.settings.alpha:
            text = f"It passed one test{_in_brackets(row.p_value)}, but {row.why}."
        else:
            text = f"It only just failed{_in_brackets(row.p_value)}, and more data could keep it."
        found.append(Finding(row.Index, text, True))
    redundant = dropped["stand_in"][~dropped["borderline"] & (dropped["stand_in"] != "")]
    for stand_in, group in redundant.groupby(redundant, sort=False):
        opening = "It may matter, but adds" if len(group) == 1 else "They may matter, but add"
        text = f"{opening} nothing once {stand_in} is in."
        found.append(Finding(", ".join(group.index), text, False))
    return found


def _size(result: Selection, standing: Standing, candidate: Candidate) -> str:
    target, effect = result.outcome, standing.effect
    may_swing = candidate.kind in _CYCLES or (standing.turns and candidate.kind != "category")
    if may_swing and (swing := _swing(result, candidate)):
        return swing
    if not effect.sign and candidate.kind == "category":
        return f"No level clearly differs from {candidate.levels[0]} in its average {target}."
    if not effect.sign:
        return (
            f"It moves {target} in no one direction on average: the 95% HDI of its effect runs "
            f"from {number(effect.lower)} to {number(effect.upper)} per standard deviation."
        )
    direction = "higher" if effect.sign > 0 else "lower"
    if candidate.kind == "category":
        level = candidate.levels[1 + candidate.columns.index(standing.column)]
        return (
            f"{target} is on average {direction} by {_amount(effect)} for {level} than for "
            f"{candidate.levels[0]}, the commonest level."
        )
    step = spread(result, standing.column)
    per_unit = _amount(effect, 1 / step)
    if candidate.kind == "trend":
        return f"Each year, {target} is on average {direction} by {per_unit}."
    return (
        f"For each unit more, {target} is on average {direction} by {per_unit}. That is "
        f"{number(abs(effect.estimate))} for one standard deviation ({number(step)} units)."
    )


def _swing(result: Selection, candidate: Candidate) -> str:
    """Describe a cycle or a hump by its curve, as its average slope says nothing."""
    along = sweep(result.network, candidate.name, points=37)
    curve = dependence(result.network, [along], draws=60)
    # A slope can also change sign through an interaction, and leave no hump in the curve.
    if candidate.kind not in _CYCLES and abs(curve[-1] - curve[0]) > 0.9 * np.ptp(curve):
        return ""
    high, low = (along.at[k] for k in (curve.argmax(), curve.argmin()))
    places = [
        calendar.month_name[int(at) % 12 + 1] if candidate.kind == "season" else number(at)
        for at in (high, low)
    ]
    return (
        f"Over {_CYCLES.get(candidate.kind, 'its range')}, {result.outcome} varies by about "
        f"{number(np.ptp(curve))}. It is highest around {places[0]} and lowest around {places[1]}."
    )


def _amount(effect: Interval, factor: float = 1.0) -> str:
    estimate, *bounds = np.array(effect) * effect.sign * factor
    return f"{number(estimate)} (95% HDI {number(min(bounds))} to {number(max(bounds))})"


def _shapes(result: Selection, candidate: Candidate, shown: list[Any]) -> list[str]:
    terms = [row for row in shown if row.column in candidate.columns]
    found, candidates = [], result.record.problem.design.candidates
    if len(candidate.columns) == 1 and any(row.term in _CURVES for row in terms):
        found.append("The response is curved.")
    partners = [
        name
        for name in result.selected
        if name != candidate.name and any(row.partner in candidates[name].columns for row in terms)
    ]
    if partners:
        found.append(f"Its effect depends on {listing(partners)}.")
    return found


def _certainty(result: Selection, name: str, row: Any) -> str:
    if name in result.record.problem.forced or np.isnan(row["p_value"]):
        return f"Why it was kept: {row['why']}."
    if row["borderline"]:
        return f"It only just passed{_in_brackets(row['p_value'])}: other data could drop it."
    return f"Chance is an unlikely explanation{_in_brackets(row['p_value'])}."


def _in_brackets(value: float) -> str:
    text = p_value(value)
    return "" if np.isnan(value) else f" (adjusted p {'' if text[0] == '<' else '= '}{text})"
