"""How often a column of noise, planted in a real record, is selected."""

import argparse
from collections import Counter
from itertools import combinations

import numpy as np
from joblib import Parallel, delayed

import ocwprune as op
from benchmarks.problems.parts import red
from benchmarks.records.packaged import RECORDS

PLANTED = {"white", "red", "slow", "skewed"}


def selected(name, seed, plant, iterations):
    record = RECORDS[name]()
    table = record.table
    if plant:
        rng, rows = np.random.default_rng(seed), len(table)
        noise = {"white": rng.normal(size=rows), "red": red(rng, rows, 0.9)}
        table = table.assign(**noise, skewed=rng.lognormal(0, 1, rows), slow=red(rng, rows, 0.995))
    options = {"seed": seed, "progress": False, "cores": 1, "iterations": iterations}
    result = op.select(table, record.target, **options, **record.options)
    return frozenset(result.selected)


def jaccard(sets):
    return np.mean([len(a & b) / len(a | b) if a | b else 1 for a, b in combinations(sets, 2)])


def stability(name, seeds, iterations):
    planted, plain = (
        Parallel(-1)(delayed(selected)(name, seed, plant, iterations) for seed in some)
        for plant, some in ((True, seeds), (False, seeds[:10]))
    )
    fooled = sum(bool(each & PLANTED) for each in planted)
    print(f"\n{name}: planted noise kept in {fooled} of {len(planted)} runs")
    print(f"mean Jaccard index {jaccard(plain):.2f} over {len(plain)} seeds", end="; ")
    print(f"{jaccard([each - PLANTED for each in planted]):.2f} with other noise planted each time")
    print(dict(Counter(name for each in plain for name in each).most_common()), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="*", default=["fulda", "lumod_2", "sunspots", "ozone"])
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--iterations", type=int, help="short chains, for many seeds")
    arguments = parser.parse_args()
    for name in arguments.records:
        seeds = range(arguments.first, arguments.first + arguments.seeds)
        stability(name, seeds, arguments.iterations)


if __name__ == "__main__":
    main()
