"""The classic measures of importance, with posterior intervals."""

import numpy as np
import pandas as pd

from ocwprune.errors import SettingsError
from ocwprune.model.importance import importances, profile_grid
from ocwprune.results.network import FittedNetwork
from ocwprune.selection.intervals import hdi

_DRAWS = 400


def importance_table(network: FittedNetwork, mass: float) -> pd.DataFrame:
    if not 0 < mass < 1:
        raise SettingsError(f"mass must lie between 0 and 1, such as 0.95, not {mass!r}.")
    columns, x = network.round.columns, network.task.x
    rows: list[tuple] = []
    if columns:
        grid = profile_grid(x)
        by_draw = [importances(each, x, grid) for each in network.round.weights.each(_DRAWS)]
        for measure in by_draw[0]:
            draws = np.array([each[measure] for each in by_draw])
            found = zip(columns, draws.mean(axis=0), *hdi(draws, mass), strict=True)
            rows += [(measure, *each) for each in found]
    table = pd.DataFrame(rows, columns=["measure", "input", "mean", "lower", "upper"])
    return table.set_index(["measure", "input"])
