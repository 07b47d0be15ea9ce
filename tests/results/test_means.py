"""Predicted means and effects are in the user's units, whatever scale the fit was on."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ocwprune as op
from benchmarks.problems.parts import rainfall
from benchmarks.problems.skewed import KINDS, ephemeral_river, skewed


def select(table, **options):
    return op.select(table, "y", seed=1, progress=False, **options)


def assert_sane_mean(result, table):
    mean = result.predict(table)["mean"].dropna()
    y = table["y"].astype(float)[mean.index]
    assert abs(mean.mean() - y.mean()) < max(0.1 * abs(y.mean()), 0.01 * y.std())
    assert np.mean((mean - y) ** 2) <= y.var(ddof=0) * (1 + 1e-9)


def test_means_and_effects_hold_on_varied_skewed_tables():
    covered = []
    for kind in KINDS:
        for seed in range(500, 505):
            case = skewed(kind, seed)
            result = select(case.table, keep=["a", "soil"], **case.options)
            assert_sane_mean(result, case.table)
            for name, truth in case.effects().items():
                row = result.summary().loc[name]
                covered.append(row.effect_lower <= truth <= row.effect_upper)
                assert abs(row.effect - truth) < 1.2 * (row.effect_upper - row.effect_lower)
    # Intervals that cover 92% of the time would fall below this once in a hundred.
    assert sum(covered) >= stats.binom.ppf(0.01, len(covered), 0.92)


def test_an_ephemeral_rivers_mean_is_unbiased():
    table, options = ephemeral_river(500, days=900)
    assert_sane_mean(select(table, **options), table)


@pytest.mark.parametrize("kind", ["counts", "presence", "lognormal", "zero_heavy"])
def test_a_categorys_effect_is_the_difference_that_predict_gives(kind):
    case = skewed(kind, 501)
    result = select(case.table, keep=["soil"], **case.options)
    peat, loam = (result.predict(case.table.assign(soil=each))["mean"] for each in ("peat", "loam"))
    row = result.summary().loc["soil"]
    assert abs(row.effect - (peat - loam).mean()) < 0.1 * (row.effect_upper - row.effect_lower)


def test_the_sums_that_hold_a_days_rain_move_with_it():
    rng = np.random.default_rng(3)
    table = pd.DataFrame({"rain": rainfall(rng, 600, 0.5)})
    # Today's rain has soaked in only by half, so beside the week's sum its weight is negative.
    table["y"] = table["rain"].rolling(7).sum() - 0.5 * table["rain"] + rng.normal(size=600)
    result = select(table, lags={"rain": 0}, sums={"rain": [7]})
    assert result.summary().loc["rain[t]", "effect"] == pytest.approx(0.5, abs=0.15)
    curve = result.plot.response("rain[t]").axes[0].lines[0].get_ydata()
    assert curve[-1] > curve[0]


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_log_likelihoods_compare_across_transforms_and_units():
    table = skewed("lognormal", 500).table
    fits = {each: select(table, transform=each, ordered=False).idata for each in ("log", "none")}
    assert az.compare(fits).index[0] == "log"
    in_grams = select(table.assign(y=1000 * table["y"]), transform="log", ordered=False).idata
    shift = in_grams.log_likelihood["y"].mean() - fits["log"].log_likelihood["y"].mean()
    assert shift == pytest.approx(-np.log(1000), abs=0.01)


def test_the_log_likelihood_of_red_errors_is_their_density():
    rng = np.random.default_rng(4)
    shocks, a = rng.normal(0, 3, 800), rng.normal(size=800)
    errors = pd.Series(shocks).ewm(alpha=0.2, adjust=False).mean() / 0.2
    result = select(pd.DataFrame({"a": a, "y": 10 * a + errors}))
    found = result.idata.log_likelihood["y"].mean()
    assert found == pytest.approx(stats.norm.logpdf(shocks, 0, 3).mean(), abs=0.03)
