"""The final network's skill on rows that it was not fitted to, beside that of simple models."""

from typing import Any

import numpy as np
import pandas as pd

from ocwprune.data.design import Candidate
from ocwprune.data.limits import MIN_ROWS
from ocwprune.data.rebuild import build_inputs, moments, target_values
from ocwprune.errors import DataError
from ocwprune.results.network import FittedNetwork
from ocwprune.results.prediction import NewRows, predict_values, require_interval
from ocwprune.results.skill import scores
from ocwprune.results.validation.baselines import Cases, baselines
from ocwprune.results.validation.blocks import refit, split
from ocwprune.selection.problem import Problem
from ocwprune.selection.response import Response
from ocwprune.threads import threads


def skill_on_blocks(network: FittedNetwork, interval: float) -> pd.DataFrame:
    require_interval(interval)
    problem, cases, (block, kind) = network.problem, _fitted_cases(network), split(network)
    found: dict[str, np.ndarray] = {}
    fit = None
    with threads(1, block.size):
        for each in np.unique(block).tolist():
            held_out, training = np.flatnonzero(block == each), np.flatnonzero(block != each)
            if training.size < MIN_ROWS or not np.ptp(cases.y[training]):
                continue
            fit = refit(network, network.rows[training], each, fit)
            own = _predictions(
                problem, fit.response, cases.take(training), cases.take(held_out), interval
            )
            for name, values in own.items():
                found.setdefault(name, np.full((block.size, 3), np.nan))[held_out] = values
    if not found:
        raise DataError(
            f"No block can be held out of these {block.size} rows and leave {MIN_ROWS} with a "
            "varying target. Score the network on other rows, with skill(new)."
        )
    scored = np.isfinite(found["mean"][:, 0])
    note = (
        f"{np.count_nonzero(scored):,} rows in {np.unique(block[scored]).size} {kind}, each held "
        "out in turn. The inputs were chosen on all rows, which flatters the scores."
    )
    return _table(problem, cases.y, found, block, interval, note)


def skill_on_new_rows(network: FittedNetwork, data: Any, interval: float) -> pd.DataFrame:
    require_interval(interval)
    problem, design = network.problem, network.problem.design
    y, new = target_values(design.recipe, data), NewRows.of(network, data, design.tail)
    scored = new.known & np.isfinite(y)
    seen = scored & _were_fitted(network, data, new, y)
    if (fresh := np.count_nonzero(scored & ~seen)) or not seen.any():
        scored &= ~seen
        note = f"{fresh:,} new rows."
        note += f" {np.count_nonzero(seen):,} more were fitted, and are left out." * bool(
            seen.any()
        )
    else:
        note = f"{np.count_nonzero(seen):,} rows that were all fitted, so this is no test."
    if np.count_nonzero(scored) < 2:
        raise DataError(
            f"Fewer than two new rows have both a prediction and an observed "
            f"{design.recipe.target!r}. Give a table that holds the target."
        )
    previous = _previous_in(problem, data, y.size)
    tested = Cases(new.values, y, new.site, previous, new.places).take(scored)
    found = _predictions(problem, network.response, _fitted_cases(network), tested, interval)
    return _table(problem, tested.y, found, np.zeros(tested.y.size, int), interval, note)


def _predictions(
    problem: Problem, response: Response, training: Cases, tested: Cases, interval: float
) -> dict[str, np.ndarray]:
    ours = predict_values(response, tested.x, tested.places, interval)[["mean", "lower", "upper"]]
    return {"network": ours.to_numpy()} | baselines(problem, training, tested, interval)


def _table(
    problem: Problem,
    y: np.ndarray,
    found: dict[str, np.ndarray],
    block: np.ndarray,
    interval: float,
    note: str,
) -> pd.DataFrame:
    rows = {}
    for name, values in found.items():
        known = np.isfinite(values[:, 0])
        # Persistence on a few rows could not be compared with the others.
        if 2 * np.count_nonzero(known) > np.count_nonzero(np.isfinite(found["mean"][:, 0])):
            rows[name] = scores(problem, y[known], values[known], block[known])
    table = pd.DataFrame(rows).T.rename_axis("model")
    table.attrs = {"note": f"Scored on {note}", "interval": interval}
    return table


def _persistence_lag(problem: Problem) -> int:
    """Return the steps back to the latest target that may be used, or 0 if rows have no steps."""
    recipe = problem.design.recipe
    has_steps = recipe.clock.unit != "row" or any(each.reach for each in recipe.candidates)
    is_regular = recipe.clock.unit != "irregular" and (has_steps or bool(problem.target_lags))
    return problem.overlap + 1 if problem.is_series and is_regular else 0


def _fitted_cases(network: FittedNetwork) -> Cases:
    design, rows = network.problem.design, network.rows
    previous = np.full(rows.size, np.nan)
    if lag := _persistence_lag(network.problem):
        place = design.site * (np.ptp(design.step) + lag + 1) + design.step
        at = np.searchsorted(place, place[rows] - lag)
        previous = np.where(place[at] == place[rows] - lag, design.y[at], np.nan)
    places = network.predictor.levels.places
    return Cases(network.response.values, design.y[rows], design.site[rows], previous, places)


def _previous_in(problem: Problem, data: Any, rows: int) -> np.ndarray:
    design, target = problem.design, problem.design.recipe.target
    if lag := _persistence_lag(problem):
        lagged = Candidate(target, "value", target, (target,), lag)
        try:
            return build_inputs(design.recipe, data, [lagged], design.tail)[1][0]
        except DataError:
            pass  # a network with no lags needs no time steps, and then persistence does not apply
    return np.full(rows, np.nan)


def _were_fitted(network: FittedNetwork, data: Any, new: NewRows, y: np.ndarray) -> np.ndarray:
    """Flag the rows that share a fitted row's site and time or label, if all share its target."""
    design, rows = network.problem.design, network.rows
    if (times := moments(design.recipe, data)) is None:
        places: list[Any] = [list(map(str, each)) for each in (design.index[rows], new.index)]
    else:
        places = [design.moment[rows].astype(float), times]
    fitted = pd.DataFrame({"site": design.site[rows], "place": places[0], "y": design.y[rows]})
    given = pd.DataFrame({"site": new.site, "place": places[1], "y": y})
    shared, same = (
        pd.MultiIndex.from_frame(given[keys]).isin(pd.MultiIndex.from_frame(fitted[keys]))
        for keys in (["site", "place"], ["site", "place", "y"])
    )
    return same & (same == shared)[np.isfinite(y)].all()
