"""Terms of the model beside the network: they are sampled, saved and used in predictions."""

import arviz as az
import numpy as np
import pandas as pd
import pymc as pm
import pytest

import ocwprune as op
from benchmarks import problems
from benchmarks.problems.parts import red

FAMILIES = ["gaussian", "count", "binary"]


def select(table, **options):
    options = {"seed": 1, "progress": False, "alpha": 0.005, "iterations": 2500} | options
    return op.select(table, "y", **options)


def observed(rng, family, link):
    if family == "count":
        return rng.poisson(np.exp(1 + link))
    if family == "binary":
        return 1 * (2 * link + rng.logistic(size=link.size) > 0)
    return link + 0.3 * rng.normal(size=link.size)


def agreement(result, new, level):
    """How closely predictions follow a level that no input shows."""
    return result.predict(new.assign(a=0.0))["mean"].corr(pd.Series(level, new.index), "spearman")


@pytest.fixture
def rng():
    return np.random.default_rng(52)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_new_plot_gets_the_level_of_its_region(rng, family):
    region, plot = np.divmod(np.arange(720) // 12, 6)
    level, a = np.linspace(-1.5, 1.5, 10)[region], rng.normal(size=720)
    link = level + rng.normal(0, 0.3, 60)[6 * region + plot] + 0.5 * a
    table = pd.DataFrame({"region": region, "plot": plot, "a": a, "y": observed(rng, family, link)})
    result = select(table[plot > 0], site=["region", "plot"], family=family, ordered=False)
    assert agreement(result, table[plot == 0], level[plot == 0]) > 0.9
    assert result.predict(table.assign(region=99, a=0.0))["mean"].nunique() == 1


@pytest.mark.parametrize("family", FAMILIES)
def test_a_gap_is_filled_from_the_other_stations_of_its_date(rng, family):
    site, day = np.divmod(np.arange(20 * 50), 50)
    level, a = rng.normal(size=50)[day], rng.normal(size=site.size)
    table = pd.DataFrame({"site": site, "a": a, "y": observed(rng, family, level + 0.5 * a)})
    table.index, gap = pd.date_range("2001", periods=50)[day], rng.random(site.size) < 0.1
    result = select(table[~gap], site="site", family=family)
    new = table[gap].iloc[np.unique(day[gap], return_index=True)[1]]
    assert agreement(result, new, level[:50][np.unique(day[gap])]) > 0.8


@pytest.mark.parametrize("family", FAMILIES)
def test_a_new_point_gets_the_level_of_its_neighbours(rng, family):
    table = pd.DataFrame(rng.random((700, 2)), columns=["P", "R"]).assign(a=rng.normal(size=700))
    level = (np.sin(6 * table["P"]) + np.cos(5 * table["R"])).to_numpy()
    table["y"] = observed(rng, family, level + 0.5 * table["a"].to_numpy())
    result = select(table[:600], coordinates=("P", "R"), family=family, ordered=False)
    assert result.selected == ["a"] and agreement(result, table[600:], level[600:]) > 0.8
    far, unplaced = table[600:].assign(P=9.0), table[600:].drop(columns=["P", "R"])
    pd.testing.assert_frame_equal(result.predict(far), result.predict(unplaced))
    if family == "gaussian":
        assert 0.8 < result.skill(table[600:]).coverage["network"] < 0.98


@pytest.mark.parametrize("family", FAMILIES)
def test_later_weeks_are_predicted_with_the_weekly_cycle(rng, family):
    days, a = pd.date_range("2001", periods=1400), rng.normal(size=1400)
    level = np.array([0.0, 0.4, 0.8, 1.2, -0.4, -0.8, -1.2])[days.day_of_week]
    table = pd.DataFrame({"a": a, "y": observed(rng, family, level + 0.5 * a)}, days)
    result = select(table[:1300], family=family)
    assert result.selected == ["a"] and agreement(result, table[1300:], level[1300:]) > 0.9


def test_weekdays_follow_the_local_calendar(rng):
    days, a = pd.date_range("2001", periods=700, tz="America/Toronto"), rng.normal(size=700)
    level = 2.0 * (days.day_of_week == 2)
    table = pd.DataFrame({"a": a, "y": observed(rng, "gaussian", level + 0.5 * a)}, days)
    result = select(table)
    for given in (table, table.tz_localize(None), table.tz_convert("UTC")):
        assert (result.predict(given)["mean"] - given["y"]).std() < 0.35
    undated = table.assign(a=0.0).set_axis(np.arange(700) * 3)
    assert result.predict(undated)["mean"].nunique() == 1


def test_counts_that_drift_keep_no_slow_bystander(rng):
    table = pd.DataFrame(red(rng, (5, 800), 0.98).T).add_prefix("x").assign(a=rng.normal(size=800))
    table["y"] = observed(rng, "count", 0.4 * table["a"] + red(rng, 800, 0.97))
    result = select(table, family="count")
    assert result.selected == ["a"] and "drifts" in " ".join(result.notes)


def counts_at_sites(rng, sites, visits):
    site, (a, b) = np.repeat(np.arange(sites), visits), rng.normal(size=(2, sites * visits))
    y = observed(rng, "count", rng.normal(size=sites)[site] + 0.3 * a)
    table = pd.DataFrame({"site": site, "a": a, "b": b, "y": y})
    return table, select(table, site="site", family="count", ordered=False, iterations=None)


def test_a_few_sites_do_not_blur_an_effect_within_them(rng):
    """The intercept is unsure, but each draw's levels make up for it."""
    table, result = counts_at_sites(rng, 5, 120)
    row = result.summary().loc["a"]
    assert row.effect == pytest.approx(0.3 * table["y"].mean(), rel=0.2)
    assert row.effect_upper - row.effect_lower < 0.5 * row.effect


def test_the_levels_of_many_sites_converge_and_are_saved(rng, tmp_path):
    _, result = counts_at_sites(rng, 160, 5)
    result.save(tmp_path / "run.nc")
    again = op.load(tmp_path / "run.nc")
    assert again.selected == ["a"] and again.idata.identical(result.idata)
    levels = again.idata.posterior["levels"]
    assert "site 159" in levels["level"] and az.rhat(levels).max() < 1.05
    few = again.idata.isel(draw=slice(5), missing_dims="ignore")
    expected = few.log_likelihood["y"].copy()
    del few["log_likelihood"]
    pm.compute_log_likelihood(few, model=again.model, progressbar=False)
    np.testing.assert_allclose(few.log_likelihood["y"], expected, atol=1e-5)


def test_a_response_too_fine_for_the_nodes_is_predicted(tmp_path):
    case, new = problems.make("ripple", 500), problems.make("ripple", 501).table
    select(case.table, **case.options).save(tmp_path / "run.nc")
    result = op.load(tmp_path / "run.nc")
    assert set(result.selected) == case.truth and result.skill(new).nse["network"] > 0.5
    assert "fine waves" in result.summary().shows["x5"]


def test_centred_levels_give_the_posterior_that_nuts_finds(rng):
    """NUTS samples the model as it is declared, and our chains its centred form."""
    region, plot = np.divmod(np.arange(384) // 8, 8)
    trait, a = rng.normal(size=48)[8 * region + plot], rng.normal(size=384)
    link = np.linspace(-1, 1, 6)[region] + rng.normal(0, 0.5, 48)[8 * region + plot]
    table = pd.DataFrame({"region": region, "plot": plot, "trait": trait, "a": a})
    table["y"] = observed(rng, "binary", link + 0.5 * trait + 0.5 * a)
    options = {"site": ["region", "plot"], "keep": ["trait", "a"], "hidden": 1, "ordered": False}
    ours, nuts = (
        az.summary(
            select(table, sampler=sampler, iterations=iterations, **options).idata,
            var_names=["ecw", "levels"],
            round_to="none",
        )
        for sampler, iterations in (("metropolis", 8000), ("nuts", 250))
    )
    assert len(ours) == 2 + 6 + 48
    for moment in ("mean", "sd"):
        error = np.hypot(ours[f"mcse_{moment}"], nuts[f"mcse_{moment}"])
        assert (abs(ours[moment] - nuts[moment]) < 4.5 * error).all()


@pytest.mark.parametrize("memory", [0.0, 0.6])
def test_lags_at_short_sites_stay_for_memory_and_not_for_the_level(rng, memory):
    kept = 0
    for _ in range(8):
        y = (rng.normal(size=(80, 1)) + red(rng, (80, 8), memory)).ravel()
        table = pd.DataFrame({"site": np.arange(640) // 8, "a": rng.normal(size=640), "y": y})
        kept += "y[t-1]" in select(table, site="site", lags={"y": 2}).selected
    assert kept == 8 * bool(memory)
