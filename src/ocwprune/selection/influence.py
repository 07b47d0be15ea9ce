"""Each whitened row's pull on an estimate, and the design effects that follow from it."""

import numpy as np
from scipy.signal import lfilter

from ocwprune.model.linear import orthonormal
from ocwprune.selection.design_effect import DesignEffect
from ocwprune.selection.problem import Problem
from ocwprune.selection.quick_fit import QuickFit
from ocwprune.selection.response import Response

_DRAWS = 250  # about as many as are independent
_CORRECTIONS = 5  # of the persistence, on which its own bias depends


def on_trends(quick: QuickFit) -> np.ndarray:
    """Return (columns, rows), from the curvature at the optimum."""
    optimum = quick.optimum
    weights, (_, precision, stretch) = optimum.weights, optimum.curvature()
    gains = weights.node_gains(optimum.task.x).mean(axis=1)
    gradient = np.zeros((weights.inputs, stretch.size))
    gradient[:, : weights.input_weights.size] = np.kron(np.eye(weights.inputs), gains)
    return (np.linalg.solve(precision, (gradient * stretch).T).T * stretch) @ quick.jacobian


def on_effects(quick: QuickFit, response: Response, effects: np.ndarray) -> np.ndarray:
    """Return the same for draws of effects in the user's units, which a few high rows can carry.

    A row's pull is the covariance of its output with the effect (Giordano and Broderick, 2023).
    """
    draws, x = response.draws, response.task.x
    flat = draws.flat.reshape(len(effects), -1)
    picks = np.arange(0, len(flat), max(len(flat) // _DRAWS, 1))
    centred, pull = effects[picks] - effects[picks].mean(axis=0), np.zeros(x.shape)
    for part in np.array_split(np.arange(picks.size), 10):
        pull += centred[part].T @ np.array(
            [draws.like(each).output(x) for each in flat[picks[part]]]
        )
    return quick.optimum.linearised[0].apply_in_place(pull)


def design_effects(
    problem: Problem, quick: QuickFit, pulls: np.ndarray, for_interval: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's factor on the likelihood's variance, and its degrees of freedom."""
    residual = quick.optimum.linearised[1]
    measure = DesignEffect(problem, quick, orthonormal(quick.jacobian))
    variance = residual @ residual / measure.freedom if quick.optimum.task.gaussian else 1.0
    pulls = pulls / (np.linalg.norm(pulls, axis=1, keepdims=True) + 1e-300)
    is_lag = problem.are_lags(quick.inputs)
    factor, freedom = np.transpose(
        [
            measure(pull, residual, variance + 1e-12, target_lag=lag, for_interval=for_interval)
            for pull, lag in zip(pulls, is_lag, strict=True)
        ]
    )
    if any(is_lag) and quick.optimum.task.gaussian:
        factor *= 1 + (pulls @ _feedback(quick, is_lag, problem.overlap + 1)) ** 2
    return factor, freedom


def _feedback(quick: QuickFit, is_lag: list[bool], step: int) -> np.ndarray:
    """Return the pull on the target's persistence, as long as its bias in standard errors.

    Errors return as later inputs, so each slow input lowers the fitted persistence (Kiviet, 1995).
    Near a random walk that comes to two standard errors, and slow inputs take up the slack.
    """
    task, whitening = quick.optimum.task, quick.optimum.linearised[0]
    lines = whitening.apply(np.vstack([task.x, np.ones(task.y.size)]))
    pulls = np.linalg.pinv(lines.T, 1e-6)
    pull = pulls[:-1][is_lag].sum(axis=0) / task.y.std()
    found, delay, bias = pull @ whitening.apply(task.y), np.arange(step + 1) == step, 0.0
    for _ in range(_CORRECTIONS):
        persistence = np.clip(found + bias * (pull @ pull), 0, 1)
        bias = np.sum(pulls * lfilter(delay * 1.0, delay[::-1] - persistence * delay, lines))
    return bias * pull
