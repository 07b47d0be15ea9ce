"""Held-out skill on real records, beside the usual tools of each field."""

import argparse
import time
import warnings
from dataclasses import fields
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import ocwprune as op
from benchmarks.peers import PEERS
from benchmarks.planted import jaccard
from benchmarks.records import readers
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.data.rebuild import build_inputs, target_values
from ocwprune.results.skill import skill


def candidates(record):
    """Return what the selection is offered, bar the trend; the target; and the complete rows."""
    names = {each.name for each in fields(DataOptions)} & set(record.options)
    options = DataOptions(**{name: record.options[name] for name in names})
    recipe = prepare(record.training, record.target, options).recipe
    wanted = [each.name for each in recipe.candidates if each.kind != "trend"]
    x, y = build_inputs(recipe, record.table, wanted)[1].T, target_values(recipe, record.table)
    return x, y, np.isfinite(x).all(axis=1) & np.isfinite(y)


def ours(read, seed):
    record = read()
    _, y, complete = candidates(record)
    start = time.perf_counter()
    result = op.select(
        record.training, record.target, seed=seed, progress=False, cores=1, **record.options
    )
    seconds = time.perf_counter() - start
    blocks = result.skill()
    skill_seconds = time.perf_counter() - start - seconds
    with warnings.catch_warnings(action="ignore", category=op.ExtrapolationWarning):
        predicted = result.predict(record.table)
    mean, (r_hat, ess) = predicted["mean"].to_numpy(), result.network.convergence
    scored, fitted = complete & record.held_out, np.isfinite(mean + y) & ~record.held_out
    inside = ((predicted["lower"] <= y) & (y <= predicted["upper"])).to_numpy()
    scores = skill(y[scored], mean[scored])
    return frozenset(result.selected), {
        "nse": scores["NSE"],
        "kge": scores["KGE"],
        "coverage": inside[scored].mean(),
        "bias": np.mean(mean[scored] - y[scored]) / y[fitted].std(),
        "blocks_nse": blocks.loc["network", "nse"],
        "fitted_nse": skill(y[fitted], mean[fitted])["NSE"],
        "fitted_ratio": mean[fitted].mean() / y[fitted].mean(),
        "r_hat": r_hat.max() if r_hat.size else np.nan,
        "ess": ess.min() if ess.size else np.nan,
        "inputs": len(result.selected),
        "seconds": seconds,
        "skill_seconds": skill_seconds,
    }


def theirs(read):
    record = read()
    x, y, complete = candidates(record)
    scored, training = complete & record.held_out, complete & ~record.held_out
    with warnings.catch_warnings(action="ignore"):
        means = {peer.__name__: peer(record, x, y, training) for peer in PEERS[record.kind]}
    return {name: skill(y[scored], mean[scored])["NSE"] for name, mean in means.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("records", nargs="*", default=["*"], help="names or patterns")
    parser.add_argument("--folder", type=Path, help="of the records that no package holds")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    chosen = {
        name: read
        for name, read in readers(arguments.folder).items()
        if any(fnmatch(name, each) for each in arguments.records)
    }
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    runs = iter(Parallel(-1)(delayed(ours)(read, s) for read in chosen.values() for s in seeds))
    peers, rows = Parallel(-1)(delayed(theirs)(read) for read in chosen.values()), {}
    for name, others in zip(chosen, peers, strict=True):
        selected, scores = zip(*(next(runs) for _ in seeds), strict=True)
        agreement = jaccard(selected) if len(seeds) > 1 else np.nan
        rows[name] = pd.DataFrame(scores).mean().to_dict() | {"agreement": agreement} | others
    table = pd.DataFrame(rows).T
    if (mites := table.index.str.startswith("mites/")).any():
        table.loc["mites, median"] = table[mites].median()
    print("Means over seeds. Bias is in standard deviations, and the peers' columns are NSE.")
    print(table.to_string(float_format="{:.2f}".format, na_rep=""))


if __name__ == "__main__":
    main()
