import numpy as np
import pandas as pd
import pytest

from ocwprune.data.doubts import doubtful_codes
from ocwprune.data.missing import mask_missing_codes
from ocwprune.errors import SettingsError

rng = np.random.default_rng(0)
RAIN = (rng.gamma(0.6, 8, 500) * (rng.random(500) < 0.4)).round(1)
HEAT = rng.normal(8, 9, 500).round(1)
WIND = rng.integers(0, 37, 500) * 10


def with_code(values, code, count=12):
    return pd.DataFrame({"x": np.r_[values, [code] * count]})


@pytest.mark.parametrize("code", [-999, -9999, -99.9, -999.99, 9999, 999.9, -32768, 9.96921e36])
@pytest.mark.parametrize("values", [RAIN, HEAT, RAIN * 1e-9])
@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64"])
def test_usual_codes_are_masked_in_a_copy(values, code, dtype):
    table = with_code(values, code).astype(dtype)
    masked, notes = mask_missing_codes(table)
    assert masked.x.isna().sum() == 12 and "12 row" in notes[0]
    assert not table.x.hasnans


@pytest.mark.parametrize(
    "values",
    [
        np.r_[rng.integers(50, 900, 300), 999],
        np.r_[rng.integers(1000, 1030, 300), 999, 999],
        np.r_[rng.integers(980, 999, 300), 999, 999],
        np.r_[rng.integers(-90, 250, 300), -99],
        RAIN,
        np.where(RAIN > 0, RAIN + 500, 0),
        rng.integers(0, 2, 200),
        rng.choice([-1, 1], 200),
        rng.choice([-1, 0, 1], 200),
        np.maximum(RAIN, 0.05),
        np.log(RAIN + 1e-9),
        np.r_[rng.integers(0, 20, 300), -1, -1],
        HEAT * 1e-9,
        HEAT * 1e9,
        HEAT + 1e9,
        np.r_[RAIN, np.inf, np.nan],
        np.full(5, np.nan),
    ],
)
def test_real_values_are_neither_masked_nor_doubted(values):
    table = pd.DataFrame({"x": values})
    assert mask_missing_codes(table)[1] == []
    assert doubtful_codes(table) == {}


@pytest.mark.parametrize(
    ("values", "code"),
    [(HEAT, -200), (RAIN, -1.2345), (RAIN, -1), (WIND, 990), (rng.uniform(0, 3e4, 500), 9999)],
)
def test_doubtful_codes_are_named_until_settled(values, code):
    table = with_code(values, code).astype("float32")
    assert doubtful_codes(mask_missing_codes(table)[0]) == {"x": [code]}
    assert mask_missing_codes(table, [code])[0].x.isna().sum() == 12
    kept, _ = mask_missing_codes(table, [])
    assert not kept.x.hasnans and doubtful_codes(kept) == {} and not table.attrs


def test_missing_must_be_numbers():
    with pytest.raises(SettingsError, match="numbers"):
        mask_missing_codes(with_code(RAIN, 0), ["trace"])


@pytest.mark.parametrize("arrange", [np.repeat, np.tile])
@pytest.mark.parametrize("odd_one", [12_000, -3])
def test_one_sites_unusual_trait_is_no_code(arrange, odd_one):
    traits = np.array([120, 340, 560, 780, 910, 1500, odd_one])
    assert doubtful_codes(pd.DataFrame({"x": arrange(traits, 20)})) == {}
