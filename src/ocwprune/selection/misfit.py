"""What a series' posterior needs when the network is only roughly right, as on real records."""

from dataclasses import replace

import numpy as np

from ocwprune.model.network import Widening
from ocwprune.sampling.optimiser import Optimum, Task, evaluate
from ocwprune.selection.quick_fit import QuickFit, QuickFitter

_BATCHES = 30  # stretches of the record: nearly independent, and enough for a variance
_FEWEST_BATCHES = 5
# A filter of this coefficient weighs step-to-step changes 25 times as much as levels. One of 0.97,
# as on a daily river, weighs them 4,000 times as much.
MILD_FILTER = 2 / 3


def _score_variance(fit: Optimum, jacobian: np.ndarray, batches: int) -> np.ndarray:
    """Return the covariance of the likelihood's gradient, as stretches of the record show it."""
    starts = np.unique(np.arange(batches) * fit.output.size // batches)
    scores = np.add.reduceat(jacobian * fit.linearised[1], starts, axis=1)
    return np.atleast_2d(np.cov(scores)) * starts.size


def widened(fit: Optimum) -> Task:
    """Raise the likelihood to the power at which fitted levels are as unsure as residuals show.

    That is the magnitude adjustment of Ribatet, Cooley and Davison (2012).
    """
    _, precision, stretch = fit.curvature()
    covariance = np.linalg.inv(precision) * stretch * stretch[:, None]
    levels, jacobian = fit.weights.jacobian(fit.task.x), fit.jacobian()
    sensitivity = covariance @ (levels @ levels.T) @ covariance
    shown = np.sum(sensitivity * _score_variance(fit, jacobian, _BATCHES))
    rows = max(float(shown / np.sum(sensitivity * (jacobian @ jacobian.T))), 1.0)
    return replace(fit.task, widening=Widening(rows, fit.noise))


def held_out_variance(fit: Optimum) -> float:
    """Return the residuals' variance, were each stretch of the record left out of the fit.

    A network learns part of errors that last for months, so its own residuals flatter it. Each
    refit is one Gauss-Newton step.
    """
    task, (gradient, precision, stretch) = fit.task, fit.curvature()
    jacobian, shocks, left = fit.jacobian(), fit.linearised[1], task.y - fit.output
    for rows in np.array_split(np.arange(left.size), _FEWEST_BATCHES):
        own = jacobian[:, rows] * stretch[:, None]
        pull = own / task.widening.rows
        step = np.linalg.solve(precision - pull @ own.T, gradient - pull @ shocks[rows])
        left[rows] -= (step * stretch) @ fit.weights.jacobian(task.x.take(rows, axis=1))
    return float(left.var())


def with_levels(fitter: QuickFitter, fit: QuickFit) -> QuickFit:
    """Fall back on a mild error filter if the full one leaves the levels badly fitted.

    With the right inputs both fits agree, and the full filter is the more precise (Hausman, 1978).
    Where inputs only stand in for a catchment's storage, it fits the changes and gives up levels.
    """
    persistence = fit.errors.persistence
    # A batch lasts twice as long as the errors do.
    lasting = fit.rows.size * (1 - persistence) / (1 + persistence) / 2
    batches = int(np.clip(lasting, _FEWEST_BATCHES, _BATCHES))
    if persistence <= MILD_FILTER or not fit.inputs:
        return fit
    fitter = QuickFitter(fitter.problem, MILD_FILTER)
    mild = fitter.fit(fit.inputs, fit.weights, rows=fit.rows, most_nodes=None)
    before = evaluate(mild.optimum.task, fit.weights)
    _, precision, stretch = before.curvature()
    variance = _score_variance(before, before.jacobian() * stretch[:, None], batches)
    by_chance = np.trace(np.linalg.solve(precision, variance))  # Takeuchi's penalty, halved
    return mild if before.deviance - mild.optimum.deviance > 2 * by_chance else fit
