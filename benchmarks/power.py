"""The share of true inputs found on small straight-line tables, beside a Bonferroni GLM."""

import argparse
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from joblib import Parallel, delayed
from scipy.special import expit

import ocwprune as op

INPUTS, TRUE, ALPHA = 5, 2, 0.05
# Slopes at 70 rows, at which the GLM finds most of the true inputs but not all.
FAMILIES = {
    "gaussian": (0.45, sm.OLS, lambda rng, level: level + rng.normal(size=level.size)),
    "binary": (1.2, sm.Logit, lambda rng, level: 1.0 * (rng.random(level.size) < expit(level))),
    "count": (
        0.6,
        sm.NegativeBinomial,
        lambda rng, level: rng.poisson(np.exp(1 + level) * rng.gamma(1, 1, level.size)),
    ),
}


def trial(family, rows, seed):
    rng, (slope, model, observe) = np.random.default_rng([seed, rows]), FAMILIES[family]
    x = rng.normal(size=(rows, INPUTS))
    y = observe(rng, slope * np.sqrt(70 / rows) * x[:, :TRUE].sum(axis=1))
    with warnings.catch_warnings(action="ignore"):
        fit = model(y, sm.add_constant(x)).fit(disp=0)
    result = op.select(x, y, family=family, ordered=False, seed=seed, progress=False, cores=1)
    kept = {
        "ours": result.summary()["selected"],
        "glm": fit.pvalues[1 : 1 + INPUTS] < ALPHA / INPUTS,
    }
    found = {name: np.mean(each[:TRUE]) for name, each in kept.items()}
    false = {f"{name}_false": np.any(each[TRUE:]) for name, each in kept.items()}
    return {"family": family, "rows": rows} | found | false


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(FAMILIES))
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    cases = [
        (name, rows, seed) for name in arguments.families for rows in (70, 200) for seed in seeds
    ]
    table = pd.DataFrame(Parallel(-1)(delayed(trial)(*each) for each in cases))
    means = table.groupby(["family", "rows"], sort=False).mean()
    print(means.assign(ratio=means["ours"] / means["glm"]).round(2).to_string())


if __name__ == "__main__":
    main()
