import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from ocwprune.data.files import dataset_to_table, read_table
from ocwprune.errors import DataError, SettingsError

DAYS = pd.date_range("2020-01-01", periods=4, name="date")
RECORD = pd.DataFrame({"Q": [1.5, np.nan, 3, 4], "flag": list("ABAA")}, DAYS)


def stations(calendar="standard"):
    time = xr.date_range("2020-02-27", periods=5, calendar=calendar)
    rain = np.arange(10, dtype="float32").reshape(2, 5)
    variables = {"rain": (("gauge", "time"), rain), "height": ("gauge", [10.0, 20.0])}
    return xr.Dataset(variables, {"time": time, "name": ("gauge", ["Mill", "Weir"])})


def test_a_workbook_with_a_cover_and_a_title(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"About": ["a river"]}).to_excel(book, sheet_name="cover")
        RECORD.to_excel(book, sheet_name="data", startrow=3, startcol=1)
        book.sheets["data"]["A1"] = "Daily flow"
    pd.testing.assert_frame_equal(read_table(path), RECORD, check_freq=False)


def test_rival_sheets_need_the_option(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name in ("Mill", "Weir"):
            RECORD.to_excel(book, sheet_name=name)
    with pytest.raises(DataError, match="sheet="):
        read_table(path)
    assert len(read_table(path, sheet="Weir")) == 4


@pytest.mark.parametrize("table", [RECORD, RECORD.reset_index().assign(date=DAYS.date)])
def test_parquet(tmp_path, table):
    table.fillna({"Q": -9999}).to_parquet(path := tmp_path / "record.parquet")
    found = read_table(path)
    assert list(found.index) == list(DAYS)
    assert found.reset_index(drop=True).equals(RECORD.reset_index(drop=True))


def test_an_absent_package_gets_an_install_hint(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(DataError, match=r"ocwprune\[excel\]"):
        read_table(write("PK\x03\x04"))


@pytest.mark.parametrize("mark", ["PK\x03\x04", "PAR1", "\x89HDF", "CDF\x01"])
def test_damaged_files_are_refused(write, mark):
    with pytest.raises(DataError, match="cannot be read"):
        read_table(write(mark + "cut short", encoding="latin-1"))


@pytest.mark.parametrize("engine", ["netcdf4", "scipy"])
def test_stations_side_by_side_stacked_or_alone(tmp_path, engine):
    stations().to_netcdf(path := tmp_path / "rain.nc", engine=engine)
    assert read_table(path).sum().to_dict() == {"rain_Mill": 10, "rain_Weir": 35}
    assert read_table(path, station="Weir").sum().to_dict() == {"rain": 35}
    for site in ("gauge", "name"):
        stacked = read_table(path, site=site)
        assert stacked.iloc[5].to_dict() == {site: "Weir", "rain": 5, "height": 20}
        assert stacked.index[5] == pd.Timestamp("2020-02-27")
    with pytest.raises(SettingsError, match="Did you mean 'Weir'"):
        read_table(path, station="Wier")


def test_model_calendars_lose_no_day():
    no_leap, short = (dataset_to_table(stations(name)) for name in ("noleap", "360_day"))
    assert no_leap.attrs["calendar"] == "noleap" and no_leap.index[2] == pd.Timestamp("2020-03-01")
    assert short.attrs["calendar"] == "360_day" and short.index[3].day == 30


def test_a_dataset_without_dates_and_a_grid():
    assert dataset_to_table(xr.Dataset({"x": ("plot", [1, 2])})).x.tolist() == [1, 2]
    grid = xr.Dataset({"x": (("time", "a", "b"), np.zeros((2, 200, 200)))})
    with pytest.raises(DataError, match="limits"):
        dataset_to_table(grid)
