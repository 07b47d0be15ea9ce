import pandas as pd
import pytest

from ocwprune.errors import DataError


@pytest.mark.parametrize(
    ("header", "first", "second", "expected"),
    [
        ("date", "2020/01/30", "2020/01/31", "2020-01-31"),
        ("date", "1/30/2020 11:00 PM", "1/31/2020 12:00 AM", "2020-01-31"),
        ("date", "30.01.2020 23:00", "30.01.2020 24:00", "2020-01-31"),
        ("date", "2020-01-30T23:00", "2020-01-30T24:00", "2020-01-31"),
        ("date", '"January 30, 2020"', '"January 31, 2020"', "2020-01-31"),
        ("date", "30/01/99", "31/01/99", "1999-01-31"),
        ("date", "43860", "43861", "2020-01-31"),
        ("month", "2020-01", "2020-02", "2020-02-01"),
        ("YYYYMM", "202001", "202002", "2020-02-01"),
        ("TIMESTAMP", "202001310000", "202001310030", "2020-01-31 00:30"),
        ("MESS_DATUM", "2020013100", "2020013101", "2020-01-31 01:00"),
        ("YYYYMMDD,HH", "20200130,23", "20200130,24", "2020-01-31"),
        ("Date,Time", "2020-01-31,09:00", "2020-01-31,09:15", "2020-01-31 09:15"),
        ("Year,Mnth,Day,Hr", "2020,1,30,12", "2020,1,31,12", "2020-01-31"),
        ("#YY,MM,DD,hh,mm", "2020,1,31,0,0", "2020,1,31,0,10", "2020-01-31 00:10"),
        ("year,doy,hhmm", "2020,31,930", "2020,31,1000", "2020-01-31 10:00"),
        ("Year,Month", "2020,Jan", "2020,Feb", "2020-02-01"),
        ("time", "2020-03-29 01:00+01:00", "2020-03-29 03:00+02:00", "2020-03-29 01:00Z"),
    ],
)
def test_ways_of_writing_a_time(read, header, first, second, expected):
    table = read(f"{header},Q\n{first},1.5\n{second},2.5\n")
    assert list(table) == ["Q"] and table.index[1] == pd.Timestamp(expected)


def test_a_spaced_file_may_have_one_name_for_date_and_time(read):
    table = read("time Q\n2020-01-31 09:00 1\n2020-01-31 10:00 2\n")
    assert list(table) == ["Q"] and table.index[1].hour == 10


@pytest.mark.parametrize("rows", ["01/02/2020,1\n01/03/2020,2\n", "1.2.2020,1\n,\n1.3.2020,2\n"])
def test_the_order_of_day_and_month_is_never_guessed(read, rows):
    with pytest.raises(DataError, match="dayfirst=True"):
        read("date,Q\n" + rows)
    assert read("date,Q\n" + rows, dayfirst=True).index[1] == pd.Timestamp("2020-03-01")
    assert read("date,Q\n" + rows, dayfirst=False).index[1] == pd.Timestamp("2020-01-03")


@pytest.mark.parametrize("bad", ["2021-02-30", "2021-02-1x", ""])
def test_a_bad_date_is_named(read, bad):
    with pytest.raises(DataError, match=f"'{bad}' on line 4"):
        read(f"date,Q\n2021-02-13,1\n\n{bad},2\n2021-02-15,3\n")


def test_rows_keep_their_order_and_their_repeats(read):
    table = read("date,Q\n2020-01-02,1\n2020-01-01,2\n2020-01-02,3\n")
    assert list(table.index.day) == [2, 1, 2] and "not in order" in table.attrs["notes"][0]


def test_years_are_a_time_axis_only_where_they_are_regular(read):
    assert read("year,n\n1700,5\n1701,6\n1702,9\n").index[2] == pd.Timestamp("1702-01-01")
    stacked = "year,plot,n\n2007,a,5\n2008,a,6\n2007,b,9\n2008,b,1\n"
    assert "year" in read(stacked)
    assert list(read(stacked, site="plot").index.year) == [2007, 2008] * 2


def test_measurements_with_the_names_of_date_parts_stay(read):
    assert list(read("date,HR,min,DD\n2020-01-01,80,3,10\n2020-01-02,75,4,20\n")) == [
        "HR",
        "min",
        "DD",
    ]
    assert list(read("year,mm\n2001,800\n2002,640\n2003,710\n")) == ["mm"]


def test_options_choose_the_time_columns(read):
    text = "a,b,Q\n2020-01-01,5|1|21,1\n2020-01-02,6|1|21,2\n"
    assert read(text, time="b", date_format="%d|%m|%y").index[0] == pd.Timestamp("2021-01-05")
    assert read(text, time=False).shape == (2, 3)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("2020-01-13 09:00+01:00", "2020-01-14 09:00"),
        ("1/13/2020 9:00 AM", "1/14/2020 13:00 AM"),
        ("13.01.2020 09:00:00", "14.01.2020 09:00:99"),
        ("202001130900", "202001140975"),
    ],
)
def test_a_time_that_no_clock_shows_or_that_lacks_its_offset_is_named(read, good, bad):
    with pytest.raises(DataError, match="line 4"):
        read(f"date,Q\n{good},1\n{good},2\n{bad},3\n")
