"""Sixteen kinds of problem, written without reading or running the selector.

Each true set is the smallest on which the target's distribution depends, given the candidates.
Lags of the target are offered only where it is observed exactly and its shocks are independent.
"season", "trend" and "daily cycle" count neither for nor against a selection.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.problems.parts import (
    BURN_IN,
    Case,
    dated,
    numbered,
    rainfall,
    red,
    series,
    yearly_cycle,
)


def _correlated(rng, inputs, rows, correlation):
    """Standard normal inputs, every pair of which has the same correlation."""
    shared, own = rng.normal(size=rows), rng.normal(size=(inputs, rows))
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own


def _carried(forcing, persistence):
    """A store that keeps a share of its last value. The burn-in is still to be cut."""
    return lfilter([1], [1, -persistence], forcing)


def storm_gauges(rng, rows=700):
    """Three of sixteen gauges matter. All see the same storms, are skewed and are mostly dry."""
    x = np.expm1(1.3 * np.maximum(_correlated(rng, 16, rows, 0.7) - 0.3, 0))
    load = 0.5 + x[1] ** 0.8 + 2 * np.log1p(x[6]) + 1.5 * np.tanh(x[11])
    return numbered(x, load * rng.gamma(12, 1 / 12, rows), [2, 7, 12], ordered=False)


def spiky_ratio(rng, rows=500):
    """Load over flow, with multiplicative noise and one reading in 25 far too high."""
    x = np.exp(0.7 * _correlated(rng, 14, rows, 0.5))
    spikes = np.where(rng.random(rows) < 0.04, rng.uniform(8, 60, rows), 1)
    y = x[2] / x[8] * np.sqrt(x[4]) * rng.lognormal(0, 0.25, rows) * spikes
    return numbered(x, y, [3, 5, 9], ordered=False)


def liebig(rng, rows=450):
    """Only the scarcest of four resources limits growth."""
    x = np.exp(0.8 * _correlated(rng, 18, rows, 0.4))
    resources = x[[0, 5, 9, 14]]
    growth = (resources / (1 + resources)).min(axis=0)
    return numbered(x, growth + 0.05 * rng.normal(size=rows), [1, 6, 10, 15], ordered=False)


def checkerboard(rng, rows=800):
    """Two inputs form a board of three by three with no effect alone; a third has a sharp step."""
    x = rng.random((10, rows))
    first, second = (np.where(np.abs(x[k] - 0.5) < 0.25, 1, -1) for k in (1, 6))
    y = first * second + 0.8 * (x[3] > 0.7) + 0.5 * rng.normal(size=rows)
    return numbered(x, y, [2, 4, 7], ordered=False)


def ripple(rng, rows=600):
    """One response goes through five full waves, and another speeds up along its range."""
    x = rng.random((12, rows))
    y = np.cos(10 * np.pi * x[4]) + 0.7 * np.sin(6 * np.pi * x[7] ** 2) + x[10]
    return numbered(x, y + 0.5 * rng.normal(size=rows), [5, 8, 11], ordered=False)


def henon(rng):
    """A chaotic map with slight process noise, clipped so that it cannot escape."""

    def rule(x, e):
        return np.clip(1 - 1.4 * x[-1] ** 2 + 0.3 * x[-2], -1.28, 1.28) + 0.005 * e

    return series(rng, 400, rule, [1, 2], lags=10)


def mackey_glass(rng):
    """Smooth, nearly deterministic cycles from a delayed feedback."""

    def rule(x, e):
        return abs(0.8 * x[-1] + 0.4 * x[-9] / (1 + x[-9] ** 10) + 0.01 * e)

    return series(rng, 700, rule, [1, 9], lags=20)


def proxies(rng, rows=500):
    """Noisy copies of the true terms each look a better straight-line predictor than the causes."""
    x = rng.normal(size=(12, rows))
    square, product = x[0] ** 2, x[1] * x[2]
    x[3:7] = np.array([square, np.abs(x[0]), product, square + product]) + 0.4 * x[3:7]
    return numbered(x, square + product + 0.5 * rng.normal(size=rows), [1, 2, 3], ordered=False)


def twin_sensors(rng, rows=600):
    """In four families that correlate at 0.997, one sensor matters, and one pair's difference."""
    x = np.vstack([_correlated(rng, 4, rows, 0.997) for _ in range(4)])
    y = x[1] + 0.3 * x[1] ** 2 + 2 * (x[8] - x[10]) + 0.12 * rng.normal(size=rows)
    return numbered(x, y, [2, 9, 11], ordered=False)


def long_memory(rng, rows=1000):
    """Errors and inputs are all fractionally integrated (d = 0.45), as Hurst found for the Nile."""
    steps = np.arange(1, rows + BURN_IN)
    weights = np.r_[1, np.cumprod((steps - 0.55) / steps)]
    error, *x = lfilter(weights, [1], rng.normal(size=(16, rows + BURN_IN)))[:, BURN_IN:]
    return numbered(x, 0.4 * x[2] + np.sin(x[9]) + error, [3, 10])


def seasonal_decoys(rng, rows=1460):
    """Water temperature matters. Eight decoys follow the target's other, uneven season."""
    cycle = yearly_cycle(rows, 1.0)
    spring = np.exp(2 * (cycle - 1))
    water = 11 + 8 * yearly_cycle(rows) + 1.5 * red(rng, rows, 0.8)
    flow = np.exp(0.6 * yearly_cycle(rows, 2.5) + 0.5 * red(rng, rows, 0.8))
    shapes = np.array([spring, cycle, spring - 0.5 * yearly_cycle(rows), cycle > 0.5] * 2)
    decoys = shapes + 0.15 * red(rng, (8, rows), 0.8)
    y = 14 * np.exp(-water / 35) + 0.6 * np.log(flow) + 3 * spring + 0.4 * red(rng, rows, 0.6)
    return dated(numbered([water, flow, *decoys], y, [1, 2]))


def stream_oxygen(rng, rows=1440):
    """Hourly oxygen follows earlier light and warmth, with moving-average errors and outages."""
    sun = np.maximum(yearly_cycle(rows, -np.pi / 2, period=24), 0)
    table = pd.DataFrame({"light": sun * np.exp(0.5 * red(rng, rows, 0.6))})
    for name, shift in {"warmth": -2.4, "humidity": 0.8, "wind": -2.0}.items():
        table[name] = yearly_cycle(rows, shift, period=24) + 0.6 * red(rng, rows, 0.8)
    error = np.convolve(rng.normal(size=rows + 2), [1, 0.8, 0.5], "valid")
    y = 2.5 * np.tanh(table["light"].shift(2)) - 0.6 * table["warmth"] + 0.2 * error
    lags = dict.fromkeys(table, 5)
    table["y"] = y + 0.7 * yearly_cycle(rows, 0.5, period=24)
    case = dated(Case(table, {"light[t-2]", "warmth[t]"}, {"lags": lags}), "h")
    case.table = case.table[np.repeat(rng.random(rows // 12) > 0.06, 12)]
    return case


def drifting_well(rng, rows=480):
    """A monthly level trends and wanders near a unit root; decoys trend, wander and jump too."""
    time = np.linspace(0, 1, rows)
    x = red(rng, (12, rows), 0.7)
    x[:6] += rng.uniform(2, 6, (6, 1)) * time
    x[4:9] += 3 * (time > rng.uniform(0.2, 0.8, (5, 1)))
    x[9:11] = np.cumsum(0.3 * rng.normal(size=(2, rows)), axis=1)
    y = -0.3 * x[0] + 0.25 * x[7] - 3 * time + 1.5 * red(rng, rows, 0.985)
    return dated(numbered(x, y, [1, 8]), "MS")


def gauge_network(rng, sites=6, days=200):
    """Rivers share one law in their own past, rain and warmth; their records overlap, with gaps."""
    rows, tables = days + BURN_IN, []
    regional = rainfall(rng, rows)
    for site in range(sites):
        rain = regional * rng.lognormal(0, 0.5, rows) + rainfall(rng, rows, 0.2)
        air, wind = red(rng, (2, rows), 0.7) + rng.normal(size=(2, 1))
        forcing = 0.5 * np.sqrt(np.roll(rain, 2)) - 0.5 * np.tanh(np.roll(air, 1))
        y = lfilter([1], [1, -0.5, 0, -0.25], forcing + 0.3 * rng.standard_t(5, rows))
        columns = {"rain": rain, "air": air, "wind": wind, "y": y, "gauge": f"G{site}"}
        table = pd.DataFrame(columns, pd.date_range("2001-01-01", periods=rows))[BURN_IN:]
        tables.append(table[rng.random(days) > 0.02][rng.integers(30) :])
    truth = {"y[t-1]", "y[t-3]", "rain[t-2]", "air[t-1]"}
    return Case(pd.concat(tables), truth, {"lags": 5, "site": "gauge"})


def non_detects(rng, rows=500):
    """Flags, counts and ranks set a residue, about half of whose values are under the limit."""
    latent = _correlated(rng, 20, rows, 0.3)
    flags, counts = latent[:10] > 0, rng.poisson(np.exp(0.5 + 0.5 * latent[10:15]))
    ranks = np.digitize(latent[15:], [-1, -0.3, 0.3, 1])
    level = 1.3 * (flags[0] ^ flags[4]) + 0.8 * np.sqrt(counts[1]) - 0.4 * ranks[2]
    residue = np.exp(level + 0.6 * rng.normal(size=rows))
    y = np.where(residue < 2.2, 1.1, residue)
    return numbered(np.vstack([flags, counts, ranks]), y, [1, 5, 12, 18], ordered=False)


def three_days_ahead(rng, days=1200):
    """A forecast from the last flow and rain seen, and from releases that are known in advance.

    Rain is independent from day to day, so that what is seen says nothing of what is yet to fall.
    """
    rows = days + BURN_IN
    rain, release = rng.gamma(2, 1, rows), rng.uniform(0, 3, rows)
    forcing = 1.2 * np.sqrt(np.roll(rain, 1)) + 0.8 * release + 0.7 * rng.normal(size=rows)
    columns = {"rain": rain, "release": release, "air": red(rng, rows, 0.8)}
    table = pd.DataFrame(columns).assign(y=_carried(forcing, 0.8))[BURN_IN:]
    truth = {"y[t-3]", "rain[t-3]", "release[t]", "release[t-1]", "release[t-2]"}
    return dated(Case(table, truth, {"lags": 4, "horizon": 3, "known": ["release"]}))


_KINDS = (
    *(storm_gauges, spiky_ratio, liebig, checkerboard, ripple, henon, mackey_glass, proxies),
    *(twin_sensors, long_memory, seasonal_decoys, stream_oxygen, drifting_well, gauge_network),
    *(non_detects, three_days_ahead),
)
PROBLEMS = {kind.__name__: kind for kind in _KINDS}
