"""How the target responds to one input, or to two together."""

from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ocwprune.data.options import as_names
from ocwprune.errors import SettingsError
from ocwprune.plots import style
from ocwprune.plots.candidates import named, require_kept, spread
from ocwprune.plots.canvas import WIDTH, Canvas, figure_of
from ocwprune.plots.dependence import Sweep, departures, dependence, sweep
from ocwprune.results.selection import Selection
from ocwprune.selection.intervals import hdi
from ocwprune.selection.terms import REPORTED_MASS

_CURVE_DRAWS, _BAND_DRAWS, _SURFACE_DRAWS = 60, 120, 20
_MOST_DWARFED = 8  # the largest curve's span over the median one's


def draw_response(result: Selection, canvas: Canvas, inputs: Iterable[str] | str | None) -> Figure:
    names = result.selected if inputs is None else _kept(result, inputs)
    require_kept(result, names)
    if canvas.ax and len(names) > 1:
        raise SettingsError(f"ax= holds one curve, not {len(names)}. Name one input in inputs=.")
    sweeps = [sweep(result.network, name, points=36) for name in names]
    curves = [dependence(result.network, [along], _CURVE_DRAWS) for along in sweeps]
    # One scale lets the curves' sizes compare, unless it would flatten most of them.
    spans = [np.ptp(mean) for mean in curves]
    shared = max(spans) <= _MOST_DWARFED * np.median(spans)
    if len(names) == 1:
        across, panels = 1, [canvas.panel()]
    else:
        across = 2 if len(names) in (2, 4) else 3
        rows = [[1 / across] * len(names[k : k + across]) for k in range(0, len(names), across)]
        panels = canvas.grid(rows, WIDTH, 1.6, gap=0.25 if shared else 0.55, top=0.2)
    for ax, along, mean in zip(panels, sweeps, curves, strict=True):
        _curve(ax, along, mean, departures(result.network, along, _BAND_DRAWS))

    limits = np.array([ax.get_ylim() for ax in panels])
    for k, ax in enumerate(panels):
        if shared:
            ax.set_ylim(limits.min(), limits.max())
        if k % across == 0:
            ax.set_ylabel(style.short(result.outcome, 24), **style.TEXT)
        elif shared:
            ax.set_yticks([])
    if not shared:
        note = "each panel has its own scale"
        figure_of(panels[0]).text(0.99, 1, note, ha="right", va="top", **style.SMALL_PRINT)
    return figure_of(panels[0])


def _kept(result: Selection, inputs: Iterable[str] | str) -> list[str]:
    """A column's name stands for those of its lags that were kept."""
    found: list[str] = []
    for name in as_names(inputs):
        candidates = named(result, name)
        found += [each for each in candidates if each in result.selected] or candidates[:1]
    return list(named(result, found))


def _curve(ax: Axes, along: Sweep, mean: np.ndarray, scatter: np.ndarray) -> None:
    lower, upper = mean + hdi(scatter, REPORTED_MASS)
    if along.discrete:
        style.marks(ax, along.at, mean, marker="o", markersize=4, color=style.BLUE)
        style.bars(ax, lower, upper, along.at, upright=True, color=style.BLUE, linewidth=1.5)
        ax.set_xlim(-0.5, along.at.size - 0.5)
    else:
        ax.fill_between(along.at, lower, upper, color=style.SKY, linewidth=0)
        ax.plot(along.at, mean, color=style.BLUE, linewidth=1.5)
        rug = np.quantile(along.seen, np.linspace(0, 1, 41))
        mark = {"marker": 2, "markersize": 4, "mew": 0.6, "color": style.GREY}
        style.marks(ax, rug, np.zeros(rug.size), transform=ax.get_xaxis_transform(), **mark)
    along.mark(ax.xaxis)
    style.label(ax, x=style.short(along.title, 28))


def draw_surface(result: Selection, canvas: Canvas, a: str | None, b: str | None) -> Figure:
    across, up = (sweep(result.network, name, points=24) for name in _pair(result, a, b))
    mean = dependence(result.network, [up, across], _SURFACE_DRAWS)
    ax = canvas.panel(5.0, 3.0, left=0.85, right=1.05)
    if across.discrete or up.discrete:
        drawn = ax.pcolormesh(across.at, up.at, mean, cmap="cividis", shading="nearest")
    else:
        drawn = ax.contourf(across.at, up.at, mean, levels=10, cmap="cividis")  # type: ignore[assignment]
        # Where there are no rows, the surface is only the network's guess.
        style.cloud(ax, across.seen, up.seen, most=400, color="white")
    across.mark(ax.xaxis)
    up.mark(ax.yaxis)
    style.label(ax, x=style.short(across.title), y=style.short(up.title))
    bar = figure_of(ax).colorbar(drawn, cax=ax.inset_axes((1.04, 0, 0.045, 1)))
    bar.set_label(style.short(result.outcome), **style.TEXT)
    bar.ax.tick_params(labelsize=style.NAME_SIZE)
    return figure_of(ax)


def _pair(result: Selection, a: str | None, b: str | None) -> tuple[str, str]:
    given = [name for each in (a, b) if each is not None for name in _kept(result, each)]
    require_kept(result, given)
    if len(result.selected) < 2:
        raise SettingsError("A surface needs two inputs, and one was kept. Use plot.response().")
    if len(given) != len(set(given)) or len(given) != 2 - (a, b).count(None):
        raise SettingsError(f"A surface needs two different inputs. Name two of {result.selected}.")
    if len(given) == 2:
        return given[0], given[1]
    for pair in interactions(result):
        if set(given) <= set(pair):
            return pair[::-1] if given == [pair[1 if b is None else 0]] else pair
    raise SettingsError(
        f"No interaction{''.join(f' with {name!r}' for name in given)} was found, so there is no "
        f"default surface. Name two of {result.selected}."
    )


def interactions(result: Selection) -> list[tuple[str, str]]:
    """Return the pairs of kept inputs that clearly interact, the strongest first."""
    table = result.effects()
    owner = dict(zip(table["column"], table["input"], strict=True))
    found = [
        (abs(row.estimate) * spread(result, row.column), row.input, owner[row.partner])
        for row in table[table["shown"] & (table["term"] == "interaction")].itertuples()
    ]
    return [(a, b) for _, a, b in sorted(found, reverse=True) if a != b]
