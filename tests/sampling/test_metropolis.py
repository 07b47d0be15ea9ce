"""The kernel: exact steps, the running covariance, and moments of known targets."""

import arviz as az
import numpy as np
import pymc as pm
import pytest

import ocwprune as op
from ocwprune.sampling.density import LogDensity
from ocwprune.sampling.leapfrog import GuidedChain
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


def test_trajectories_are_reversible_and_nearly_keep_their_energy():
    with pm.Model() as model:
        pm.StudentT("x", 4, shape=3)
    density = LogDensity(model, model.value_vars).bind({"x": np.zeros(3)}, ["x"])
    chain, first = GuidedChain(np.ones(3), COVARIANCE, 0), np.array([0.3, -0.2, 0.5])
    velocity = first.copy()
    before, after = (chain._follow(density, velocity, 0.01, count)[0] for count in (0, 100))
    gained = (velocity @ COVARIANCE @ velocity - first @ COVARIANCE @ first) / 2
    assert after - before == pytest.approx(gained, abs=1e-3) and abs(gained) > 0.1
    chain.position, velocity = density.position.copy(), -velocity
    chain._follow(density, velocity, 0.01, 100)
    np.testing.assert_allclose([density.position, -velocity], [np.ones(3), first], atol=1e-9)


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
def test_the_quick_gradient_of_a_network_is_its_gradient(activation):
    rng = np.random.default_rng(3)
    model = op.build_model(rng.normal(size=(50, 3)), rng.normal(size=50), 4, activation=activation)
    point = {name: rng.normal(size=each.shape) for name, each in model.initial_point().items()}
    density = LogDensity(model, model.value_vars).bind(point, list(point))
    chain = GuidedChain(density.position.copy(), np.eye(density.position.size), 0)
    quick = chain._follow(density, np.zeros_like(chain.position), 0.0, 1)[1][0]
    exact = model.compile_dlogp()(point)
    np.testing.assert_allclose(quick, exact, atol=2e-3 * np.abs(exact).max())


def errors(draws, mean, covariance):
    """Return each first and second moment's error in Monte Carlo standard errors."""
    centred = draws - mean
    products = centred[..., None] * centred[..., None, :] - covariance
    moments = np.concatenate([centred, products.reshape(*draws.shape[:2], -1)], axis=-1)
    return np.abs(moments.mean(axis=(0, 1))) / az.mcse(moments, chain_axis=0, draw_axis=1)


KINDS = {
    "steered": {"steps_per_draw": 20},
    "haario": {"steps_per_draw": 20, "accelerate": False},
    "gradient": {"steps_per_draw": 2, "proposal": "gradient"},
}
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


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("target", TARGETS)
def test_moments_are_within_monte_carlo_error(target, kind):
    declare, mean, covariance = TARGETS[target]
    with pm.Model():
        declare()
        step = op.AdaptiveMetropolis(**KINDS[kind])
        draws = pm.sample(2000, tune=500, chains=2, step=step, random_seed=2, **QUIET).posterior[
            "x"
        ]
    assert errors(draws.to_numpy(), mean, covariance).max() < 4.5
    assert errors(draws.to_numpy(), mean, 1.4 * covariance).max() > 6  # the negative control
