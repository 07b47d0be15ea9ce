"""How often the final 95% intervals hold the true effect of a kept input."""

import argparse

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import ocwprune as op
from benchmarks import problems
from benchmarks.problems.skewed import KINDS, skewed

TRUE_SLOPES = {
    "ar1": lambda t: {"y[t-1]": 0.9},
    "ar9": lambda t: {"y[t-1]": 0.3, "y[t-4]": -0.6, "y[t-9]": -0.5},
    "nl": lambda t: {"x2": 2 * t.x2, "x6": -np.sin(t.x6), "x9": 0.35 * np.cos(t.x9)},
    "product": lambda t: {"x1": t.x2, "x2": t.x1, "x3": 0.5},
    "red_noise": lambda t: {"x1": 1, "x2": 1.4 / np.cosh(2 * t.x2) ** 2},
    "lakes": lambda t: {"x1": 1.2, "x5": 0.5, "x6": 1 / np.cosh(t.x6) ** 2},
}


def trial(name, seed):
    if name in KINDS:
        case = skewed(name, seed)
        truth = case.effects()
    else:
        case = problems.make(name, seed)
        truth = {kept: np.mean(slope) for kept, slope in TRUE_SLOPES[name](case.table).items()}
    result = op.select(case.table, "y", seed=seed, progress=False, cores=1, **case.options)
    return [
        {
            "problem": name,
            "input": "category" if kept == "soil" else "number",
            "covered": row.effect_lower <= effect <= row.effect_upper,
            "too_low": row.effect_upper < effect,
        }
        for kept, effect in truth.items()
        if (row := result.summary().loc[kept]).selected
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="*", default=[*TRUE_SLOPES, *KINDS])
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    trials = Parallel(-1)(delayed(trial)(name, s) for name in arguments.problems for s in seeds)
    table = pd.DataFrame([row for rows in trials for row in rows])
    by_input = table.groupby(["problem", "input"], sort=False)
    print(by_input.mean().round(3).assign(cases=by_input.size()).to_string())
    print(f"all: {table['covered'].mean():.3f} of {len(table)}")


if __name__ == "__main__":
    main()
