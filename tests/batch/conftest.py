import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def tables():
    """Three sites, at which Q follows rain with lags of 0, 1 and 2 days."""
    rng, sites = np.random.default_rng(1), {}
    for lag, site in enumerate(["a", "=A1", "up/../$stream$"]):
        days = pd.date_range("2020-01-01", periods=120, name="time")
        table = pd.DataFrame(rng.normal(size=(120, 2)), days, ["rain", "temp"])
        sites[site] = table.assign(Q=table["rain"].shift(lag) + rng.normal(0, 0.2, 120))
    return sites


@pytest.fixture(scope="session")
def recipe():
    # At the default alpha, one site in twenty may keep a false input.
    strict = {"alpha": 0.001, "calendar": False}
    return strict | {"lags": {"rain": 2}, "seed": 1, "cores": 1, "progress": False}


@pytest.fixture(scope="session")
def reference(tables, recipe):
    from ocwprune import select_many

    return select_many(tables, "Q", **recipe)
