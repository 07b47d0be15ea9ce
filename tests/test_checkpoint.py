import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import ocwprune as op
from ocwprune.cli import main
from ocwprune.data import examples

OPTIONS = {"lags": 10, "method": "kingston", "warmup": 2000, "iterations": 10_000, "cores": 1}
FLAGS = [f"--{name}={value}" for name, value in OPTIONS.items()]


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "ar9.csv"
    examples.ar9(rows=200).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def finished(series):
    path = series.with_name("finished.nc")
    op.select(op.read_table(series), "x", seed=1, progress=False, checkpoint=path, **OPTIONS)
    return path


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize(("name", "code"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_stopped_run_resumes_to_the_same_result(series, tmp_path, name, code):
    checkpoint = tmp_path / "checkpoint.nc"
    arguments = ["select", str(series), "--target=x", f"--checkpoint={checkpoint}", *FLAGS]
    with subprocess.Popen(
        [sys.executable, "-m", "ocwprune", *arguments, "--seed=1"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background would pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not checkpoint.exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(getattr(signal, name))
        output, error = process.communicate(timeout=60)
    assert (process.returncode, output) == (code, "") and "Traceback" not in error
    with pytest.raises(op.DataError, match="unfinished"):
        op.load(checkpoint)

    assert main([*arguments, f"--out={tmp_path / 'resumed.nc'}"]) == 0  # with the saved seed
    resumed = op.load(tmp_path / "resumed.nc")
    unbroken = op.select(op.read_table(series), "x", seed=1, progress=False, **OPTIONS)
    pd.testing.assert_frame_equal(resumed.history(), unbroken.history())
    pd.testing.assert_frame_equal(resumed.summary(), unbroken.summary(), check_exact=True)
    np.testing.assert_array_equal(resumed.final.effect, unbroken.final.effect)


@pytest.mark.parametrize(
    ("shift", "change", "said"),
    [
        (1e-6, {}, "other data"),
        (0, {"lags": 9}, "other data or candidates"),
        (0, {"seed": 2}, "seed=1, not 2"),
        (0, {"hidden": 3}, "hidden=2, not 3"),
        (0, {"keep": ["x[t-2]"]}, "keep="),
    ],
)
def test_other_data_or_settings_are_refused(series, finished, shift, change, said):
    before, table = finished.read_bytes(), op.read_table(series) + shift
    with pytest.raises(op.SettingsError, match=said):
        op.select(table, "x", progress=False, checkpoint=finished, **OPTIONS | change)
    assert finished.read_bytes() == before
