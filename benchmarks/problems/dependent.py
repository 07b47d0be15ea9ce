"""Study designs whose rows are not independent observations, though they may look it."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.problems.parts import Case, dated, red, yearly_cycle


def _named(prefix, series):
    return {f"{prefix}{k}": np.ravel(each) for k, each in enumerate(series, start=1)}


def _stations(columns, sites, steps, truth, freq=None):
    table = pd.DataFrame(columns).assign(site=np.repeat([f"s{k}" for k in range(sites)], steps))
    if freq:
        table.index = np.tile(pd.date_range("1970", periods=steps, freq=freq), sites)
    return Case(table, truth, {"site": "site"})


def _network(rng, sites, steps, persistence, freq):
    """Stations share eight climate indices, and also a shock that nobody measured."""
    shared = np.tile(red(rng, (9, steps), persistence), sites)
    local = red(rng, (5, sites, steps), persistence).reshape(5, -1)
    y = 1.3 * shared[0] + 0.5 * local[0] + 0.7 * (shared[8] + local[4])
    columns = _named("index", shared[:8]) | _named("x", local[:4])
    y += np.repeat(rng.normal(size=sites), steps)
    return _stations(columns | {"y": y}, sites, steps, {"index1", "x1"}, freq)


def regional_years(rng):
    return _network(rng, 20, 50, 0.0, "YS")


def regional_months(rng):
    return _network(rng, 8, 120, 0.7, "MS")


def _plots(rng, plots, each):
    """Quadrats lie in plots that have traits, but the table has no column for the plot."""
    traits = np.repeat(rng.normal(size=(7, plots)), each, axis=1)
    own = rng.normal(size=(5, plots * each))
    table = pd.DataFrame(_named("trait", traits[:6].round(2)) | _named("x", own))
    return table, 1.5 * traits[0] + 0.7 * own[0] + 0.8 * traits[6]


def unnamed_plots(rng):
    table, level = _plots(rng, 30, 12)
    return Case(table.assign(y=level + rng.normal(0, 0.6, level.size)), {"trait1", "x1"})


def unnamed_plots_presence(rng):
    table, level = _plots(rng, 60, 12)
    return Case(table.assign(y=rng.random(level.size) < expit(1.3 * level)), {"trait1", "x1"})


def _own_slopes(rng, sites, steps, explained):
    """Each catchment answers to x1 with its own slope, which its first trait may explain."""
    x = (red(rng, (5, sites, steps), 0.5) + rng.normal(size=(5, sites, 1))).reshape(5, -1)
    traits = np.repeat(rng.normal(size=(6, sites)), steps, axis=1)
    slope = 1 + 0.7 * traits[0] + 0.2 * traits[4] if explained else np.exp(0.6 * traits[4])
    y = traits[5] + slope * x[0] + 0.5 * x[1] + rng.normal(0, 0.7, sites * steps)
    columns = _named("x", x) | _named("trait", traits[:4]) | {"y": y}
    return _stations(columns, sites, steps, {"x1", "x2"} | ({"trait1"} if explained else set()))


def own_slopes(rng):
    return _own_slopes(rng, 8, 90, explained=False)


def explained_slopes(rng):
    return _own_slopes(rng, 24, 40, explained=True)


def campaigns(rng, rows=350):
    """Grab samples come in bursts, and every series is red in time and not by row."""
    days = rng.exponential(np.where(rng.random(rows) < 0.15, 50, 1)) + 0.05
    series, kept = rng.normal(size=(13, rows)), np.exp(-days / 9)
    for t in range(1, rows):
        series[:, t] = kept[t] * series[:, t - 1] + np.sqrt(1 - kept[t] ** 2) * series[:, t]
    y = series[0] + 1.2 * np.abs(series[1]) + 0.8 * series[12]
    times = (pd.Timestamp("2005") + pd.to_timedelta(days.cumsum(), "D")).round("min")
    return Case(pd.DataFrame(_named("x", series[:12]) | {"y": y}, times), {"x1", "x2"})


def _map(rng, places, reach):
    """Return random places, and the matrix that turns white noise into fields over them."""
    where = rng.random((places, 2))
    distance = np.linalg.norm(where[:, None] - where, axis=2)
    return where, np.linalg.cholesky(np.exp(-distance / reach))


def weather_fields(rng, sites=40, steps=24):
    """Each month's inputs and errors are alike at nearby stations."""
    fields = (_map(rng, sites, 0.6)[1] @ red(rng, (7, sites, steps), 0.4)).reshape(7, -1)
    return _stations(
        _named("x", fields[:6]) | {"y": fields[0] + fields[6]}, sites, steps, {"x1"}, "MS"
    )


def mapped_survey(rng, plots=300):
    """Every covariate is smooth over the map, and so is the error."""
    where, root = _map(rng, plots, 0.15)
    fields = rng.normal(size=(11, plots)) @ root.T
    y = fields[0] + 0.8 * (fields[1] + fields[10]) + rng.normal(0, 0.3, plots)
    table = pd.DataFrame(_named("x", fields[:10])).assign(X=where[:, 0], Y=where[:, 1], y=y)
    return Case(table, {"x1", "x2"}, {"ordered": False, "coordinates": ("X", "Y")})


def weekends(rng, hours=1344):
    """Traffic falls at weekends, and takes the target and four idle inputs down with it."""
    x, weekend = red(rng, (9, hours), 0.7), np.arange(hours) // 24 % 7 >= 5
    x[4:] += yearly_cycle(hours, period=24) - 1.5 * weekend
    return dated(Case(pd.DataFrame(_named("x", x[:8]) | {"y": x[0] + x[8]}), {"x1"}), "h")


def estuary(rng, hours=1000):
    """Every gauge rises and falls with the tide, and so does the target on its own account."""
    tides = np.array([yearly_cycle(hours, shift, 12.42) for shift in rng.uniform(0, 6, 7)])
    x = tides + 0.4 * red(rng, (7, hours), 0.8)
    return dated(Case(pd.DataFrame(_named("x", x[:6]) | {"y": x[0] + x[6]}), {"x1"}), "h")


def week_ahead(rng, days=1000):
    """The errors of forecasts seven days ahead overlap, and only the last known level helps."""
    table = pd.DataFrame(_named("x", red(rng, (5, days), 0.9)) | {"y": red(rng, days, 0.94)})
    return dated(Case(table, {"y[t-7]"}, {"lags": 3, "horizon": 7}))


def repeated_records(rng, records=150):
    """A careless join has repeated each record up to four times."""
    x = rng.normal(size=(11, records))
    table = pd.DataFrame(_named("x", x[:10]) | {"y": x[0] + 0.7 * x[1] + x[10]})
    rows = rng.permutation(np.repeat(np.arange(records), rng.integers(1, 5, records)))
    return Case(table.iloc[rows].reset_index(drop=True), {"x1", "x2"})


PROBLEMS = {
    each.__name__: each
    for each in (
        regional_years,
        regional_months,
        unnamed_plots,
        unnamed_plots_presence,
        own_slopes,
        explained_slopes,
        campaigns,
        weather_fields,
        mapped_survey,
        weekends,
        estuary,
        week_ahead,
        repeated_records,
    )
}
