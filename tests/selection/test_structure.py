"""Sites, maps, uneven time and drift."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import ocwprune as op
from benchmarks import power
from benchmarks.problems.parts import rainfall, red
from ocwprune.cli import main
from ocwprune.model.neighbours import Neighbours
from ocwprune.model.whitening import Whitening, whiten_transposed


def select(table, **options):
    options = {"seed": 1, "progress": False, "alpha": 0.005, "iterations": 2500} | options
    return op.select(table, "y", **options)


@pytest.fixture
def rng():
    return np.random.default_rng(31)


@pytest.mark.parametrize("family", ["gaussian", "count", "binary"])
def test_each_site_is_predicted_at_its_own_level(rng, family):
    a, level = rng.normal(size=400), np.repeat([-1.2, 0.3, 1.5, 3], 100)
    link = level + 0.5 * a
    y = {
        "gaussian": 5 * link + rng.normal(size=400),
        "count": rng.poisson(np.exp(link)),
        "binary": 1 * (link + rng.logistic(size=400) > 1),
    }[family]
    table = pd.DataFrame({"a": a, "plot": level, "y": y}, pd.date_range("2000", periods=400))
    mean = select(table, site="plot", family=family).predict(table)["mean"]
    by_site = table.assign(mean=mean).groupby("plot").mean()
    np.testing.assert_allclose(by_site["mean"], by_site["y"], rtol=0.1, atol=0.06)


def nested(rng):
    region, plot = np.repeat(np.arange(8), 60), np.tile(np.repeat(np.arange(6), 10), 8)
    own = rng.normal(size=(4, 8))[:, region]
    y = 3 * own[0] + rng.normal(size=48)[6 * region + plot] + (a := rng.normal(size=480))
    traits = own[1:] + 0.05 * rng.normal(size=(3, 48))[:, 6 * region + plot]
    table = pd.DataFrame(traits.T, columns=["u", "v", "w"])
    return table.assign(region=region, plot=plot, a=a, y=y + 0.5 * rng.normal(size=480))


def test_nested_sites_count_regions_and_not_plots(rng, tmp_path, capsys):
    table = nested(rng)
    result = select(table, site=["region", "plot"], ordered=False)
    assert result.selected == ["a"] and "group of sites" in " ".join(result.notes)
    assert (result.predict(table)["mean"] - table["y"]).std() < 0.6  # plot 1 differs by region
    table.to_csv(path := tmp_path / "t.csv", index=False)
    saved = tmp_path / "run.nc"
    flags = f"--site region plot --no-ordered --alpha 0.005 --seed 1 --quiet --out {saved}"
    assert main(f"select {path} --target y {flags}".split()) == 0
    capsys.readouterr()
    assert main(["predict", str(saved), str(path)]) == 0
    assert capsys.readouterr().out.startswith("row,region,plot,mean")


def test_declared_coordinates_are_a_map_and_no_candidates(rng, tmp_path):
    table = pd.DataFrame(rng.random((200, 3)), columns=["P", "R", "a"])
    table["y"] = 2 * table["a"] + np.sin(6 * table["P"]) + 0.1 * rng.normal(size=200)
    result = select(table, coordinates=("P", "R"), ordered=False)
    assert result.selected == ["a"] and "fades with distance" in " ".join(result.notes)
    result.save(tmp_path / "run.nc")
    assert op.load(tmp_path / "run.nc").idata.identical(result.idata)
    for wrong in ("P", ("P", "P"), ("P", "Z"), ("P", "y")):
        with pytest.raises(op.SettingsError, match="coordinates="):
            select(table, coordinates=wrong)


@pytest.mark.parametrize("on_a_map", [False, True])
def test_nearest_neighbours_whiten_nearly_as_the_whole_covariance_does(rng, on_a_map):
    points = rng.random((200, 2)) if on_a_map else np.sort(rng.random(200))[:, None]
    near = Neighbours.on_a_map(points) if on_a_map else Neighbours.in_time(*points.T, np.zeros(200))
    covariance = 0.9 * np.exp(-np.linalg.norm(points[:, None] - points, axis=2) / 0.1)
    covariance += 0.1 * np.eye(200)
    whitening = Whitening.scaling(np.ones(200))
    whitening = whitening._replace(members=near.members, blends=near.filter(0.1, 0.1))
    matrix = whitening.apply(np.eye(200)).T
    assert np.abs(matrix @ covariance @ matrix.T - np.eye(200)).mean() < 0.02
    assert whitening.log_jacobians().sum() == pytest.approx(np.linalg.slogdet(matrix)[1])
    values = rng.normal(size=200)
    np.testing.assert_allclose(whiten_transposed(values, *whitening), matrix.T @ values)


@pytest.mark.parametrize("even", [True, False])
def test_blank_rows_change_nothing(rng, even):
    a, b, errors = red(rng, (3, 3000), 0.98)
    seen = np.arange(3000) % 14 == 0 if even else rng.random(3000) < 0.08
    table = pd.DataFrame({"a": a, "b": b}, pd.date_range("2000", periods=3000))
    table["y"] = np.where(seen, 2 * a + errors, np.nan)
    blank, dropped = (select(each).summary() for each in (table, table.dropna()))
    assert blank.index[blank.selected].tolist() == ["a"]
    pd.testing.assert_series_equal(blank.effect_lower, dropped.effect_lower, rtol=0.02)


def test_a_wandering_level_is_no_trend_but_a_steady_rise_is(rng):
    dates, kept = pd.date_range("2000", periods=400, freq="MS"), 0
    for _ in range(10):
        slow = red(rng, 400, 0.99) + 0.5 * rng.normal(size=400)
        table = pd.DataFrame({"a": rng.normal(size=400), "y": slow}, dates)
        kept += "trend" in select(table, alpha=0.05).selected
    assert kept <= 2
    rising = table.assign(y=np.arange(400) / 100 + red(rng, 400, 0.5))
    assert select(rising).selected == ["trend"]


def test_levels_are_fitted_where_inputs_only_stand_in_for_a_store(rng):
    rain = rainfall(rng, 2500) * np.exp(0.7 * red(rng, 2500, 0.99))
    flow = lfilter([0.03], [1, -0.97], rain) * np.exp(0.02 * rng.normal(size=2500))
    table = pd.DataFrame({"rain": rain, "y": flow})[300:]
    result = select(table, means={"rain": [10, 60]})
    scores = result.skill(table)
    assert scores.nse["network"] > scores.nse["linear"] - 0.03


def test_an_input_that_changes_only_the_spread_is_dropped(rng):
    table = pd.DataFrame(rng.normal(size=(1500, 2)), columns=["a", "b"])
    spread = 0.5 * np.exp(0.4 * table["b"])
    table["y"] = np.exp(0.6 * table["a"] + spread * rng.normal(size=1500) - spread**2 / 2)
    summary = select(table, ordered=False).summary()
    assert summary.selected.tolist() == [True, False] and "spread" in summary.why["b"]
    both = table.assign(y=table["y"] * np.exp(-0.3 * table["b"]))
    assert select(both, ordered=False).selected == ["a", "b"]


def test_an_exact_function_of_smooth_series(rng):
    u = np.array([np.convolve(each, np.hanning(60), "valid") for each in rng.normal(size=(4, 560))])
    u /= u.std(axis=1, keepdims=True)
    table = pd.DataFrame(u.T, columns=["u1", "u2", "u3", "u4"]).assign(y=2 * u[0] + u[2] ** 2)
    assert select(table).selected == ["u1", "u3"]


def test_few_counts_show_nearly_what_a_glm_finds():
    found = pd.DataFrame(power.trial("count", 70, seed) for seed in range(500, 520))
    assert found["ours"].sum() >= 0.8 * found["glm"].sum()
