import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocwprune.data.scaling import TRANSFORMS, input_scale, target_scale


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.integers(0, 999),
    st.sampled_from(TRANSFORMS),
    st.sampled_from([1e-9, -1, 1e9]),
    st.booleans(),
)
def test_a_scale_rises_and_turns_back(seed, transform, unit, dry):
    values = np.random.default_rng(seed).lognormal(0, 1.5, 200)
    values = unit * (np.maximum(values - 1, 0) if dry else values)
    scale = input_scale(values, transform)
    assert scale.forward(values).std() == pytest.approx(1)
    beyond = np.linspace(values.min() - np.ptp(values), values.max() + np.ptp(values), 51)
    scaled = scale.forward(beyond)
    assert (np.diff(scaled) > 0).all()
    np.testing.assert_allclose(scale.inverse(scaled), beyond, atol=1e-8 * np.ptp(values))
    slope = (scale.inverse(scaled + 1e-5) - scale.inverse(scaled - 1e-5)) / 2e-5
    np.testing.assert_allclose(scale.stretch(scaled), slope, rtol=1e-3)


def test_floods_come_within_the_networks_reach():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 4000))
    flow = np.maximum(np.exp(1.8 * x[0] + 0.3 * rng.normal(size=4000)) - 1, 0)
    assert (flow.max() - flow.mean()) / flow.std() > 15
    assert target_scale(flow, "auto", x).forward(flow).max() < 7


def test_a_hump_with_even_noise_is_left_as_it_is():
    x, noise = np.random.default_rng(0).uniform(-2, 2, (2, 500))
    assert target_scale(x**2 + 0.1 * noise, "auto", [x]).kind == "none"


@pytest.mark.parametrize("seed", range(30))
def test_spikes_on_both_sides_leave_the_ordinary_readings_apart(seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=600) + (rng.random(600) < 0.03) * rng.normal(0, 60, 600)
    low, high = np.quantile(input_scale(values, "auto").forward(values), [0.1, 0.9])
    assert high - low > 1
