"""The default method: the paper's loop on identified effects, with each pruning reviewed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocwprune.data.limits import MIN_ROWS
from ocwprune.sampling.chains import Map
from ocwprune.selection import intervals
from ocwprune.selection.controller import Rule
from ocwprune.selection.fitting import Fit
from ocwprune.selection.problem import Problem, Unit
from ocwprune.selection.quick_fit import QuickFitter
from ocwprune.selection.review.search import MARGIN, Review
from ocwprune.selection.rounds import Decision, Evidence, Plan, Round
from ocwprune.selection.terms import term_shares

_FIRST_WEIGHTS = 70  # a random walk slows with the square of the weights, so start small


class EffectsRule(Rule):
    def __init__(self, problem: Problem, map_: Map = map) -> None:
        super().__init__(problem, map_)
        self.fitter = QuickFitter(problem)
        self.review = Review(self.fitter, map_)
        self.alpha = self.settings.alpha
        self.level = 1 - self.alpha / self.review.count

    def first_plan(self) -> Plan:
        """Start from every candidate if one network can hold them; else from a screened set."""
        inputs, columns = tuple(self.problem.design.candidates), len(self.problem.scales)
        rows = self.problem.complete(inputs).size
        if columns < _FIRST_WEIGHTS and rows >= max(MIN_ROWS, 2 * columns + 6):
            first = self.fitter.fit(inputs, most_nodes=_FIRST_WEIGHTS // (columns + 2))
            return Plan(inputs, (first.weights,))
        screened, evidence = self.review.settle(self.fitter.fit(self.problem.forced))
        return Plan(screened.inputs, (screened.weights,), evidence)

    def decide(self, fit: Fit, earlier: Sequence[Round]) -> Decision:
        inputs, reviewed = fit.plan.inputs, fit.plan.evidence
        if reviewed is None:
            return self._prune(fit, self._jointly_safe(fit, self._tail_masses(fit)), ())

        # Only a borderline input can be pruned now, so only its Monte Carlo error matters.
        units = self.problem.units_in(inputs)
        clear = [unit for unit in units if reviewed.p_values[unit[0]] < self.alpha / MARGIN]
        while not (fit.has_converged() and self._is_safe(fit, set(units) - set(clear))):
            if not fit.extend():
                break
        tails = self._tail_masses(fit)
        holding_zero = [unit for unit in units if self._p_value(fit, tails, unit) > self.alpha]
        tried = [each.inputs for each in earlier[1:]] + [inputs]

        if doubted := self._jointly_safe(fit, tails, spared=clear):
            before = [name for each in earlier[1:] for name in each.pruned]
            decision = self._prune(fit, doubted, [*before, *(unit[0] for unit in doubted)])
            if decision.next and decision.next.inputs not in tried:
                return decision
        elif holding_zero and tried.count(inputs) == 1:
            # The residuals need an input that this network is too small to make use of.
            larger = self.fitter.fit(inputs, fit.quick.weights, eager=True).weights
            if larger.hidden > fit.quick.weights.hidden:
                return Decision.to(replace(fit.plan, starts=(larger,)), inputs, level=self.level)
        return self._stop(fit, reviewed, holding_zero)

    def _tail_masses(self, fit: Fit, nudge: float = 1.0) -> np.ndarray:
        """Return, by term, the alpha at which its HDI would just touch 0."""
        owner = [term.column for term in fit.effects.terms]
        factor, freedom = (each[owner] for each in fit.design_effects)
        tails = intervals.tail_mass(nudge * fit.distances / np.sqrt(factor), freedom)
        return tails / term_shares(fit.effects) * self.review.count

    def _p_value(self, fit: Fit, tails: np.ndarray, unit: Unit) -> float:
        columns = fit.columns_of(unit)
        owned = [term.column in columns for term in fit.effects.terms]
        return float(tails[owned].min()) * len(columns)

    def _is_safe(self, fit: Fit, units: set[Unit]) -> bool:
        """Whether no verdict would flip within two Monte Carlo errors of its interval's width."""
        if not units:
            return True
        columns = [column for unit in units for column in fit.columns_of(unit)]
        ess = intervals.convergence(fit.by_chain(fit.effects.scaled[:, columns]))[1].min()
        low, high = (self._tail_masses(fit, 1 + sign * 2.5 / np.sqrt(ess)) for sign in (1, -1))
        return not any(
            self._p_value(fit, low, unit) < self.alpha < self._p_value(fit, high, unit)
            for unit in units
        )

    def _jointly_safe(self, fit: Fit, tails: np.ndarray, spared: Sequence[Unit] = ()) -> list[Unit]:
        """Drop the weakest unit, condition the others' trends on that, and repeat.

        Two collinear inputs can each hold 0 although one of them is needed.
        """
        units = [unit for unit in self.problem.units_in(fit.plan.inputs) if unit not in spared]
        if not units:
            return []
        trends, (factor, freedom) = fit.effects.trends, fit.design_effects
        mean, covariance = fit.distances[trends], fit.influence @ fit.influence.T
        scale = self.review.count / term_shares(fit.effects)[trends]
        dropped, tails = [], tails.copy()
        while units:
            p_values = [self._p_value(fit, tails, unit) for unit in units]
            if max(p_values) < self.alpha:
                break
            dropped.append(units.pop(int(np.argmax(p_values))))
            for column in fit.columns_of(dropped[-1]):
                slope = covariance[column] / (covariance[column, column] + 1e-9)
                mean = mean - slope * mean[column]
                covariance = covariance - np.outer(slope, covariance[column])
            spread = np.sqrt(np.maximum(np.diag(covariance), 1e-9) * factor)
            tails[trends] = intervals.tail_mass(mean / spread, freedom) * scale
        return dropped

    def _prune(self, fit: Fit, units: list[Unit], doubted: Sequence[str]) -> Decision:
        survivors = self.fitter.refit(fit.quick, self.problem.without(fit.plan.inputs, units))
        settled, evidence = self.review.settle(survivors, doubted)
        reasons = {
            name: "every HDI holds 0"
            if name not in survivors.inputs
            else "a refit does as well without it"
            for name in fit.plan.inputs
            if name not in settled.inputs
        }
        plan = Plan(settled.inputs, (settled.weights,), evidence)
        return Decision.to(plan, fit.plan.inputs, level=self.level, evidence=Evidence(reasons))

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
            if (p_value > self.alpha / MARGIN if name in reasons else p_value < self.alpha * MARGIN)
        )
        evidence = replace(reviewed, reasons=reasons, borderline=borderline)
        return Decision("stop: nothing to prune or readmit", level=self.level, evidence=evidence)
