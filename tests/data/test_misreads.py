"""Tables that could be fitted as something that they are not."""

import json

import numpy as np
import pandas as pd
import pytest

import ocwprune as op
from ocwprune.cli import main
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare

rng = np.random.default_rng(1)
PLAIN = pd.DataFrame({"a": rng.normal(20, 4, 300)}, pd.date_range("2020", periods=300, name="date"))
PLAIN["y"] = PLAIN["a"] + 0.3 * rng.normal(size=300)


def select(table, **options):
    return op.select(table, "y", seed=1, progress=False, **options)


def with_values(table, name, values):
    return table.assign(**{name: [*values, *table[name][len(values) :]]})


@pytest.mark.parametrize(
    "levels",
    [
        ("ND", "detected"),
        ("absent", "Present"),
        ("no", "Yes"),
        ("not seen", "heard"),
        ("<LOD", "hit"),
    ],
)
def test_absence_words_are_absence(levels):
    table = PLAIN.assign(y=np.array(levels)[(PLAIN["y"] > 20).astype(int)])
    assert prepare(table, "y").recipe.target_levels == levels


def test_every_output_names_the_modelled_level(tmp_path, capsys):
    found = PLAIN["y"] + rng.normal(0, 4, 300) > 20
    table = PLAIN.assign(y=np.where(found, "detected", "ND"))
    result, name = select(table), "P(y = detected)"
    assert result.summary().loc["a", "effect"] > 0
    assert name in repr(result) and name in result._repr_html_()
    assert name in result.report(tmp_path / "page.html").read_text()
    assert result.predict(table).attrs["predicts"] == name
    assert "independent errors" not in " ".join(result.notes)
    table.to_csv(path := tmp_path / "t.csv")
    result.save(tmp_path / "run.nc")
    assert main(["select", str(path), "--target=y", "--json", "--quiet"]) == 0
    assert json.loads(capsys.readouterr().out)["outcome"] == name
    assert main(["predict", str(tmp_path / "run.nc"), str(path)]) == 0
    assert name in capsys.readouterr().err
    assert main(["batch", str(path), "--target=y", "--cores=1", "--quiet"]) == 0
    assert name in capsys.readouterr().out


def test_a_target_of_classes_is_refused():
    with pytest.raises(op.DataError, match="3 classes"):
        select(PLAIN.assign(y=np.arange(300) % 3), categorical=["y"])


@pytest.mark.parametrize("name", ["OBJECTID", "FID", "X", "Probe"])
@pytest.mark.parametrize("start", [0, 1, 5001])
def test_a_row_counter_is_known_by_its_values(name, start):
    table = PLAIN.reset_index(drop=True).assign(**{name: start + np.arange(300)})
    (gone,) = prepare(table, "y").left_out
    assert gone.name == name and "record number" in gone.reason


@pytest.mark.parametrize(("word", "rows"), [("<0.1", 270), ("Variable", 165), ("<0.1", 30)])
def test_a_measurement_that_is_mostly_one_word_is_refused(word, rows, tmp_path):
    table = with_values(PLAIN.round(3).astype({"a": str}), "a", [word] * rows)
    table.to_csv(tmp_path / "t.csv")
    for read in (lambda: table, lambda: op.read_table(tmp_path / "t.csv")):
        with pytest.raises(op.DataError, match=word):
            prepare(read(), "y")


@pytest.mark.parametrize("codes", [[-9999, -8888], [-999, -998, -997], [-200]])
@pytest.mark.parametrize("name", ["a", "y"])
def test_odd_codes_are_never_fitted_as_data(codes, name):
    table = with_values(PLAIN - 18, name, codes)
    with pytest.raises(op.DataError, match=str(codes[-1])):
        prepare(table, "y")
    design = prepare(table, "y", DataOptions(missing=codes))
    assert min(np.nanmin(design.x), design.y.min()) > -20


def test_codes_are_settled_at_the_fit_and_far_inputs_are_flagged():
    result = select(PLAIN, calendar=False)
    for values in ([20, 50, 999], [20, 998, 999]):
        with pytest.warns(op.ExtrapolationWarning, match="a in 1 row"):
            found = result.predict(pd.DataFrame({"a": values}))
        assert found["mean"].isna().tolist() == [False, False, True]
        assert found.attrs["outside"] == {"a": [1]}


def test_an_empty_list_of_codes_keeps_a_real_999():
    table = PLAIN.assign(height=[999, 999, *rng.uniform(5, 300, 298)])
    design = prepare(table, "y", DataOptions(missing=[]))
    assert design.x[design.columns["height"], 0] == 999


def test_predict_needs_the_time_column_of_the_fit():
    table = PLAIN.reset_index(drop=True).assign(y=PLAIN["y"].shift().to_numpy())
    table = table.assign(n=np.arange(300)).drop(index=range(100, 110))
    result = select(table, time="n", lags={"a": 1})
    with pytest.raises(op.DataError, match="'n'"):
        result.predict(table.drop(columns="n"))


def test_a_checkpoint_of_other_names_codes_or_version_is_refused(tmp_path, monkeypatch):
    table = PLAIN.assign(plot=np.repeat(["p", "q"], 150), soil=np.tile(["u", "u", "v"], 100))
    options = {"site": "plot", "checkpoint": tmp_path / "run.nc"}
    select(table, **options)
    for other in (table.replace({"p": "o"}), table.replace({"u": "t"})):
        with pytest.raises(op.SettingsError, match="checkpoint"):
            select(other, **options)
    with pytest.raises(op.SettingsError, match="missing"):
        select(table, missing=[-5], **options)
    monkeypatch.setattr("ocwprune.results.storage.library_versions", lambda: {"ocwprune": "9"})
    with pytest.raises(op.SettingsError, match="version"):
        select(table, **options)
