"""The picture of which inputs matter where."""

import math

import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ocwprune.plots import style
from ocwprune.plots.canvas import NotebookFigure

# Okabe and Ito's blue and orange, which also differ in lightness.
_COLOURS = {
    "not a candidate": "#a6a6a6",
    "dropped": "#f4f4f4",
    "kept, raises the target": style.BLUE,
    "kept, lowers it": "#e69f00",
    "kept, no one direction": "#111111",
}
_MOST_NAMES = 60  # on either axis
_CELL_INCHES = 0.17


def draw(dataset: xr.Dataset, grouped: bool) -> Figure:
    """Draw sites by inputs, under bars of how widely each input is kept."""
    tried = dataset.isel(input=dataset["candidate"].any("site").to_numpy())
    counts = tried["selected"].sum("site").to_numpy()
    shown = tried.isel(input=np.sort(np.argsort(-counts, kind="stable")[:_MOST_NAMES]))
    kept = shown["selected"].to_numpy()
    signed = shown[["effect_lower", "effect_upper"]].where(shown["signed"])
    states = [~shown["candidate"], ~kept, signed["effect_lower"] > 0, signed["effect_upper"] < 0]
    cells = np.select([np.asarray(each) for each in states], list(np.arange(4)), default=4)
    sites, inputs = cells.shape
    # The last key, the input that is kept most widely, sorts first.
    keys = -cells.T[np.argsort(kept.sum(axis=0), kind="stable")]
    order = np.lexsort(keys) if grouped else np.arange(sites)
    # However many sites there are, each keeps over a pixel at 100 dots per inch.
    height = max(_CELL_INCHES * min(max(sites, 4), _MOST_NAMES), sites / 70)
    figure, (bars, grid) = plt.subplots(
        2,
        sharex=True,
        figsize=(max(_CELL_INCHES * inputs + 3, 7), height + 3),
        height_ratios=[0.8, height],
        layout="constrained",
        FigureClass=NotebookFigure,
    )
    bars.bar(range(inputs), 100 * kept.mean(axis=0), color="#555555")
    bars.set(ylim=(0, 100), ylabel="Kept at\n% of sites")
    bars.spines[["top", "right"]].set_visible(False)
    if inputs < counts.size:
        bars.set_title(f"The {inputs} most widely kept of {counts.size} inputs", fontsize=9)
    colours = ListedColormap(list(_COLOURS.values()))
    grid.imshow(
        cells[order], cmap=colours, vmin=-0.5, vmax=4.5, aspect="auto", interpolation="none"
    )
    grid.vlines(np.arange(1, inputs) - 0.5, -0.5, sites - 0.5, color="white", linewidth=0.6)
    names = {
        each: list(map(style.short, shown[each].values.tolist())) for each in ("input", "site")
    }
    style.name_ticks(grid.xaxis, names["input"], _MOST_NAMES, rotation=90)
    style.name_ticks(grid.yaxis, [names["site"][k] for k in order], _MOST_NAMES)
    if (every := math.ceil(sites / _MOST_NAMES)) > 1:
        grid.set_ylabel(f"{sites:,} sites, of which one in {every} is named")
    legend = [
        Patch(facecolor=colour, edgecolor="#777777", label=label)
        for code, (label, colour) in enumerate(_COLOURS.items())
        if (cells == code).any()
    ]
    figure.legend(handles=legend, loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return figure
