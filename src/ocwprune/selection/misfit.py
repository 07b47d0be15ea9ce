"""What a series' posterior needs when the network is only roughly right, as on real records."""

from dataclasses import replace

import numpy as np

from ocwprune.model.errors import CAP, Cap
from ocwprune.model.network import Widening
from ocwprune.sampling.optimiser import Optimum, Task, evaluate
from ocwprune.selection.quick_fit import QuickFit, QuickFitter

_BATCHES = 30  # stretches of the record: nearly independent, and enough for a variance
_FEWEST_BATCHES = 5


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
    """Cap the errors' correlation, if the full filter leaves the levels badly fitted.

    With the right inputs, a fit that heeds the levels agrees with the full filter's, which is the
    more precise (Hausman, 1978). Where inputs only stand in for a catchment's storage, the full
    filter fits the changes and gives up the levels.
    """

    def capped(cap: Cap, start: QuickFit) -> QuickFit:
        other = QuickFitter(fitter.problem, cap)
        return other.fit(fit.inputs, start.weights, rows=fit.rows, most_nodes=None)

    persistence = fit.errors.persistence
    if persistence <= CAP or not fit.inputs:
        return fit
    # A batch lasts twice as long as the errors do.
    lasting = fit.rows.size * (1 - persistence) / (1 + persistence) / 2
    batches, short = int(np.clip(lasting, _FEWEST_BATCHES, _BATCHES)), capped("short", fit)
    before = evaluate(short.optimum.task, fit.weights)
    _, precision, stretch = before.curvature()
    variance = _score_variance(before, before.jacobian() * stretch[:, None], batches)
    by_chance = np.trace(np.linalg.solve(precision, variance))  # Takeuchi's penalty, halved
    gain = before.deviance - short.optimum.deviance
    return capped("lasting", short) if gain > 2 * by_chance else fit
