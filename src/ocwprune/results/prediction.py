"""Predictions with intervals, in the user's units."""

from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.rebuild import build_inputs
from ocwprune.errors import DataError, SettingsError
from ocwprune.results.network import FittedNetwork
from ocwprune.selection.predictor import NETWORKS, NEW_SITE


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
    table = predict_values(network, network.response.values, design.site[rows], interval)
    return table.assign(observed=design.y[rows]).set_axis(design.index[rows])


def predict_values(
    network: FittedNetwork, values: np.ndarray, site: np.ndarray | None, interval: float
) -> pd.DataFrame:
    """Predict from (columns, rows). `site` indexes the design's sites, with -1 for a new one."""
    if not (isinstance(interval, float) and 0 < interval < 1):
        raise SettingsError(f"interval must lie between 0 and 1, such as 0.9, not {interval!r}.")
    site = np.full(values.shape[1], NEW_SITE) if site is None else site
    x = network.scaled(values)
    found = network.predictor.summarise(
        lambda rows: network.outputs(x.take(rows, axis=1), NETWORKS), site, interval
    )
    return pd.DataFrame(found, columns=["mean", "median", "lower", "upper"])
