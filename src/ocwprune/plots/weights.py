"""One coherent set of weights. A mean over draws means nothing, as nodes switch places."""

from typing import Any

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from ocwprune.errors import SettingsError
from ocwprune.plots import style
from ocwprune.plots.candidates import round_numbered
from ocwprune.plots.canvas import Canvas, figure_of, row_height
from ocwprune.results.selection import Selection
from ocwprune.selection.rounds import Round

_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def draw_hinton(result: Selection, canvas: Canvas, number: Any) -> Figure:
    chosen = _with_weights(result, number)
    best = chosen.best
    values = np.vstack([best.input_weights, best.hidden_bias, best.output_weights])
    names = [*map(style.short, chosen.columns), "(bias)", "(to output)"]
    cell = 1.45 * row_height(len(names)) if len(names) <= 30 else row_height(len(names))
    width = max(best.hidden * cell, 2.6)
    ax = canvas.named_rows(names, width, row=cell)
    # Columns spread over the panel, and the squares stay square.
    stretch = width / best.hidden / cell
    values, largest = _by_layer(values, len(chosen.columns))
    looks = {"positive": (values >= 0, style.BLUE), "negative": (values < 0, "white")}
    for name, (at, face) in looks.items():
        row, node = np.nonzero(at)
        sides = 0.92 * np.sqrt(np.abs(values[at]))
        squares = np.c_[node, row][:, None] + sides[:, None, None] * _CORNERS / (stretch, 1)
        edge = style.BLUE if name == "positive" else style.ORANGE
        ax.add_collection(
            PolyCollection(list(squares), facecolors=face, edgecolors=edge, lw=0.9, label=name),
            autolim=False,
        )
    ax.axhline(len(chosen.columns) - 0.5, color=style.GREY, linewidth=0.6)
    ax.set_xlim(-0.5, best.hidden - 0.5)
    ax.set_aspect(1 / stretch)
    style.name_ticks(ax.xaxis, range(1, best.hidden + 1), most=12)
    style.label(ax, x=f"hidden node in round {chosen.number}")
    style.footnote(ax, ["largest: {:.2f} above the line, {:.2f} below".format(*largest)])
    style.legend_above(ax)
    return figure_of(ax)


def draw_network(result: Selection, canvas: Canvas, number: Any) -> Figure:
    chosen = _with_weights(result, number)
    best, count = chosen.best, len(chosen.columns)
    slots = max(count, best.hidden, 6)
    names, target = [style.short(name) for name in chosen.columns], style.short(result.target, 24)
    left, right = style.text_width(names) + 0.25, style.text_width([target]) + 0.25
    ax = canvas.panel(left + 3.6 + right, slots * 1.15 * row_height(slots), left=left, right=right)
    inputs, hidden = ((np.arange(size) + 0.5) / size for size in (count, best.hidden))
    links = [[(0, a), (1, b)] for a in inputs for b in hidden] + [
        [(1, b), (2, 0.5)] for b in hidden
    ]
    weights = np.r_[best.input_weights.ravel(), best.output_weights]
    weights, largest = _by_layer(weights, best.input_weights.size)
    looks = {"positive": (1, style.BLUE, "solid"), "negative": (-1, style.ORANGE, "dashed")}
    for name, (sign, color, dashes) in looks.items():
        at = np.flatnonzero(sign * weights > 0)
        if at.size:
            widths = 0.25 + 2.2 * np.abs(weights[at])
            lines = [links[k] for k in at]
            ax.add_collection(LineCollection(lines, colors=color, linewidths=widths, ls=dashes))
            ax.plot([], [], color=color, linestyle=dashes, label=name)

    node = {"marker": "o", "mfc": "white", "color": style.INK, "zorder": 3}
    style.marks(ax, np.zeros(count), inputs, markersize=6, **node)
    style.marks(ax, [*np.ones(best.hidden), 2], [*hidden, 0.5], markersize=11, **node)
    for name, y in zip(names, inputs, strict=True):
        ax.text(-0.07, y, name, ha="right", va="center", **style.NAME)
    ax.text(2.09, 0.5, target, va="center", **style.NAME)
    ax.set(xlim=(-0.06, 2.08), ylim=(1, 0), xticks=[], yticks=[], frame_on=False)
    widest = "widest lines: {:.2f} from an input, {:.2f} to the output".format(*largest)
    style.footnote(ax, [f"round {chosen.number}", widest])
    style.legend_above(ax)
    return figure_of(ax)


def _by_layer(weights: np.ndarray, split: int) -> tuple[np.ndarray, list[float]]:
    """Scale each layer by its own largest: output weights would dwarf those of the inputs."""
    layers = np.split(weights, [split])
    largest = [float(np.abs(layer).max()) or 1.0 for layer in layers]
    return np.concatenate([layers[0] / largest[0], layers[1] / largest[1]]), largest


def _with_weights(result: Selection, number: Any) -> Round:
    """Return the round asked for. If none of the inputs stayed, default to the last with any."""
    chosen = round_numbered(result, number)
    if number is None and not chosen.inputs:
        chosen = next((each for each in result.rounds[::-1] if each.inputs), chosen)
    if not chosen.inputs:
        raise SettingsError(
            f"Round {chosen.number} has no inputs, so it has no weights. See result.history()."
        )
    return chosen
