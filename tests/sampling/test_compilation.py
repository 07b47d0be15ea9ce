import subprocess
import sys

import numpy as np

import ocwprune as op
from ocwprune.compiled import on_compiling
from ocwprune.data.examples import ar9

SCRIPT = """
import ocwprune as op
from ocwprune.compiled import on_compiling
from ocwprune.data.examples import ar9

with on_compiling(lambda: print("compiled")):
    print(op.select(ar9(), "x", lags=10, seed=1, progress=False).selected)
"""


def test_later_rounds_and_other_sizes_compile_nothing():
    op.select(ar9(), "x", lags=10, seed=1, progress=False)
    x = np.random.default_rng(0).normal(size=(150, 4))
    heard = []
    with on_compiling(lambda: heard.append(True)):
        sizes = [
            len(op.select(x[:, :3], y, seed=1, progress=False).selected)
            for y in (x[:, 3], x[:, 0] ** 2 + 0.3 * x[:, 3], x.sum(axis=1))
        ]
    assert len(set(sizes)) == 3 and not heard


def test_a_second_process_reuses_the_compilation():
    for _ in range(2):
        printed = subprocess.run(
            [sys.executable, "-c", SCRIPT], capture_output=True, text=True
        ).stdout
    assert "x[t-4]" in printed and "compiled" not in printed
