import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytest
from pytensor.gradient import verify_grad
from scipy import special, stats

import ocwprune as op
from ocwprune.model.effects import mean_slopes
from ocwprune.model.errors import detect_errors
from ocwprune.model.families import FAMILIES
from ocwprune.model.ops import HiddenLayer, NetworkOutput, Whiten
from ocwprune.model.rows import Grouping, Rows
from ocwprune.model.weights import WEIGHT_DIMS, Weights

RNG = np.random.default_rng(3)
X = RNG.normal(size=(60, 5))
Y = X[:, 0] + 0.3 * RNG.normal(size=60)


@pytest.mark.parametrize("logistic", [False, True])
@pytest.mark.parametrize(("inputs", "hidden", "rows"), [(1, 1, 1), (5, 3, 700), (8, 2, 513)])
def test_the_kernels_match_numpy(inputs, hidden, rows, logistic):
    rng = np.random.default_rng(rows)
    weights = Weights(rng.uniform(-3, 3, hidden * (inputs + 2) + 1), inputs, logistic)
    x = 2 * rng.normal(size=(inputs, rows))
    active = (special.expit if logistic else np.tanh)(
        x.T @ weights.input_weights + weights.hidden_bias
    )
    np.testing.assert_allclose(weights.activations(x), active.T, atol=2e-8)
    output = active @ weights.output_weights + weights.output_bias
    np.testing.assert_allclose(weights.output(x), output, atol=2e-7)
    nudged = [
        weights.like(weights.flat + step).output(x) for step in 1e-6 * np.eye(weights.flat.size)
    ]
    np.testing.assert_allclose(weights.jacobian(x), (nudged - weights.output(x)) / 1e-6, atol=2e-4)


@pytest.mark.parametrize("logistic", [False, True])
def test_the_operations_have_the_right_gradients(logistic):
    rng = np.random.default_rng(0)
    values = [X[:6], rng.normal(size=(5, 2)), *rng.normal(size=(2, 2)), np.array(0.3)]
    verify_grad(NetworkOutput(logistic), values, rng=rng, mode="FAST_COMPILE")
    verify_grad(HiddenLayer(logistic), values[:3], rng=rng, mode="FAST_COMPILE")


def test_whitening_has_the_right_gradient():
    rng = np.random.default_rng(0)
    step, site = np.r_[0:50, 55:105, 0:100], np.repeat([0, 1], 100)
    rows = Rows(step, site, (Grouping("site", site), Grouping.by("date", step)))
    residual = np.convolve(rng.normal(size=209), np.ones(10), "valid") + 5 * site
    residual += 2 * rng.normal(size=105)[step]
    _, whitening = detect_errors(residual, residual * 0, rows, serial=True)
    assert len(whitening.filters) > 1 and len(whitening.groups) == 2
    verify_grad(lambda values: Whiten()(values, *whitening), [residual], rng=rng, mode="NUMBA")


def test_the_model_is_the_papers():
    model = op.build_model(pd.DataFrame(X, columns=list("abcde")), Y, 2, standardize=False)
    assert model.coords["input"] == tuple("abcde")
    weights = Weights(np.random.default_rng(1).uniform(-3, 3, 15), 5)
    point = {name: getattr(weights, name) for name in WEIGHT_DIMS} | {"sigma": np.array(0.7)}
    plain = pm.model.transform.conditioning.remove_value_transforms(model)
    logp = plain.compile_logp(mode="FAST_COMPILE")
    output = np.tanh(X @ weights.input_weights + weights.hidden_bias) @ weights.output_weights
    likelihood = stats.norm.logpdf(Y, output + weights.output_bias, 0.7).sum()
    assert logp(point) == pytest.approx(likelihood - 15 * np.log(6) + stats.halfnorm.logpdf(0.7))
    assert logp(point | {"output_bias": np.array(3.01)}) == -np.inf

    nodes = [model["ocw"], model["ecw"]]
    function = pytensor.function(
        [model[name] for name in WEIGHT_DIMS], nodes, mode="FAST_COMPILE", on_unused_input="ignore"
    )
    ocw, ecw = function(*(point[name] for name in WEIGHT_DIMS))
    np.testing.assert_allclose(ocw, weights.input_weights @ weights.output_weights)
    x = X.T.copy()
    slopes = [
        np.mean(weights.output(x + step[:, None]) - weights.output(x)) for step in 1e-6 * np.eye(5)
    ]
    np.testing.assert_allclose(ecw, np.array(slopes) / 1e-6, atol=1e-4)
    np.testing.assert_allclose(ecw, mean_slopes(weights, x, np.ones((1, 60)))[0, 0])


@pytest.mark.parametrize("family", ["binary", "count"])
def test_each_familys_deviance_is_pymcs(family):
    y = (Y > 0).astype(int) if family == "binary" else np.random.default_rng(0).poisson(3, 60)
    model = op.build_model(X, y, 1, family=family)
    point = model.initial_point()
    noise = np.exp(point.get("dispersion_log__", 0.0))
    output = np.full(60, FAMILIES[family].offset(y))
    logp = model.compile_logp(model.observed_RVs, sum=False, mode="FAST_COMPILE")(point)[0]
    np.testing.assert_allclose(FAMILIES[family].deviance(y, output, noise), -2 * logp)


def test_stock_pymc_works_on_the_model():
    with op.build_model(X, Y, 1):
        prior = pm.sample_prior_predictive(20, random_seed=1)
        idata = pm.sample(
            100, tune=200, chains=2, cores=1, nuts_sampler="pymc", random_seed=1, quiet=True
        )
        pm.sample_posterior_predictive(idata, extend_inferencedata=True, progressbar=False)
        pm.compute_log_likelihood(idata, progressbar=False)
    assert float(abs(prior.prior["input_weights"]).max()) <= 3
    assert idata.posterior_predictive["y"].shape == (2, 100, 60)
    assert float(idata.posterior["ecw"].sel(input="x0").mean()) > 0.8
    assert np.isfinite(az.loo(idata).elpd)


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (np.where(X > 2, np.nan, X), Y, {}, "NaN"),
        (pd.DataFrame({"soil": ["clay"] * 60}), Y, {}, "soil must hold numbers"),
        (X, Y[:-1], {}, "59 values"),
        (X, np.ones(60), {}, "constant"),
        (X, Y, {"hidden": 0}, "hidden must be"),
        (X, Y, {"activation": "tahn"}, "Did you mean 'tanh'"),
        (X, Y, {"bound": -1}, "bound must be"),
        (X, Y, {"family": "count"}, "whole numbers"),
    ],
)
def test_bad_arguments_are_named(x, y, options, message):
    with pytest.raises(op.OcwpruneError, match=message):
        op.build_model(x, y, **options)
