from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ocwprune.cli import main


@pytest.fixture
def record(tmp_path, monkeypatch):
    """Work in an empty folder that holds river.csv, in which Q follows rain two days before."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(1)
    days = pd.date_range("2020-01-01", periods=150, name="date")
    table = pd.DataFrame(rng.normal(size=(150, 2)), days, ["rain", "temp"])
    table["Q"] = table["rain"].shift(2) + rng.normal(0, 0.2, 150)
    table.to_csv(Path("river.csv"))
    return table


@pytest.fixture
def cli(capsys):
    """Run a command whose words hold no spaces; return its code, output and error output."""

    def run(line):
        return main(line.split()), *capsys.readouterr()

    return run
