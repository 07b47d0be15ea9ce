"""Planted answers, over several seeds each. The bounds leave room for the errors of chance."""

import pytest

from benchmarks import problems
from benchmarks.contenders import run_selector

SEEDS = range(500, 504)


def exact(problem, method="effects", seeds=SEEDS):
    cases = [(problems.make(problem, seed), seed) for seed in seeds]
    return sum(run_selector(method, case, seed, None) == case.truth for case, seed in cases)


@pytest.mark.parametrize("problem", [name for name in problems.PROBLEMS if name != "ar9_70"])
def test_the_default_method_finds_the_true_inputs(problem):
    assert exact(problem) >= len(SEEDS) - 2


def test_false_inputs_are_rare():
    nulls = problems.SUITES["nulls"]
    assert sum(exact(name, seeds=range(600, 606)) for name in nulls) >= 0.87 * 6 * len(nulls)


@pytest.mark.parametrize("method", ["hinton", "backward"])
def test_the_held_out_methods_find_the_papers_lags(method):
    assert exact("ar9", method) >= len(SEEDS) - 2
