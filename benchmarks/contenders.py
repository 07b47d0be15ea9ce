"""Our methods and their peers behind one call: a `Case` in, the selected names out."""

import warnings

import numpy as np
from boruta import BorutaPy
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LassoLarsCV, LassoLarsIC
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import scale

import ocwprune as op
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare


def lasso(x, y, seed, cores):
    model = LassoLarsIC("bic") if len(x) > x.shape[1] + 1 else LassoLarsCV()
    return model.fit(x, y).coef_ != 0


def boruta(x, y, seed, cores):
    forest = RandomForestRegressor(max_depth=5, n_jobs=cores)
    return BorutaPy(forest, n_estimators="auto", random_state=seed).fit(x, y).support_


def sequential(x, y, seed, cores, hidden=4, direction="forward"):
    network = MLPRegressor(
        hidden_layer_sizes=(hidden,), activation="tanh", solver="lbfgs", random_state=seed
    )
    tolerance = 0.005 if direction == "forward" else -0.005  # of R squared
    search = SequentialFeatureSelector(network, tol=tolerance, direction=direction, n_jobs=cores)
    return search.fit(x, y).get_support()


PEERS = {"lasso": lasso, "boruta": boruta, "sequential": sequential}


def peer_matrix(case):
    """Return the same lagged, encoded candidates as standardised complete rows, and their names."""
    options = {name: value for name, value in case.options.items() if name != "family"}
    design = prepare(case.table, "y", DataOptions(**options, calendar=False))
    complete = np.isfinite(design.x).all(axis=0)
    owners = np.array([each.name for each in design.recipe.candidates for _ in each.columns])
    return scale(design.x[:, complete].T), scale(design.y[complete]), owners


def run_ours(method, case, seed, cores=1, **options):
    options |= {"method": method, "seed": seed, "cores": cores, "progress": False}
    return op.select(case.table, "y", **options, **case.options)


def run_selector(name, case, seed, cores=1, **options):
    if name not in PEERS:
        return set(run_ours(name, case, seed, cores, **options).selected) - case.neutral
    x, y, owners = peer_matrix(case)
    with warnings.catch_warnings(action="ignore"):
        return set(owners[PEERS[name](x, y, seed, cores, **options)].tolist())
