import numpy as np
import pytest

from ocwprune.model.importance import importances, profile_grid
from ocwprune.model.weights import Weights

FIRST, BIAS, SECOND = (
    np.array([[1.0, -2.0], [3.0, 0.5]]),
    np.array([0.1, -0.2]),
    np.array([2.0, -1.0]),
)
X = np.random.default_rng(0).normal(size=(2, 40))


def network(a, b):
    return np.tanh(np.stack(np.broadcast_arrays(a, b), axis=-1) @ FIRST + BIAS) @ SECOND


def profile(column):
    along, held = (
        np.percentile(X[column], range(101)),
        np.percentile(X[1 - column], range(0, 101, 25)),
    )
    curves = [network(*(along, level)[:: 1 - 2 * column]) for level in held]
    return np.ptp(np.median(curves, axis=0))


SLOPES = np.array([network(X[0] + 1e-6, X[1]), network(X[0], X[1] + 1e-6)]) - network(*X)
BY_HAND = {
    "connection weight": [4.0, 5.5],
    "modified connection weight": np.tanh(FIRST) @ SECOND,
    "garson": [2 * 0.25 + 0.8, 2 * 0.75 + 0.2],
    "profile": [profile(0), profile(1)],
    "partial derivatives": np.sqrt((SLOPES**2).mean(axis=1)),
}


@pytest.mark.parametrize("measure", BY_HAND)
def test_each_measure_follows_its_definition(measure):
    found = importances(Weights.join(FIRST, BIAS, SECOND, 0.3), X, profile_grid(X))[measure]
    expected = np.array(BY_HAND[measure])
    np.testing.assert_allclose(found, 100 * expected / np.abs(expected).sum(), rtol=1e-5)
