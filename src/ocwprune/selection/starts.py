"""Which network a round samples, and where each of its chains starts."""

from dataclasses import replace

import numpy as np

from ocwprune.model.errors import ErrorModel
from ocwprune.model.weights import Scales
from ocwprune.sampling import sizing
from ocwprune.sampling.gentle import dispersed_start, gentle_optimum, one_node_scales, with_room
from ocwprune.sampling.optimiser import Optimum, evaluate
from ocwprune.selection.fine_waves import with_waves
from ocwprune.selection.misfit import widened, with_levels
from ocwprune.selection.problem import Problem
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.rounds import Plan, Round
from ocwprune.threads import Map

type Starts = tuple[QuickFit, list[Optimum]]

_FOR_ERRORS = 3  # strong nodes, which fit well enough to show how the errors behave


def starts_for(
    fitter: QuickFitter, plan: Plan, rngs: list[np.random.Generator], map_: Map, like: Round | None
) -> Starts:
    """Return the fit that sets the error model, and the starts. `like` fixes size and scales."""
    problem, inputs, settings = fitter.problem, plan.inputs, fitter.problem.settings
    if settings.method == "kingston" and not like:
        rows = problem.complete(inputs)
        task, hidden = problem.task(inputs, rows), settings.hidden if inputs else 0
        starts = [evaluate(task, sizing.random_weights(task, hidden or 0, r, 0.1)) for r in rngs]
        return QuickFit(inputs, rows, problem.layout(rows), starts[0], ErrorModel()), starts
    if plan.starts:
        quick = fitter.fit(inputs, plan.starts[0], most_nodes=None)
    else:
        quick = fitter.fit(inputs, most_nodes=_FOR_ERRORS if like else sizing.MOST_NODES)
    if settings.method != "effects" or (like and not like.scales):
        return _at_rival_optima(quick, rngs, map_)
    if plan.evidence or like:
        quick = with_waves(problem, with_levels(fitter, quick), plan.waved)
    return quick, _apart(problem, quick, plan, rngs, map_, like)


def _at_rival_optima(quick: QuickFit, rngs: list[np.random.Generator], map_: Map) -> Starts:
    found = [quick.optimum, *map_(lambda r: sizing.independent_optimum(quick.optimum, r), rngs[1:])]
    best = min(found, key=lambda each: each.deviance)
    starts = [each if sizing.is_rival(each, best) else best for each in found]
    return replace(quick, optimum=best), starts


def _apart(
    problem: Problem,
    quick: QuickFit,
    plan: Plan,
    rngs: list[np.random.Generator],
    map_: Map,
    like: Round | None,
) -> list[Optimum]:
    """One node where that is enough, and otherwise a gentle layer. No start copies another."""
    task, hidden = quick.optimum.task, like.hidden if like else quick.weights.hidden
    if hidden <= 1:
        task = replace(task, scales=like.scales if like else one_node_scales(quick.optimum))
        return list(map_(lambda r: sizing.random_optimum(task, hidden, r), rngs))
    if like:
        layer = dispersed_start(replace(task, scales=like.scales), hidden, rngs[0])
    elif problem.settings.hidden:
        scales = task.scales or Scales(np.ones(len(task.x)), 1.0)
        layer = replace(quick.optimum, task=replace(task, scales=scales))
    else:
        # A layer too gentle to do without a mere stand-in would make it look needed.
        columns = problem.design.columns_of
        proposed = ~np.isin(columns(plan.inputs), columns(plan.unproposed))
        layer = gentle_optimum(replace(task, x=task.x * proposed[:, None]), rngs[0])
        if not proposed.all():
            layer = with_room(layer, task.x)
    task = widened(layer) if problem.is_series else layer.task
    return list(map_(lambda r: dispersed_start(task, layer.weights.hidden, r), rngs))
