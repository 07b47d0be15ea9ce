import os

import matplotlib.pyplot as plt
import pandas as pd
import pytest
import xarray as xr

import ocwprune as op
from ocwprune.batch import many
from ocwprune.batch.folder import site_path
from ocwprune.batch.receipt import fingerprint, receipt_path
from ocwprune.batch.sites import files_by_site
from ocwprune.plots.canvas import NotebookFigure


def test_each_site_gets_its_own_lag(reference):
    assert list(reference.selected.values()) == [["rain[t]"], ["rain[t-1]"], ["rain[t-2]"]]
    assert list(reference.table)[:4] == ["site", "target", "input", "verdict"]
    assert reference.dataset["effect"].dims == ("site", "input")
    assert reference.dataset["selected"].sel(site="=A1").values.tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize("form", ["reversed", "column", "index", "dataset"])
def test_neither_order_nor_form_changes_a_result(tables, recipe, reference, form):
    stacked = pd.concat(tables, names=["gauge"])
    data, by = {
        "reversed": (dict(reversed(tables.items())), None),
        "column": (stacked.reset_index("gauge"), "gauge"),
        "index": (stacked, "gauge"),
        "dataset": (stacked.to_xarray(), "gauge"),
    }[form]
    found = op.select_many(data, "Q", by=by, **recipe).dataset
    xr.testing.assert_identical(found.sel(site=list(tables)), reference.dataset)


def test_targets_do_not_explain_each_other(tables, recipe):
    table = tables["a"].assign(level=tables["a"]["temp"] + tables["=A1"]["temp"] / 5)
    found = op.select_many(table, ["Q", "level"], **recipe)
    assert found.selected == {"Q": ["rain[t]"], "level": ["temp"]}
    assert not {"Q", "level"} & set(found.table["input"])


def test_bad_files_do_not_stop_the_rest(tables, recipe, tmp_path):
    tables["a"].to_csv(tmp_path / "good.csv")
    tables["a"].drop(columns="Q").to_csv(tmp_path / "ungauged.csv")
    (tmp_path / "empty.csv").touch()
    found = op.select_many([tmp_path / "absent.csv", f"{tmp_path}/*.csv"], "Q", **recipe)
    assert found.selected == {"good": ["rain[t]"]}
    assert list(found.failures) == ["absent", "empty", "ungauged"]
    assert "'Q' is not a column" in found.failures["ungauged"]


def test_every_site_may_fail(tables, recipe):
    found = op.select_many(tables, "flow", **recipe)
    assert len(found.failures) == 3 and found.selected == {} and not found.dataset.sizes["site"]
    with pytest.raises(op.DataError, match="No site finished"):
        found.heatmap()


def test_a_rerun_skips_what_is_unchanged(tables, recipe, tmp_path):
    sites, options = {n: tables[n] for n in list(tables)[1:]}, recipe | {"seed": None}
    first = op.select_many(sites, "Q", out=tmp_path, **options)
    again = op.select_many(sites, "Q", out=tmp_path, **options)
    assert again.skipped == list(sites) and len(list(tmp_path.glob("*.nc"))) == 2
    pd.testing.assert_frame_equal(again.table, first.table)

    sites["=A1"] = tables["a"]
    refused = op.select_many(sites, "Q", out=tmp_path, **options)
    assert "other data" in refused.failures["=A1"] and "overwrite" in refused.failures["=A1"]
    redone = op.select_many(sites, "Q", out=tmp_path, overwrite=True, **options)
    assert len(redone.skipped) == 1 and "rain[t]" in redone.load("=A1").selected

    changed = op.select_many(sites, "Q", out=tmp_path, **options | {"alpha": 0.01})
    assert "alpha=0.001, not 0.01" in changed.failures["=A1"]
    with pytest.raises(op.SettingsError, match="holds results of seed"):
        op.select_many(sites, "Q", out=tmp_path, **recipe)


@pytest.fixture
def finished(tables, recipe, tmp_path):
    """A site that has run from a file: the call that repeats it, the file and its result."""
    tables["a"].to_csv(file := tmp_path / "a.csv")

    def again(**changes):
        return op.select_many([file], "Q", out=tmp_path / "out", **recipe | changes)

    assert not again().skipped
    return again, file, site_path(tmp_path / "out", "a")


def test_an_unchanged_site_needs_no_worker(finished, reference, monkeypatch):
    again, _, result = finished
    receipt_path(result).write_text("{")
    compared = again()
    monkeypatch.setattr(many, "run_job", None)
    found = again(client="never asked")
    assert found.skipped == compared.skipped == ["a"]
    pd.testing.assert_frame_equal(found.table, compared.table, check_exact=True)
    assert found.table.attrs == reference.table.attrs


def test_an_edit_is_seen_though_size_and_date_stay(finished):
    again, file, _ = finished
    text, before = file.read_text(), file.stat()
    file.write_text(text + "\n")
    assert again().skipped == ["a"]
    file.write_text(text.replace(",0.3", ",0.4") + "\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "other data" in again().failures["a"]


def test_a_receipt_hides_no_other_change(finished):
    again, file, result = finished
    assert "other data" in again(lags={"rain": 3}).failures["a"]
    result.write_bytes(result.read_bytes()[:999])
    assert "damaged" in again().failures["a"]
    result.unlink()
    redone = again()
    assert not redone.skipped and not redone.failures
    file.unlink()
    assert "a.csv" in again().failures["a"]


def test_a_tables_fingerprint_follows_its_values_names_and_dates(tables):
    table = tables["a"]
    changed = [table + 1e-9, table.rename(columns={"temp": "t"}), table.shift(freq="D")]
    changed += [table[::-1], table.tz_localize("UTC"), table.rename_axis("day")]
    assert len({fingerprint(each, None, ()) for each in [table, table.copy(), *changed]}) == 7


def test_file_names_are_safe_and_distinct(tmp_path):
    names = ["a", "A", "a/b", "a:b", "../up", "", "é", "CON", "x" * 999]
    paths = [site_path(tmp_path, name) for name in names]
    assert len({path.name.lower() for path in paths}) == len(names)
    assert all(path.parent == tmp_path and len(path.name) < 80 for path in paths)


def test_files_give_sites_their_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("met/01/007_a.csv", "met/02/008_a.csv", "flow/007.txt"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    sites = files_by_site(["met/*/{site}_a.csv", "flow/{site}.txt"])
    assert list(sites) == ["007", "008"]
    assert sites["007"] == (tmp_path / "met/01/007_a.csv", tmp_path / "flow/007.txt")
    assert list(files_by_site(["a/q.csv", ("b/q.csv", "b/p.csv")])) == ["a/q.csv", "b/q.csv"]
    with pytest.raises(op.SettingsError, match="Two sites"):
        files_by_site(["a.csv", "a.csv"])


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"lgas": 3}, "Did you mean 'lags'"),
        ({"by": "gauge"}, "splits one table"),
        ({"cores": 0}, "cores must be"),
        ({"client": 3}, "takes a Dask Client"),
    ],
)
def test_bad_settings_stop_the_whole_batch(tables, options, said):
    with pytest.raises(op.SettingsError, match=said):
        op.select_many(tables, "Q", progress=False, **options)


def test_the_heat_map_keeps_names_as_text(reference, tables):
    figure = reference.heatmap(grouped=False)
    figure.canvas.draw()
    assert isinstance(figure, NotebookFigure)  # or a notebook would show it twice
    labels = figure.axes[1].get_yticklabels()
    assert [each.get_text() for each in labels] == list(tables)
    assert not any(each.get_parse_math() for each in labels)
    plt.close(figure)


def test_the_table_gives_each_sites_skill(reference):
    assert (reference.table["nse"] > 0.9).all() and not reference.table["worse_than_mean"].any()
    assert reference.skill.index.tolist() == list(reference.selected)
    assert (reference.skill["nse"] > reference.skill["nse_persistence"]).all()
    assert reference.dataset["nse"].dims == ("site",)
