"""Time and peak memory as rows and candidates grow. Each size runs in a process of its own."""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

import ocwprune as op
from benchmarks.problems.classic import friedman, red_noise
from benchmarks.problems.parts import Case, red


def murray(rng, rows=4000):
    """The size of the River Murray salinity problem: 16 persistent series, 10 lags of each."""
    x = red(rng, (16, rows), 0.97)
    y = (
        np.roll(x[0], 2)
        + 0.6 * np.tanh(np.roll(x[3], 5))
        - 0.4 * np.roll(x[7], 1) * np.roll(x[0], 2)
    )
    table = pd.DataFrame(x.T).add_prefix("s").assign(y=y + 0.2 * red(rng, rows, 0.8))
    lags = {name: range(1, 11) for name in table.columns[:-1]}
    return Case(table, {"s0[t-2]", "s3[t-5]", "s7[t-1]"}, {"lags": lags})


SIZES = {
    "2000x20": lambda rng: friedman(rng, 20, 2000),
    "20000x20": lambda rng: friedman(rng, 20, 20_000),
    "2000x200": lambda rng: friedman(rng, 200, 2000),
    "4000x160": murray,
    "100000x30": lambda rng: friedman(rng, 30, 100_000),
}


def measure(size, seed, cores):
    op.select(red_noise(np.random.default_rng(0)).table, "y", progress=False)  # warm
    case = SIZES[size](np.random.default_rng(seed))
    start = time.perf_counter()
    result = op.select(case.table, "y", seed=seed, progress=False, cores=cores, **case.options)
    seconds = time.perf_counter() - start
    return {
        "size": size,
        "cores": cores,
        "seconds": round(seconds, 2),
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
        "exact": set(result.selected) == case.truth,
        "hidden": result.final.hidden,
        "sum of draws": result.final.weights.flat.sum(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=list(SIZES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cores", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        jobs = [
            pool.submit(measure, size, arguments.seed, cores)
            for size in arguments.sizes
            for cores in arguments.cores
        ]
        print(pd.DataFrame(job.result() for job in jobs).to_string(index=False))


if __name__ == "__main__":
    main()
