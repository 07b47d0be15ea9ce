"""Kinds of data, options, names and limits."""

import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from ocwprune.data.candidates import resolve
from ocwprune.data.examples import ar9, sunspots
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.errors import DataError, SettingsError


@pytest.fixture
def table():
    values = np.random.default_rng(0).normal(size=(100, 3))
    return pd.DataFrame(values, columns=["Q", "rain", "temp"])


def design(table, target="Q", **options):
    return prepare(table, target, DataOptions(**options))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "rain temp"),
        ({"lags": 0}, "rain[t] temp[t]"),
        ({"lags": 1}, "Q[t-1] rain[t] rain[t-1] temp[t] temp[t-1]"),
        ({"lags": {"Q": 2, "rain": [3, 0]}}, "Q[t-1] Q[t-2] rain[t] rain[t-3] temp"),
        ({"horizon": 2}, "rain[t-2] temp[t-2]"),
        ({"horizon": 2, "known": "temp"}, "rain[t-2] temp"),
        (
            {"horizon": 1, "lags": 1, "known": ["temp"]},
            "Q[t-1] Q[t-2] rain[t-1] rain[t-2] temp[t] temp[t-1] temp[t-2]",
        ),
        ({"lags": 1, "inputs": ["rain[t-1]", "temp"]}, "rain[t-1] temp[t] temp[t-1]"),
        ({"lags": 1, "inputs": "rain[t]", "keep": "Q"}, "Q[t-1] rain[t]"),
        (
            {"sums": {"rain": 7}, "means": {"Q": [3]}},
            "mean(Q[t-3..t-1]) rain sum(rain[t-6..t]) temp",
        ),
        (
            {"sums": {"rain": 3}, "horizon": 2, "inputs": "sum(rain[t-4..t-2])"},
            "sum(rain[t-4..t-2])",
        ),
    ],
)
def test_options_give_these_candidates(table, options, expected):
    assert list(design(table, **options).candidates) == expected.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lags": {"Q": range(3)}}, "target itself"),
        ({"lags": {"Q": 0}}, "target itself"),
        ({"lags": {"rain": [1]}, "horizon": 2}, "under the horizon.*known="),
        ({"lags": {"rian": 2}}, "Did you mean 'rain'"),
        ({"inputs": ["rian[t-1]"]}, "Did you mean 'rain'"),
        ({"keep": ["rain[t-5]"], "lags": 2}, "asked for in lags="),
        ({"keep": "season"}, "not a candidate"),
        ({"site": "rian"}, "Did you mean 'rain'"),
        ({"site": "Q"}, "another target"),
        ({"lags": -1}, "whole numbers"),
        ({"lags": 1.5}, "whole numbers"),
        ({"lags": [1, 2]}, "mapping"),
        ({"lags": 2, "ordered": False}, "ordered=False"),
        ({"sums": {"rain": 1}}, "from 2"),
        ({"sums": [7]}, "by column"),
        ({"sums": {"rain": 3}, "circular": "rain"}, "not a quantity"),
        ({"circular": {"rain": 0}}, "positive period"),
        ({"known": "Q"}, "known in advance"),
        ({"missing": {"rain": 1}}, "lists numbers"),
        ({"calendar": "no"}, "True or False"),
        ({"lags": 10**9}, "limit"),
        ({"lags": {"rain": range(10**12)}}, "limit"),
        ({"lags": {"rain": itertools.count()}}, "limit"),
        ({"lags": 2000}, "limit"),
    ],
)
def test_impossible_options(table, options, message):
    with pytest.raises(SettingsError, match=message):
        design(table, **options)


def test_unusable_tables(table):
    for data, target, options, message in [
        (table, "q", {}, "Did you mean 'Q'"),
        (table[:19], "Q", {}, "Only 19 rows"),
        (table[:0], "Q", {}, "Only 0 rows"),
        (table, "Q", {"lags": 90}, "leaves 10 of 100"),
        (table[["Q"]], "Q", {}, "no candidates"),
        (table.assign(Q=1.0), "Q", {}, "constant"),
        (table.set_axis(["Q", 1, "1"], axis=1), "Q", {}, "More than one column"),
        (table.rename(columns={"temp": "Q[t-1]"}), "Q", {"lags": {"Q": 1}}, "Two candidates"),
        (table, np.ones(99), {}, "99 values"),
        (table, table.Q.set_axis(range(1, 101)), {}, "index differs"),
        (table, table, {}, "3 columns"),
        ("flow.csv", "Q", {}, "read_table"),
    ]:
        with pytest.raises(DataError, match=message):
            design(data, target, **options)


def test_too_many_values_are_refused_before_they_are_allocated():
    series = pd.Series(np.random.default_rng(0).normal(size=200_000))
    tracemalloc.start()
    try:
        with pytest.raises(SettingsError, match="exceed the limit"):
            design(series, None, lags=4000)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()
    with pytest.raises(DataError, match="limit"):
        prepare(np.broadcast_to(0.0, (10**9, 2)), "x0")


def test_lags_and_windows_hold_the_right_values(table):
    table = table.drop(50).rename_axis("day")
    made = design(table, lags={"rain": [2]}, sums={"rain": 3}, means={"Q": 2}, inputs=["Q", "rain"])
    full = table.reindex(range(100))
    expected = [full.Q.rolling(2).mean().shift(), full.rain.shift(2), full.rain.rolling(3).sum()]
    assert_allclose(made.x, np.delete(expected, 50, axis=1))
    assert made.x.flags.c_contiguous
    assert made.step.dtype == made.site.dtype == np.int64


def test_arrays_and_series(table):
    made = prepare(table[["rain", "temp"]].to_numpy(), table.Q.to_numpy()[:, None])
    assert (made.recipe.target, list(made.candidates)) == ("y", ["x0", "x1"])
    assert list(prepare(table.rain.to_numpy(), list(table.Q)).candidates) == ["x0"]
    assert list(design(table.Q, None, lags=1).candidates) == ["Q[t-1]"]
    assert list(prepare(table, table.Q).candidates) == ["rain", "temp"]
    assert_array_equal(prepare(table[["rain"]], table.Q[::-1]).y, table.Q)
    coordinates = prepare(table[["rain", "temp"]].set_axis(["x", "y"], axis=1), table.Q.to_numpy())
    assert (coordinates.recipe.target, list(coordinates.candidates)) == ("y_", ["x", "y"])


def test_dataset_with_sites():
    values = np.random.default_rng(0).normal(size=(2, 2, 40))
    dataset = xr.Dataset(
        {"Q": (("gauge", "time"), values[0]), "rain": (("gauge", "time"), values[1])},
        {"gauge": ["a", "b"], "time": pd.date_range("2000", periods=40)},
    )
    made = design(dataset, site="gauge", lags={"rain": [1]})
    assert made.sites == ("a", "b")
    assert_array_equal(made.x[0].reshape(2, 40)[:, 1:], values[1, :, :-1])


def test_odd_names_survive_and_the_table_is_untouched():
    names = ["Q m3/s", "temp ", "°C", 0, "chain", "<b>", "=A1", "a[t]"]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 8)), columns=names)
    table.iloc[3, 1], table.iloc[4, 2] = -9999, np.inf
    before = table.copy()
    made = design(table, "Q m3/s", lags={0: [1]}, keep=[0, "a[t]"])
    assert list(made.candidates) == ["temp ", "°C", "0[t-1]", "chain", "<b>", "=A1", "a[t]"]
    made.x[:], made.y[:] = 0, 0
    pd.testing.assert_frame_equal(table, before)


def test_resolve(table):
    made = design(table.assign(flat=1), lags=1)
    assert resolve(made, ["temp[t-1]", "temp", "Q"]) == ("temp[t-1]", "temp[t]", "Q[t-1]")
    with pytest.raises(SettingsError, match="Did you mean 'rain'"):
        resolve(made, ["rian"])
    with pytest.raises(SettingsError, match=r"left out.*constant"):
        resolve(made, "flat")


def test_circular(table):
    table["wind"] = np.tile([0, 90, 360, 180, 990], 20)
    made = design(table, circular="wind", inputs="wind")
    assert_array_equal(made.x[:, :5], [[0, 1, 0, 0, np.nan], [1, 0, 1, -1, np.nan]])
    assert any("20 values outside" in note for note in made.notes)


def test_examples():
    made = design(ar9(rows=3000), "x", lags=15)
    weights = np.linalg.lstsq(made.x[:, 15:].T, made.y[15:])[0]
    assert len(made.y) == 3015
    assert_allclose(weights[[0, 3, 8, 14]], [0.3, -0.6, -0.5, 0], atol=0.06)
    spots = design(sunspots(), "sunspots", lags=2)
    assert list(spots.candidates) == ["sunspots[t-1]", "sunspots[t-2]", "trend"]
    assert_array_equal(spots.step, np.arange(309))


@pytest.mark.parametrize("window", [2, 4, 7, 13, 64])
def test_windows_of_any_length(table, window):
    made = design(table, sums={"rain": window}, inputs="rain")
    assert_allclose(made.x[1], table.rain.rolling(window).sum())
