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
        self.level = 1 - self.alpha / self.review.count
        self.holds_zero = f"the {100 * self.level:.4g}% HDIs of all its effects include 0"

    def first_plan(self) -> Plan:
        """Start from every candidate if one network can hold them; else from a screened set."""
        inputs, columns = tuple(self.problem.design.candidates), len(self.problem.scales)
        rows = self.problem.complete(inputs).size
        if columns <= _FIRST_COLUMNS and rows >= max(MIN_ROWS, 2 * columns + 6):
            first = self.fitter.fit(inputs, most_nodes=1)
            return Plan(inputs, (first.weights,))
        screened, evidence = self.review.from_scratch()
        return Plan(screened.inputs, (screened.weights,), evidence)

    def decide(self, fit: Fit, earlier: Sequence[Round]) -> Decision:
        inputs, reviewed = fit.plan.inputs, fit.plan.evidence
        if reviewed is None:
            return self._prune_and_review(fit)

        if unsteady := spread_only(self.problem, fit.quick):
            why = "changes the target's spread, and not its mean"
            return self._without(fit, reviewed, unsteady, why)
        # These inputs have passed the review. The HDIs can still veto one that passed narrowly.
        units = self.problem.units_in(inputs)
        narrow = [unit for unit in units if reviewed.p_values[unit[0]] > self.alpha / CLEAR]
        if not (doubted := self._doubted(fit, narrow)):
            fit.converge()
            doubted = self._doubted(fit, narrow)
        holding_zero = self._holding_zero(fit, units)
        if (doubted or set(holding_zero) - set(narrow)) and not (
            earlier and earlier[-1].inputs == inputs
        ):
            # The residuals want an input that this network may be too small to make use of.
            larger = self.fitter.fit(inputs, fit.plan.starts[0], eager=True).weights
            if larger.hidden > 1 >= fit.draws.hidden:
                return Decision.to(replace(fit.plan, starts=(larger,)), inputs, level=self.level)
        if vetoed := self._jointly_safe(fit, doubted):
            return self._without(fit, reviewed, vetoed, self.holds_zero)
        return self._stop(fit, reviewed, holding_zero)

    def _without(self, fit: Fit, reviewed: Evidence, units: list[Unit], why: str) -> Decision:
        kept = self.problem.without(fit.plan.inputs, units)
        plan = Plan(kept, (self._refit(fit, kept).weights,), reviewed)
        reasons = {name: why for unit in units for name in unit}
        return Decision.to(plan, fit.plan.inputs, level=self.level, evidence=Evidence(reasons))

    def _holding_zero(self, fit: Fit, units: list[Unit], nudge: float = 1.0) -> list[Unit]:
        if not units:
            return []
        return Verdicts(fit.tested, self.review.count, nudge).holding_zero(units, self.alpha)

    def _doubted(self, fit: Fit, units: list[Unit]) -> list[Unit]:
        """Return those whose HDIs hold 0, after sampling on while chance could flip a verdict."""
        while units:
            trends = fit.effects.scaled[:, fit.columns_of(sum(units, ()))]
            error = 2.5 / np.sqrt(intervals.convergence(fit.by_chain(trends))[1].min())
            surely, maybe = (self._holding_zero(fit, units, 1 + each) for each in (error, -error))
            if surely == maybe or not fit.extend():
                return self._holding_zero(fit, units)
        return []

    def _jointly_safe(self, fit: Fit, units: list[Unit]) -> list[Unit]:
        return Verdicts(fit.tested, self.review.count).to_prune(units, self.alpha) if units else []

    def _refit(self, fit: Fit, inputs: tuple[str, ...]) -> QuickFit:
        # From the planned weights, which unlike the round's own owe nothing to the seed.
        planned = self.fitter.fit(
            fit.plan.inputs, fit.plan.starts[0], most_nodes=None, iterations=0
        )
        return self.fitter.refit(planned, inputs)

    def _prune_and_review(self, fit: Fit) -> Decision:
        inputs = fit.plan.inputs
        survivors = self.problem.without(
            inputs, self._jointly_safe(fit, self.problem.units_in(inputs))
        )
        settled, evidence = self.review.of_survivors(self._refit(fit, survivors))
        reasons = {
            name: "a refit does as well without it" if name in survivors else self.holds_zero
            for name in inputs
            if name not in settled.inputs
        }
        # An input that the HDIs pruned and the review brought back shows in both lists.
        back = tuple(name for name in settled.inputs if name not in survivors)
        plan = Plan(settled.inputs, (settled.weights,), evidence)
        return Decision(
            tuple(name for name in inputs if name in reasons or name in back),
            back,
            self.level,
            Evidence(reasons),
            next=plan,
        )

    def _stop(self, fit: Fit, reviewed: Evidence, holding_zero: list[Unit]) -> Decision:
        unseen = {name for unit in holding_zero for name in unit}
        reasons = {
            name: "a refit without it is worse, though its HDIs hold 0"
            if name in unseen
            else "an HDI excludes 0, and a refit without it is worse"
            for name in fit.plan.inputs
        }
        borderline = tuple(
            name
            for name, p_value in reviewed.p_values.items()
            if p_value > self.alpha / (MARGIN if name in reasons else CLEAR)
            and (name in reasons or p_value < self.alpha * MARGIN)
        )
        stand_ins = {name: kept for name, kept in reviewed.stand_ins.items() if kept in reasons}
        evidence = Evidence(reasons, reviewed.p_values, stand_ins, borderline)
        return Decision(
            stop="nothing is left to prune or readmit", level=self.level, evidence=evidence
        )
