"""The paper's schedule on made-up draws, and then on real ones."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import ndtri

import ocwprune as op
from ocwprune.api import check_options
from ocwprune.data.examples import ar9, sunspots
from ocwprune.data.prepare import prepare
from ocwprune.selection.controller import run_rounds
from ocwprune.selection.problem import Problem
from ocwprune.selection.rules import RULES

NORMAL = ndtri((np.arange(20_000) + 0.5) / 20_000)


def just_inside(mass):
    """Return the mean of a unit normal whose HDI first holds 0 at this step of the schedule."""
    return ndtri(0.5 + (mass - 0.025) / 2)


def made_up_rounds(means_by_round, keep=(), **options):
    x = np.random.default_rng(0).normal(size=(50, 5))
    settings = check_options(method="kingston", **options)[1]
    means = iter(means_by_round)

    def fit_round(plan, rng):
        return SimpleNamespace(
            plan=plan,
            columns=plan.inputs,
            noise=NORMAL,
            draws=SimpleNamespace(ocw=NORMAL[:, None] + next(means)),
            columns_of=lambda unit: [plan.inputs.index(name) for name in unit],
            record=lambda number, outcome: SimpleNamespace(level=outcome.level, outcome=outcome),
        )

    rule = RULES["kingston"](Problem.scale(prepare(x[:, :4], x[:, 4]), settings, keep))
    return [(each.level, each.outcome.pruned) for each in run_rounds(rule, fit_round)]


def test_the_interval_widens_until_it_prunes_and_never_narrows():
    first = [just_inside(0.3), -just_inside(0.3), 1.5, 5]
    assert made_up_rounds([first, [0, 5], [5]]) == [(0.3, ("x0", "x1")), (0.3, ("x2",)), (0.95, ())]


def test_keep_groups_and_schedule_are_honoured():
    rounds = made_up_rounds(
        [[0, 0, 5, 0], [0, 0, 5]], ["x0"], groups=[["x1", "x2"]], schedule=[0.5, 0.8]
    )
    assert rounds == [(0.5, ("x3",)), (0.8, ())]


def test_the_defaults_are_the_papers():
    result = op.select(sunspots(), "sunspots", lags=3, method="kingston", seed=1, progress=False)
    settings, history = result.settings, result.history()
    assert (settings.hidden, settings.chains, settings.warmup) == (2, 1, 30_000)
    assert result.rounds[0].iterations == 100_000 and "trend" not in result.summary().index
    assert history["hdi_mass"].is_monotonic_increasing and history["hdi_mass"].iloc[-1] == 0.95
    np.testing.assert_allclose(history["hdi_mass"] + history["significance"], 1)
    kept = result.summary().loc[result.selected]
    assert (kept["ocw_lower"] * kept["ocw_upper"] > 0).all()


@pytest.mark.parametrize(
    "options",
    [
        {"activation": "logistic", "bound": 6, "chains": 2},
        {"sampler": "nuts", "chains": 1, "iterations": 200, "warmup": 200, "schedule": [0.95]},
    ],
)
def test_other_settings_find_the_strong_lags(options):
    lags = {"x": [1, 4, 9]}
    result = op.select(
        ar9(), "x", lags=lags, method="kingston", hidden=1, seed=1, progress=False, **options
    )
    assert result.selected == ["x[t-1]", "x[t-4]", "x[t-9]"]
    assert np.abs(result.final.weights.flat).max() <= options.get("bound", 3)
