"""The scores by which hydrologists judge a prediction."""

import numpy as np
from scipy import special, stats

from ocwprune.selection.problem import Problem


def skill(observed: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Return the NSE, the KGE of 2009 and the RMSE, with NaN for one that is undefined."""
    error = np.mean((predicted - observed) ** 2)
    spread, level = observed.std(), observed.mean()
    nse = 1 - error / spread**2 if np.ptp(observed) else np.nan
    kge = np.nan
    # KGE divides by the observed mean, which is only noise for an anomaly or a standardised series.
    if np.ptp(observed) and np.ptp(predicted) and abs(level) > 2 * spread / np.sqrt(observed.size):
        parts = np.corrcoef(observed, predicted)[0, 1], predicted.std() / spread
        kge = 1 - float(np.linalg.norm(np.array([*parts, predicted.mean() / level]) - 1))
    return {"NSE": float(nse), "KGE": kge, "RMSE": float(np.sqrt(error))}


def scores(
    problem: Problem, observed: np.ndarray, predicted: np.ndarray, block: np.ndarray
) -> dict[str, float]:
    """Return a row of `Result.skill`. `predicted` holds a mean and an interval for each row."""
    mean, lower, upper = predicted.T
    found = {name.lower(): value for name, value in skill(observed, mean).items()}
    inside = (lower <= observed) & (observed <= upper)
    found |= {"bias": float(np.mean(mean - observed)), "coverage": float(inside.mean())}
    if (family := problem.architecture.family) == "gaussian":
        return found
    y, mean = problem.target_scale.forward(observed), problem.target_scale.forward(mean)
    deviance = _bernoulli_deviance if family == "binary" else _poisson_deviance
    left = deviance(y, mean) / deviance(y, y.mean()) if np.ptp(y) else np.inf
    # Persistence calls some outcomes impossible, and its deviance is then without bound.
    found["deviance_explained"] = 1 - left if np.isfinite(left) else np.nan
    if family == "binary":  # an interval of nearly every presence is 0 to 1
        found |= {"kge": np.nan, "coverage": np.nan, "auc": _auc(y > 0.5, mean, block)}
    return found


def _poisson_deviance(y: np.ndarray, mean: np.ndarray) -> float:
    return 2 * float(special.kl_div(y, mean).sum())


def _bernoulli_deviance(y: np.ndarray, mean: np.ndarray) -> float:
    return _poisson_deviance(y, mean) + _poisson_deviance(1 - y, 1 - mean)


def _auc(present: np.ndarray, chance: np.ndarray, block: np.ndarray) -> float:
    """Pair rows within a block only: across blocks, even the mean would not score 0.5."""
    wins = pairs = 0.0
    for each in np.unique(block):
        own, ranks = present[block == each], stats.rankdata(chance[block == each])
        wins += ranks[own].sum() - own.sum() * (own.sum() + 1) / 2
        pairs += own.sum() * (~own).sum()
    return wins / pairs if pairs else np.nan
