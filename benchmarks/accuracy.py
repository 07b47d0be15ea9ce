"""How often each selector finds exactly the true inputs.

Seeds below 1000 are for development. Published figures use fresh ones, from `--first`.
"""

import argparse
import time

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks import problems
from benchmarks.contenders import PEERS, peer_matrix, run_ours, run_selector


def trial(selector, problem, seed, iterations):
    case = problems.make(problem, seed)
    start = time.perf_counter()
    if selector in PEERS:
        found, converged = run_selector(selector, case, seed), np.nan
    else:
        result = run_ours(selector, case, seed, iterations=iterations)
        found, (r_hat, ess) = set(result.selected) - case.neutral, result.network.convergence
        converged = (r_hat <= 1.01).all() and (ess >= 400).all()
    seconds = time.perf_counter() - start
    missed, false = case.truth - found, found - case.truth
    spurious = len(set(peer_matrix(case)[2])) - len(case.truth)
    recall = 1 - len(missed) / len(case.truth) if case.truth else 1.0
    return {
        "selector": selector,
        "problem": problem,
        "exact": 100.0 * (found == case.truth),
        "any_false": 100.0 * bool(false),
        "missed": len(missed),
        "false": len(false),
        "selection_accuracy": 0.7 * recall + 0.3 * (1 - len(false) / spurious),
        "converged": 100.0 * converged,
        "seconds": seconds,
        "errors": f"{seed}: -{sorted(missed)} +{sorted(false)}" if missed or false else "",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=["classic"], help="suites or problems")
    parser.add_argument("--selectors", nargs="+", default=["effects"])
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--iterations", type=int, help="short chains, for many seeds")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--errors", action="store_true", help="list each wrong selection")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    names = problems.expand(arguments.problems)
    for selector in arguments.selectors:
        trials = (
            delayed(trial)(selector, name, seed, arguments.iterations)
            for name in names
            for seed in seeds
        )
        table = pd.DataFrame(Parallel(arguments.jobs)(trials))
        means = table.groupby("problem", sort=False).mean(numeric_only=True)
        means.loc["mean"] = means.mean()
        print(
            f"\n{selector}, seeds {seeds[0]} to {seeds[-1]}\n{means.round(2).to_string()}",
            flush=True,
        )
        if arguments.errors:
            for problem, errors in table[table["errors"] != ""].groupby("problem")["errors"]:
                print(problem, *errors, sep="  ")


if __name__ == "__main__":
    main()
