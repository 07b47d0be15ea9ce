import json
import subprocess
import sys
from pathlib import Path

import arviz as az
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import ocwprune as op

HERE = Path(__file__).parent


@pytest.fixture
def saved(result, tmp_path):
    result.save(tmp_path / "run.nc")
    return tmp_path / "run.nc"


def test_nothing_is_lost_by_saving_over_a_loaded_file(result, river, saved):
    op.load(saved).save(saved)
    again = op.load(saved)
    assert (again.settings, again.notes, repr(again)) == (
        result.settings,
        result.notes,
        repr(result),
    )
    for table in ("summary", "history", "effects", "importance"):
        pd.testing.assert_frame_equal(getattr(again, table)(), getattr(result, table)())
    pd.testing.assert_frame_equal(again.predict(river), result.predict(river))
    assert again.record.problem.design.index.equals(result.record.problem.design.index)
    assert again.idata.identical(result.idata)
    assert all(a.draws.identical(b.draws) for a, b in zip(again.rounds, result.rounds, strict=True))
    assert [path.name for path in saved.parent.iterdir()] == ["run.nc"]


def test_a_new_process_predicts_the_same(result, river, saved):
    river.to_parquet(table := saved.with_suffix(".parquet"))
    script = (
        "import ocwprune as op, sys; _, run, table = sys.argv;"
        "print(op.load(run).predict(op.read_table(table))['mean'].sum())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, saved, table])
    assert float(printed) == result.predict(river)["mean"].sum()


def test_plain_xarray_and_arviz_open_it(result, saved):
    tree = xr.load_datatree(saved)
    assert tree.attrs["ocwprune_format"] == 2 and len(tree.attrs["data_sha256"]) == 64
    assert {"pymc", "ocwprune"} <= json.loads(tree.attrs["run"])["versions"].keys()
    assert tree["round_1/posterior"].sizes["input"] == len(result.rounds[0].columns)
    assert "ocw[Q m3/s[t-1]]" in az.summary(tree, var_names=["ocw"]).index


def test_a_failed_save_leaves_the_old_file(result, saved, monkeypatch):
    def fill_the_disk(self, path, **_):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(xr.DataTree, "to_netcdf", fill_the_disk)
    with pytest.raises(op.DataError, match="No space left"):
        result.save(saved)
    assert op.load(saved).selected == result.selected


def test_damaged_foreign_and_newer_files_are_named(saved):
    whole = saved.read_bytes()
    with netCDF4.Dataset(saved, "r+") as file:
        file["round_1/posterior/sigma"][0, 0] += 1e-9
    altered = saved.read_bytes()
    xr.Dataset({"Q": ("time", [1.0])}).to_netcdf(saved, engine="netcdf4")
    for content in (saved.read_bytes(), altered, whole[: len(whole) // 2], b"", b"date,Q\n"):
        saved.write_bytes(content)
        with pytest.raises(op.DataError, match="damaged or is not a result"):
            op.load(saved)
    saved.write_bytes(whole)
    with netCDF4.Dataset(saved, "r+") as file:
        file.ocwprune_format = 99
    with pytest.raises(op.DataError, match=r"format 99.*Upgrade"):
        op.load(saved)
    with pytest.raises(op.DataError, match="no file"):
        op.load(saved.with_name("absent.nc"))


def test_a_file_of_format_1_still_opens_whole(tmp_path):
    """Release 0.1.0 wrote the fixture and the predictions beside it. Never remake them."""
    result, table = op.load(HERE / "format_1.nc"), op.read_table(HERE / "format_1.csv")
    assert result.selected == ["rain[t-1]", "soil"] and len(result.rounds) == 2
    assert result.final.errors.partial_autocorrelations
    forecast = result.predict(table)
    np.testing.assert_allclose(forecast, table[forecast.columns], rtol=1e-6)
    assert "rain[t-1]" in result.report(tmp_path / "run.html").read_text()


def test_a_file_of_format_2_without_levels_still_opens_whole(tmp_path):
    """Commit 1fb6a08 wrote these counts at sites, and their predictions. Never remake them."""
    result, table = op.load(HERE / "format_2.nc"), op.read_table(HERE / "format_2.csv")
    assert result.selected == ["a"] and "tested" in result.idata.posterior
    assert result.summary().effect["a"] == pytest.approx(1.66, abs=0.01)
    # The sites' levels are not in the file, but fitted on loading. The lowest is unsure by 30%.
    np.testing.assert_allclose(result.predict(table)["mean"], table["mean"], rtol=0.1)
    assert "decided by score tests" in result.report(tmp_path / "run.html").read_text()
