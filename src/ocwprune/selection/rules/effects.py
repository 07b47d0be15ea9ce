"""The default method: the paper's loop on identified effects, with each pruning reviewed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocwprune.data.limits import MIN_ROWS
from ocwprune.selection import intervals
from ocwprune.selection.controller import Rule
from ocwprune.selection.fine_waves import wanting_waves
from ocwprune.selection.fitting import Fit
from ocwprune.selection.misfit import with_levels
from ocwprune.selection.problem import Problem, Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.review.panel import MARGIN
from ocwprune.selection.review.search import Review
from ocwprune.selection.review.spread import spread_only
from ocwprune.selection.rounds import Decision, Evidence, Plan, Round
from ocwprune.selection.verdicts import Verdicts
from ocwprune.threads import Map

_UNPROPOSED = 0.1
_FIRST_COLUMNS = 64  # a random walk slows with the square of the weights


class EffectsRule(Rule):
    def __init__(self, problem: Problem, map_: Map = map) -> None:
        super().__init__(problem, map_)
        self.fitter = QuickFitter(problem)
        self.review = Review(self.fitter, self.map)
        self.alpha = self.settings.alpha

    def first_plan(self) -> Plan:
        """Start from every candidate if one network can hold them; else from a screened set."""
        inputs, columns = tuple(self.problem.design.candidates), len(self.problem.scales)
        rows = self.problem.complete(inputs).size
        if columns <= _FIRST_COLUMNS and rows >= max(MIN_ROWS, 2 * columns + 6):
            return Plan(inputs, (self.fitter.fit(inputs, most_nodes=1).weights,))
        screened, evidence = self.review.from_scratch()
        return Plan(screened.inputs, (screened.weights,), evidence)

    def decide(self, fit: Fit, earlier: Sequence[Round]) -> Decision:
        inputs, screened = fit.plan.inputs, fit.plan.evidence
        if screened is None:
            return self._prune_and_propose(fit)
        alphas = self._alphas(fit, screened)
        # These go first and alone, since they may hide what a proposed input does.
        unproposed = {u: a for u, a in alphas.items() if screened.p_values[u[0]] > self.alpha}
        if pruned := _to_prune(fit, unproposed):
            return self._without(fit, {unit: alphas[unit] for unit in pruned})
        if unsteady := spread_only(self.problem, fit.quick):
            why = "changes the target's spread, and not its mean"
            return self._without(fit, {unit: alphas[unit] for unit in unsteady}, why)
        if not (pruned := _to_prune(fit, alphas)):
            fit.converge()
            pruned = _to_prune(fit, alphas)
        level = 1 - max(alphas.values(), default=self.alpha)
        if not pruned:
            return self._stop(fit, screened, level)
        if not fit.plan.waved:
            waved = wanting_waves(self.problem, fit.quick)
            if not set(waved).isdisjoint(sum(pruned, ())):
                return Decision.to(replace(fit.plan, waved=waved), inputs, level=level)
        if fit.draws.hidden == 1 and not (earlier and earlier[-1].inputs == inputs):
            # The residuals want an input that one node may be unable to make use of.
            larger = self.fitter.fit(inputs, fit.plan.starts[0], eager=True).weights
            if larger.hidden > 1:
                return Decision.to(replace(fit.plan, starts=(larger,)), inputs, level=level)
        return self._without(fit, {unit: alphas[unit] for unit in pruned})

    def _alphas(self, fit: Fit, screened: Evidence) -> dict[Unit, float]:
        """Return each unit's own alpha.

        The screen allows for the number of candidates, so what it proposed need not again. But on
        dependent rows its tests are only approximate, and one node's HDIs are as sharp.
        """
        problem, errors = self.problem, fit.quick.errors
        dependent = (
            problem.target_lags or problem.groupings or errors.persistence or errors.fades_with
        )
        shared = self.alpha / self.review.count
        proposed = shared if dependent and fit.draws.hidden <= 1 else self.alpha
        return {
            unit: proposed if screened.p_values[unit[0]] <= self.alpha else _UNPROPOSED * shared
            for unit in problem.units_in(fit.plan.inputs)
        }

    def _without(self, fit: Fit, alphas: dict[Unit, float], why: str = "") -> Decision:
        kept = self.problem.without(fit.plan.inputs, alphas)
        plan = replace(fit.plan, inputs=kept, starts=(self._refit(fit, kept).weights,))
        reasons = {name: why or _holds_zero(a) for unit, a in alphas.items() for name in unit}
        level = 1 - max(alphas.values())
        return Decision.to(plan, fit.plan.inputs, level=level, evidence=Evidence(reasons))

    def _refit(self, fit: Fit, inputs: tuple[str, ...]) -> QuickFit:
        # From the planned weights, which unlike the round's own owe nothing to the seed.
        planned = self.fitter.fit(
            fit.plan.inputs, fit.plan.starts[0], most_nodes=None, iterations=0
        )
        return self.fitter.refit(planned, inputs)

    def _prune_and_propose(self, fit: Fit) -> Decision:
        inputs, alpha = fit.plan.inputs, self.alpha / self.review.count
        alphas = dict.fromkeys(self.problem.units_in(inputs), alpha)
        pruned = sum(Verdicts(fit.tested, alphas).to_prune() if alphas else [], ())
        survivors = self.problem.without(inputs, [pruned])
        plan = self._plan(survivors, *self.review.of_survivors(self._refit(fit, survivors)))
        # An input that the HDIs pruned and the screen brought back shows in both lists.
        gone = tuple(name for name in inputs if name in pruned)
        back = tuple(name for name in plan.inputs if name in pruned)
        reasons = {name: _holds_zero(alpha) for name in gone if name not in back}
        return Decision(gone, back, 1 - alpha, Evidence(reasons), next=plan)

    def _plan(self, survivors: tuple[str, ...], proposed: QuickFit, evidence: Evidence) -> Plan:
        import os

        if os.environ.get("MILD") and (mild := with_levels(self.fitter, proposed)) is not proposed:
            survivors += Review(QuickFitter(self.problem, 2 / 3), self.map).settle(mild)[0].inputs
        inputs = self.problem.ordered(survivors + proposed.inputs)
        return Plan(inputs, (self.fitter.carry(proposed, inputs),), evidence)

    def _stop(self, fit: Fit, screened: Evidence, level: float) -> Decision:
        kept = fit.plan.inputs
        borderline = tuple(
            name
            for name, p_value in screened.p_values.items()
            if (p_value > self.alpha / MARGIN or name not in kept) and p_value < self.alpha * MARGIN
        )
        reasons = dict.fromkeys(kept, "an HDI excludes 0")
        stand_ins = {
            name: other
            for name, other in screened.stand_ins.items()
            if other in kept and name not in kept
        }
        evidence = Evidence(reasons, screened.p_values, stand_ins, borderline)
        return Decision(stop="nothing is left to prune", level=level, evidence=evidence)


def _to_prune(fit: Fit, alphas: dict[Unit, float]) -> list[Unit]:
    """Sample on while two Monte Carlo errors in an interval's width could flip a verdict."""
    while alphas:
        trends = fit.tested.draws[..., : len(fit.columns)]
        error = 2.5 / np.sqrt(np.median(intervals.convergence(trends)[1]))
        surely, maybe = (
            Verdicts(fit.tested, alphas, 1 + each).holding_zero() for each in (error, -error)
        )
        if surely or not maybe or not fit.extend():
            return Verdicts(fit.tested, alphas).to_prune()
    return []


def _holds_zero(alpha: float) -> str:
    return f"the {100 * (1 - alpha):.5g}% HDIs of all its effects include 0"
