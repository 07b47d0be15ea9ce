"""The step method inside `pm.sample`."""

import arviz as az
import numpy as np
import pymc as pm
import pytest

import ocwprune as op

QUIET = {"quiet": True, "compute_convergence_checks": False}


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(4)
    x = rng.normal(size=(150, 3))
    return op.build_model(x, np.tanh(2 * x[:, 0] - x[:, 1]) + 0.3 * rng.normal(size=150), 1)


@pytest.fixture(params=["walk", "gradient"])
def proposal(request):
    return request.param


def run(model, step, **options):
    options = {"cores": 1, "chains": 2, "random_seed": 1} | QUIET | options
    return pm.sample(60, tune=60, step=step, model=model, **options)


@pytest.mark.parametrize("context", ["fork", "spawn", "forkserver"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_no_adaptation_leaks_between_chains_or_calls(model, context, proposal):
    step = op.AdaptiveMetropolis(model=model, proposal=proposal)
    first, again = (run(model, step).posterior["ocw"] for _ in range(2))
    parallel = run(model, step, cores=2, mp_ctx=context).posterior["ocw"]
    np.testing.assert_array_equal(first, again)
    np.testing.assert_array_equal(first, parallel)
    assert not np.allclose(first[0], first[1])


def test_statistics_are_reported_with_the_progress_bar_on(model, proposal):
    stats = run(
        model, op.AdaptiveMetropolis(model=model, proposal=proposal), quiet=False, progressbar=True
    ).sample_stats
    assert 0.1 < float(stats["acceptance_rate"].mean()) < {"walk": 0.9, "gradient": 0.97}[proposal]
    assert np.isfinite(stats["lp"]).all() and (stats["scaling"] > 0).all()


def test_it_works_in_a_compound_step(proposal):
    with pm.Model():
        switch = pm.Bernoulli("switch", 0.3)
        level = pm.Normal("level", switch, 1)
        other = pm.Normal("other", level, 1)
        steps = [
            op.AdaptiveMetropolis([each], steps_per_draw=10, proposal=proposal)
            for each in (level, other)
        ]
        draws = pm.sample(3000, tune=300, chains=2, cores=1, step=steps, random_seed=1, **QUIET)
        with pytest.raises(op.SettingsError, match="switch"):
            op.AdaptiveMetropolis([switch])
    table = az.summary(draws, round_to="none")
    assert (abs(table["mean"] - 0.3) < 4 * table["mcse_mean"]).all()
    assert table.loc["other", "sd"] == pytest.approx(np.sqrt(2.21), rel=0.06)


def test_the_network_posterior_agrees_with_nuts(model, proposal):
    options = {"chains": 2, "cores": 1, "random_seed": 1, "model": model} | QUIET
    step = op.AdaptiveMetropolis(model=model, proposal=proposal)
    ours, nuts = (
        az.summary(
            pm.sample(1000, **sampler, **options), var_names=["ecw", "sigma"], round_to="none"
        )
        for sampler in ({"step": step}, {"nuts_sampler": "pymc"})
    )
    for moment in ("mean", "sd"):
        error = np.hypot(ours[f"mcse_{moment}"], nuts[f"mcse_{moment}"])
        assert (abs(ours[moment] - nuts[moment]) < 4 * error).all()


def test_impossible_settings_are_named(model):
    with pytest.raises(op.SettingsError, match="steps_per_draw"):
        op.AdaptiveMetropolis(model=model, steps_per_draw=0)
    with pytest.raises(op.SettingsError, match="Did you mean 'gradient'"):
        op.AdaptiveMetropolis(model=model, proposal="gradiant")
    with pytest.raises(op.SettingsError, match="initial_covariance"):
        run(model, op.AdaptiveMetropolis(model=model, initial_covariance=[1.0, 2.0]))
