import arviz as az
import matplotlib
import numpy as np
import pandas as pd
import pymc as pm
import pytest

import ocwprune as op
from benchmarks import problems
from ocwprune.results.skill import skill

matplotlib.use("Agg")


def test_held_out_predictions_are_skilful_and_calibrated(result, river):
    forecast, flow = result.predict(river), river["chain"]
    assert forecast.index.equals(river.index) and forecast[:2].isna().all().all()
    forecast, flow = forecast[700:], flow[700:]
    assert skill(flow.to_numpy(), forecast["mean"].to_numpy())["NSE"] > 0.8
    assert 0.84 < flow.between(forecast["lower"], forecast["upper"]).mean() < 0.96
    assert (result.predict(river, 0.5)["upper"][700:] < forecast["upper"]).all()


def test_no_prediction_sees_the_future(result, river):
    changed = river.copy()
    changed.iloc[800:] *= 3
    pd.testing.assert_frame_equal(result.predict(river)[:800], result.predict(changed)[:800])


def test_a_flows_interval_never_goes_negative():
    case = problems.make("ephemeral", 500)
    result = op.select(case.table, "y", lags={"rain": 2}, seed=1, progress=False)
    assert result.predict(case.table)["lower"].min() == 0


def test_a_known_site_is_predicted_more_closely_than_a_new_one():
    table = problems.make("lakes", 500).table
    result = op.select(table, "y", site="lake", seed=1, progress=False)
    known, new = (result.predict(each) for each in (table, table.assign(lake="new" + table.lake)))
    assert (known["mean"] - table.y).std() < 0.9 * (new["mean"] - table.y).std()
    assert (known.upper - known.lower).mean() < (new.upper - new.lower).mean()


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:Estimated shape parameter")
def test_arviz_works_on_idata_as_it_comes(result):
    idata = result.idata
    assert len(az.summary(idata, var_names=["ocw"])) == len(result.final.columns)
    assert np.isfinite(az.loo(idata).elpd)
    for plot in (az.plot_trace, az.plot_forest, az.plot_rank):
        assert plot(idata, var_names=["ocw"]).viz["figure"].item().axes
    assert az.plot_ppc_dist(idata, num_samples=5).viz["figure"].item().axes
    matplotlib.pyplot.close("all")


def test_idata_is_what_the_model_itself_gives(result):
    few = result.idata.isel(draw=slice(3), missing_dims="ignore")
    draws = few.posterior.to_dataset()
    again = pm.compute_deterministics(draws, model=result.model, progressbar=False)
    for name in ("ocw", "ecw"):
        np.testing.assert_allclose(again[name], draws[name], atol=1e-9)
    pointwise = pm.compute_log_likelihood(
        few, model=result.model, extend_inferencedata=False, progressbar=False
    )
    np.testing.assert_allclose(pointwise["y"], few.log_likelihood["y"], atol=1e-9)


def test_importance_has_intervals(result):
    table = result.importance()
    assert table.index.get_level_values("measure").nunique() == 5
    assert table.loc["partial derivatives", "mean"].idxmax() == "chain[t-1]"
    assert table.loc["garson", "mean"].sum() == pytest.approx(100)
    assert (table["lower"] < table["upper"]).all()


@pytest.mark.parametrize("weights", [[0, 0], [1, 0], [1, 1], [1]])
def test_none_one_or_every_input_gives_a_whole_result(weights, tmp_path):
    rng = np.random.default_rng(8)
    x = rng.normal(size=(120, len(weights)))
    op.select(
        x, x @ weights + 0.5 * rng.normal(size=120), alpha=0.005, seed=1, progress=False
    ).save(tmp_path / "run.nc")
    result = op.load(tmp_path / "run.nc")
    assert result.summary()["selected"].tolist() == list(map(bool, weights))
    assert np.isfinite(result.predict(x)).all().all()
    assert "sigma" in az.summary(result.idata).index and "ocw" in result.model.named_vars
    assert len(result.effects()) >= sum(weights) and "elected" in repr(result)
