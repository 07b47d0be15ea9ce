import numpy as np
import pandas as pd
import pytest

import ocwprune as op
from ocwprune import run

QUICK = {"seed": 1, "cores": 1, "progress": False}


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    days = pd.date_range("2020-01-01", periods=300)
    table = pd.DataFrame(rng.normal(size=(300, 3)), days, ["rain", "dam", "noise"])
    return table.assign(Q=table["rain"] + rng.normal(0, 0.3, 300))


def test_methods_side_by_side(table):
    methods = ["effects", "kingston"]
    found = op.compare_methods(table, "Q", methods=methods, schedule=[0.95], hidden=1, **QUICK)
    assert list(found) == methods and found.loc["rain"].all() and not found.loc["noise"].any()
    assert found.loc["trend", "kingston"] is pd.NA


@pytest.mark.parametrize(
    ("study", "options", "said"),
    [
        (op.compare_methods, {"methods": ["effects", "oldn"]}, "Did you mean 'olden'"),
        (op.compare_methods, {"methods": ["effects"], "steps": 3}, "belongs to method"),
        (op.compare_methods, {"method": "olden"}, "methods="),
        (op.stability, {"blocks": 1}, "blocks must be"),
        (op.stability, {"blocks": 30, "alone": True}, "does not fit 300 rows"),
    ],
)
def test_mistakes_are_refused(table, study, options, said):
    with pytest.raises(op.SettingsError, match=said):
        study(table, "Q", **options)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_input_that_one_period_carries(table):
    table.loc[table.index[:200], "dam"] = 0  # so it is constant without the last block
    table["Q"] += table["dam"]
    found = op.stability(table, "Q", blocks=3, **QUICK)
    assert found["kept"][["rain", "dam", "noise"]].tolist() == [1, 2 / 3, 0]
    assert found.loc["dam", "verdict"] == "kept" and not found.loc["dam", "without block 3"]
    assert found.attrs["blocks"][2] == (table.index[200], table.index[-1])


def test_blocks_alone_show_a_change_of_sign(table):
    table["Q"] += table["dam"] * np.repeat([1, 1, -0.5], 100)
    found = op.stability(table, "Q", blocks=3, alone=True, calendar=False, **QUICK)
    assert found["same_sign"][["rain", "dam"]].tolist() == [1, 2 / 3]


def test_lags_never_bridge_a_block_at_any_site(table, monkeypatch):
    designs, real = [], run.run

    def spy(design, *arguments, **options):
        designs.append(design)
        return real(design, *arguments, **options)

    monkeypatch.setattr(run, "run", spy)
    table["gauge"] = np.repeat(["a", "b"], 150)
    op.stability(table, "Q", blocks=3, site="gauge", lags={"rain": 1}, calendar=False, **QUICK)
    design = designs[2]  # without the middle block
    expected = table.groupby("gauge")["rain"].shift(1)[design.index]
    np.testing.assert_array_equal(design.x[design.columns["rain[t-1]"]], expected)
    assert np.count_nonzero(np.diff(design.step) == 51) == 2
