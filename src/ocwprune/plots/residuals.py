"""Checks of what the network and its error model leave unexplained."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import special

from ocwprune.plots import style
from ocwprune.plots.canvas import WIDTH, Canvas, figure_of
from ocwprune.results.network import FittedNetwork
from ocwprune.results.selection import Selection

_LAGS = 24
_FEWEST_PAIRS = 10


def draw_residuals(result: Selection, canvas: Canvas) -> Figure:
    network = result.network
    checks = [_against_level]
    if network.problem.design.recipe.ordered and (_runs(network) > 0).sum() >= _FEWEST_PAIRS:
        checks.append(_autocorrelation)
    if network.task.gaussian:  # those of a presence or a count are not meant to be normal
        checks.append(_quantiles)
    width = WIDTH if len(checks) > 1 else 3.9
    panels = canvas.grid([[1 / len(checks)] * len(checks)], width, 1.75)
    for check, ax in zip(checks, panels, strict=True):
        check(ax, network)
    return figure_of(panels[0])


def _runs(network: FittedNetwork) -> np.ndarray:
    return network.problem.layout(network.rows).predecessors


def _against_level(ax: Axes, network: FittedNetwork) -> None:
    level = network.predictor.predictive.mean(network.predictor.centre)
    shocks = network.shocks
    style.cloud(ax, level, shocks)
    ax.axhline(0, color=style.GREY, linewidth=0.6)
    if len(groups := style.equal_bins(level, rows_each=30, most=10)) > 1:
        means = np.array([(level[rows].mean(), shocks[rows].mean()) for rows in groups])
        ax.plot(*means.T, color=style.INK, linewidth=1.3)
    style.label(ax, x="predicted", y="standardised residual", title="Against level")


def _autocorrelation(ax: Axes, network: FittedNetwork) -> None:
    shocks, runs = network.shocks - network.shocks.mean(), _runs(network)
    lags = np.arange(1, min(_LAGS, shocks.size // 4) + 1)
    pairs = np.array([(runs >= lag).sum() for lag in lags])
    lags, pairs = lags[pairs >= _FEWEST_PAIRS], pairs[pairs >= _FEWEST_PAIRS]
    # Only pairs within one unbroken stretch of one site count.
    products = [(shocks[lag:] * shocks[:-lag])[runs[lag:] >= lag].mean() for lag in lags]
    found = np.array(products) / (shocks.var() or 1.0)
    edges, chance = np.c_[lags - 0.5, lags + 0.5].ravel(), (1.96 / np.sqrt(pairs)).repeat(2)
    ax.fill_between(edges, -chance, chance, color=style.PALE, linewidth=0)
    style.bars(ax, np.zeros(lags.size), found, lags, upright=True, color=style.BLUE, linewidth=2)
    reach = 1.1 * max(np.abs(found).max(), chance.max(), 0.2)
    ax.set_ylim(-reach, reach)
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1, steps=[1, 2, 5]))
    style.label(ax, x="lag in steps", y="correlation", title="Autocorrelation")


def _quantiles(ax: Axes, network: FittedNetwork) -> None:
    shocks = np.sort(network.shocks)
    normal = special.ndtri((np.arange(shocks.size) + 0.5) / shocks.size)
    # Evenly spaced along the axis, which thins the crowded middle and keeps the tails.
    rows = np.unique(np.searchsorted(normal, np.linspace(normal[0], normal[-1], 200)))
    style.cloud(ax, normal[rows], shocks[rows])
    ax.plot(normal[[0, -1]], normal[[0, -1]], color=style.INK, linewidth=0.7)
    style.label(ax, x="normal quantile", y="standardised residual", title="Q-Q")
