"""Observed against predicted."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from ocwprune.data.rebuild import target_values
from ocwprune.errors import DataError
from ocwprune.plots import style
from ocwprune.plots.canvas import WIDTH, Canvas, figure_of
from ocwprune.results.prediction import fitted_values
from ocwprune.results.selection import Selection
from ocwprune.results.skill import skill

_INTERVAL = 0.9
_STRETCHES = 600  # of a long series; more than its panel has pixels


def draw_fit(result: Selection, canvas: Canvas, data: Any) -> Figure:
    table, problem = _predictions(result, data), result.record.problem
    observed, predicted = table["observed"].to_numpy(), table["mean"].to_numpy()
    source = f"{len(table):,} {'fitted' if data is None else 'given'} rows"
    name = style.short(result.target, 20)
    if problem.architecture.family == "binary":
        ax = canvas.panel(3.9, 3.0)
        to_share = problem.target_scale.forward
        _calibration(ax, to_share(observed), to_share(predicted), source)
        return figure_of(ax)
    if problem.design.recipe.ordered:
        series, ax = canvas.grid([[0.64, 0.36]], WIDTH, 1.95)
        _series(series, table, len(problem.design.sites) > 1)
        series.set_ylabel(name, **style.TEXT)
    else:
        ax = canvas.panel(3.9, 3.0)
    style.cloud(ax, predicted, observed)
    ends = min(observed.min(), predicted.min()), max(observed.max(), predicted.max())
    ax.plot(ends, ends, color=style.INK, linewidth=0.7)
    scores = [
        f"{score} " + ("undefined" if np.isnan(value) else format(value, _format(score)))
        for score, value in skill(observed, predicted).items()
    ]
    _corner(ax, scores)
    style.label(ax, x="predicted", y="observed", title=source)
    return figure_of(ax)


def _format(score: str) -> str:
    return ".3g" if score == "RMSE" else "z.2f"


def _corner(ax: Axes, lines: list[str]) -> None:
    backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1}
    place: dict[str, Any] = {"transform": ax.transAxes, "va": "top", "bbox": backing}
    ax.text(0.04, 0.99, "\n".join(lines), fontsize=style.NAME_SIZE, **place)


def _predictions(result: Selection, data: Any) -> pd.DataFrame:
    if data is None:
        return fitted_values(result.network, _INTERVAL)
    observed = target_values(result.record.problem.design.recipe, data)
    table = result.predict(data, _INTERVAL).assign(observed=observed)
    table = table[np.isfinite(observed) & table["mean"].notna().to_numpy()]
    if len(table) < 2:
        raise DataError(
            f"Fewer than two rows have both a prediction and an observed {result.target!r}. "
            "Give a table that holds the target, or use result.predict."
        )
    return table


def _series(ax: Axes, table: pd.DataFrame, by_site: bool) -> None:
    index, title = table.index, "rows, site after site" if by_site else "row"
    x = np.arange(len(table), dtype=float)
    if not by_site and index.is_unique and isinstance(index, pd.DatetimeIndex):
        x, title = dates.date2num(index.tz_localize(None).to_numpy()), ""
        ax.xaxis_date()
        ax.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, maxticks=7))
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, usetex=False))
    elif not by_site and index.is_unique and index.dtype.kind in "iuf":
        x, title = index.to_numpy(float), style.short(str(index.name or "row"))
    order = np.argsort(x, kind="stable")
    values = table[["observed", "mean", "lower", "upper"]].to_numpy()[order]
    x, (observed, mean, lower, upper) = _broken(*_thinned(x[order], values))
    ax.fill_between(x, lower, upper, color=style.SKY, lw=0, label=f"{_INTERVAL:.0%} interval")
    ax.plot(x, mean, color=style.BLUE, linewidth=0.8, label="predicted")
    style.marks(ax, x, observed, marker="o", markersize=1.7, mew=0, c=style.INK, label="observed")
    ax.margins(x=0.01)
    style.label(ax, x=title)
    style.legend_above(ax)


def _thinned(x: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """Keep each stretch's lowest and highest observation, so that no flood or drought is lost.

    Also return the distance beyond which two rows have a gap between them.
    """
    usual = float(np.median(np.diff(x)))
    if x.size <= 2 * _STRETCHES:
        return x, values, 2.5 * usual
    size = -(-x.size // _STRETCHES)
    blocks = np.pad(values[:, 0], (0, -x.size % size), mode="edge").reshape(-1, size)
    picks = np.c_[blocks.argmin(axis=1), blocks.argmax(axis=1)]
    rows = np.unique(picks + size * np.arange(len(blocks))[:, None])
    return x[rows], values[rows], 3 * size * usual


def _broken(x: np.ndarray, values: np.ndarray, gap: float) -> tuple[np.ndarray, np.ndarray]:
    """Put NaN in the gaps, so that no line crosses one."""
    after = np.flatnonzero(np.diff(x) > gap) + 1
    return np.insert(x, after, x[after]), np.insert(values, after, np.nan, axis=0).T


def _calibration(ax: Axes, present: np.ndarray, chance: np.ndarray, source: str) -> None:
    groups = style.equal_bins(chance, rows_each=25, most=10)
    count = np.array([rows.size for rows in groups])
    found = np.array([present[rows].sum() for rows in groups])
    expected = [chance[rows].mean() for rows in groups]
    # Jeffreys intervals stay sensible for a group with no presence, or no absence.
    lower, upper = special.betaincinv(found + 0.5, count - found + 0.5, [[0.025], [0.975]])
    share = found / count
    ax.plot([0, 1], [0, 1], color=style.INK, linewidth=0.7)
    ends = np.minimum(lower, share), np.maximum(upper, share)
    style.bars(ax, *ends, expected, upright=True, color=style.BLUE, linewidth=1)
    style.marks(ax, expected, share, marker="o", markersize=5, color=style.BLUE)
    wrong, brier = np.mean((chance > 0.5) != (present > 0.5)), np.mean((chance - present) ** 2)
    _corner(ax, [f"misclassified {wrong:.1%}", f"Brier score {brier:.3f}"])
    style.label(ax, x="predicted probability", y="observed share, with 95% interval", title=source)
