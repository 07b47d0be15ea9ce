"""Two small records to try the package on."""

from importlib.resources import files

import numpy as np
import pandas as pd

_AR9_WEIGHTS = {1: 0.3, 4: -0.6, 9: -0.5}
_AR9_SPARE_ROWS = 15
_BURN_IN = 500


def sunspots() -> pd.DataFrame:
    """Return the yearly sunspot numbers of 1700 to 2008, in one column, "sunspots".

    The record is in the public domain. It comes from the US National Geophysical Data Center,
    by way of the copy in statsmodels.
    """
    with files("ocwprune.data").joinpath("sunspots.csv").open() as stream:
        return pd.read_csv(stream, index_col="year", parse_dates=["year"], date_format="%Y")


def ar9(rows: int = 400, seed: int | None = 1) -> pd.DataFrame:
    """Simulate x[t] = 0.3 x[t-1] - 0.6 x[t-4] - 0.5 x[t-9] + e[t], with standard normal e.

    The one column, "x", has `rows` + 15 values, so that 15 lags leave `rows` complete rows.
    """
    x = np.random.default_rng(seed).standard_normal(_BURN_IN + rows + _AR9_SPARE_ROWS)
    for t in range(max(_AR9_WEIGHTS), len(x)):
        x[t] += sum(weight * x[t - lag] for lag, weight in _AR9_WEIGHTS.items())
    return pd.DataFrame({"x": x[_BURN_IN:]})
