"""Other ways to predict a real record. Each returns a mean for every row of its table."""

import numpy as np
import pandas as pd
import pastas as ps
import statsmodels.api as sm
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.gr4j import calibrated_flow


def _fitted(model, x, y, training):
    complete = np.isfinite(x).all(axis=1)
    mean = np.full(len(x), np.nan)
    mean[complete] = model.fit(x[training], y[training]).predict(x[complete])
    return mean


def ridge(record, x, y, training):
    model = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 4, 13)))
    return _fitted(model, x, y, training)


def boosting(record, x, y, training):
    return _fitted(HistGradientBoostingRegressor(random_state=0), x, y, training)


def glm(record, x, y, training):
    """Logistic for presence, Poisson for whole numbers with zeros, and otherwise least squares."""
    seen, family = y[training], sm.families.Gaussian()
    if np.isin(seen, (0, 1)).all():
        family = sm.families.Binomial()
    elif seen.min() == 0 and not (seen % 1).any():
        family = sm.families.Poisson()
    x = sm.add_constant(StandardScaler().fit(x[training]).transform(x), has_constant="add")
    return sm.GLM(seen, x[training], family).fit().predict(x)


def pastas(record, x, y, training):
    """Linear recharge through a gamma response, and any other stress, by least squares."""
    ps.set_log_level("ERROR")
    stresses = record.table.drop(columns=record.target).asfreq("D").interpolate().bfill()
    model = ps.Model(record.table[record.target][training].asfreq("D").dropna())
    ps.RechargeModel(model, stresses.pop("rain"), stresses.pop("evaporation"), ps.Gamma())
    for name, stress in stresses.items():
        ps.StressModel(model, stress, ps.Exponential(), name, settings="waterlevel")
    model.solve(report=False)
    index = record.table.index
    return model.simulate(tmin=index[0], tmax=index[-1]).reindex(index).to_numpy()


def gr4j(record, x, y, training):
    table = pd.DataFrame(record.table).interpolate().bfill()
    return calibrated_flow(table, np.where(training, y, np.nan), record.about["latitude"])


PEERS = {
    "river": (ridge, boosting, gr4j),
    "well": (ridge, boosting, pastas),
    "series": (ridge, boosting),
    "survey": (ridge, boosting, glm),
}
