"""What users bring, through `select`."""

import numpy as np
import pandas as pd
import pytest

import ocwprune as op
from benchmarks.problems.parts import red, yearly_cycle
from ocwprune.data.examples import ar9
from ocwprune.selection.fitting import Fit
from ocwprune.selection.settings import METHODS

ROWS = 300


def select(table, target="y", **options):
    # A small alpha, since these tests are about the case and not about chance.
    return op.select(table, target, **{"seed": 1, "progress": False, "alpha": 0.005} | options)


@pytest.fixture
def rng():
    return np.random.default_rng(21)


@pytest.fixture
def table(rng):
    table = pd.DataFrame(rng.normal(size=(ROWS, 4)), columns=list("abcd"))
    return table.assign(y=2 * table.a - table.b + 0.5 * rng.normal(size=ROWS))


def test_effects_are_in_the_users_units_whatever_their_size(table):
    scaled = table.assign(a=table.a * 1e-9, b=table.b * 1e9, c=table.c + 1e9, y=10 * table.y + 1e7)
    summary = select(scaled[scaled.columns[::-1]]).summary()
    assert list(summary.index[summary.selected]) == ["b", "a"]
    assert summary.effect[["a", "b"]].tolist() == pytest.approx([2e10, -1e-8], rel=0.08)
    assert summary.shows[["a", "b"]].tolist() == ["trend (+)", "trend (-)"]
    assert summary[["ocw", "ocw_lower", "ocw_upper", "r_hat", "ess"]].notna().all().all()


def test_an_effect_is_turned_back_through_the_transforms(rng):
    rain = rng.lognormal(0, 1, 800)
    result = select(pd.DataFrame({"rain": rain, "y": 3 * rain * rng.lognormal(0, 0.1, 800)}))
    assert any("log(y" in note for note in result.notes)
    assert result.summary().effect["rain"] == pytest.approx(3, rel=0.08)


def test_shapes_are_named_with_their_sign_and_size(table, rng):
    result = select(table.assign(y=table.a * table.b - table.c**2 + 0.3 * rng.normal(size=ROWS)))
    shows = result.summary().shows
    assert "interaction with b" in shows["a"] and "curvature (-)" in shows["c"]
    term = result.effects().query("input == 'a' and partner == 'b' and detail == ''").iloc[0]
    assert 0.7 < term.lower < term.estimate < term.upper < 1.3


def test_the_same_seed_gives_the_same_draws_on_any_cores(table, monkeypatch):
    monkeypatch.setattr("ocwprune.threads._ROWS_WORTH_THREADS", 0)
    one, two, other = (select(table, cores=c, seed=s) for c, s in ((1, 1), (2, 1), (1, 2)))
    np.testing.assert_array_equal(one.final.weights.flat, two.final.weights.flat)
    assert not np.array_equal(one.final.weights.flat, other.final.weights.flat)


@pytest.mark.parametrize("levels", [["clay", "loam", "peat"], ["peat", "clay", "loam"]])
def test_a_category_gets_one_verdict(table, rng, levels):
    soil = pd.Categorical(rng.choice(levels, ROWS, p=[0.5, 0.25, 0.25]), levels)
    result = select(table.assign(soil=soil, y=table.y + 2.0 * (soil == "peat")))
    assert result.selected == ["a", "b", "soil"]
    assert abs(result.summary().effect["soil"]) == pytest.approx(2, abs=0.3)
    with pytest.raises(op.DataError, match="sand"):
        result.predict(table.assign(soil="sand"))


def test_one_of_two_near_copies_stays_and_stands_in(table, rng):
    summary = select(table.assign(near=table.a + 0.05 * rng.normal(size=ROWS))).summary()
    (kept,), (dropped,) = (
        summary.index[summary.selected == flag].intersection(["a", "near"])
        for flag in (True, False)
    )
    assert summary.stand_in[dropped] == kept


def test_keep_and_groups(table):
    assert select(table, keep="c").selected == ["a", "b", "c"]
    assert select(table, groups=[["a", "d"]]).selected == ["a", "b", "d"]
    assert select(table, groups=[["c", "d"]]).selected == ["a", "b"]


def test_pruned_candidates_stop_costing_rows(table, rng):
    gappy = table.assign(
        c=table.c.mask(rng.random(ROWS) < 0.6), d=table.d.mask(rng.random(ROWS) < 0.1)
    )
    result = select(gappy, lags={"d": 15})
    assert result.selected == ["a", "b"] and result.final.rows == ROWS
    assert any("'c'" in note and "inputs=" in note for note in result.notes)
    with pytest.raises(op.DataError, match=r"gappiest: c.*inputs="):
        select(gappy, lags={"d": 45}, method="kingston")


def test_a_shared_season_is_not_a_relationship(rng):
    days = pd.date_range("2000-01-01", periods=1100)
    season = yearly_cycle(days.size)
    table = pd.DataFrame({"daylight": season + 0.05 * rng.normal(size=days.size)}, days)
    summary = select(table.assign(y=2 * season + red(rng, days.size, 0.5))).summary()
    assert list(summary.index[summary.selected]) == ["season"]
    assert summary.stand_in["daylight"] == "season"


def test_an_undated_tables_own_clock_is_a_candidate_like_any_other(table):
    month = np.arange(ROWS) % 12
    seasonal = table.assign(month=month, y=table.y + 2 * np.sin(month * np.pi / 6))
    assert select(seasonal).selected == ["a", "b", "month"]


def test_lags_made_by_hand_have_first_claim_on_autocorrelation():
    series = ar9()["x"]
    lagged = pd.concat({k: series.shift(k) for k in range(1, 11)}, axis=1).to_numpy()
    for x in (lagged[10:], (lagged[10:] - np.arange(10)) / 3):  # as after a scaler
        result = select(x, series.to_numpy()[10:])
        assert result.selected == ["x0", "x3", "x8"]
        assert not result.final.errors.partial_autocorrelations


def test_a_table_sorted_by_its_target_is_not_a_series(table):
    assert select(table.sort_values("y", ignore_index=True)).selected == ["a", "b"]
    survey = table.assign(y=table.y > 0).sort_values("y").iloc[np.r_[5:ROWS, :5]]
    assert select(survey.reset_index(drop=True)).selected == ["a", "b"]


def test_a_forecasts_overlapping_errors_bring_in_no_false_input(rng):
    table = pd.DataFrame(red(rng, (4, 1500), 0.9).T, columns=list("yabc"))
    assert select(table, lags=2, horizon=5).selected == ["y[t-5]"]


@pytest.mark.parametrize("column", ["a", "y"])
def test_one_wild_reading_hides_nothing(table, column):
    table.loc[5, column] = 1.234e6
    assert select(table).selected == ["a", "b"]


def test_a_run_may_skip_the_warm_up(table):
    assert select(table, warmup=0, iterations=2000).selected == ["a", "b"]


def test_noise_free_data(table):
    assert select(table.assign(y=table.a - table.b)).selected == ["a", "b"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("family", ["gaussian", "binary", "count"])
def test_every_method_takes_every_kind_of_target(table, rng, method, family):
    targets = {
        "gaussian": table.a + 0.5 * table.d,
        "binary": np.where(2 * table.a + rng.logistic(size=ROWS) > 0, "present", "absent"),
        "count": rng.poisson(np.exp(1 + 0.8 * table.a)),
    }
    data = table[["a", "c"]].assign(y=targets[family])
    quick = {
        "kingston": {"hidden": 1, "warmup": 5000, "iterations": 10_000},
        "olden": {"permutations": 199},
    }
    options = quick.get(method, {}) | ({"family": family} if family == "count" else {})
    result = select(data, method=method, **options)
    assert "a" in result.selected and result.summary().effect["a"] > 0
    assert result.predict(data)["mean"].corr(data["a"], method="spearman") > 0.9


def test_backward_offers_every_size_without_a_refit(table):
    result = select(table, method="backward", subsample=200)
    assert result.selected == ["a", "b"]
    assert result.history()["inputs"].tolist() == [4, 3, 2, 1, 0]
    smaller = result.with_size(1)
    assert smaller.selected == ["a"] and smaller.final is result.rounds[3]
    assert smaller.summary().verdict["b"] == "dropped"
    with pytest.raises(op.SettingsError, match="Choose from"):
        result.with_size(9)


def test_hinton_can_stop_after_a_set_number_of_steps(table):
    assert [len(select(table, method="hinton", steps=k).selected) for k in (1, 3)] == [3, 1]


def test_an_interrupted_round_decides_nothing(table, tmp_path, monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Fit, "converge", interrupt)
        select(table, checkpoint=tmp_path / "run.nc")
    with pytest.raises(op.DataError, match="unfinished"):
        op.load(tmp_path / "run.nc")
    resumed = select(table, checkpoint=tmp_path / "run.nc")
    pd.testing.assert_frame_equal(resumed.summary(), select(table).summary())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "efects"}, "Did you mean 'effects'"),
        ({"lag": 3}, "Did you mean 'lags'"),
        ({"target": "Y"}, "Did you mean 'y'"),
        ({"alpha": 2}, "alpha must"),
        ({"hidden": 0}, "hidden must"),
        ({"iterations": 5}, "iterations must"),
        ({"cores": 0}, "cores must"),
        ({"schedule": [0.5]}, "belongs to method 'kingston'"),
        ({"method": "kingston", "schedule": [0.9, 0.5]}, "rising"),
        ({"transform": {"e": "log"}}, "not in use"),
        ({"groups": [["a", "e"]]}, "not a candidate"),
        ({"family": "binary"}, "two values"),
    ],
)
def test_impossible_settings_are_named(table, options, message):
    with pytest.raises(op.OcwpruneError, match=message):
        select(table, **options)
