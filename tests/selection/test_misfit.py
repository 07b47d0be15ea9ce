"""Residuals flatter a network whose errors last."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from ocwprune.model.network import Architecture
from ocwprune.sampling.optimiser import Task, optimise
from ocwprune.sampling.sizing import linear_weights
from ocwprune.selection.misfit import held_out_variance


@pytest.mark.parametrize("seed", range(10))
def test_one_step_finds_most_of_the_error_that_real_refits_add(seed):
    series = lfilter([0.2], [1, -0.98], np.random.default_rng(seed).normal(size=(5, 500)))
    task = Task(series[:4], 0.3 * series[0] + 0.1 * series[4], Architecture())
    fit, left = optimise(task, linear_weights(task)), []
    for block in np.split(np.arange(500), 5):
        rest = replace(task, x=np.delete(task.x, block, axis=1), y=np.delete(task.y, block))
        left.append((task.y - task.output(optimise(rest, fit.weights).weights))[block])
    # One step is exact only while the node stays straight.
    seen, real = np.var(task.y - fit.output), np.var(left)
    assert abs(held_out_variance(fit) - real) < (real - seen) / 2
