"""Which lags of which variable matter."""

import numpy as np
from matplotlib.figure import Figure

from ocwprune.data.design import Candidate
from ocwprune.errors import SettingsError
from ocwprune.plots import style
from ocwprune.plots.candidates import standings
from ocwprune.plots.canvas import Canvas, figure_of
from ocwprune.results.selection import Selection

_WIDTH = 5.0
_DIRECTIONS = {
    1: ("raises", "^", style.BLUE),
    -1: ("lowers", "v", style.ORANGE),
    0: ("no one direction", "s", style.INK),
}


def draw_lag_map(result: Selection, canvas: Canvas) -> Figure:
    candidates = [each for each in result.record.problem.design.recipe.candidates if each.source]
    if not any(each.reach for each in candidates):
        raise SettingsError("No candidate has a lag, so there is no lag map. Select with lags=.")
    by_name = standings(result)
    found = [by_name[each.name] for each in candidates]
    variables = list(dict.fromkeys(map(_variable, candidates)))
    lags = sorted({each.lag or 0 for each in candidates})
    x = np.searchsorted(lags, [each.lag or 0 for each in candidates])
    y = np.array([variables.index(_variable(each)) for each in candidates])
    kept = np.array([each.kept for each in found])
    signs = np.array([0 if each.turns else each.effect.sign for each in found])
    signs[[len(each.columns) > 1 for each in candidates]] = 0
    sizes = np.where(kept, [abs(each.effect.estimate) for each in found], 0)

    ax = canvas.named_rows([style.short(name) for name in variables], _WIDTH, row=0.28)
    cell = float(np.clip(72 * _WIDTH / len(lags), 8, 14))  # points
    areas = cell**2 * (0.15 + 0.65 * sizes / (sizes.max() or 1))
    for sign, (word, marker, color) in _DIRECTIONS.items():
        if (at := kept & (signs == sign)).any():
            ax.scatter(x[at], y[at], areas[at], color, marker=marker, lw=0, label=word, zorder=3)
    style.marks(ax, x[~kept], y[~kept], marker=".", markersize=3, color=style.GREY, label="dropped")
    close = np.array(["borderline" in each.verdict for each in found])
    ring = {"marker": "o", "markersize": cell, "mfc": "none", "color": style.INK, "mew": 0.7}
    style.marks(ax, x[close], y[close], label="borderline", **ring)

    style.name_ticks(ax.xaxis, lags, most=16)
    ax.set_xlim(-0.6 - len(lags) / 100, len(lags) * 1.01 - 0.4)
    style.label(ax, x="lag in steps")
    style.footnote(ax, ["larger marks have larger average effects"])
    style.legend_above(ax)
    return figure_of(ax)


def _variable(candidate: Candidate) -> str:
    if candidate.window > 1:
        return f"{candidate.source}, {candidate.kind} of {candidate.window}"
    return str(candidate.source)
