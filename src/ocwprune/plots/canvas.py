"""Figures and panels, laid out in inches: Matplotlib's layout engines would draw them twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from ocwprune.errors import SettingsError
from ocwprune.plots.style import NAME, NAME_SIZE, TICK_LENGTH, text_width

WIDTH = 7.0  # inches: two columns of a journal
_LEFT, _RIGHT, _TOP, _BOTTOM = 0.72, 0.18, 0.34, 0.52
_ROOMY_ROW, _TIGHT_ROW = 0.22, 0.135


class NotebookFigure(Figure):
    """A figure that a notebook shows once, though it is both open and the value of a cell."""

    def _repr_mimebundle_(self, **_: Any) -> None:
        if "inline" in matplotlib.get_backend():
            from matplotlib import pyplot

            pyplot.close(self)


@dataclass(frozen=True)
class Canvas:
    """Where a plot goes: the user's axes, or a new figure that pyplot may or may not know."""

    ax: Axes | None = None
    pyplot: bool = True

    def __post_init__(self) -> None:
        if not (self.ax is None or isinstance(self.ax, Axes)):
            raise SettingsError(f"ax= takes one Matplotlib Axes, not a {type(self.ax).__name__}.")

    def panel(self, width: float = 4.6, height: float = 2.6, **margins: float) -> Axes:
        """Return one panel. Its height leaves out the margins, and its width does not."""
        return self.ax or self.grid([[1.0]], width, height, **margins)[0]

    def named_rows(self, names: Sequence[str], width: float, row: float | None = None) -> Axes:
        """Return a panel with a row for each name, from the top down, and `width` beside them."""
        left = text_width(names) + 0.2
        height = max(len(names) * (row or row_height(len(names))), 0.6)
        ax = self.panel(left + width + _RIGHT, height, left=left, bottom=0.66)  # with a footnote
        ax.set_yticks(range(len(names)), names, **NAME)
        ax.set_ylim(len(names) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        return ax

    def grid(
        self,
        rows: Sequence[Sequence[float]],
        width: float,
        height: float,
        left: float = _LEFT,
        right: float = _RIGHT,
        gap: float = _LEFT + 0.08,
        top: float = _TOP,
        bottom: float = _BOTTOM,
    ) -> list[Axes]:
        """Return panels of one height. `rows` lists each one's share of the width."""
        pitch = height + bottom + 0.06
        total = top + pitch * len(rows) - 0.06
        figure = self._figure(width, total)
        room = width - left - right - gap * (len(rows[0]) - 1)
        panels = []
        for k, shares in enumerate(rows):
            x, y = left, total - top - height - k * pitch
            for share in shares:
                box = (x / width, y / total, share * room / width, height / total)
                panels.append(_tidy(figure.add_axes(box), share * room, height))
                x += share * room + gap
        return panels

    def _figure(self, width: float, height: float) -> Figure:
        options: dict[str, Any] = {"figsize": (width, height), "layout": "none"}
        if not self.pyplot:
            return Figure(**options)
        from matplotlib import pyplot  # late, as the report needs no backend

        return pyplot.figure(FigureClass=NotebookFigure, **options)


def row_height(rows: int) -> float:
    return _ROOMY_ROW if rows <= 30 else _TIGHT_ROW


def figure_of(ax: Axes) -> Figure:
    """Return the whole figure, also for a panel in a subfigure."""
    return ax.figure.figure


def _tidy(ax: Axes, width: float, height: float) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=NAME_SIZE, length=TICK_LENGTH)
    for axis, inches in ((ax.xaxis, width), (ax.yaxis, height)):
        bins = min(max(round(inches * 2), 5), 7)
        axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5]))
        formatter = ScalarFormatter(useMathText=False)
        formatter.set_powerlimits((-3, 5))
        axis.set_major_formatter(formatter)
        axis.offsetText.set_fontsize(NAME_SIZE)
    # Fixed places spare Matplotlib from measuring every tick label once more.
    ax.xaxis.set_label_coords(0.5, -0.27 / height)
    ax.yaxis.set_label_coords(-0.5 / width, 0.5)
    return ax
