import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

from ocwprune.api import DATA_OPTIONS
from ocwprune.cli.options import OPTIONS, as_flags
from ocwprune.cli.parser import parse
from ocwprune.data.files import ReadOptions
from ocwprune.selection import settings

SELECT = "select river.csv --target Q"


def test_every_library_option_has_a_flag():
    reading = (each.name for each in fields(ReadOptions))
    assert {*DATA_OPTIONS, *settings.OPTIONS, *reading} <= OPTIONS.keys()


def test_help_and_usage_errors_import_nothing_slow():
    script = """
import sys
from ocwprune.cli import main
lines = ["--help", "--version", "select --help", "batch --help", "predict --help", "report --help",
         "demo --help", "", "select", "select a.csv", "demo --method kingstn", "demo --seed x"]
assert [main(line.split()) for line in lines] == [0] * 7 + [2] * 5
assert not {"pandas", "pymc"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("flags", "toml", "expected"),
    [
        ("--lags 3", "lags = 3", {"lags": 3}),
        (
            "--lags Q=1-3 rain=0-1,7 --lags temp=2 =A1=4,",
            'lags = {Q = "1-3", rain = [0, 1, 7], temp = 2, "=A1" = [4]}',
            {"lags": {"Q": [1, 2, 3], "rain": [0, 1, 7], "temp": 2, "=A1": [4]}},
        ),
        ("--missing -200 Ice", 'missing = [-200, "Ice"]', {"missing": [-200, "Ice"]}),
        ("--missing", "missing = []", {"missing": []}),
        ("--no-calendar", "calendar = false", {"calendar": False}),
        ("--no-time", "time = false", {"time": False}),
        ("--groups u,v", 'groups = [["u", "v"]]', {"groups": [["u", "v"]]}),
        ("--transform Q=log", 'transform = {Q = "log"}', {"transform": {"Q": "log"}}),
        ("--circular a b=24", "circular = {a = 360, b = 24}", {"circular": {"a": 360, "b": 24}}),
        ("--header-line 4 --force", "header-line = 4\noverwrite = true", {"header_line": 4}),
        (
            "--for-file f* names=a,b dayfirst=true",
            '[for_file."f*"]\nnames = ["a", "b"]\ndayfirst = true',
            {"for_file": {"f*": {"names": ["a", "b"], "dayfirst": True}}},
        ),
    ],
)
def test_flags_and_toml_agree(record, flags, toml, expected):
    Path("run.toml").write_text(toml)
    for line in (flags, "--config run.toml"):
        assert parse(f"{SELECT} {line}".split())[1].items() >= expected.items()


def test_flags_win_over_toml(record):
    Path("run.toml").write_text('target = "Q"\nlags = 3\nseed = 7\nout = "run.nc"')
    given = parse(["select", "river.csv", "--config", "run.toml", "--lags", "5"])[1]
    assert (given["target"], given["lags"], given["seed"]) == (["Q"], 5, 7)
    assert "out" not in parse(["predict", "run.nc", "river.csv", "--config", "run.toml"])[1]


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ("lgas = 3", "Did you mean 'lags'?"),
        ("lags = ", "not valid TOML"),
        ('header_line = "top"', "takes a whole number"),
        ("for_file = 3", "a section such as"),
        ('[for_file."river.csv"]\nencodng = "x"', "Did you mean 'encoding'?"),
    ],
)
def test_a_bad_config_is_explained(record, cli, toml, said):
    Path("run.toml").write_text(toml)
    code, _, error = cli(f"{SELECT} --config run.toml")
    assert code == 2 and said in error


@pytest.mark.parametrize(
    ("line", "code", "said"),
    [
        ("select river.csv --target Qq", 1, "Did you mean 'Q'?"),
        ("select absent.csv --target Q", 1, "cannot be opened"),
        ("select --target Q --lags 3 river.csv", 2, "Name the files before"),
        (f"{SELECT} temp", 2, "use `batch`"),
        (f"{SELECT} --lag 3", 2, "Did you mean '--lags'?"),
        (f"{SELECT} --lags rain=3-1", 2, "--lags takes"),
        (f"{SELECT} --lags rain=0-99999999999", 2, "--lags takes"),
        (f"{SELECT} --lags rian=3", 2, "--lags names 'rian'"),
        (f"{SELECT} --lags 2 --no-ordered", 2, "but --no-ordered says"),
        (f"{SELECT} --alpha 2", 2, "alpha must lie"),
        (f"{SELECT} --for-file other.csv sheet=a", 2, "No file matches"),
        (f"{SELECT} --config absent.toml", 2, "cannot be opened"),
        (f"{SELECT} --out absent/run.nc", 2, "cannot be written"),
        (f"{SELECT} --checkpoint absent/run.nc", 2, "cannot be written"),
        (f"{SELECT} --out . --force", 2, "is a folder"),
        (f"{SELECT} --out a --report ./a", 2, "are both"),
        (f"{SELECT} --table ./river.csv --force", 2, "is one of the inputs"),
        (f"{SELECT} --checkpoint river.csv", 2, "is one of the inputs"),
        ("predict river.csv river.csv", 1, "not a result"),
        ("report absent.nc", 1, "There is no file"),
        ("batch river.csv --target Q --heatmap map.doc", 2, "picture format"),
        ("batch river.csv --target Q --out river.csv", 2, "cannot be written"),
        ("batch {site}.txt --target Q", 1, "No file matches"),
    ],
)
def test_a_mistake_is_refused_before_any_round(record, cli, line, code, said):
    found, output, error = cli(line)
    assert (found, output) == (code, "")
    assert said in error and "Round" not in error
    assert [each.name for each in Path().iterdir()] == ["river.csv"]


@pytest.mark.parametrize(
    ("library", "command_line"),
    [
        ("Pass missing=[-200, 5], or missing=[].", "Pass --missing -200 5, or --missing alone."),
        ("Pass dayfirst=True, or date_format=.", "Pass --dayfirst, or --date-format."),
        ("Pass decimal=',' or seed=3.", "Pass --decimal ',' or --seed 3."),
        ("'site=3' and soil=clay", "'site=3' and soil=clay"),
    ],
)
def test_keywords_become_flags(library, command_line):
    assert as_flags(library) == command_line
