"""The gentle layer's scale must leave room for a strong line."""

import numpy as np
import pytest

from ocwprune.model.network import Architecture
from ocwprune.model.whitening import Whitening
from ocwprune.sampling.gentle import gentle_optimum
from ocwprune.sampling.optimiser import Task


@pytest.mark.parametrize("seed", range(10))
def test_the_prior_holds_back_no_trait_by_half_a_standard_error(seed):
    rng, site, noise = np.random.default_rng(seed), np.repeat(np.arange(25), 24), 0.2
    x = np.vstack([rng.normal(size=25)[site], rng.normal(size=(2, 600))])
    y = 0.35 * x[0] + 0.15 * x[1] + 0.2 * np.tanh(x[2])
    y += noise * (rng.normal(size=25)[site] + rng.normal(size=600))
    # A site's mean has 25 times the variance that independent rows would give it.
    errors = Whitening.scaling(np.ones(600)).shrinking(site, np.full(600, 24**-0.5), [0.8] * 25)
    fit = gentle_optimum(Task(x, y, Architecture(), errors), rng)
    lines = errors.apply(np.vstack([x, np.ones(600)]))
    missed = np.linalg.lstsq(lines.T, errors.apply(y - fit.output))[0][0]
    assert abs(missed) < 0.5 * fit.noise * np.sqrt(np.linalg.inv(lines @ lines.T)[0, 0])
