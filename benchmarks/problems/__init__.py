"""Problems with known answers, regenerated from their equations."""

import zlib

import numpy as np

from benchmarks.problems import classic, dependent, field, nulls, outcomes, unseen
from benchmarks.problems.parts import Case

SUITES = {
    "classic": classic.PROBLEMS,
    "field": field.PROBLEMS,
    "unseen": unseen.PROBLEMS,
    "dependent": dependent.PROBLEMS,
    "nulls": nulls.PROBLEMS,
    "outcomes": outcomes.PROBLEMS,
}
PROBLEMS = {name: make for suite in SUITES.values() for name, make in suite.items()}


def make(name, seed) -> Case:
    return PROBLEMS[name](np.random.default_rng([seed, zlib.crc32(name.encode())]))


def expand(names):
    """Turn names of suites or problems into names of problems."""
    return [each for name in names for each in SUITES.get(name, [name])]
