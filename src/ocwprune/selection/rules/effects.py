"""The default method: the paper's loop on identified effects, with each pruning reviewed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocwprune.data.limits import MIN_ROWS
from ocwprune.selection import intervals
from ocwprune.selection.controller import Rule
from ocwprune.selection.fitting import Fit
from ocwprune.selection.problem import Problem, Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.review.panel import CLEAR, MARGIN
from ocwprune.selection.review.search import Review
from ocwprune.selection.review.spread import spread_only
from ocwprune.selection.rounds import Decision, Evidence, Plan, Round
from ocwprune.selection.verdicts import Verdicts
from ocwprune.threads import Map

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
        inputs, reviewed, level = fit.plan.inputs, fit.plan.evidence, self._level(fit)
        if reviewed is None:
            return self._prune_and_review(fit)
        if unsteady := spread_only(self.problem, fit.quick):
            return self._without(fit, unsteady, "changes the target's spread, and not its mean")

        # An input that the review put beyond doubt stays: its shape may be too fine for the terms.
        units = self.problem.units_in(inputs)
        doubtful = [unit for unit in units if reviewed.p_values[unit[0]] > self.alpha / CLEAR]
        if not (pruned := self._to_prune(fit, doubtful)):
            fit.converge()
            pruned = self._to_prune(fit, doubtful)
        unseen = Verdicts(fit.tested, 1).holding_zero(units, self.alpha) if units else []
        if unseen and fit.draws.hidden == 1 and not (earlier and earlier[-1].inputs == inputs):
            # The residuals want an input that one node may be unable to make use of.
            larger = self.fitter.fit(inputs, fit.plan.starts[0], eager=True).weights
            if larger.hidden > 1:
                return Decision.to(replace(fit.plan, starts=(larger,)), inputs, level=level)
        if pruned:
            return self._without(fit, pruned, _holds_zero(level))
        return self._stop(fit, reviewed, unseen)

    def _sharing(self, fit: Fit) -> int:
        """Return among how many inputs a round's HDIs share alpha.

        The review has allowed for their number already. But on dependent rows its tests are only
        approximate, so there one node's HDIs, which are as sharp, must allow for it too.
        """
        problem, errors = self.problem, fit.quick.errors
        dependent = (
            problem.target_lags or problem.groupings or errors.persistence or errors.fades_with
        )
        is_first = fit.plan.evidence is None
        return self.review.count if is_first or (dependent and fit.draws.hidden <= 1) else 1

    def _level(self, fit: Fit) -> float:
        return 1 - self.alpha / self._sharing(fit)

    def _to_prune(self, fit: Fit, units: list[Unit]) -> list[Unit]:
        """Sample on while two Monte Carlo errors in an interval's width could flip a verdict."""
        while units:
            trends = fit.tested.draws[..., : len(fit.columns)]
            error = 2.5 / np.sqrt(np.median(intervals.convergence(trends)[1]))
            surely, maybe = (
                Verdicts(fit.tested, self._sharing(fit), 1 + each).holding_zero(units, self.alpha)
                for each in (error, -error)
            )
            if surely or not maybe or not fit.extend():
                return Verdicts(fit.tested, self._sharing(fit)).to_prune(units, self.alpha)
        return []

    def _without(self, fit: Fit, units: list[Unit], why: str) -> Decision:
        kept = self.problem.without(fit.plan.inputs, units)
        plan = Plan(kept, (self._refit(fit, kept).weights,), fit.plan.evidence)
        evidence = Evidence({name: why for unit in units for name in unit})
        return Decision.to(plan, fit.plan.inputs, level=self._level(fit), evidence=evidence)

    def _refit(self, fit: Fit, inputs: tuple[str, ...]) -> QuickFit:
        # From the planned weights, which unlike the round's own owe nothing to the seed.
        planned = self.fitter.fit(
            fit.plan.inputs, fit.plan.starts[0], most_nodes=None, iterations=0
        )
        return self.fitter.refit(planned, inputs)

    def _prune_and_review(self, fit: Fit) -> Decision:
        inputs, count = fit.plan.inputs, self._sharing(fit)
        units, level = self.problem.units_in(inputs), self._level(fit)
        pruned = Verdicts(fit.tested, count).to_prune(units, self.alpha) if units else []
        survivors = self.problem.without(inputs, pruned)
        settled, evidence = self.review.of_survivors(self._refit(fit, survivors))
        reasons = {
            name: "a refit does as well without it" if name in survivors else _holds_zero(level)
            for name in inputs
            if name not in settled.inputs
        }
        # An input that the HDIs pruned and the review brought back shows in both lists.
        back = tuple(name for name in settled.inputs if name not in survivors)
        plan = Plan(settled.inputs, (settled.weights,), evidence)
        gone = tuple(name for name in inputs if name in reasons or name in back)
        return Decision(gone, back, level, Evidence(reasons), next=plan)

    def _stop(self, fit: Fit, reviewed: Evidence, unseen: list[Unit]) -> Decision:
        kept = fit.plan.inputs
        borderline = tuple(
            name
            for name, p_value in reviewed.p_values.items()
            if (p_value > self.alpha / MARGIN or name not in kept) and p_value < self.alpha * MARGIN
        )
        reasons = dict.fromkeys(kept, "an HDI excludes 0, and a refit without it is worse")
        reasons |= dict.fromkeys(
            sum(unseen, ()), "a refit without it is far worse, though its HDIs hold 0"
        )
        stand_ins = {name: other for name, other in reviewed.stand_ins.items() if other in kept}
        evidence = Evidence(reasons, reviewed.p_values, stand_ins, borderline)
        return Decision(
            stop="nothing is left to prune or readmit", level=self._level(fit), evidence=evidence
        )


def _holds_zero(level: float) -> str:
    return f"the {100 * level:.4g}% HDIs of all its effects include 0"
