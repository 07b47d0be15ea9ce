"""How a selection went from round to round."""

from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ocwprune.errors import SettingsError
from ocwprune.plots import style
from ocwprune.plots.candidates import listed, named, round_numbered, standings
from ocwprune.plots.canvas import Canvas, figure_of
from ocwprune.results.selection import Selection
from ocwprune.selection.rounds import Round

_LINES = [(style.GREY, "--"), (style.ORANGE, "-."), (style.GREEN, ":"), (style.PINK, (0, (6, 2)))]


def draw_path(result: Selection, canvas: Canvas, inputs: Iterable[str] | str | None) -> Figure:
    rows, omission = listed(result, inputs)
    sets = [set(each.inputs) for each in result.rounds]
    held = np.array([[row.name in each for each in sets] for row in rows])
    kept = np.array([row.kept for row in rows])
    # The longest survivors go on top, which makes the pruning a staircase.
    order = np.lexsort((-(held * np.arange(1, len(sets) + 1)).max(axis=1), ~kept))
    held, kept = held[order], kept[order]
    ax = canvas.named_rows([style.short(rows[k].name) for k in order], 5.0)

    edges = np.diff(held.astype(int), prepend=0, append=0)
    (row, first), (_, stop) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    for name, at, thickness in (("kept", kept[row], 4.0), ("dropped", ~kept[row], 1.5)):
        if at.any():
            line = {"color": style.VERDICT_MARKS[name]["color"], "linewidth": thickness}
            style.bars(ax, first[at] + 0.5, stop[at] + 0.5, row[at], label=name, **line)
    pruned, admitted = stop < len(sets), first > 0
    mark = {"marker": "x", "markersize": 4.5, "color": style.INK}
    style.marks(ax, stop[pruned] + 0.5, row[pruned], label="pruned", **mark)
    mark = {"marker": ">", "markersize": 6.5, "color": style.ORANGE}
    style.marks(ax, first[admitted] + 0.5, row[admitted], label="readmitted", **mark)
    final = result.final.number
    ax.axvspan(final - 0.5, final + 0.5, color="#EEEEEE", lw=0, zorder=0, label="final round")

    ax.set_xlim(0.5, len(sets) + 0.5)
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    style.label(ax, x="round")
    style.footnote(ax, [omission])
    style.legend_above(ax)
    return figure_of(ax)


def draw_elbow(result: Selection, canvas: Canvas) -> Figure:
    history = result.history()
    if "loss" not in history:
        raise SettingsError(
            f"method={result.settings.method!r} holds no rows out, so it has no elbow curve. "
            'Select with method="backward" or "hinton", or see plot.path().'
        )
    size, loss, error, final = (
        history[k].to_numpy() for k in ("inputs", "loss", "loss_se", "final")
    )
    ax = canvas.panel()
    style.bars(ax, loss - error, loss + error, size, upright=True, color=style.BLUE, linewidth=0.9)
    ax.plot(size, loss, "o-", color=style.BLUE, markersize=3, lw=1.2, label="mean ± 1 SE")
    ring = {"marker": "o", "markersize": 11, "mfc": "none", "mew": 1.5, "color": style.ORANGE}
    style.marks(ax, size[final], loss[final], label=f"selected size: {size[final][0]}", **ring)
    ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    gaussian = result.record.problem.architecture.family == "gaussian"
    what = "squared error (scaled)" if gaussian else "deviance"
    style.label(ax, x="number of inputs", y=f"held-out {what}")
    style.legend_above(ax)
    return figure_of(ax)


def draw_ocw_density(result: Selection, canvas: Canvas, name: str, numbers: Any) -> Figure:
    column = _one_column(result, name)
    rounds = _rounds_holding(result, column, numbers)
    curves = []
    for each in rounds:
        draws = each.weights.ocw[..., each.columns.index(column)].ravel()
        if not np.ptp(draws):
            raise SettingsError(
                f"The chain of round {each.number} never moved, so its draws have no density. "
                "Select again with another seed."
            )
        curves.append(array_stats.kde(draws, grid_len=256)[:2])
    ax = canvas.panel()
    drop = 0.05 * max(density.max() for _, density in curves)
    lines = [*(line for line, _ in zip(cycle(_LINES), rounds[1:])), (style.BLUE, "-")]
    for k, (each, curve, (color, dashes)) in enumerate(zip(rounds, curves, lines, strict=True)):
        text = f"round {each.number}, inputs: {len(each.inputs)}"
        ax.plot(*curve, color=color, linestyle=dashes, linewidth=1.4, label=text)
        own = each.terms[(each.terms["column"] == column) & (each.terms["term"] == "ocw")]
        below = [-drop * (k + 1)]
        style.bars(ax, own["lower"], own["upper"], below, color=color, ls=dashes, linewidth=2.2)
    ax.axvline(0, color=style.INK, linewidth=0.6)
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= ax.get_ylim()[1]])
    style.label(ax, x=f"OCW of {style.short(column)}, with 95% HDIs below", y="density")
    if len(rounds) <= 2:
        style.legend_above(ax)
    else:
        ax.legend(frameon=False, fontsize=style.NAME_SIZE)
    return figure_of(ax)


def _one_column(result: Selection, name: str) -> str:
    """Take a network's column, or a candidate, which stands for its strongest column."""
    if str(name) in result.record.problem.design.columns:
        return str(name)
    first, *others = named(result, name)
    if others:
        raise SettingsError(f"{name!r} has several candidates. Name one, such as {first!r}.")
    return standings(result)[first].column


def _rounds_holding(result: Selection, column: str, numbers: Any) -> list[Round]:
    holding = {each.number: each for each in result.rounds if column in each.columns}
    if not holding:
        raise SettingsError(
            f"{column!r} never entered a network, so it has no OCW. Force it in with keep=."
        )
    if numbers is None:
        last = result.final.number if result.final.number in holding else max(holding)
        numbers = [min(holding), last]
    wanted = numbers if isinstance(numbers, Iterable) else [numbers]
    chosen = sorted({round_numbered(result, number).number for number in wanted})
    if not chosen or not holding.keys() >= set(chosen):
        raise SettingsError(f"{column!r} was only in rounds {list(holding)}. Choose among those.")
    return [holding[number] for number in chosen]
