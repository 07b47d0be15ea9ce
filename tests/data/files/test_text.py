import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from ocwprune.data.files import read_table, reader
from ocwprune.errors import DataError, SettingsError

ROWS = "2020-01-13,0.5,1200\n2020-01-14,-2.25,30\n2020-01-15,3,45\n"
PLAIN = "date,T,Q\n" + ROWS
SEMICOLONS = PLAIN.replace(",", ";")
LAYOUTS = {
    "byte-order mark": "\ufeff" + PLAIN,
    "mark and title": "\ufeffTitle\n" + PLAIN,
    "bare returns": ("Title\n" + PLAIN).replace("\n", "\r"),
    "padded": PLAIN.replace(",", " ,  "),
    "bars": PLAIN.replace(",", "|"),
    "spaces and tabs": "12.5\n300\ndate T Q\n" + ROWS.replace(",", " \t"),
    "commented header": "T = heat, in degrees\n\n# date,T,Q\n\n" + ROWS,
    "metadata": 'Station,Mill\nLatitude,45.4\nStart,2020-01-13\nA 5" gauge\n\n' + PLAIN,
    "padded metadata": "Station,Mill,\nLatitude,45.4,\n,,\n" + PLAIN,
    "station table": "lat,lon,height\n52.5,13.4,38\n\n" + PLAIN,
    "long preamble": "# note, 1\n" * 700 + PLAIN,
    "units": "date,T,Q\n,°C,m³/s\n" + ROWS,
    "dashes for units": "date,T,Q\n-,-,m\n" + ROWS,
    "logger": '"TOA5","Mill","CR1000","55"\ndate,T,Q\nTS,degC,m3/s\n,Avg,Smp\n' + ROWS,
    "format row": ("date,T,Q\n20d,14n,14n\n" + ROWS).replace(",", "\t"),
    "group names": ",Weather,River\n" + PLAIN,
    "comments": PLAIN.replace("\n", "\n# checked, twice\n"),
    "footer": PLAIN + 'Total,1.25,1275\n\nNOTICE\n"Provided as is, with no warranty."\n',
    "empty rows": PLAIN.replace("30\n", "30\n,,\n\n") + ",,\n",
    "trailing separator": "date,T,Q\n" + ROWS.replace("\n", ",\n"),
    "row numbers": ",date,T,Q\n" + "".join(f"{i},{x}\n" for i, x in enumerate(ROWS.split())),
    "decimal comma": SEMICOLONS.replace(".", ","),
    "thousands": SEMICOLONS.replace(".", ",").replace("1200", "1.200"),
    "quoted thousands": PLAIN.replace("1200", '"1,200"'),
    "quoted decimal comma": PLAIN.replace("0.5", '"0,5"')
    .replace("-2.25", '"-2,25"')
    .replace("1200", "1.200"),
    "typographic minus": PLAIN.replace("-2.25", "\u22122.25"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_give_the_same_table(read, layout):
    table = read(LAYOUTS[layout])
    assert table.to_dict("list") == {"T": [0.5, -2.25, 3], "Q": [1200, 30, 45]}
    assert list(table.index) == list(pd.date_range("2020-01-13", periods=3))


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_quirks_returns_what_was_written(read, seed):
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    days = pd.date_range("1999-12-20", periods=rng.integers(15, 300))[:: pick(1, -1)]
    truth = pd.DataFrame(rng.normal(5, 9, (len(days), rng.integers(1, 5))).round(2), days)
    truth = truth.add_prefix("x").mask(rng.random(truth.shape) < 0.1)
    separator = pick(",", ";", "\t", " ")
    text = truth.to_csv(
        sep=separator,
        decimal="." if separator == "," else pick(".", ","),
        na_rep=pick("NA", "-9999", "--", "NaN" if separator == " " else ""),
        date_format=pick("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%Y%m%d", "%d-%b-%Y"),
        index_label="date",
        lineterminator="\n",
    )
    text = pick("", "# Gauge 12, river\n", "Title\n\n") + text + pick("", "\nEnd of data\n")
    table = read(text.replace("\n", pick("\n", "\r\n")))
    assert list(table.index) == list(days) and list(table) == list(truth)
    np.testing.assert_allclose(table, truth)


def test_notes_say_what_was_left_out(read):
    notes = " ".join(read("Title\n" + PLAIN.replace("30", "-999") + "The end\n").attrs["notes"])
    assert "above the table" in notes and "The end" in notes and "-999" in notes


def test_text_columns_keep_their_spelling(read):
    table = read("id,dose,flag,flag,Q\n01234567,None,#1,A,1\n01234567,low ,,B,2\n")
    assert table.iloc[0].tolist() == ["01234567", "None", "#1", "A", 1]
    assert list(table) == ["id", "dose", "flag", "flag.1", "Q"] and table.dose[1] == "low"
    assert "look alike" in read("soil,x\nclay,1\nClay,2\n").attrs["notes"][0]
    assert not read("rain,x\n\uff12.\uff17,1\n2.7,2\n").attrs["notes"]


def test_gaps_without_dates_keep_their_place(read):
    assert read("Q\n1.5\n\n2.5\n").Q.isna().tolist() == [False, True, False]
    assert read("a,b\nNA,NA\n1,2\n,\n3,4\nNA,NA\n").shape == (5, 2)


@pytest.mark.parametrize("line", [2, 3, 4])
def test_a_stray_word_is_named_with_its_line(read, line):
    lines = ["a,b", "1,2", "3,4", "5,6"]
    lines[line - 1] = "7,Ice"
    with pytest.raises(DataError, match=rf"line {line} has 'Ice'.*missing=\['Ice'\]"):
        read("\n".join(lines))
    assert read("\n".join(lines), missing=["Ice"]).b.count() == 2
    assert "Ice" in read("\n".join(lines), text=["b"]).b.tolist()


def test_a_stray_word_far_down_a_long_file_is_named(read):
    text = "a;b\n" + "1,5;2,125\n" * 300_000 + "1,5;--\n1,5;Ice\n1,5;2\n"
    with pytest.raises(DataError, match="line 300003 has 'Ice'"):
        read(text)
    assert read(text, missing=["Ice"]).b.sum() == 2.125 * 300_000 + 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        ("date,Q\n", "no rows"),
        (ROWS, "names="),
        ("station,name,Mill\ndata,last,2020-01-15\n" + "2020-01-15,1\n" * 9, "names="),
        ("a\tb\n1,200\t3\n4,500\t6\n", "decimal="),
        ("Title\n" + PLAIN + "2020-01-16,1,2,3\n" + ROWS, "line 6"),
        ("Title\n" + PLAIN + ROWS * 99 + "2020-01-16,1,2,3\n", "line 303"),
        ("a b c\n1 2 3\n4   6\n7 8 9\n", "line 3"),
        (PLAIN + PLAIN, "line 5"),
    ],
)
def test_unclear_files_are_refused(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text)


def test_options_settle_unclear_files(read):
    assert read(ROWS, names=["date", "T", "Q"]).shape == (3, 2)
    assert list(read("site,1960,1961\nA,1,2\nB,3,4\n", header_line=1)) == ["site", "1960", "1961"]
    assert read("a\tb\n1,200\t3\n4,500\t6\n", decimal=",").a[0] == 1.2
    with pytest.raises(SettingsError, match="Did you mean 'dayfirst'"):
        read(PLAIN, day_first=True)


def test_an_odd_negative_code_is_refused_but_a_trace_mark_is_noted(read):
    text = "rain\n" + "0\n" * 20 + "1\n2\n3\n5\n9\n" + "{0}\n" * 4
    with pytest.raises(DataError, match=r"missing=\[-1.2345\]"):
        read(text.format(-1.2345))
    assert read(text.format(-1.2345), missing=[-1.2345]).rain.sum() == 20
    assert "missing=[-1]" in read(text.format(-1)).attrs["notes"][0]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_need_the_option(write, encoding):
    path = write("°C,Q\n1,2\n", encoding=encoding)
    with pytest.raises(DataError, match="encoding="):
        read_table(path)
    assert list(read_table(path, encoding=encoding)) == ["°C", "Q"]


def test_absent_and_oversized_files_are_refused(write, tmp_path, monkeypatch):
    with pytest.raises(DataError, match="cannot be opened"):
        read_table(tmp_path / "absent.csv")
    monkeypatch.setattr(reader, "MAX_FILE_BYTES", 10)
    with pytest.raises(DataError, match="limit"):
        read_table(write(PLAIN))


def test_reading_text_imports_nothing_heavy(write):
    script = "import sys, ocwprune; ocwprune.read_table(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, write(PLAIN)], text=True)
    assert not {"pymc", "xarray"} & set(loaded.split())


def test_padding_may_begin_far_down_the_file(read):
    days = pd.date_range("2020-01-01", periods=303)
    plain = "".join(f"{day:%d.%m.%Y},1.5,low,\n" for day in days[:300])
    padded = " 27.10.2020, 2.5, low, \n28.10.2020, , NA,\n , , , \n29.10.2020, NA, {},\n"
    for last in ("high", '"high, rising"'):
        table = read("date,Q,stage\n" + plain + padded.format(last))
        assert list(table.index) == list(days)
        assert table.Q.sum() == 452.5 and table.Q.count() == 301
        assert table.stage.value_counts().to_dict() == {"low": 301, last.strip('"'): 1}


def test_points_are_not_taken_as_decimal_when_commas_turn_up_later(read):
    text = "rain;Q\n" + "0;{}\n" * 300 + "0,5;30\n"
    assert read(text.replace("{}", "1200")).rain.sum() == 0.5
    with pytest.raises(DataError, match="decimal=','"):
        read(text.replace("{}", "1.200"))
    assert read(text.replace("{}", "1.200"), decimal=",").Q[0] == 1200


def test_sites_named_like_decimals_stay_apart(read):
    table = read("gauge,Q\n12.7,1\n12.7,2\n12.70,3\n12.70,4\n", site="gauge")
    assert table.gauge.unique().tolist() == ["12.7", "12.70"]
