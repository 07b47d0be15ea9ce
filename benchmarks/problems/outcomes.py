"""Presence or absence, and counts."""

import numpy as np
from scipy.special import expit

from benchmarks.problems.parts import numbered, red


def _counts(rng, log_mean):
    return rng.poisson(rng.gamma(2, np.exp(log_mean) / 2))


def presence(rng, rows=600):
    x = 0.5 * rng.normal(size=rows) + 0.87 * rng.normal(size=(12, rows))
    return numbered(x, rng.binomial(1, expit(0.6 + 1.3 * x[0] - x[1] ** 2 - 0.9 * x[2])), [1, 2, 3])


def counts(rng, rows=400):
    x = rng.normal(size=(12, rows))
    y = _counts(rng, 1.5 + 0.6 * x[0] - 0.35 * x[1] ** 2 + 0.5 * np.tanh(2 * x[2]))
    return numbered(x, y, [1, 2, 3], family="count")


def presence_null(rng, rows=300):
    return numbered(rng.normal(size=(10, rows)), rng.binomial(1, 0.2, rows), [])


def presence_red_null(rng, rows=500):
    return numbered(red(rng, (10, rows), 0.9), (red(rng, rows, 0.9) > 0.3).astype(int), [])


def counts_null(rng, rows=300):
    y = _counts(rng, 1 + 0.7 * rng.normal(size=rows))
    return numbered(rng.normal(size=(10, rows)), y, [], family="count")


_KINDS = (presence, counts, presence_null, presence_red_null, counts_null)
PROBLEMS = {kind.__name__: kind for kind in _KINDS}
