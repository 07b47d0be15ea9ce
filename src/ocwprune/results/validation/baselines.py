"""The simple predictions that a network has to beat."""

from typing import NamedTuple

import numpy as np

from ocwprune.data.places import Places
from ocwprune.model.families import FAMILIES, Family
from ocwprune.selection.problem import Problem

_NEWTON_STEPS = 25


class Cases(NamedTuple):
    """Rows with every input and a target, in the user's units."""

    x: np.ndarray  # (columns, rows)
    y: np.ndarray
    site: np.ndarray  # into the design's sites; -1 for a new one
    previous: np.ndarray  # the latest target that a forecast may use; NaN where unknown
    places: Places

    def take(self, rows: np.ndarray) -> Cases:
        x, y, site, previous = (each[..., rows] for each in self[:-1])
        return Cases(x, y, site, previous, self.places.take(rows))


def baselines(
    problem: Problem, training: Cases, tested: Cases, interval: float
) -> dict[str, np.ndarray]:
    """Return (rows, 3) for each: its prediction, and an interval from its errors in training."""
    pairs = zip(training[:-1], tested[:-1], strict=True)
    x, y, site, previous = (np.concatenate(pair, axis=-1) for pair in pairs)
    both = Cases(x, y, site, previous, Places.unknown(y.size))
    means = {
        "linear": _linear(problem, training, both),
        "mean": np.full(both.y.size, training.y.mean()),
        "persistence": both.previous,
    }
    found, shares = {}, [0.5 - interval / 2, 0.5 + interval / 2]
    for name, mean in means.items():
        fitted, predicted = np.split(mean, [training.y.size])
        errors = (training.y - fitted)[np.isfinite(fitted)]
        margins = np.quantile(errors, shares) if errors.size else [np.nan, np.nan]
        found[name] = predicted[:, None] + np.r_[0, margins]
    return found


def _linear(problem: Problem, training: Cases, wanted: Cases) -> np.ndarray:
    """Least squares with a level for each known site, or a logistic or Poisson regression."""
    centre, spread = training.x.mean(axis=1), training.x.std(axis=1)
    known, other = (
        np.column_stack([np.ones(each.y.size), (each.x.T - centre) / np.where(spread, spread, 1)])
        for each in (training, wanted)
    )
    if problem.architecture.family != "gaussian":
        family, scale = FAMILIES[problem.architecture.family], problem.target_scale
        return scale.inverse(family.mean(other @ _glm(family, known, scale.forward(training.y))))
    slopes = np.linalg.lstsq(known, training.y)[0]
    count = len(problem.design.sites) + 1
    rows = np.maximum(np.bincount(training.site, minlength=count), 1)
    levels = np.bincount(training.site, training.y - known @ slopes, count) / rows
    return other @ slopes + levels[wanted.site]


def _glm(family: Family, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    # A prior of 2.5 for each standard deviation (Gelman et al., 2008) keeps separated data finite.
    prior = np.r_[1e-6, np.full(x.shape[1] - 1, 2.5**-2)]
    slopes = np.r_[family.offset(y), np.zeros(x.shape[1] - 1)]
    for _ in range(_NEWTON_STEPS):
        link = x @ slopes
        precision = (x.T * family.mean_slope(link)) @ x + np.diag(prior)
        step = np.linalg.solve(precision, x.T @ (y - family.mean(link)) - prior * slopes)
        slopes += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-6:
            break
    return slopes
