"""What is left out, what is not, and what the notes say."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.errors import DataError, SettingsError

ROWS = 300


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    return pd.DataFrame({"Q": rng.lognormal(size=ROWS), "rain": rng.gamma(2, size=ROWS)})


def design(table, **options):
    return prepare(table, "Q", DataOptions(**options))


def reasons(made):
    return {each.name: each.reason for each in made.left_out}


def twins(made):
    return {each.name: each.twin for each in made.left_out}


def noted(made, *words):
    return any(all(word in note for word in words) for note in made.notes)


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_a_category_is_one_candidate(table, dtype):
    soil = ["sand"] * 99 + ["loam"] * 100 + ["clay"] * 99 + ["peat", None]
    made = design(table.assign(soil=pd.Series(soil, dtype=dtype)), lags=1)
    assert made.candidates["soil"].columns == ("soil=clay", "soil=sand")
    assert_array_equal(made.x[-2:, [0, 100, -2, -1]], [[0, 0, 0, np.nan], [1, 0, 0, np.nan]])
    assert noted(made, "'peat'", "too rare")


def test_numbered_classes(table):
    made = design(table.assign(zone=np.tile([3, 1, 1, 2, -999], 60)), categorical="zone")
    assert made.candidates["zone"].levels == ("1", "2", "3")


def test_text_among_numbers(table):
    text = table.assign(rain=table.rain.astype(str))
    text.loc[3, "rain"] = " -999 "
    np.testing.assert_allclose(design(text).x[0], table.rain.mask(table.index == 3))
    text.loc[7, "rain"] = "<0.1"
    with pytest.raises(DataError, match=r"'rain'.*row 7.*'<0.1'"):
        design(text)
    assert np.isnan(design(text, missing=["<0.1"]).x[0, 7])


def test_gaps_are_counted_and_only_the_target_drops_rows(table):
    table.loc[[1, 2], "Q"] = np.nan, np.inf
    table.loc[[5, 6, 7], "rain"] = np.nan, -np.inf, -9999
    made = design(table.astype({"rain": "Float64"}))
    assert (len(made.y), np.isnan(made.x).sum()) == (ROWS - 2, 3)
    assert_array_equal(made.step[:2], [0, 3])
    assert noted(made, "'Q' is missing: 2") and noted(made, "3 in 'rain'") and noted(made, "-9999")


def test_a_gappy_column_stays_and_is_named(table, rng):
    noise = pd.Series(rng.normal(size=ROWS))
    made = design(table.assign(snow=noise[:120], rare=noise[-5:], blank=np.nan))
    assert "snow" in made.candidates and len(made.y) == ROWS
    assert noted(made, "'snow'", "180 of 300", "inputs=")
    assert reasons(made).keys() == {"rare", "blank"}
    disjoint = design(table.assign(early=noise[:100], late=noise[100:]))
    assert noted(disjoint, "0 of 300 rows are complete") and noted(disjoint, "'early'", "inputs=")


def test_scattered_gaps_are_counted_over_all_lags(table, rng):
    table["rain"] = table.rain.mask(rng.random(ROWS) < 0.1)
    complete = (table.rain.rolling(16).count() == 16).sum()
    assert noted(design(table, lags=15), f"{complete} of 300 rows are complete")


def test_a_doubtful_code_must_be_settled(table):
    table.loc[::30, "rain"] = -200
    with pytest.raises(DataError, match=r"-200 in 'rain'.*missing="):
        design(table)
    assert np.isnan(design(table, missing=-200).x).sum() == 10
    assert design(table, missing=[]).x.min() == -200
    assert design(table, inputs="Q", lags=1).x.shape == (1, ROWS)


def test_flags_and_identifiers_are_left_out(table, rng):
    clerical = {
        "Q_cd": rng.choice(["A", "A:e"], ROWS),
        "SYM": rng.choice(["B", "E", ""], ROWS),
        "QN_4": rng.choice([1, 3, 10], ROWS),
        "Rain Flag": rng.choice([0, 1], ROWS),
        "remark": rng.choice(["E", "B", None, None, None], ROWS),
        "site_no": rng.choice([9506000, 9507000], ROWS),
        "STATIONS_ID": rng.choice([1346, 44], ROWS),
        "Unnamed: 0": np.arange(ROWS),
        "sample": [f"S{i}" for i in range(ROWS)],
    }
    real = {
        "holiday_flag": rng.choice([0, 1], ROWS),
        "gate open": rng.choice([True, False], ROWS),
        "stream_order": rng.integers(1, 6, ROWS),
        "soil_code": rng.choice(list("ABCD"), ROWS),
        "soil_moisture": rng.random(ROWS),
        "water quality": rng.choice(["good", "poor"], ROWS),
        "Cd": rng.integers(1, 9, ROWS),
        "gauge": rng.integers(100, 400, ROWS),
        "sex": rng.choice(["M", "F", "M", "F", None], ROWS),
    }
    table = table.assign(**clerical, **real)
    made = design(table)
    assert reasons(made).keys() == clerical.keys()
    assert not np.isnan(made.x[made.positions_of(["rain"])]).any()
    assert {"SYM", "QN_4[t]"} <= design(table, keep="SYM", lags={"QN_4": 0}).candidates.keys()


def test_constant_columns(table):
    table = table.assign(flat=3.0, eor="eor", later=(table.index < 5) * 1.0)
    table.loc[:4, "Q"] = np.nan
    assert reasons(design(table)) == dict.fromkeys(["flat", "eor", "later"], "constant")
    with pytest.raises(SettingsError, match="constant"):
        design(table, keep="flat")


@pytest.mark.parametrize("direction", [1, -1])
def test_one_of_each_set_of_copies_stays(table, rng, direction):
    table["a_inches"] = (table.rain / 25.4).round(4).mask(table.index == 9)
    table["rain2"] = 1e9 - table.rain
    table["similar"] = table.rain + 0.1 * rng.normal(size=ROWS)
    table["soil"] = rng.choice(["clay", "sand", "loam"], ROWS)
    table["boden"] = table.soil.map({"clay": "Ton", "sand": "Sand", "loam": "Lehm"})
    table = table.iloc[:, ::direction]
    assert twins(design(table)) == {"a_inches": "rain", "rain2": "rain", "boden": "soil"}
    assert twins(design(table, keep="rain2"))["rain"] == "rain2"
    assert twins(design(table, lags=2))["rain2[t-2]"] == "rain[t-2]"


def test_one_shared_flood_makes_no_twins(table, rng):
    table["other"] = rng.gamma(2, size=ROWS)
    table.loc[9, ["Q", "rain", "other"]] = 54321.0
    assert not design(table).left_out


@pytest.mark.parametrize("disguise", [np.log, np.negative, lambda q: (q * 35.31).round(1)])
def test_the_target_in_disguise(table, disguise):
    table["other"] = disguise(table.Q)
    made = design(table, lags=1)
    assert list(made.candidates) == ["Q[t-1]", "rain[t]", "rain[t-1]"]
    assert "leak" in reasons(made)["other[t]"] and noted(made, "leak", "keep=")
    assert "other" in design(table, keep="other").candidates


def test_strong_predictors_are_no_leak(rng):
    noise = rng.normal(size=(2, 3000))
    smooth = pd.Series(np.sin(np.arange(3000) / 200))
    assert not design(pd.DataFrame({"Q": noise[0], "x": noise[0] + 0.1 * noise[1]})).left_out
    assert not design(pd.DataFrame({"Q": smooth, "before": smooth.shift()})).left_out
    assert not design(smooth.to_frame("Q"), lags=3).left_out
    wet = rng.random(3000) < 0.03
    assert not design(pd.DataFrame(np.exp(noise.T) * wet[:, None], columns=["Q", "x"])).left_out
    rising = pd.DataFrame({"Q": np.arange(3000) + noise[0]}, pd.date_range("2000", periods=3000))
    assert twins(design(rising.assign(count=range(3000)), lags={"Q": 2})).keys() == {"count"}


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9), (1e-6, 1e3)])
def test_units_do_not_matter(table, rng, scale, offset):
    table = table.assign(copy=2 * table.rain, temp=rng.normal(size=ROWS), log=np.log(table.Q))
    assert design(table * scale + offset).left_out == design(table).left_out


@pytest.mark.parametrize(
    "levels", [("no", "yes"), ("absent", "Present"), ("not detected", "detected"), (False, True)]
)
def test_two_valued_targets(table, levels):
    present = table.Q > 1
    made = design(table.assign(Q=[levels[each] for each in present]))
    assert made.recipe.target_levels == tuple(map(str, levels))
    assert_array_equal(made.y, present)


def test_other_text_targets(table):
    with pytest.raises(DataError, match="text with 3 values"):
        design(table.assign(Q=list("abc") * 100))
    with pytest.raises(DataError, match="row 0 holds 'ice'"):
        design(table.assign(Q=["ice", *table.Q[1:]]))


def test_decimal_commas_are_not_levels(table):
    with pytest.raises(DataError, match="'rain' holds numbers with commas"):
        design(table.assign(rain=[f"{each:.1f}".replace(".", ",") for each in table.rain]))
