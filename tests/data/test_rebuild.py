"""The same candidates from another table."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ocwprune.data.design import Recipe
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.data.rebuild import build_inputs, target_values
from ocwprune.errors import DataError

OPTIONS = {
    "lags": 2,
    "site": "gauge",
    "sums": {"rain": 5},
    "means": {"Q": 3},
    "circular": "wind",
    "missing": [-200],
}


def record(seed=0):
    rng = np.random.default_rng(seed)
    days = pd.date_range("2000", periods=600).delete([40, 41, 300]).repeat(2)
    rows = len(days)
    columns = {
        "gauge": [7, 12] * (rows // 2),
        "Q": rng.lognormal(size=rows),
        "rain": np.where(rng.random(rows) < 0.02, -200, rng.gamma(2, size=rows)),
        "wind": rng.uniform(0, 360, rows),
        "weather": rng.choice(["fair", "fog", "storm"], rows),
    }
    return pd.DataFrame(columns, days)


TABLE = record()
DESIGN = prepare(TABLE, "Q", DataOptions(**OPTIONS))
RECIPE, NAMES = DESIGN.recipe, list(DESIGN.candidates)


def test_recipe_survives_json():
    assert Recipe.from_dict(json.loads(json.dumps(RECIPE.to_dict(), allow_nan=False))) == RECIPE


def test_values_match_the_design_in_the_given_order():
    index, x, sites = build_inputs(RECIPE, TABLE[::-1], NAMES)
    assert index.equals(TABLE.index[::-1])
    for position, site in enumerate(DESIGN.sites):
        assert_array_equal(x[:, sites == site][:, ::-1], DESIGN.x[:, DESIGN.site == position])
    assert_array_equal(target_values(RECIPE, TABLE[::-1]), TABLE.Q[::-1])


@pytest.mark.parametrize("rows", [0, 1, 2, 12, 500])
def test_a_later_table_keeps_the_origin(rows):
    names = ["season", "trend", "rain[t]", "weather"]
    start = len(TABLE) - rows
    later = build_inputs(RECIPE, TABLE[["rain", "weather"]][start:], names)[1]
    assert_array_equal(later, build_inputs(RECIPE, TABLE, names)[1][:, start:])
    assert build_inputs(RECIPE, TABLE[start:], NAMES)[1].shape == (len(DESIGN.x), rows)
    assert build_inputs(RECIPE, TABLE[start:], [])[1].shape == (0, rows)


@settings(max_examples=15, deadline=None)
@given(day=st.integers(0, 590), horizon=st.integers(0, 4), seed=st.integers(1, 99))
def test_no_candidate_sees_the_future(day, horizon, seed):
    design = prepare(TABLE, "Q", DataOptions(**OPTIONS, horizon=horizon))
    now = TABLE.index[2 * day]
    changed, other = TABLE.copy(), record(seed)
    for name in ["Q", "rain", "wind", "weather"]:
        unknown = TABLE.index > now - pd.Timedelta(days=max(horizon, int(name == "Q")))
        changed[name] = np.where(unknown, other[name], TABLE[name])
    before, after = (build_inputs(design.recipe, t, design.candidates)[1] for t in (TABLE, changed))
    assert_array_equal(before[:, TABLE.index <= now], after[:, TABLE.index <= now])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.assign(weather="hail"), "'weather' has the level 'hail'"),
        (TABLE.rename(columns={"rain": "rains"}), "no column 'rain'. Did you mean 'rains'"),
        (TABLE.drop(columns="gauge"), "no column 'gauge'"),
        (TABLE.assign(rain="heavy"), "'rain' should hold numbers"),
        (TABLE.reset_index(drop=True), "needs dates"),
        (TABLE[TABLE.index.day_of_week == 0], "step is 1 day.*7 days"),
        (TABLE.set_axis(pd.date_range("2000", periods=len(TABLE), freq="h")), "1 day.*2 hours"),
    ],
)
def test_a_table_that_does_not_fit_is_named(table, message):
    with pytest.raises(DataError, match=message):
        build_inputs(RECIPE, table, NAMES)


def test_arrays_and_a_series_without_a_name():
    x = np.random.default_rng(0).normal(size=(50, 3))
    _, values, sites = build_inputs(prepare(x[:, :2], x[:, 2]).recipe, x[:5, :2], ["x1"])
    assert_array_equal(values[0], x[:5, 1])
    assert sites is None
    own_past = prepare(pd.Series(x[:, 0]), None, DataOptions(lags=1)).recipe
    assert_array_equal(build_inputs(own_past, x[:, 0], ["y[t-1]"])[1][0, 1:], x[:-1, 0])


def test_two_valued_target_and_its_lag():
    table = TABLE[::2].assign(Q=lambda t: np.where(t.Q > 1, "wet", "dry"))
    recipe = prepare(table, "Q", DataOptions(lags=1, inputs="Q")).recipe
    wet = table[:3].assign(Q="wet")
    assert_array_equal(target_values(recipe, wet), [1, 1, 1])
    assert_array_equal(build_inputs(recipe, wet, ["Q[t-1]"])[1], [[np.nan, 1, 1]])


def test_a_code_found_in_training_is_missing_in_a_single_row():
    table = TABLE[::2].assign(wind=lambda t: t.wind.mask(t.wind > 350, 999))
    recipe = prepare(table, "Q", DataOptions(inputs="wind")).recipe
    assert np.isnan(build_inputs(recipe, table[table.wind == 999][:1], ["wind"])[1]).all()


def test_daily_cycle_is_the_same_in_any_time_zone():
    hours = pd.date_range("2021-01-01", periods=200, freq="h", tz="Asia/Tokyo")
    table = TABLE[["Q", "wind"]][:200].set_axis(hours)
    recipe = prepare(table, "Q").recipe
    for same in (table.tz_convert("UTC"), table.tz_localize(None)):
        cosine = build_inputs(recipe, same, ["daily cycle"])[1][1]
        assert_allclose(cosine, np.cos(hours.hour * np.pi / 12), atol=2e-6)
