import io
import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr

import ocwprune as op

RECIPE = "--target Q --lags rain=3 --seed 1 --cores 1 --no-calendar"


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_demo_finds_the_papers_lags(cli):
    code, output, error = cli("demo --cores 1")
    assert code == 0 and "for x: x[t-1], x[t-4], x[t-9]." in output
    assert "pruned" in output and "Round 1" in error


def test_the_sunspot_file_is_the_sunspot_demo(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("spots.csv").write_text(files("ocwprune.data").joinpath("sunspots.csv").read_text())
    line = "select spots.csv --target sunspots --lags 12 --seed 1"
    read, shipped = (strict(cli(f"{each} --cores 1 --json")[1]) for each in (line, "demo sunspots"))
    assert read["selected"] == shipped["selected"] and "sunspots[t-1]" in read["selected"]


def test_select_then_predict_and_report(record, cli):
    code, output, error = cli(f"select river.csv {RECIPE} --out run.nc --json --quiet")
    assert (code, error) == (0, "")
    assert strict(output)["selected"] == op.load("run.nc").selected == ["rain[t-2]"]

    predicted = pd.read_csv(io.StringIO(cli("predict run.nc river.csv --interval 0.5")[1]))
    expected = op.load("run.nc").predict(record, 0.5)
    assert list(predicted) == ["time", *expected] and predicted["time"][0] == "2020-01-01"
    assert predicted["lower"].to_numpy() == pytest.approx(expected["lower"], nan_ok=True)

    assert cli("predict run.nc river.csv --out run.nc --force")[0] == 2
    assert cli("report run.nc")[:2] == (0, "run.html\n")
    assert "rain[t-2]" in Path("run.html").read_text()
    assert cli("report run.nc")[0] == 2


def test_an_output_is_replaced_only_on_request(record, cli):
    Path("run.nc").write_text("precious")
    code, _, error = cli(f"select river.csv {RECIPE} --out run.nc")
    assert code == 2 and "--overwrite" in error and Path("run.nc").read_text() == "precious"
    assert cli(f"select river.csv {RECIPE} --checkpoint run.nc")[0] == 1
    assert cli(f"select river.csv {RECIPE} --out run.nc --force")[0] == 0
    assert op.load("run.nc").target == "Q"


def test_joined_files_take_options_of_their_own(record, cli):
    record[["rain", "temp"]].rename(columns={"temp": "°C"}).to_csv("met.csv", encoding="cp1252")
    record["Q"].dropna().to_csv("flow.txt", header=False, date_format="%d/%m/%Y")
    own = "--for-file met* encoding=cp1252 --for-file flow.txt names=date,Q dayfirst=true"
    found = strict(cli(f"select met.csv flow.txt {RECIPE} {own} --json")[1])
    assert found["selected"] == ["rain[t-2]"] and found["summary"][-1]["input"] == "°C"


def test_steps_may_stand_for_dates(record, cli):
    record.assign(n=range(150)).drop(index=record.index[50:55]).to_csv("steps.csv", index=False)
    assert cli(f"select steps.csv {RECIPE} --step-column n --out run.nc")[0] == 0
    predicted = pd.read_csv(io.StringIO(cli("predict run.nc steps.csv")[1]), index_col="n")
    assert predicted.index[predicted["mean"].isna()].tolist() == [0, 1, 55, 56]


def test_names_stay_text_in_csv(record, cli):
    sites = {"=SUM(A1)": record, "@b": record + 0.01}
    stacked = pd.concat(sites, names=["+gauge"]).rename(columns={"temp": "=A1"})
    stacked.to_csv("sites.csv")
    assert cli(f"select sites.csv {RECIPE} --site +gauge --out run.nc --table t.csv")[0] == 0
    assert "'=A1" in pd.read_csv("t.csv")["input"].tolist()
    predicted = pd.read_csv(io.StringIO(cli("predict run.nc sites.csv")[1]))
    assert set(predicted["'+gauge"]) == {"'=SUM(A1)", "'@b"} and predicted["mean"].min() < 0


def test_batch_reports_failures_and_skips_finished_sites(record, cli):
    for site in ("01", "02", "03"):
        record[["rain", "temp"]].to_csv(f"met_{site}.csv")
    for site in ("01", "02"):
        record["Q"].to_csv(f"flow_{site}.csv")
    line = f"batch met_{{site}}.csv flow_{{site}}.csv {RECIPE} --out runs"
    code, output, error = cli(f"{line} --table t.csv --dataset d.nc --heatmap h.png")
    assert code == 3 and "01: rain[t-2]" in output and "flow_03.csv cannot be opened" in error
    assert set(pd.read_csv("t.csv", dtype=str)["site"]) == {"01", "02"}
    assert xr.load_dataset("d.nc")["selected"].sel(site="02", input="rain[t-2]")
    assert Path("h.png").read_bytes().startswith(b"\x89PNG")
    assert strict(cli(f"{line} --json")[1])["skipped"] == ["01", "02"]


def test_a_closed_pipe_is_silent(record):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "ocwprune", "demo", "--quiet"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")
