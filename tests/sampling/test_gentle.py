"""The gentle layer's scale must leave room for a strong line."""

import numpy as np
import pytest

from ocwprune.model.network import Architecture
from ocwprune.sampling.gentle import gentle_optimum
from ocwprune.sampling.optimiser import Task


@pytest.mark.parametrize("seed", range(10))
def test_the_prior_holds_back_no_line_by_half_a_standard_error(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(3, 40))
    y = 0.45 * x[0] + 0.2 * rng.normal(size=40)
    fit = gentle_optimum(Task(x, y, Architecture()), rng)
    lines = np.c_[x.T, np.ones(40)]
    missed = np.linalg.lstsq(lines, y - fit.output)[0][0]
    assert abs(missed) < 0.5 * 0.2 * np.sqrt(np.linalg.inv(lines.T @ lines)[0, 0])
