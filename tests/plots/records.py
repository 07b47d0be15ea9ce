"""Small selections that the tests of the plots and of the report share. Each runs once."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import ocwprune as op
from ocwprune.data.examples import ar9

LONG = "_a name that goes on " + "and on " * 12
KINDS = ("river", "nothing", "everything", "presence", "count", "sites", "backward", "kingston")


def river_table() -> pd.DataFrame:
    rng, days = np.random.default_rng(0), pd.date_range("2001", periods=600)
    names = ["rain", "$x^$", "<b>", LONG]
    table = pd.DataFrame(rng.normal(size=(600, 4)), days, names).assign(
        wind=rng.uniform(0, 360, 600), soil=rng.choice(["clay", "$s_$"], 600, p=[0.6, 0.4]), fixed=1
    )
    table["rain"] *= 10
    table["Q m3/s"] = (
        20
        + table["rain"].shift(1) * (0.2 + 0.1 * table["$x^$"])
        - 2 * (table["soil"] != "clay")
        + np.sin(np.radians(table["wind"]))
        + np.cos(2 * np.pi * np.arange(600) / 365)
        + rng.normal(0, 0.4, 600)
    )
    return table.drop(days[300:330])


@cache
def selection(kind: str) -> op.Result:
    rng = np.random.default_rng(1)
    plain = pd.DataFrame(rng.normal(size=(200, 3)), columns=["a", "b", "°C"])
    a, noise = plain["a"], rng.normal(0, 0.3, 200)
    present = np.where(rng.random(200) < 1 / (1 + np.exp(-3 * a)), "present", "absent")
    quick = {"warmup": 3000, "iterations": 5000, "keep": "a", "schedule": [0.5, 0.95], "hidden": 1}
    cases = {
        "river": (river_table(), {"lags": {"rain": 2}, "circular": ["wind"], "hidden": 4}),
        "nothing": (plain.assign(y=noise), {}),
        "everything": (plain[["a", "b"]].assign(y=a + plain["b"] ** 2 + noise), {}),
        "presence": (plain.assign(y=present), {"ordered": False}),
        "count": (plain.assign(y=rng.poisson(np.exp(1 + 0.7 * a))), {"family": "count"}),
        "sites": (plain.assign(gauge=np.repeat(["p", "q"], 100), y=a + noise), {"site": "gauge"}),
        "backward": (ar9(200), {"lags": 4, "method": "backward"}),
        "kingston": (plain.assign(y=a + noise), {"method": "kingston", **quick}),
        "wide": (pd.DataFrame(rng.normal(size=(200, 100))).assign(y=lambda t: t[7] + noise), {}),
    }
    table, options = cases[kind]
    return op.select(table, table.columns[-1], seed=1, cores=1, progress=False, **options)


def with_borderline(result: op.Result, *names: str) -> op.Result:
    outcome = result.final.outcome
    outcome = replace(outcome, evidence=replace(outcome.evidence, borderline=names))
    rounds = list(result.rounds)
    rounds[result.record.final] = replace(result.final, outcome=outcome)
    return op.Result(replace(result.record, rounds=tuple(rounds)))
