"""Predictions with intervals, in the user's units."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ocwprune.data.design import CALENDAR_KINDS, Tail
from ocwprune.data.places import Places
from ocwprune.data.rebuild import build_inputs, moments, points
from ocwprune.errors import DataError, ExtrapolationWarning, SettingsError
from ocwprune.results.network import FittedNetwork
from ocwprune.results.words import counted, outcome_name
from ocwprune.selection.response import Response

NEW_SITE = -1
_FAR = 0.5  # of an input's fitted range; a longer record of the same kind seldom goes further past
_PACKAGE = str(Path(__file__).parents[1])


@dataclass(frozen=True)
class NewRows:
    """The final network's inputs, built from another table."""

    index: pd.Index
    values: np.ndarray  # (columns, rows)
    places: Places
    site: np.ndarray  # into the design's sites, or NEW_SITE
    attrs: dict[str, Any]  # for what is predicted from them

    @classmethod
    def of(cls, network: FittedNetwork, data: Any, tail: Tail | None = None) -> Self:
        design, inputs = network.problem.design, network.round.inputs
        index, values, labels = build_inputs(design.recipe, data, inputs, tail)
        if not np.isfinite(values).all(axis=0).any():
            raise DataError(
                f"None of the {len(index)} rows has all of {', '.join(inputs)}. "
                "Include the earlier rows that the lags reach back to."
            )
        site = np.full(len(index), NEW_SITE if design.recipe.site else 0)
        if labels is not None:
            site = pd.Index(design.sites).get_indexer(labels)
        attrs = {"predicts": outcome_name(network.problem), "outside": _outside(network, values)}
        places, kinds = Places.unknown(len(index)), set(network.predictor.levels.kinds)
        # Times and coordinates are only read where a level depends on them.
        given = {
            "site": labels,
            "moment": moments(design.recipe, data) if kinds & {"date", "cycle"} else None,
            "points": points(design.recipe, data) if "patch" in kinds else None,
        }
        places = places._replace(**{k: each for k, each in given.items() if each is not None})
        return cls(index, values, places, site, attrs)

    @property
    def known(self) -> np.ndarray:
        return np.isfinite(self.values).all(axis=0)


def _outside(network: FittedNetwork, values: np.ndarray) -> dict[str, list[int]]:
    """Warn of inputs far outside their fitted range, and return the positions of their rows."""
    found, words, candidates = {}, [], network.problem.design.candidates
    for at, (name, fitted) in enumerate(
        zip(network.round.columns, network.response.values, strict=True)
    ):
        if name not in candidates or candidates[name].kind in CALENDAR_KINDS:
            continue
        beyond = np.maximum(values[at] - fitted.max(), fitted.min() - values[at])
        if (rows := np.flatnonzero(beyond > _FAR * np.ptp(fitted))).size:
            found[name], furthest = rows.tolist(), values[at, np.nanargmax(beyond)]
            words.append(
                f"{name} in {counted(rows.size, 'row')}, as far as {furthest:.4g} "
                f"(fitted on {fitted.min():.4g} to {fitted.max():.4g})"
            )
    if found:
        warnings.warn(
            f"Inputs lie far outside the fitted range: {'; '.join(words)}. Do not trust the "
            "predictions there, and check for other units or a missing-value code.",
            ExtrapolationWarning,
            skip_file_prefixes=(_PACKAGE,),
        )
    return found


def predict(network: FittedNetwork, data: Any, interval: float) -> pd.DataFrame:
    require_interval(interval)
    new = NewRows.of(network, data)
    rows = np.flatnonzero(new.known)
    found = predict_values(network.response, new.values[:, rows], new.places.take(rows), interval)
    table = found.set_axis(rows).reindex(range(len(new.index))).set_axis(new.index)
    table.attrs = new.attrs
    return table


def fitted_values(network: FittedNetwork, interval: float = 0.9) -> pd.DataFrame:
    """Return the observed target beside its prediction, for the rows that were fitted."""
    design, rows = network.problem.design, network.rows
    response = network.response
    table = predict_values(response, response.values, network.predictor.levels.places, interval)
    return table.assign(observed=design.y[rows]).set_axis(design.index[rows])


def predict_values(
    response: Response, values: np.ndarray, places: Places, interval: float
) -> pd.DataFrame:
    """Predict from (columns, rows)."""
    x, predictor = response.scaled(values), response.predictor
    found = predictor.summarise(x, predictor.levels.locate(places, x), interval)
    return pd.DataFrame(found, columns=["mean", "median", "lower", "upper"])


def require_interval(interval: float) -> None:
    if not (isinstance(interval, float) and 0 < interval < 1):
        raise SettingsError(f"interval must lie between 0 and 1, such as 0.9, not {interval!r}.")
