"""Verdicts follow the draws, and a result's intervals are those of its draws."""

import arviz as az
import numpy as np
import pymc as pm
import pytest

import ocwprune as op
from benchmarks import problems
from ocwprune.selection import rounds
from ocwprune.selection.verdicts import Verdicts

UNITS = [("a",), ("b",)]


def made_up(means, correlation=0.0, alphas=(0.025, 0.025)):
    """Draws of unit spread for the trends of a and b, and for the curvature of b."""
    covariance = np.array([[1, correlation, 0], [correlation, 1, 0], [0, 0, 1]])
    labels = {
        "term": np.array(["a: trend", "b: trend", "b: curvature"]),
        "term_input": np.array(["a", "b", "b"]),
        "term_share": np.array([1.0, 0.8, 0.2]),
        "term_freedom": np.full(3, np.inf),
    }
    draws = np.random.default_rng(1).multivariate_normal(means, covariance, (4, 1000))
    return Verdicts(rounds.Tested(draws, labels), dict(zip(UNITS, alphas, strict=True)))


@pytest.mark.parametrize(
    ("means", "pruned"),
    [([5, 5, 0], ""), ([5, 1, 0], "b"), ([-1, -5, 0], "a"), ([1, 0, 5], "a"), ([1, 0, 2], "ab")],
)
def test_an_input_goes_when_all_its_hdis_hold_zero(means, pruned):
    assert sorted(made_up(means).to_prune()) == [(name,) for name in pruned]


def test_two_inputs_that_cover_for_each_other_do_not_leave_together():
    verdicts = made_up([1.5, 1.0, 0], correlation=-0.98)
    assert verdicts.holding_zero() == UNITS
    assert list(verdicts.to_prune()) == [("b",)]


def test_each_input_is_held_to_its_own_alpha():
    assert list(made_up([3, 3, 0], alphas=(0.05, 1e-4)).to_prune()) == [("b",)]


@pytest.fixture(scope="module")
def curved():
    case = problems.make("product", 500)
    return op.select(case.table, "y", seed=1, progress=False, **case.options)


def test_the_summary_gives_arvizs_hdis_of_idata(curved):
    kept = curved.summary().query("selected")
    for name in ("effect", "ocw"):
        bounds = az.hdi(curved.idata.posterior[name], prob=0.95)
        np.testing.assert_allclose(bounds, kept[[f"{name}_lower", f"{name}_upper"]])


@pytest.mark.parametrize("problem", ["product", "three_way", "checkerboard", "ripple", "proxies"])
def test_no_input_is_kept_while_all_its_hdis_hold_zero(problem):
    case = problems.make(problem, 500)
    result = op.select(case.table, "y", seed=1, progress=False, iterations=2500, **case.options)
    bounds = az.hdi(result.idata.posterior["tested"], prob=0.99)
    clear = (bounds.prod("ci_bound") > 0).to_numpy()
    assert set(result.idata.constant_data["term_input"].to_numpy()[clear]) == set(result.selected)
    assert case.truth <= set(result.selected)


def test_a_gentle_layer_is_the_model_and_survives_saving(curved, tmp_path):
    curved.save(tmp_path / "run.nc")
    again = op.load(tmp_path / "run.nc")
    assert again.final.hidden == 16 and again.idata.identical(curved.idata)
    draws = again.idata.posterior.to_dataset().isel(draw=slice(5))
    assert abs(draws["input_weights"]).max() <= 3 < 2 * abs(draws["output_weights"]).max()
    found = pm.compute_deterministics(draws, model=again.model, progressbar=False)
    for name in ("ocw", "ecw"):
        np.testing.assert_allclose(found[name], draws[name], atol=1e-9)
