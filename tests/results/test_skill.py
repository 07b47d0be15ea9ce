import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import ocwprune as op
from benchmarks.problems.parts import red
from benchmarks.problems.skewed import skewed
from ocwprune.results.validation.blocks import refit, split


def select(table, **options):
    return op.select(table, "y", seed=1, progress=False, **options)


def test_a_series_is_scored_on_stretches_beside_its_rivals(result, river):
    table, flow = result.skill(), river["chain"][:700]
    assert table.index.tolist() == ["network", "linear", "mean", "persistence"]
    assert table.columns.tolist() == ["nse", "kge", "rmse", "bias", "coverage"]
    assert table.nse["network"] > table.nse["persistence"] > 0 > table.nse["mean"]
    assert 0.85 < table.coverage["network"] < 0.95
    assert table.rmse["persistence"] == pytest.approx(np.sqrt((flow.diff()[2:] ** 2).mean()))
    assert "stretches of time" in table.attrs["note"] and "chosen on all" in table.attrs["note"]
    assert (np.diff(split(result.network)[0]) >= 0).all()
    assert result.skill(interval=0.5).coverage["network"] == pytest.approx(0.5, abs=0.06)


def test_a_refit_sees_nothing_of_its_block(result, river):
    changed = river[:700].copy()
    changed.iloc[600:] *= 1.5
    other = op.select(
        changed, "chain", lags=2, inputs=result.selected, keep=result.selected, seed=1,
        calendar=False, hidden=1, iterations=4000, progress=False,
    )  # fmt: skip
    same = op.select(
        river[:700], "chain", lags=2, inputs=result.selected, keep=result.selected, seed=1,
        calendar=False, hidden=1, iterations=4000, progress=False,
    )  # fmt: skip
    one, two = (refit(each.network, each.network.rows[:500], 0, None) for each in (same, other))
    np.testing.assert_array_equal(one.draws.flat, two.draws.flat)


@pytest.mark.parametrize("saved", [False, True])
def test_lags_of_new_rows_reach_back_into_the_record(result, river, saved, tmp_path):
    if saved:
        result.save(tmp_path / "run.nc")
        result = op.load(tmp_path / "run.nc")
    errors = (result.predict(river)["mean"] - river["chain"])[700:]
    table = result.skill(river[700:])
    assert table.rmse["network"] == pytest.approx(np.sqrt((errors**2).mean()))
    assert table.bias["network"] == pytest.approx(errors.mean())
    pd.testing.assert_frame_equal(result.skill(river), table)  # the fitted rows are left out
    assert "300 new rows" in table.attrs["note"]
    assert "248 new rows" in result.skill(river[750:]).attrs["note"]  # a gap is not bridged
    assert "no test" in result.skill(river[:700]).attrs["note"]


def test_new_rows_need_their_target(result, river):
    with pytest.raises(op.DataError, match=r"Fewer than two|None of"):
        result.skill(river[700:].assign(chain=np.nan))


def test_whole_sites_are_held_out():
    rng = np.random.default_rng(2)
    plot = np.repeat(np.arange(20), 10)
    table = pd.DataFrame({"plot": plot, "a": rng.normal(size=200)})
    table["y"] = table["a"] + 2 * rng.normal(size=20)[plot] + 0.3 * rng.normal(size=200)
    result = select(table, site="plot", ordered=False)
    block, kind = split(result.network)
    assert "sites" in kind and (pd.Series(block).groupby(plot).nunique() == 1).all()
    assert result.skill().nse["network"] < 0.5 < result.skill(table).nse["network"]
    assert "persistence" not in result.skill().index
    totals = result.predict_draws(table[:10].assign(plot=99)).mean("row")
    assert totals.std() > 1.2  # a new site's level does not average out


def test_presence_and_counts_have_their_own_scores():
    case = skewed("presence", 3)
    result, new = select(case.table[:120], **case.options), case.table[120:]
    table = result.skill(new)
    assert table.auc["network"] == pytest.approx(roc_auc_score(new.y, result.predict(new)["mean"]))
    assert result.skill().auc["mean"] == 0.5 and result.skill().auc["linear"] > 0.75
    case = skewed("counts", 3)
    table = select(case.table, **case.options).skill()
    assert table.deviance_explained["network"] > 0.3 and "auc" not in table


def test_a_network_worse_than_the_mean_is_said_to_be_first(tmp_path):
    rng = np.random.default_rng(4)
    table = pd.DataFrame(rng.normal(size=(60, 9))).add_prefix("x").rename(columns={"x8": "y"})
    result = select(table, keep=list(table.columns[:8]), ordered=False)
    assert result.worse_than_mean and repr(result).startswith("On held-out rows the network does")
    page = result.report(tmp_path / "page.html").read_text()
    assert page.index("worse than the mean") < page.index("Selected 8") < page.index("Held-out NSE")
    assert not select(table[["x0", "y"]], alpha=0.001).worse_than_mean


def test_too_few_rows_to_hold_out_still_give_an_answer():
    a = np.random.default_rng(1).normal(size=21)
    result = select(pd.DataFrame({"a": a, "y": a + 0.1 * a[::-1] ** 2}))
    assert "skill is not known" in repr(result)
    with pytest.raises(op.DataError, match=r"skill\(new\)"):
        result.skill()


def test_draws_agree_with_predict(result, river):
    draws, forecast = result.predict_draws(river[700:], 4000), result.predict(river[700:])
    assert draws.dims == ("draw", "row") and draws.indexes["row"].equals(forecast.index)
    assert draws[:, :2].isnull().all() and draws[:, 2:].notnull().all()
    width = (forecast["upper"] - forecast["lower"]).to_numpy()
    assert np.nanmax(np.abs(draws.mean("draw") - forecast["mean"].to_numpy()) / width) < 0.03
    assert (draws[:, 2:] > forecast["upper"].to_numpy()[2:]).mean() == pytest.approx(0.05, abs=0.01)
    few = [result.predict_draws(river[:9], 3, seed) for seed in (1, 1, 2)]
    assert few[0].equals(few[1]) and not few[0].equals(few[2])
    with pytest.raises(op.SettingsError, match="fewer draws"):
        result.predict_draws(river, 10**6)


@pytest.mark.parametrize("persistence", [0.0, 0.9])
def test_totals_of_draws_scatter_as_real_totals_do(persistence):
    rng = np.random.default_rng(5)
    table = pd.DataFrame({"a": rng.normal(size=2000)}, pd.date_range("2001", periods=2000))
    errors = red(rng, 2000, persistence)
    result = select(table.assign(y=2 * table["a"] + errors / errors.std()), calendar=False)
    apart = np.abs(np.subtract.outer(np.arange(100), np.arange(100)))
    totals = result.predict_draws(table[:100][::-1]).sum("row")
    assert totals.std() == pytest.approx(np.sqrt((persistence**apart).sum()), rel=0.3)


def test_draws_of_presence_are_presences():
    rng = np.random.default_rng(6)
    table = pd.DataFrame({"a": rng.normal(size=200)})
    table["y"] = np.where(rng.random(200) < expit(2 * table["a"]), "detected", "ND")
    result = select(table)
    draws = result.predict_draws(table)
    assert set(np.unique(draws)) == {0, 1} and draws.attrs["predicts"] == "P(y = detected)"
    np.testing.assert_allclose(draws.mean("draw"), result.predict(table)["mean"], atol=0.07)


@pytest.mark.parametrize("method", ["effects", "kingston"])
def test_stacked_sites_reach_back_and_are_scored_by_any_method(method):
    rng, days = np.random.default_rng(7), pd.date_range("2001", periods=120)
    index = pd.MultiIndex.from_product([["p", "q"], days], names=["site", "time"])
    table = pd.DataFrame({"a": rng.normal(size=240)}, index)
    table["y"] = table["a"].groupby("site").shift() + 0.3 * rng.normal(size=240)
    later, quick = np.tile(np.arange(120) >= 100, 2), {"warmup": 3000, "iterations": 5000}
    result = select(table[~later], lags={"a": [1]}, method=method, **quick)
    assert result.skill().nse["network"] > 0.85
    assert "40 new rows" in result.skill(table[later]).attrs["note"]
    assert result.predict_draws(table, 5).shape == (5, 240)
