"""Varied tables with a skewed or zero-heavy target, whose true mean is known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from benchmarks.problems.parts import rainfall, red


@dataclass
class Skewed:
    """`a` and the category `soil` drive `y`, and `idle` does not."""

    table: pd.DataFrame
    mean: Callable[[pd.DataFrame], np.ndarray]
    options: dict

    def effects(self):
        """Return the true mean slope on `a`, and the true difference from loam to peat."""
        table = self.table
        up, down = (self.mean(table.assign(a=table["a"] + step)) for step in (1e-5, -1e-5))
        peat, loam = (self.mean(table.assign(soil=level)) for level in ("peat", "loam"))
        return {"a": np.mean(up - down) / 2e-5, "soil": np.mean(peat - loam)}


def _plain(rng, level, spread):
    return lambda level: level, level + spread * rng.normal(size=level.size)


def _uneven(rng, level, spread):
    return lambda level: level, level + spread * np.exp(level / 3) * rng.normal(size=level.size)


def _lognormal(rng, level, spread):
    return np.exp, np.exp(level + rng.normal(-(spread**2) / 2, spread, level.size))


def _gamma(rng, level, spread):
    return np.exp, np.exp(level) * rng.gamma(spread**-2, spread**2, level.size)


def _zero_heavy(rng, level, spread):
    wet = rng.random(level.size) < expit(1.5 * level - 1)
    amount = _lognormal(rng, level / 2, spread)[1]
    return lambda level: expit(1.5 * level - 1) * np.exp(level / 2), wet * amount


def _threshold(rng, level, spread):
    def mean(level):
        z = (level - 0.5) / spread
        return spread * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))

    return mean, np.maximum(level - 0.5 + spread * rng.normal(size=level.size), 0)


def _counts(rng, level, spread):
    return np.exp, rng.poisson(_gamma(rng, level, spread)[1])


def _presence(rng, level, spread):
    return lambda level: expit(2 * level - 1), rng.random(level.size) < expit(2 * level - 1)


KINDS = {
    "plain": (_plain, {}),
    "uneven": (_uneven, {}),
    "lognormal": (_lognormal, {}),
    "gamma": (_gamma, {}),
    "zero_heavy": (_zero_heavy, {}),
    "threshold": (_threshold, {}),
    "undeclared_counts": (_counts, {}),
    "counts": (_counts, {"family": "count"}),
    "presence": (_presence, {}),
}


def skewed(kind, seed):
    """The size of the table, of the effects and of the noise all vary with the seed."""
    rng = np.random.default_rng([seed, list(KINDS).index(kind)])
    rows, (observe, options) = int(rng.integers(150, 600)), KINDS[kind]
    slope, step, spread = rng.uniform([0.5, 0.8, 0.4], [0.9, 1.4, 1.0])
    table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["a", "idle"])
    table["soil"] = rng.permutation(np.where(np.arange(rows) % 5 < 3, "loam", "peat"))

    def level(table):
        return (slope * table["a"] + step * (table["soil"] == "peat")).to_numpy()

    link, y = observe(rng, level(table), spread)
    return Skewed(table.assign(y=y), lambda rows: link(level(rows)), options | {"ordered": False})


def ephemeral_river(seed, days=1500):
    """A soil store spills into a river that is dry for much of the year."""
    rng = np.random.default_rng(seed)
    rain, capacity, kept = rainfall(rng, days, 0.25), *rng.uniform([15, 0.5], [45, 0.85])
    soil, river, flow = 0.0, 0.0, np.empty(days)
    for day in range(days):
        soil = 0.94 * soil + rain[day]
        river = kept * river + max(soil - capacity, 0)
        soil, flow[day] = min(soil, capacity), (1 - kept) * river
    flow = (flow * np.exp(0.4 * red(rng, days, 0.7))).round(2)
    table = pd.DataFrame({"rain": rain, "y": flow}, pd.date_range("2001", periods=days))
    return table, {"lags": {"rain": 3}, "sums": {"rain": [7, 30]}}
