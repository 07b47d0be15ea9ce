"""On real records: planted noise, agreement between seeds, and held-out prediction."""

import argparse
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import ocwprune as op
from benchmarks.problems.parts import red
from benchmarks.records import RECORDS
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.results.skill import skill

PLANTED = {"white", "red", "skewed"}


def selected(name, seed, plant):
    table, target, lags = RECORDS[name]()
    if plant:
        rng, rows = np.random.default_rng(seed), len(table)
        noise = {"white": rng.normal(size=rows), "red": red(rng, rows, 0.9)}
        table = table.assign(**noise, skewed=rng.lognormal(0, 1, rows))
    return frozenset(
        op.select(table, target, lags=lags, seed=seed, progress=False, cores=1).selected
    )


def jaccard(sets):
    return np.mean([len(a & b) / len(a | b) if a | b else 1 for a, b in combinations(sets, 2)])


def stability(name, seeds):
    planted, plain = (
        Parallel(-1)(delayed(selected)(name, seed, plant) for seed in some)
        for plant, some in ((True, seeds), (False, seeds[:10]))
    )
    fooled = sum(bool(each & PLANTED) for each in planted)
    print(f"\n{name}: planted noise kept in {fooled} of {len(planted)} runs")
    print(f"mean Jaccard index {jaccard(plain):.2f} over {len(plain)} seeds", end="; ")
    print(f"{jaccard([each - PLANTED for each in planted]):.2f} with other noise planted each time")
    print(dict(Counter(name for each in plain for name in each).most_common()), flush=True)


def held_out(name, seed):
    """Fit on the first three quarters, and predict one step ahead through the last."""
    table, target, lags = RECORDS[name]()
    split = len(table) * 3 // 4
    design = prepare(table, target, DataOptions(lags=lags, calendar=False))
    x = np.column_stack([design.x.T, np.ones(len(table))])
    training = np.flatnonzero(np.isfinite(x[:split]).all(axis=1))
    observed = design.y[split:]
    means = {
        "linear": x[split:] @ np.linalg.lstsq(x[training], design.y[training])[0],
        "persistence": design.y[split - 1 : -1],
    }
    rows = {label: skill(observed, mean) for label, mean in means.items()}
    for label, keep in (("unpruned", list(lags)), ("pruned", [])):
        result = op.select(table[:split], target, lags=lags, keep=keep, seed=seed, progress=False)
        forecast = result.predict(table)[split:]
        inside = ((forecast["lower"] <= observed) & (observed <= forecast["upper"])).to_numpy()
        rows[label] = skill(observed, forecast["mean"].to_numpy()) | {
            "coverage": inside.mean(),
            "top tenth forecast": inside[forecast["mean"] > forecast["mean"].quantile(0.9)].mean(),
            "top tenth observed": inside[observed > np.quantile(observed, 0.9)].mean(),
        }
    print(
        f"\n{name}, held out, seed {seed}\n{pd.DataFrame(rows).T.round(3).to_string()}", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="*", default=list(RECORDS))
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.records:
        if arguments.seeds > 1:
            stability(name, range(arguments.first, arguments.first + arguments.seeds))
        if name != "ozone":
            held_out(name, arguments.first)


if __name__ == "__main__":
    main()
