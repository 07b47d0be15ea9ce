"""The screen's score tests, and its short cuts for crowded and for wide tables."""

import numpy as np
import pandas as pd
import pytest

import ocwprune as op
from ocwprune.selection.screen.battery import PartnerCurves, battery
from ocwprune.selection.screen.shapes import OwnCurves


def assert_finds(truth, x, y):
    """One false input is allowed, as alpha lets one into a run in twenty."""
    selected = set(op.select(x, y, seed=1, progress=False).selected)
    assert truth <= selected and len(selected - truth) <= 1


@pytest.mark.parametrize("rows", [40, 150, 2000])
@pytest.mark.parametrize("kept", [0, 1, 6])
def test_a_units_families_never_spend_more_than_its_alpha(rows, kept):
    rng = np.random.default_rng(0)
    own = OwnCurves(*(rng.normal(size=(count, rows)) for count in (1, 1, 1, 6, 12, 4, 4)))
    sizes = PartnerCurves(1, 1, 2, kept, kept, 2 * kept, kept)
    partners = np.concatenate([np.ones((1, rows)), rng.normal(size=(sum(sizes) - 1, rows))])
    terms, families = battery(own, partners, sizes)
    assert 0.6 < families.shares.sum() <= 1
    assert families.members.any(axis=0).all()
    np.testing.assert_array_equal(terms[families.members[0]], own.line)


def test_a_crowded_set_keeps_inputs_that_work_only_as_a_whole():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 16))
    x[:, 12] = x[:, 9:12].sum(axis=1) + 0.03 * rng.normal(size=600)
    balance = x[:, 12] - x[:, 9:12].sum(axis=1)
    y = x[:, :9].sum(axis=1) + 15 * balance + 0.5 * rng.normal(size=600)
    assert_finds({f"x{k}" for k in range(13)}, x, y)


def test_a_wide_table_finds_curves_that_no_shortlist_of_lines_would():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 90))
    y = 3 * x[:, 5] + 2 * x[:, 40] + 0.4 * x[:, 70] ** 2 + 0.3 * rng.normal(size=500)
    assert_finds({"x5", "x40", "x70"}, x, y)


def test_a_noise_free_map_keeps_no_lag_to_patch_the_networks_misfit():
    y = [0.03, 0.07]
    for _ in range(600):
        y.append(1 - 1.4 * y[-1] ** 2 + 0.3 * y[-2])
    result = op.select(pd.DataFrame({"y": y[100:]}), lags=8, seed=1, progress=False)
    assert result.selected == ["y[t-1]", "y[t-2]"]


@pytest.mark.parametrize("seed", range(10, 15))
def test_a_chaotic_maps_lag_is_neither_swapped_nor_joined_by_the_next(seed):
    rng = np.random.default_rng(seed)
    y = [rng.uniform(0.5, 1.5)]
    for _ in range(500):
        y.append(y[-1] * np.exp(3 * (1 - y[-1]) + 0.1 * rng.normal()))
    result = op.select(pd.DataFrame({"y": y[100:]}), lags=6, seed=seed, progress=False, alpha=0.005)
    assert result.selected == ["y[t-1]"]
