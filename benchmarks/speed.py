"""Each interface beside its best alternative, timed side by side on all cores."""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from io import BytesIO
from os import environ
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import ocwprune as op
from benchmarks import problems
from benchmarks.contenders import peer_matrix, run_selector, sequential
from benchmarks.problems.parts import Case
from benchmarks.records.packaged import fulda_forecast

PLOTS = ("forest", "lag_map", "response", "path", "hinton", "network", "fit", "residuals")


def timed(call, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def case_of(name, seed):
    if name != "fulda":
        return problems.make(name, seed)
    record = fulda_forecast()
    lags = record.options["lags"]
    lags["y"] = lags.pop(record.target)
    return Case(record.table.rename(columns={record.target: "y"}), set(), {"lags": lags})


def against_boruta(seed):
    for name in [*problems.SUITES["classic"], "fulda"]:
        case = case_of(name, seed)
        ours = timed(partial(run_selector, "effects", case, seed, None))
        theirs = timed(partial(run_selector, "boruta", case, seed, -1))
        print(
            f"{name:12} {ours:6.2f} s, Boruta {theirs:6.1f} s: {theirs / ours:5.1f} times",
            flush=True,
        )


def backward(seed):
    case = case_of("ar9", seed)
    x, y, _ = peer_matrix(case)
    hidden = op.select(x, y, method="backward", seed=seed, progress=False).rounds[0].hidden
    ours = timed(partial(run_selector, "backward", case, seed, None))
    options = {"hidden": hidden, "direction": "backward"}
    theirs = timed(partial(sequential, x, y, seed, -1, **options))
    print(f"backward ({hidden=}) {ours:.1f} s, sklearn {theirs:.1f} s: {theirs / ours:.1f} times")


def start_up(seed):
    def command(*words, **options):
        return partial(
            subprocess.run, [sys.executable, *words], capture_output=True, check=True, **options
        )

    demo = ("-m", "ocwprune", "demo")
    pymc, warm = timed(command("-c", "import pymc"), 5), timed(command(*demo), 5)
    with tempfile.TemporaryDirectory() as empty:
        caches = {"NUMBA_CACHE_DIR": empty, "PYTENSOR_FLAGS": f"base_compiledir={empty}"}
        cold = timed(command(*demo, env=environ | caches))
    usage = timed(command("-m", "ocwprune", "--help"), 5)
    print(f"import pymc {pymc:.2f} s; demo {warm:.2f} s: {warm / pymc:.1f} times", end="; ")
    print(f"first demo {cold:.0f} s; --help {usage:.2f} s")


def draw(result, plot):
    getattr(result.plot, plot)().savefig(BytesIO())
    plt.close("all")


def afterwards(seed):
    for name in ("ar9", "fulda"):
        case = case_of(name, seed)
        select = partial(op.select, case.table, "y", seed=seed, progress=False, **case.options)
        result = select()
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder, "run.nc")
            times = {
                "select": timed(select),
                "predict": timed(partial(result.predict, case.table), 3),
                "save": timed(partial(result.save, saved), 3),
                "load": timed(partial(op.load, saved), 3),
                "slowest plot": max(timed(partial(draw, result, plot), 3) for plot in PLOTS),
                "report": timed(partial(result.report, saved.with_suffix(".html")), 3),
            }
        print(name, *(f"{label} {value:.2f} s" for label, value in times.items()), sep=", ")


def selector(seed):
    x, y, _ = peer_matrix(case_of("ar9", seed))
    function = timed(partial(op.select, x, y, seed=seed, progress=False), 5)
    wrapped = timed(partial(op.InputSelector(random_state=seed).fit, x, y), 5)
    print(f"select {function:.2f} s, InputSelector.fit {wrapped:.2f} s")


PARTS = {each.__name__: each for each in (against_boruta, backward, start_up, afterwards, selector)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    run_selector("effects", case_of("red_noise", 0), 0)  # warm
    for part in arguments.parts:
        PARTS[part](arguments.seed)


if __name__ == "__main__":
    main()
