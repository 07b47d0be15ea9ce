"""The kernel: exact steps, the running covariance, and moments of known targets."""

import arviz as az
import numpy as np
import pymc as pm
import pytest

import ocwprune as op
from ocwprune.sampling.density import LogDensity
from ocwprune.sampling.metropolis import OPTIMAL_SCALE, Chain

COVARIANCE = np.array([[1.0, 0.95, 0.0], [0.95, 1.0, 0.2], [0.0, 0.2, 2.0]])
QUIET = {"quiet": True, "compute_convergence_checks": False, "cores": 1}


@pytest.fixture(scope="module")
def normal():
    with pm.Model() as model:
        pm.Normal("x", shape=3)
    return LogDensity(model).bind({"x": np.zeros(3)}, ["x"])


def test_single_steps_are_exactly_metropolis(normal):
    draws, accepted = Chain.start(np.ones(3), COVARIANCE).advance(
        normal, np.random.default_rng(5), 200, 1
    )
    rng, position, moves = np.random.default_rng(5), np.ones(3), 0
    factor = np.linalg.cholesky(COVARIANCE * OPTIMAL_SCALE / 3)
    for draw in draws:
        proposal = position + factor @ rng.standard_normal(3)
        if np.log(rng.random()) < (position @ position - proposal @ proposal) / 2:
            position, moves = proposal, moves + 1
        np.testing.assert_allclose(draw, position, atol=1e-12)
    assert 0 < accepted == moves < 200


def test_the_proposal_follows_the_whole_history(normal):
    chain, rng = Chain.start(np.ones(3), COVARIANCE), np.random.default_rng(5)
    draws = np.concatenate([chain.advance(normal, rng, count, 1)[0] for count in (777, 2223)])
    np.testing.assert_allclose(chain.mean, draws.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(chain.covariance, np.cov(draws.T), atol=1e-12)
    proposal = chain.factor.T @ chain.factor
    np.testing.assert_allclose(proposal, np.cov(draws.T), atol=1e-8)


def test_thinning_only_skips_states(normal):
    every, tenth = (
        Chain.start(np.ones(3), COVARIANCE, trust=30).advance(
            normal, np.random.default_rng(1), *plan
        )[0]
        for plan in ((3000, 1), (300, 10))
    )
    np.testing.assert_array_equal(every[9::10], tenth)


def errors(draws, mean, covariance):
    """Return each first and second moment's error in Monte Carlo standard errors."""
    centred = draws - mean
    products = centred[..., None] * centred[..., None, :] - covariance
    moments = np.concatenate([centred, products.reshape(*draws.shape[:2], -1)], axis=-1)
    return np.abs(moments.mean(axis=(0, 1))) / az.mcse(moments, chain_axis=0, draw_axis=1)


SCALES = np.array([1e-3, 1.0, 1e2])
TARGETS = {
    "correlated": (lambda: pm.MvNormal("x", np.ones(3), COVARIANCE), np.ones(3), COVARIANCE),
    "badly scaled": (lambda: pm.Normal("x", 0, SCALES), np.zeros(3), np.diag(SCALES**2)),
    "bounded": (
        lambda: pm.Uniform("x", -3, 3, shape=3, default_transform=None),
        np.zeros(3),
        3 * np.eye(3),
    ),
    "transformed": (lambda: pm.Exponential("x", 1, shape=3), np.ones(3), np.eye(3)),
}


@pytest.mark.parametrize("accelerate", [True, False])
@pytest.mark.parametrize("target", TARGETS)
def test_moments_are_within_monte_carlo_error(target, accelerate):
    declare, mean, covariance = TARGETS[target]
    with pm.Model():
        declare()
        step = op.AdaptiveMetropolis(steps_per_draw=20, accelerate=accelerate)
        draws = pm.sample(2000, tune=500, chains=2, step=step, random_seed=2, **QUIET).posterior[
            "x"
        ]
    assert errors(draws.to_numpy(), mean, covariance).max() < 4.5
    assert errors(draws.to_numpy(), mean, 1.4 * covariance).max() > 6  # the negative control
