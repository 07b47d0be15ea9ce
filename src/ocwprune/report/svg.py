"""A finished figure as SVG, in less time than `savefig` alone takes.

Matplotlib builds five artists for each tick and writes an element for each dot, so that a
picture can cost more than the selection. Nobody edits the report's figures, so plainer artists
that look the same take their place.
"""

import io
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, NullLocator

from ocwprune.plots.style import NAME_SIZE, TICK_LENGTH

# Text stays text, which is faster and smaller, and the same result gives the same bytes.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "ocwprune", "savefig.bbox": None}
_MANY_DOTS = 150
_LAYERS = 12  # dots of one path do not darken each other, so a crowd needs several paths


def as_svg(figure: Figure) -> bytes:
    """Return the picture. The figure is of no further use."""
    for ax in figure.axes:
        # Limits are fixed first, as the new artists would move them or lose them.
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
        for line in list(ax.lines):
            if line.get_marker() == "o" and len(line.get_xydata()) > _MANY_DOTS:  # type: ignore[arg-type]
                _merge_dots(ax, line)
        _plain_ticks(ax, "x")
        _plain_ticks(ax, "y")
    stream, no_metadata = io.BytesIO(), dict.fromkeys(("Date", "Creator", "Format", "Type"))
    figure.savefig(stream, format="svg", metadata=no_metadata)
    return stream.getvalue()


def _merge_dots(ax: Axes, line: Line2D) -> None:
    """SVG draws a stroke of no length as a dot, if its ends are round."""
    if line.get_linestyle() != "None" or line.get_markeredgewidth():
        return
    points = np.asarray(line.get_xydata())
    points, layers = points[np.isfinite(points).all(axis=1)], _LAYERS if line.get_alpha() else 1
    look: dict[str, Any] = {"ec": line.get_color(), "alpha": line.get_alpha(), "snap": False}
    look |= {"lw": line.get_markersize(), "zorder": line.get_zorder(), "capstyle": "round"}
    for k in range(layers):
        dots = points[k::layers]
        path = Path(dots.repeat(2, axis=0), np.tile([Path.MOVETO, Path.LINETO], len(dots)))
        path.should_simplify = False
        ax.add_artist(PathPatch(path, fill=False, **look))
    line.remove()


def _plain_ticks(ax: Axes, name: str) -> None:
    axis = getattr(ax, f"{name}axis")
    if isinstance(axis.get_major_locator(), FixedLocator):  # its ticks are built already
        return
    places, formatter = axis.get_majorticklocs(), axis.get_major_formatter()
    labels = formatter.format_ticks(places)
    if formatter.get_offset():  # as in "1e6", which is placed by the ticks' own labels
        return
    low, high = sorted(axis.get_view_interval())
    inside = np.abs(places - (low + high) / 2) <= (high - low) * (0.5 + 1e-9)
    points = np.c_[places, np.zeros(len(places))][inside, :: 1 if name == "x" else -1]
    edge = getattr(ax, f"get_{name}axis_transform")()
    mark: dict[str, Any] = {"marker": 3 if name == "x" else 0, "ms": TICK_LENGTH, "mew": 0.8}
    ax.add_artist(Line2D(*points.T, ls="none", c="black", transform=edge, clip_on=False, **mark))
    beside, va, ha = getattr(ax, f"get_{name}axis_text1_transform")(TICK_LENGTH + 3.5)
    look = {"size": NAME_SIZE, "va": va, "ha": ha, "transform": beside, "clip_on": False}
    for (x, y), label in zip(points, np.compress(inside, labels), strict=True):
        ax.add_artist(Text(x, y, label, **look))
    axis.set_major_locator(NullLocator())
