"""Lags follow time, within sites."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.errors import DataError, SettingsError

DAYS = pd.date_range("2003-01-01", periods=2200)
LOCAL_HOURS = pd.date_range("2021-03-01", "2021-11-30", freq="h", tz="Europe/Berlin")
RANDOM = np.random.default_rng(1)


def record(index):
    values = np.random.default_rng(0).normal(size=(len(index), 2))
    return pd.DataFrame(values, index=index, columns=["Q", "rain"])


def design(table, **options):
    return prepare(table, "Q", DataOptions(**{"lags": {"rain": [1, 2]}} | options))


def jitter(index, unit, most):
    return index + pd.to_timedelta(RANDOM.integers(0, most, len(index)), unit=unit)


REGULAR = {
    "daily": DAYS,
    "nanoseconds": DAYS.as_unit("ns"),
    "weekly": DAYS[::7],
    "month ends": pd.date_range("2000", periods=50, freq="ME"),
    "quarters": pd.period_range("2000", periods=50, freq="Q"),
    "years": pd.date_range("1650", periods=50, freq="YS"),
    "monthly on varying days": jitter(pd.date_range("2000", periods=60, freq="MS"), "D", 28),
    "daily at varying hours": jitter(DAYS, "h", 12),
    "logger seconds": jitter(pd.date_range("2000", periods=99, freq="15min"), "s", 9),
    "hours in a zone": LOCAL_HOURS,
    "days in a zone": DAYS.tz_localize("America/New_York"),
    "local hours": LOCAL_HOURS.tz_localize(None),
    "local quarter hours": pd.date_range(
        "2021-03-01", "2021-11-30", freq="15min", tz="America/Denver"
    ).tz_localize(None),
    "leap days removed": DAYS[(DAYS.month != 2) | (DAYS.day != 29)],
    "noleap": xr.date_range("2003", periods=800, calendar="noleap", use_cftime=True),
    "360 days": xr.date_range("2003", periods=800, calendar="360_day", use_cftime=True),
    "noleap months": xr.date_range("2003", periods=50, freq="MS", calendar="noleap"),
    "text": DAYS.strftime("%Y-%m-%d"),
    "date objects": pd.Index(DAYS.date),
    "year numbers": pd.Index(range(1900, 1950), name="Year"),
    "elapsed": pd.timedelta_range(0, periods=50, freq="10min"),
}


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("kind", REGULAR)
def test_lags_follow_time_across_a_gap(kind, direction):
    full = record(REGULAR[kind])
    rows = np.delete(np.arange(len(full)), 2)
    made = design(full.iloc[rows[::direction]])
    rain = np.where(np.arange(len(full)) == 2, np.nan, full.rain)
    assert_array_equal(made.step, rows)
    assert_array_equal(made.x[0], np.r_[np.nan, rain][rows])
    assert_array_equal(made.x[1], np.r_[np.nan, np.nan, rain][rows])
    assert made.index.equals(full.index[rows])


def test_one_absent_leap_day_is_a_gap_unless_the_calendar_is_declared():
    table = record(DAYS[:700].drop(pd.Timestamp("2004-02-29")))
    assert design(table).step[-1] == 699
    table.attrs["calendar"] = "noleap"
    assert design(table).step[-1] == 698


def test_time_in_a_column():
    table = record(DAYS[:60].delete(5)).rename_axis("date").reset_index()
    assert design(table).step[-1] == 59
    numbers = table.assign(date=table.date.dt.strftime("%Y%m%d").astype(int))
    assert design(numbers, time="date").step[-1] == 59
    with pytest.raises(SettingsError, match="time="):
        design(table.assign(checked=table.date))
    with pytest.raises(DataError, match="year first"):
        design(table.assign(date=table.date.dt.strftime("%d/%m/%Y")), time="date")
    table.loc[9, "date"] = pd.NaT
    assert "Rows dropped as they have no time or no site: 1." in design(table).notes


def test_undated_rows_are_consecutive():
    assert_array_equal(design(record(np.arange(30)[::-1] * 3)).step, np.arange(30))


def test_swapped_day_and_month_are_named_not_sorted():
    days = DAYS[:365]
    swapped = pd.DatetimeIndex(
        [d.replace(month=d.day, day=d.month) if d.day < 13 else d for d in days]
    )
    with pytest.raises(DataError, match=r"neither ascending.*2003-01-13.*day and month"):
        design(record(swapped))


def test_duplicate_times():
    table = pd.concat([record(DAYS[:30])] * 2)
    with pytest.raises(DataError, match=r"Duplicate times.*site="):
        design(table)
    survey = design(table, lags=None, ordered=False)
    assert_array_equal(survey.step, np.arange(60))
    assert list(survey.candidates) == ["rain", "trend"]


def test_irregular_samples_work_without_lags():
    table = record(jitter(DAYS[::14], "D", 6))
    made = design(table, lags=None)
    assert list(made.candidates) == ["rain", "season", "trend"]
    assert_array_equal(made.step, np.arange(len(table)))
    with pytest.raises(DataError, match=r"regular time step.*Resample"):
        design(table)


def test_a_wild_time_costs_no_memory_and_is_named():
    times = pd.date_range("2000", periods=50, freq="s").append(pd.DatetimeIndex(["9000-01-01"]))
    made = design(record(times), lags={"rain": [1, 20]})
    assert np.isnan(made.x[:2, -1]).all()
    assert any("longest gap follows 2000-01-01 00:00:49" in note for note in made.notes)


def test_sparse_bursts_keep_their_lags():
    days = (np.arange(10)[:, None] * 100 + np.arange(4)).ravel()
    table = record(pd.Index(days, name="day"))
    made = design(table, lags={"rain": [100]})
    assert_array_equal(made.x[0], table.rain.shift(4))


@pytest.mark.parametrize("layout", ["stacked", "interleaved", "index", "unnamed index", "undated"])
def test_lags_stay_within_sites(layout):
    table = record(DAYS[:40].append(DAYS[:2]).append(DAYS[10:40]))
    table["gauge"] = ["a"] * 40 + ["b"] * 2 + ["c"] * 30
    table["area"] = table.gauge.map({"a": 1.5, "b": 20, "c": 7})
    expected = table.groupby("gauge").rain.shift(3)
    indexed = table.set_index("gauge", append=True).swaplevel()
    data, site = {
        "stacked": (table, "gauge"),
        "interleaved": (table.sort_index(), "gauge"),
        "index": (indexed, "gauge"),
        "unnamed index": (indexed.rename_axis([None, None]), None),
        "undated": (table.reset_index(drop=True), "gauge"),
    }[layout]
    made = design(data, site=site, lags=3)
    assert made.sites == ("a", "b", "c")
    assert_array_equal(made.x[made.columns["rain[t-3]"]], expected)
    assert made.candidates["area"].lag is None


def test_calendar_candidates():
    def calendar(index, **options):
        made = design(record(index), **options)
        return [name for name, each in made.candidates.items() if each.source is None]

    assert calendar(DAYS, inputs="rain") == ["season", "trend"]
    assert calendar(DAYS[:400]) == ["trend"]
    assert calendar(LOCAL_HOURS) == ["daily cycle", "trend"]
    assert calendar(REGULAR["years"]) == ["trend"]
    assert calendar(DAYS, calendar=False) == []
    made = design(record(DAYS).assign(season=np.where(DAYS.month < 7, "wet", "dry")))
    angle = 2 * np.pi * (DAYS.day_of_year.to_numpy() - 1) / 365.25
    expected = [np.sin(angle), np.cos(angle), np.arange(len(DAYS)) / 365.25]
    assert_allclose(made.x[made.positions_of(["calendar season", "trend"])], expected, atol=0.03)


@pytest.mark.parametrize("calendar", ["noleap", "360_day"])
@pytest.mark.parametrize("step", ["6h", "D", "MS"])
def test_model_calendars_in_a_dataset_have_no_gaps(calendar, step):
    table = record(xr.date_range("2003-06-01", periods=1500, freq=step, calendar=calendar))
    dataset = xr.Dataset(
        {name: ("time", table[name].values) for name in table}, {"time": table.index}
    )
    assert_array_equal(design(dataset).step, np.arange(1500))


def test_arrow_timestamps():
    pytest.importorskip("pyarrow")
    times = pd.Index(pd.array(LOCAL_HOURS, dtype="timestamp[us, tz=Europe/Berlin][pyarrow]"))
    assert_array_equal(design(record(times)).step, np.arange(len(times)))


def test_an_irregular_record_starts_afresh_after_a_long_pause():
    hours = np.cumsum(np.r_[np.tile([20, 27, 31], 10), 900, np.tile([20, 27, 31], 10)])
    made = design(record(pd.Timestamp("2020") + pd.to_timedelta(hours, "h")), lags=None)
    assert np.flatnonzero(np.diff(made.step) != 1).tolist() == [29]
