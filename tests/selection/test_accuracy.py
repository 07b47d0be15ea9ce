"""Planted answers, over several seeds each. The bounds leave room for the errors of chance."""

import pytest

from benchmarks import problems
from benchmarks.contenders import run_selector

SEEDS = range(500, 504)
OFTEN_INEXACT = ("ar9_70", "mapped_survey")  # too often for four seeds to say anything


def exact(problem, method="effects", seeds=SEEDS):
    cases = [(problems.make(problem, seed), seed) for seed in seeds]
    return sum(run_selector(method, case, seed, None) == case.truth for case, seed in cases)


@pytest.mark.parametrize(
    "problem", [name for name in problems.PROBLEMS if name not in OFTEN_INEXACT]
)
def test_the_default_method_finds_the_true_inputs(problem):
    assert exact(problem) >= len(SEEDS) - 2


def test_a_mapped_survey_seldom_keeps_an_idle_covariate():
    """A coordinate may be kept, since it does describe the errors of that one map."""
    cases = {seed: problems.make("mapped_survey", seed) for seed in range(500, 520)}
    found = [run_selector("effects", case, seed, None) for seed, case in cases.items()]
    assert sum(each - {"lon", "lat"} == {"x1", "x2"} for each in found) >= 15


def test_false_inputs_are_rare():
    nulls = problems.SUITES["nulls"]
    assert sum(exact(name, seeds=range(600, 606)) for name in nulls) >= 0.87 * 6 * len(nulls)


@pytest.mark.parametrize("method", ["hinton", "backward"])
def test_the_held_out_methods_find_the_papers_lags(method):
    assert exact("ar9", method) >= len(SEEDS) - 2
