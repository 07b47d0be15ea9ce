"""Give the model waves of an input whose response turns more often than any layer can follow."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocwprune.model.structure import Sized, Structure, along
from ocwprune.sampling.optimiser import optimise
from ocwprune.selection.curves import as_terms, waves_at
from ocwprune.selection.problem import Problem
from ocwprune.selection.quick_fit import QuickFit

_FEWEST_VALUES = 60  # three to each turn of the finest wave
_BEYOND_DOUBT = 1e-6  # this plain F test allows for no dependence that the error model has missed


def _fitted_waves(fit: QuickFit, column: str, x: np.ndarray) -> tuple[list[Sized], float]:
    """Return a column's waves, sized by the residuals, and the p-value of what they explain."""
    terms = as_terms("wave", waves_at(column, x, x))
    found = along(terms, *fit.optimum.linearised)
    return [Sized(each, found.variance) for each in terms], found.p_value


def wanting_waves(problem: Problem, fit: QuickFit) -> tuple[str, ...]:
    """Return the inputs along which the residuals run in waves."""
    design = problem.design
    x = dict(zip(design.columns_of(fit.inputs), fit.optimum.task.x, strict=True))
    return tuple(
        name
        for name in fit.inputs
        if design.candidates[name].kind in ("value", "sum", "mean")
        and np.unique(x[name]).size >= _FEWEST_VALUES
        and _fitted_waves(fit, name, x[name])[1] < _BEYOND_DOUBT
    )


def with_waves(problem: Problem, fit: QuickFit, waved: Sequence[str]) -> QuickFit:
    task = fit.optimum.task
    x = dict(zip(problem.design.columns_of(fit.inputs), task.x, strict=True))
    sized = [each for name in waved if name in x for each in _fitted_waves(fit, name, x[name])[0]]
    if not sized:
        return fit
    waves = Structure.of(sized[::-1], fit.optimum.noise)
    task = replace(task, structure=task.structure.joined(waves) if task.structure else waves)
    return replace(fit, optimum=optimise(task, fit.weights), errors=fit.errors.with_terms(sized))
