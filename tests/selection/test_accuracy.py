"""Planted answers. Each pass mark is what the claimed rate would miss once in a hundred."""

from functools import cache

import pytest
from scipy import stats

import ocwprune as op
from benchmarks import problems
from benchmarks.contenders import run_selector

SEEDS = range(500, 504)
SHORT = {"iterations": 2500}  # verdicts need far fewer draws than convergence, tested below


def pass_mark(runs, rate):
    return stats.binom.ppf(0.01, runs, rate)


@cache
def exact(problem, method="effects", seeds=SEEDS):
    cases = [(problems.make(problem, seed), seed) for seed in seeds]
    options = SHORT if method == "effects" else {}
    return sum(run_selector(method, c, seed, None, **options) == c.truth for c, seed in cases)


@pytest.mark.parametrize("problem", problems.PROBLEMS)
def test_the_default_method_finds_the_true_inputs(problem):
    assert exact(problem) >= pass_mark(len(SEEDS), 0.55 if problem == "ar9_70" else 0.92)


@pytest.mark.parametrize("suite", problems.SUITES)
def test_each_suite_is_as_exact_as_claimed(suite):
    names = problems.SUITES[suite]
    rate = 0.94 if suite == "classic" else 0.95
    assert sum(map(exact, names)) >= pass_mark(len(names) * len(SEEDS), rate)


def test_a_mapped_survey_seldom_keeps_an_idle_covariate_or_a_coordinate():
    assert exact("mapped_survey", seeds=range(500, 520)) >= pass_mark(20, 0.95)


def test_false_inputs_are_rare():
    nulls = problems.SUITES["nulls"]
    found = sum(exact(name, seeds=range(600, 606)) for name in nulls)
    assert found >= pass_mark(6 * len(nulls), 0.95)


@pytest.mark.parametrize("problem", ["ar9", "tar2", "friedman10", "red_noise", "presence"])
def test_chains_that_start_apart_converge(problem):
    case = problems.make(problem, 500)
    result = op.select(case.table, "y", seed=500, progress=False, **case.options)
    kept = result.summary().query("selected")
    assert kept["r_hat"].max() <= 1.01 and kept["ess"].min() >= 400
    assert len({chain[0].tobytes() for chain in result.final.weights.flat}) == 4


@pytest.mark.parametrize("method", ["hinton", "backward"])
def test_the_held_out_methods_find_the_papers_lags(method):
    assert exact("ar9", method) >= len(SEEDS) - 2
