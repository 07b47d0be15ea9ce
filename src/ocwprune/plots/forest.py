"""Every candidate's effect or OCW with its interval."""

from collections.abc import Iterable

import numpy as np
from matplotlib.figure import Figure

from ocwprune.data.design import Candidate
from ocwprune.errors import require_choice
from ocwprune.plots import style
from ocwprune.plots.candidates import Standing, listed
from ocwprune.plots.canvas import Canvas, figure_of
from ocwprune.results.selection import Selection


def draw_forest(
    result: Selection, canvas: Canvas, measure: str, inputs: Iterable[str] | str | None
) -> Figure:
    require_choice("measure", measure, ("effect", "ocw"))
    rows, omission = listed(result, inputs)
    candidates, of_effect = result.record.problem.design.candidates, measure == "effect"
    names = [_row_name(each, candidates[each.name], of_effect) for each in rows]
    ax = canvas.named_rows(names, 5.0)
    estimate, lower, upper = np.array([getattr(each, measure) for each in rows]).T
    verdicts, known = np.array([each.verdict for each in rows]), np.isfinite(estimate)

    ax.axvline(0, color=style.INK, linewidth=0.6)
    for verdict, mark in style.VERDICT_MARKS.items():
        if (at := np.flatnonzero((verdicts == verdict) & known)).size:
            thickness = 0.9 if verdict == "dropped" else 1.8
            style.bars(ax, lower[at], upper[at], at, color=mark["color"], linewidth=thickness)
            style.marks(ax, estimate[at], at, label=verdict, zorder=3, **mark)
    # At the edge, as a mark at 0 would claim an estimate.
    unfitted, edge = np.flatnonzero(~known), ax.get_yaxis_transform()
    mark = {"marker": "x", "markersize": 3.5, "color": style.GREY, "transform": edge}
    style.marks(ax, np.full(unfitted.size, 0.01), unfitted, label="never fitted", **mark)
    # Bands lead the eye from a name to its interval.
    if (kept := np.flatnonzero([each.kept for each in rows])).size:
        x = np.tile([0, 1, np.nan], kept.size)
        y = kept.repeat(3)
        ax.fill_between(x, y - 0.45, y + 0.45, transform=edge, color="#EAF3FA", lw=0, zorder=0)

    what = "overall connection weight (OCW)"
    if of_effect:
        what = f"change in {style.short(result.outcome, 28)} per SD of the input"
    shaped = "† curved or interacting" * (of_effect and any(each.shaped for each in rows))
    style.label(ax, x=what)
    style.footnote(ax, ["95% HDIs, conditional on the selection", shaped, omission])
    style.legend_above(ax)
    return figure_of(ax)


def _row_name(row: Standing, candidate: Candidate, of_effect: bool) -> str:
    name = style.short(row.column)
    if of_effect and candidate.kind == "category" and row.column != row.name:
        name += f" vs {style.short(candidate.levels[0], 14)}"
    return name + " †" * (of_effect and row.shaped)
