"""No input matters, but the inputs share the target's kind of noise."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from benchmarks.problems.parts import dated, numbered, red, yearly_cycle


def _split(values, neutral=(), **options):
    """The calendar's candidates count as false too, unless the target does follow them."""
    return replace(numbered(values[1:], values[0], [], **options), neutral=frozenset(neutral))


def _seasons(rng, rows, period):
    """Peaked seasons, like a monsoon's, at nearly the same time of year."""
    cycles = [np.exp(1.5 * yearly_cycle(rows, s, period)) for s in rng.normal(0, 0.4, 11)]
    return np.array(cycles) + red(rng, (11, rows), 0.4)


def _trends(rng, rows=300):
    time = np.linspace(0, 1, rows)
    return rng.uniform(1, 4, (11, 1)) * time ** rng.uniform(1, 2, (11, 1)) + red(
        rng, (11, rows), 0.3
    )


def clustered(rng, sites=15, visits=30):
    values = np.repeat(rng.normal(size=(11, sites)), visits, axis=1)
    values[:6] += rng.normal(size=(6, sites * visits))
    case = _split(values, site="site")
    case.table["site"] = np.repeat([f"S{k}" for k in range(sites)], visits)
    return case


def sparse_red(rng, days=4000):
    """The inputs are logged daily, and the target is sampled on a random tenth of the days."""
    case = dated(_split(red(rng, (7, days), 0.99)))
    case.table["y"] = case.table["y"].where(rng.random(days) < 0.1)
    return case


def lagged_walks(rng):
    """Only the target's last value matters."""
    case = dated(_split(rng.normal(size=(4, 400)).cumsum(axis=1), lags=2))
    case.truth.add("y[t-1]")
    return case


def site_presence(rng, sites=40, visits=12):
    """Sites differ, so the target's past tells which site it is, but has no effect."""
    x, level = rng.normal(size=(3, sites * visits)), np.repeat(rng.normal(0, 1.5, sites), visits)
    case = numbered(x, rng.random(level.size) < expit(level), [], site="site", lags={"y": 2})
    case.table["site"] = np.repeat([f"S{k}" for k in range(sites)], visits)
    return case


def short_sites(rng, sites=60, visits=6):
    case = clustered(rng, sites, visits)
    case.options["lags"] = {"y": 2}
    return case


PROBLEMS = {
    "white": lambda rng: _split(rng.normal(size=(11, 300))),
    "red": lambda rng: _split(red(rng, (11, 300), 0.9)),
    "skewed": lambda rng: _split(rng.lognormal(0, 1.2, (11, 300))),
    "heavy_tailed": lambda rng: _split(rng.standard_t(2, (11, 300))),
    "seasonal": lambda rng: dated(_split(_seasons(rng, 1100, 365.25), ["season"])),
    "trending": lambda rng: dated(_split(_trends(rng), ["trend"]), "MS"),
    "clustered": clustered,
    "seasonal_undated": lambda rng: _split(_seasons(rng, 400, rng.choice([12, 52, 100]))),
    "trending_undated": lambda rng: _split(_trends(rng)),
    "random_walk": lambda rng: _split(rng.normal(size=(11, 300)).cumsum(axis=1)),
    **{each.__name__: each for each in (sparse_red, lagged_walks, site_presence, short_sites)},
}
