"""Colours, marks and text that all plots share. No meaning rests on colour alone."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

# From Okabe and Ito's palette, which readers with colour blindness can tell apart.
BLUE, ORANGE, SKY, GREEN, PINK = "#0072B2", "#D55E00", "#A8D3EE", "#009E73", "#CC79A7"
INK, GREY, PALE = "#222222", "#777777", "#DDDDDD"

NAME_SIZE, TICK_LENGTH = 8, 3  # points
# A name such as "$x$" must not be read as mathematics.
TEXT: dict[str, Any] = {"parse_math": False, "usetex": False, "fontsize": 9}
NAME: dict[str, Any] = {**TEXT, "fontsize": NAME_SIZE}
SMALL_PRINT: dict[str, Any] = {**TEXT, "fontsize": 7, "color": "#555555"}
VERDICT_MARKS: dict[str, dict[str, Any]] = {
    "kept": {"marker": "o", "color": BLUE, "markersize": 5},
    "kept (borderline)": {"marker": "D", "color": ORANGE, "markersize": 4.5},
    "dropped (borderline)": {"marker": "D", "color": ORANGE, "markersize": 4.5, "mfc": "white"},
    "dropped": {"marker": "o", "color": GREY, "markersize": 3.5, "mfc": "white"},
}


def short(name: str, most: int = 36) -> str:
    """Cut a long name in the middle, as its end holds the lag or the level."""
    name = " ".join(name.splitlines())
    if len(name) <= most:
        return name
    return f"{name[: (most - 1) // 2]}…{name[-(most // 2) :]}"


def text_width(texts: Iterable[str]) -> float:
    """Return the inches that the widest takes. Only the longest few are measured."""
    font = FontProperties(size=NAME_SIZE)
    longest = sorted(texts, key=lambda text: len(text) + sum(map(str.isupper, text)) / 3)[-3:]
    widths = [text_to_path.get_text_width_height_descent(text, font, False)[0] for text in longest]
    return 1.05 * max(widths, default=0) / 72


def label(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    ax.set_xlabel(x, **TEXT)
    ax.set_ylabel(y, **TEXT)
    ax.set_title(title, y=1.0, **TEXT)  # a given y stops the search for a free place


def footnote(ax: Axes, remarks: Iterable[str]) -> None:
    """Put small print under the label of the x axis."""
    if text := "; ".join(filter(None, remarks)):
        look: dict[str, Any] = {**SMALL_PRINT, "ha": "center", "va": "top"}
        ax.annotate(text, (0.5, 0), (0, -2), ax.xaxis.label, "offset points", **look)


def legend_above(ax: Axes) -> None:
    """Put the legend in one line over the panel, where it hides no data."""
    handles, labels = ax.get_legend_handles_labels()
    if handles:
        ax.legend(
            handles,
            labels,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=len(handles),
            frameon=False,
            fontsize=NAME_SIZE,
            borderaxespad=0.1,
            handlelength=1.5,
            handletextpad=0.4,
            columnspacing=1.0,
        )


def marks(ax: Axes, x: Any, y: Any, **style: Any) -> None:
    """Draw points as one artist, and nothing, not even a legend entry, if there are none."""
    if len(x):
        ax.plot(x, y, linestyle="none", **style)


def bars(ax: Axes, lower: Any, upper: Any, at: Any, upright: bool = False, **style: Any) -> None:
    """Draw intervals as one broken line."""
    gaps = np.full(len(at), np.nan)
    along, across = np.c_[lower, upper, gaps].ravel(), np.c_[at, at, gaps].ravel()
    ax.plot(*((across, along) if upright else (along, across)), solid_capstyle="butt", **style)


def cloud(ax: Axes, x: np.ndarray, y: np.ndarray, most: int = 1500, color: str = BLUE) -> None:
    """Draw a scatter of at most about `most` rows, which always holds the extremes."""
    rows = np.arange(x.size)
    if x.size > most:
        tails = [np.argpartition(each, [3, -3])[np.r_[:3, -3:0]] for each in (x, y)]
        picked = np.random.default_rng(0).choice(x.size, most, replace=False)
        rows = np.unique(np.concatenate([picked, *tails]))
    alpha = 0.55 if rows.size < 500 else 0.35
    marks(ax, x[rows], y[rows], marker="o", markersize=3, mew=0, color=color, alpha=alpha)


def name_ticks(axis: Any, names: Sequence[Any], most: int, **style: Any) -> None:
    """Label positions 0, 1, 2, ..., skipping evenly if there are more than `most`."""
    step = -(-len(names) // most)
    options = NAME | style
    axis.set_ticks(range(0, len(names), step), [str(name) for name in names[::step]], **options)


def equal_bins(by: np.ndarray, rows_each: int, most: int) -> list[np.ndarray]:
    """Return groups of rows of equal size, in rising order of `by`."""
    count = int(np.clip(by.size // rows_each, 1, most)) if np.ptp(by) else 1
    return np.array_split(np.argsort(by, kind="stable"), count)
