"""A header in another letter case gives the same result, unless that is ambiguous."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import ocwprune as op
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.data.rebuild import build_inputs

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["rain", "ice", "flow"])
TABLE = TABLE.assign(gauge=np.repeat(["1.1", "1.10"], 40), step=np.tile(np.arange(40), 2))
SHOUTED = TABLE.rename(columns=str.upper)
OPTIONS = DataOptions(lags={"rain": 2}, keep="ice", site="gauge", time="step")


def test_named_columns_are_found_in_any_case():
    plain, shouted = (prepare(each, "flow", OPTIONS) for each in (TABLE, SHOUTED))
    assert shouted.recipe == plain.recipe
    assert_array_equal(shouted.x, plain.x)
    assert list(SHOUTED) == ["RAIN", "ICE", "FLOW", "GAUGE", "STEP"]


def test_a_later_table_keeps_its_inputs_and_sites():
    design = prepare(TABLE, "flow", OPTIONS)
    plain, shouted = (build_inputs(design.recipe, t, design.candidates) for t in (TABLE, SHOUTED))
    assert_array_equal(shouted[1], plain[1])
    assert_array_equal(shouted[2], plain[2])


def test_the_sites_of_a_file_stay_text(tmp_path):
    SHOUTED.to_csv(tmp_path / "gauges.csv", index=False)
    assert set(op.read_table(tmp_path / "gauges.csv", site="gauge")["gauge"]) == {"1.1", "1.10"}


def test_one_target_of_a_batch_never_explains_another():
    table = SHOUTED[["RAIN", "ICE"]].assign(FLOW=SHOUTED["ICE"] + 0.1 * SHOUTED["FLOW"])
    outcome = op.select_many({"a": table}, ["flow", "ice"], seed=1, cores=1, progress=False)
    assert not outcome.failures
    assert set(outcome.table["input"]) == {"RAIN"}


def test_two_columns_that_fit_are_not_guessed_between():
    with pytest.raises(op.DataError, match="'flow' is not a column"):
        prepare(SHOUTED.assign(Flow=TABLE["rain"]), "flow")
