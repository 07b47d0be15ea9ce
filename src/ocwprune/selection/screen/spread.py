"""Inputs that move the target's logarithm only because they change its spread.

A wider spread at the same mean lowers the mean logarithm by half the variance.
"""

import numpy as np
from scipy import special

from ocwprune.model import basis
from ocwprune.model.linear import orthonormal
from ocwprune.selection.problem import Problem, Unit
from ocwprune.selection.quick_fit import QuickFit


def spread_only(problem: Problem, fit: QuickFit) -> list[Unit]:
    """Return the units that clearly move the spread, by just enough to leave the mean alone."""
    scale, task, units = problem.target_scale, fit.optimum.task, problem.units_in(fit.inputs)
    asked = problem.settings.transform_of(problem.design.recipe.target, True) != "auto"
    if scale.kind != "log" or asked or not units:
        return []
    whitening, residual = fit.optimum.linearised[0], task.y - fit.optimum.output
    lift = scale.direction * scale.spread * residual**2 / 2
    curves = np.stack([task.x, basis.hump(basis.rise(task.x))], axis=1)
    columns, found = problem.design.columns_of(fit.inputs), []
    for unit in units:
        own = np.isin(columns, problem.design.columns_of(unit))
        others = np.concatenate([np.ones((1, lift.size)), *curves[~own]])
        span, terms = (
            orthonormal(whitening.apply(others)),
            whitening.apply(np.concatenate(curves[own])),
        )
        terms = orthonormal(terms - terms @ span.T @ span)
        (_, p_spread), (level, _), (mean, p_mean) = (
            _regression(whitening.apply(each), terms, span)
            for each in (lift, task.y, task.y + lift)
        )
        # Like any input, it must move the mean at the level that all candidates share.
        limit = problem.settings.alpha / len(problem.free_units)
        if p_spread < problem.settings.alpha and p_mean > limit and mean < level / 2:
            found.append(unit)
    return found


def _regression(values: np.ndarray, terms: np.ndarray, span: np.ndarray) -> tuple[float, float]:
    """Return the length of the values along orthonormal terms, and its p-value by White's test."""
    along = terms @ values
    pulls = terms * (values - along @ terms - span @ values @ span)
    statistic = along @ np.linalg.lstsq(pulls @ pulls.T, along)[0]
    return float(np.linalg.norm(along)), float(special.chdtrc(len(terms), statistic))
