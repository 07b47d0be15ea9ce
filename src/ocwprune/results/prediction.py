"""Predictions with intervals, in the user's units."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.rebuild import build_inputs
from ocwprune.errors import DataError, SettingsError
from ocwprune.results.network import FittedNetwork

_NETWORKS = 50
_NOISE_DRAWS = 400  # stratified, so that each stands for the same share of the residuals
_CHUNK = 500

# From outputs of (rows, networks), sites and levels, to each row's mean and quantiles.
Summary = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple]


def predict(network: FittedNetwork, data: Any, interval: float) -> pd.DataFrame:
    design = network.problem.design
    index, values, labels = build_inputs(design.recipe, data, network.round.inputs)
    known = np.isfinite(values).all(axis=0)
    if not known.any():
        raise DataError(
            f"None of the {known.size} rows has all of {', '.join(network.round.inputs)}. "
            "Include the earlier rows that the lags reach back to."
        )
    site = None if labels is None else pd.Index(design.sites).get_indexer(labels[known])
    found = predict_values(network, values[:, known], site, interval)
    return found.set_axis(np.flatnonzero(known)).reindex(range(known.size)).set_axis(index)


def fitted_values(network: FittedNetwork, interval: float = 0.9) -> pd.DataFrame:
    """Return the observed target beside its prediction, for the rows that were fitted."""
    design, rows = network.problem.design, network.rows
    table = predict_values(network, network.values, design.site[rows], interval)
    return table.assign(observed=design.y[rows]).set_axis(design.index[rows])


def predict_values(
    network: FittedNetwork, values: np.ndarray, site: np.ndarray | None, interval: float
) -> pd.DataFrame:
    """Predict from (columns, rows). `site` indexes the design's sites, with -1 for a new one."""
    if not (isinstance(interval, float) and 0 < interval < 1):
        raise SettingsError(f"interval must lie between 0 and 1, such as 0.9, not {interval!r}.")
    x = network.scaled(values)
    site = np.full(x.shape[1], -1) if site is None else site
    summarise = _measurements(network) if network.task.gaussian else _outcomes(network)
    levels = np.array([0.5, 0.5 - interval / 2, 0.5 + interval / 2])
    parts = []
    for start in range(0, x.shape[1], _CHUNK):
        part = slice(start, start + _CHUNK)
        outputs = network.outputs(np.ascontiguousarray(x[:, part]), _NETWORKS).T
        parts.append(np.column_stack(summarise(outputs, site[part], levels)))
    return pd.DataFrame(np.concatenate(parts), columns=["mean", "median", "lower", "upper"])


def _measurements(network: FittedNetwork) -> Summary:
    """Add the record's own residuals to the outputs, which keeps their skew and their tails."""
    problem, errors, task = network.problem, network.round.errors, network.task
    residual, site = task.y - network.fitted, problem.design.site[network.rows]
    offsets = np.zeros(len(problem.design.sites) + 1)  # the last is for a new site
    if errors.site_variance:
        counts = np.bincount(site, minlength=offsets.size)
        offsets = np.bincount(site, residual, offsets.size) / (counts + 1 / errors.site_variance)
    # Residuals understate new errors, as the weights were fitted to them.
    spread = errors.spread(network.fitted) * np.sqrt(
        max(1 - network.round.best.flat.size / site.size, 0.25)
    )
    shares = (np.arange(_NOISE_DRAWS) + 0.5) / _NOISE_DRAWS
    at_known, at_new = (
        np.quantile(each / spread, shares, method="weibull")
        for each in (residual - offsets[site], residual)
    )
    # A target that was never negative, such as a flow, must not be predicted so.
    least = 0.0 if problem.design.y.min() >= 0 else -np.inf

    def summarise(outputs: np.ndarray, site: np.ndarray, levels: np.ndarray) -> tuple:
        noise = (
            np.where(site[:, None] < 0, at_new, at_known)
            * errors.spread(outputs.mean(axis=1))[:, None]
        )
        centres = (outputs + offsets[site, None])[:, np.arange(_NOISE_DRAWS) % outputs.shape[1]]
        # Each draw is turned back on its own: the mean of logs is not the log of the mean.
        draws = np.maximum(problem.target_scale.inverse(np.sort(centres + noise)), least)
        return draws.mean(axis=1), draws[:, (levels * _NOISE_DRAWS).astype(int)]

    return summarise


def _outcomes(network: FittedNetwork) -> Summary:
    """Take a presence's or a count's own quantiles, with the networks' scatter as extra spread."""
    problem, noise = network.problem, float(np.median(network.round.noise))

    def summarise(outputs: np.ndarray, site: np.ndarray, levels: np.ndarray) -> tuple:
        spread = np.sqrt(noise**2 + (1 + noise**2) * outputs.var(axis=1, keepdims=True))
        quantiles = problem.family.quantile(outputs.mean(axis=1, keepdims=True), spread, levels)
        return problem.natural(outputs).mean(axis=1), problem.target_scale.inverse(quantiles)

    return summarise
