"""Draws of the target in new rows, for exceedance probabilities and loads."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import special

from ocwprune.data.rebuild import moments
from ocwprune.errors import SettingsError, require_whole
from ocwprune.model.copula import Copula
from ocwprune.results.network import FittedNetwork
from ocwprune.results.prediction import NEW_SITE, NewRows

_MOST_VALUES = 200_000_000  # draws by rows, or 1.6 GB
_AT_ONCE = 1_000_000
_GRID = (np.arange(40) + 0.5) / 40  # shares that place an observation in its own distribution


def predict_draws(network: FittedNetwork, data: Any, draws: int, seed: int | None) -> xr.DataArray:
    seed = network.problem.settings.seed if seed is None else seed
    require_whole("draws", draws, 1, _MOST_VALUES)
    require_whole("seed", seed, 0, 2**128)
    new, predictor, response = NewRows.of(network, data), network.predictor, network.response
    if draws * len(new.index) > _MOST_VALUES:
        raise SettingsError(
            f"{draws:,} draws of {len(new.index):,} rows exceed the limit of {_MOST_VALUES:,} "
            "values. Ask for fewer draws, and call again with another seed for more."
        )
    found = _scores(network, data, new, draws, np.random.default_rng([seed, 0, 0, 1]))
    found[~new.known] = np.nan
    known = np.flatnonzero(new.known)
    x = response.scaled(new.values[:, known])
    located = predictor.levels.locate(new.places.take(known), x)
    for predictive, rows, outputs in predictor.in_parts(x, located, 1 + _AT_ONCE // draws):
        outputs = outputs.T[:, np.arange(draws) % len(outputs)]
        found[known[rows]] = predictive.draws(outputs, special.ndtr(found[known[rows]]))
    coords = {"draw": np.arange(draws), "row": new.index.to_flat_index().rename("row")}
    name = network.problem.design.recipe.target
    return xr.DataArray(found.T, coords, ("draw", "row"), name, {"predicts": new.attrs["predicts"]})


def _scores(
    network: FittedNetwork, data: Any, new: NewRows, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Return normal scores of (rows, draws), which hang together as the fitted errors did."""
    recipe, rows = network.problem.design.recipe, len(new.index)
    site = pd.factorize(new.places.site)[0] + 1
    time = moments(recipe, data)
    if time is None:
        time = np.arange(rows, dtype=float) if recipe.clock.unit == "row" else np.full(rows, np.nan)
    order = np.lexsort([time, site])
    elapsed = np.diff(time[order], prepend=np.nan)
    elapsed[np.isnan(elapsed) | (np.diff(site[order], prepend=-1) != 0)] = np.inf
    found = _copula(network).scores(elapsed, draws, rng)[np.argsort(order)]
    # A new site's level is unknown, but it is the same in all of that site's rows.
    fitted = network.predictor.levels
    if variance := fitted.variances[np.isin(fitted.kinds, ("site", "region"))].sum():
        ratio = variance * fitted.weights.mean()
        unseen, levels = new.site == NEW_SITE, rng.standard_normal((site.max() + 1, draws))
        found[unseen] = (found[unseen] + np.sqrt(ratio) * levels[site[unseen]]) / np.sqrt(1 + ratio)
    return found


def _copula(network: FittedNetwork) -> Copula:
    problem, design, rows = network.problem, network.problem.design, network.rows
    if not problem.is_series:
        return Copula(np.empty(0), np.empty(0))
    predictor, y = network.predictor, design.y[rows, None]
    outputs = predictor.centre[:, None]
    quantiles = predictor.predictive.draws(outputs, _GRID)
    below = (quantiles < y).sum(axis=1) + (quantiles == y).sum(axis=1) / 2
    time = design.times[rows].astype(float)
    return Copula.fit(special.ndtri((below + 0.5) / (_GRID.size + 1)), time, design.site[rows])
