"""Hard problems modelled on catchments and ecosystems.

"season" and "trend" count neither for nor against a selection, since a smooth driver that was left
out of a table may rightly show as either.
"""

import numpy as np
import pandas as pd

from benchmarks.problems.parts import Case, dated, numbered, rainfall, red, series, yearly_cycle


def ephemeral(rng, rows=1200):
    """A river that is dry on most days, and floods once rain passes a threshold."""
    rain, warmth = rainfall(rng, rows), red(rng, rows, 0.8)
    excess = 0.7 * np.roll(rain, 1) + 0.4 * np.roll(rain, 2) - 5 - 2 * warmth
    flow = np.maximum(excess, 0) ** 1.4 * rng.lognormal(0, 0.3, rows)
    table = pd.DataFrame({"rain": rain, "pet": warmth, "far_rain": rainfall(rng, rows), "y": flow})
    table["wind"] = rng.gamma(3, 1, rows)
    lags = {"rain": range(6), "far_rain": range(4), "wind": range(2)}
    return dated(Case(table, {"rain[t-1]", "rain[t-2]", "pet"}, {"lags": lags}))


def reservoir(rng, rows=1000):
    """Flow recedes from its last value and answers rain, with errors that grow with it."""
    rain, flow = rainfall(rng, rows), np.ones(rows)
    for t, error in enumerate(rng.lognormal(0, 0.12, rows - 2), start=2):
        flow[t] = (0.3 + 0.75 * flow[t - 1] + 0.3 * rain[t - 1] + 0.15 * rain[t - 2]) * error
    table = pd.DataFrame({"rain": rain, "y": flow})
    table["air"] = 10 + 8 * yearly_cycle(rows) + 3 * red(rng, rows, 0.7)
    lags = {"y": range(1, 5), "rain": range(6), "air": range(3)}
    return dated(Case(table, {"y[t-1]", "rain[t-1]", "rain[t-2]"}, {"lags": lags}))


def snowmelt(rng, rows=1100):
    """Melt needs both snow and warmth. Two other series share only the season."""
    air = 2 + 9 * yearly_cycle(rows) + 4 * red(rng, rows, 0.6)
    snow = np.maximum(0.5 + 0.7 * yearly_cycle(rows, 1.8) + 0.5 * red(rng, rows, 0.9), 0)
    y = np.maximum(air, 0) * np.tanh(1.5 * snow) + 1.2 * red(rng, rows, 0.6)
    shared = [yearly_cycle(rows, shift) + 0.4 * red(rng, rows, 0.7) for shift in (0.2, 1.2)]
    return dated(numbered([air, snow, *shared, *red(rng, (5, rows), 0.6)], y, [1, 2]))


def bloom(rng, rows=400):
    """Algae have a best temperature and saturate in nutrients; the inputs are correlated."""
    x = 0.6 * rng.normal(size=rows) + 0.8 * rng.normal(size=(14, rows))
    x[1], x[4], x[5] = np.exp(x[1]), np.exp(x[4]), np.exp(1.5 * x[5])
    growth = np.exp(-(x[0] ** 2) / 1.5) * x[1] / (1 + x[1]) * np.exp(-0.4 * x[2])
    return numbered(x, 40 * growth * rng.lognormal(0, 0.35, rows), [1, 2, 3])


def wind_rose(rng, rows=600):
    """Pollution comes from three directions, given in plain degrees, and wind dilutes it."""
    x = np.vstack([rng.uniform(0, 360, rows), rng.weibull(2, rows), rng.normal(size=(8, rows))])
    y = np.sin(3 * np.radians(x[0])) - 0.8 * x[1] + 0.6 * rng.standard_t(3, rows)
    return numbered(x, y, [1, 2])


def gate(rng, rows=500):
    """One input only scales another's effect, and does so symmetrically."""
    x = rng.normal(size=(12, rows))
    y = 1.6 * x[0] * np.exp(-(x[1] ** 2)) + 0.4 * x[2] + 0.4 * rng.normal(size=rows)
    return numbered(x, y, [1, 2, 3])


def lakes(rng, sites=25, visits=24):
    """Lakes differ for unknown reasons; one of four lake traits matters, and two readings."""
    traits = np.repeat(rng.normal(size=(4, sites)), visits, axis=1)
    readings = rng.normal(size=(6, sites * visits)) + np.repeat(
        rng.normal(size=(6, sites)), visits, 1
    )
    y = 1.2 * traits[0] + 0.5 * readings[0] + np.tanh(readings[1])
    y += np.repeat(0.6 * rng.normal(size=sites), visits) + 0.7 * rng.normal(size=y.size)
    case = numbered([*traits, *readings], y, [1, 5, 6], site="lake")
    case.table["lake"] = np.repeat([f"L{k}" for k in range(sites)], visits)
    return case


def salinity(rng, rows=800):
    """Two of many strongly autocorrelated lags matter, under red errors, with days missing."""
    upstream, flow = red(rng, (2, rows), 0.95)
    y = np.roll(upstream, 7) - 0.7 * np.tanh(np.roll(flow, 3)) + 0.25 * red(rng, rows, 0.7)
    table = pd.DataFrame({"upstream": upstream, "flow": flow, "y": y})
    lags = {"upstream": 11, "flow": 11}
    case = dated(Case(table, {"upstream[t-7]", "flow[t-3]"}, {"lags": lags}))
    case.table = case.table[rng.random(rows) > 0.03]
    return case


def ricker(rng):
    """A population's logarithm, with delayed density dependence."""

    def rule(x, e):
        return x[-1] + 1.2 - 0.7 * np.exp(x[-1]) - 0.5 * np.exp(x[-3]) + 0.2 * e

    case = series(rng, 250, rule, [1, 3], lags=8)
    case.table = np.exp(case.table)
    return case


def wide_survey(rng, rows=120):
    """More candidates than rows, in correlated families."""
    x = 0.6 * np.repeat(rng.normal(size=(20, rows)), 10, axis=0) + 0.8 * rng.normal(
        size=(200, rows)
    )
    y = x[3] - 0.8 * x[55] + 1.2 * np.tanh(1.5 * x[120]) + 0.6 * rng.normal(size=rows)
    return numbered(x, y, [4, 56, 121])


def soils(rng, rows=450):
    """One level of a category matters, and a threshold; other categories do not."""
    x = rng.normal(size=(8, rows))
    soil = rng.choice(["clay", "loam", "peat", "sand", "silt"], rows)
    y = 1.2 * (soil == "peat") + 1.5 * (x[0] > 0.5) + 0.4 * x[1] + 0.6 * rng.normal(size=rows)
    case = numbered(x, y, [1, 2])
    case.table = case.table.assign(soil=soil, crop=rng.choice(["oat", "rye", "fallow"], rows))
    case.truth.add("soil")
    return case


def three_way(rng, rows=600):
    """Three inputs matter only all together."""
    x = rng.normal(size=(10, rows))
    y = x[0] * x[1] * x[2] + 0.5 * x[3] + 0.5 * rng.normal(size=rows)
    return numbered(x, y, [1, 2, 3, 4])


def many_weak(rng, rows=700):
    """Ten small effects, straight and curved, among correlated inputs."""
    x = red(rng, (rows, 24), 0.6).T
    y = 0.3 * x[0:16:2].sum(axis=0) + 0.25 * x[17] ** 2 + 0.6 * np.abs(x[20])
    return numbered(x, y + rng.normal(size=rows), [*range(1, 17, 2), 18, 21])


_KINDS = (
    *(ephemeral, reservoir, snowmelt, bloom, wind_rose, gate, lakes, salinity, ricker),
    *(wide_survey, soils, three_way, many_weak),
)
PROBLEMS = {kind.__name__: kind for kind in _KINDS}
