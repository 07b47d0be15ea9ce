import pytest

from ocwprune.data.files import read_tables
from ocwprune.errors import DataError

RAIN = "time,rain\n2020-01-01 12:00,1\n2020-01-02 12:00,2\n2020-01-03 12:00,3\n"


@pytest.fixture
def join(write):
    return lambda *texts, **options: read_tables(
        [write(text, f"{i}.txt") for i, text in enumerate(texts)], **options
    )


def test_noon_forcing_meets_a_headerless_flow_file(join):
    table = join(RAIN, "2020 01 03 30\n2020 01 02 20\n", names=["year", "month", "day", "Q"])
    assert table.fillna(0).to_dict("list") == {"rain": [1, 2, 3], "Q": [0, 20, 30]}
    assert list(table.index.hour) == [0, 0, 0] and "12:00" in table.attrs["notes"][0]


def test_monthly_stamps_may_differ(join):
    starts, ends = "date,a\n2021-01-01,1\n2021-02-01,2\n", "date,b\n2021-01-31,3\n2021-02-28,4\n"
    assert join(starts, ends).to_numpy().tolist() == [[1, 3], [2, 4]]


def test_sites_are_matched_and_share_a_file_without_sites(join):
    stacked = "date,id,{}\n2020-01-01,999,5\n2020-01-02,999,6\n2020-01-01,1,7\n2020-01-02,1,8\n"
    table = join(RAIN, stacked.format("Q"), stacked.format("T"), site="id")
    site = table[table.id == 999].fillna(0)
    assert site[["rain", "Q", "T"]].to_numpy().tolist() == [[1, 5, 5], [2, 6, 6], [3, 0, 0]]


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (RAIN, "both have a column 'rain'"),
        ("time,Q\n2020-01-01 01:00,1\n2020-01-01 02:00,2\n", "different steps"),
        ("time,Q\n2020-01-01 00:00Z,1\n2020-01-02 00:00Z,2\n", "time zone"),
        ("date,Q\n1990-01-01,1\n1990-01-02,2\n", "shares no time"),
        ("date,Q\n2020-01-01,1\n2020-01-01,2\n", "site="),
        ("date,Q\n2020-01-01,1\n2020-01-03,2\n2020-01-02,3\n", "out of order"),
        ("Q\n1\n2\n", "no dates"),
    ],
)
def test_files_that_do_not_match_are_refused(join, other, message):
    with pytest.raises(DataError, match=message):
        join(RAIN, other)
