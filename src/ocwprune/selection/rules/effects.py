"""The default method: a screen proposes inputs, and the HDIs of their effects decide."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocwprune.data.limits import MIN_ROWS
from ocwprune.model.errors import CAP
from ocwprune.sampling.sizing import with_nodes
from ocwprune.selection import intervals
from ocwprune.selection.controller import Rule
from ocwprune.selection.fine_waves import wanting_waves
from ocwprune.selection.fitting import Fit
from ocwprune.selection.misfit import with_levels
from ocwprune.selection.problem import Problem, Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.rounds import Decision, Evidence, Plan, Round
from ocwprune.selection.screen.panel import CLEAR, MARGIN
from ocwprune.selection.screen.search import Screen
from ocwprune.selection.screen.spread import spread_only
from ocwprune.selection.verdicts import Verdicts
from ocwprune.threads import Map

_FIRST_COLUMNS = 64  # a random walk slows with the square of the weights
_LOOKS = 2  # doublings for a close call, which halve its Monte Carlo error
_UNPROPOSED = 0.1  # the share of alpha for inputs that the screen does not vouch for


class EffectsRule(Rule):
    def __init__(self, problem: Problem, map_: Map = map) -> None:
        super().__init__(problem, map_)
        self.fitter = QuickFitter(problem)
        self.screen = Screen(self.fitter, self.map)
        self.alpha = self.settings.alpha

    def first_plan(self) -> Plan:
        """Start from every candidate if one network can hold them; else from a screened set."""
        inputs, columns = tuple(self.problem.design.candidates), len(self.problem.scales)
        rows = self.problem.complete(inputs).size
        if columns <= _FIRST_COLUMNS and rows >= max(MIN_ROWS, 2 * columns + 6):
            return Plan(inputs, (self.fitter.fit(inputs, most_nodes=1).weights,))
        return self._proposal(*self.screen.from_nothing())

    def decide(self, fit: Fit, earlier: Sequence[Round]) -> Decision:
        plan = fit.plan
        if plan.evidence is None:
            return self._prune_and_propose(fit)
        alphas = self._alphas(fit)
        level = 1 - max(alphas.values(), default=self.alpha)
        # These go first and alone, since they may hide what a proposed input does.
        pruned = _to_prune(fit, {u: a for u, a in alphas.items() if u[0] in plan.unproposed})
        if not pruned and (unsteady := spread_only(self.problem, fit.quick)):
            why = dict.fromkeys(sum(unsteady, ()), "changes the target's spread, and not its mean")
            return self._without(plan, why, level)
        if not (pruned := pruned or _to_prune(fit, alphas)):
            fit.converge()
            pruned = _to_prune(fit, alphas)
        if not pruned:
            p_values = {unit: Verdicts(fit.tested, alphas).p_value(unit) for unit in alphas}
            return self._stop(plan.inputs, self._evidence(plan, p_values, alphas), level)
        if richer := self._richer(fit, [u for u in pruned if u[0] not in plan.unproposed]):
            return Decision.to(richer, plan.inputs, level=level)
        why = {name: _holds_zero(alphas[unit]) for unit in pruned for name in unit}
        plan = replace(plan, evidence=self._evidence(plan, pruned, alphas))
        return self._without(plan, why, 1 - max(alphas[unit] for unit in pruned))

    def _prune_and_propose(self, fit: Fit) -> Decision:
        problem, alpha = self.problem, self.alpha / self.screen.count
        alphas = dict.fromkeys(problem.units_in(fit.plan.inputs), alpha)
        pruned = problem.ordered(sum(Verdicts(fit.tested, alphas).to_prune() if alphas else [], ()))
        survivors = problem.without(fit.plan.inputs, [pruned])
        start = self.fitter.refit(self._planned(fit.plan), survivors)
        plan = self._proposal(*self.screen.from_survivors(start), survivors)
        gone = problem.ordered(pruned + problem.without(survivors, [plan.inputs]))
        # An input that the HDIs pruned and the screen brought back shows in both lists.
        back = tuple(name for name in plan.inputs if name in pruned)
        reasons = {
            name: _holds_zero(alpha) if name in pruned else "a refit does as well without it"
            for name in gone
            if name not in back
        }
        return Decision(gone, back, 1 - alpha, Evidence(reasons), next=plan)

    def _proposal(self, fit: QuickFit, evidence: Evidence, survivors: tuple[str, ...] = ()) -> Plan:
        """Plan a round of what the screen found.

        Under a strong filter it can miss what sets the levels, so there the survivors go in too.
        Elsewhere they must not: a layer would keep those that patch its own misfit.
        """
        others = survivors if fit.errors.persistence > CAP else ()
        if (capped := with_levels(self.fitter, fit)) is not fit:
            # Under the cap the screen sees the levels, but slow noise passes it too.
            screen = Screen(QuickFitter(self.problem, "lasting"), self.map)
            others += screen.settle(capped)[0].inputs
        inputs = next(self.screen.affordable(others + fit.inputs), fit.inputs)
        unproposed = self.problem.without(inputs, [fit.inputs])
        return Plan(inputs, (self.fitter.carry(fit, inputs),), evidence, unproposed)

    def _alphas(self, fit: Fit) -> dict[Unit, float]:
        """Return each unit's own alpha.

        The screen allows for the number of candidates, so what it proposed need not again. But on
        dependent rows its tests are only approximate, and one node's HDIs are as sharp.
        """
        problem, errors = self.problem, fit.quick.errors
        lasting = errors.persistence or errors.fades_with or errors.drift_variance
        dependent = problem.target_lags or problem.groupings or lasting
        shared = self.alpha / self.screen.count
        proposed = shared if dependent and fit.draws.hidden <= 1 else self.alpha
        return {
            unit: _UNPROPOSED * shared if unit[0] in fit.plan.unproposed else proposed
            for unit in problem.units_in(fit.plan.inputs)
        }

    def _richer(self, fit: Fit, pruned: list[Unit]) -> Plan | None:
        """Plan a richer model, if the screen saw in an input what this one cannot follow."""
        plan = fit.plan
        p_values = plan.evidence.p_values if plan.evidence else {}
        clear = [unit for unit in pruned if p_values[unit[0]] < self.alpha / CLEAR]
        unseen = clear + Verdicts(fit.tested, dict.fromkeys(pruned, self.alpha)).holding_zero()
        if unseen and not plan.waved:
            waved = wanting_waves(self.problem, self._planned(plan))
            if not set(waved).isdisjoint(sum(unseen, ())):
                return replace(plan, waved=waved)
        can_grow = fit.draws.hidden == 1 and not self.settings.hidden
        if unseen and can_grow:
            larger = self.fitter.fit(plan.inputs, plan.starts[0], eager=True).optimum
            if clear or larger.weights.hidden > 1:
                return replace(plan, starts=(with_nodes(larger, 2).weights,))
        return None

    def _planned(self, plan: Plan) -> QuickFit:
        """Return the fit at the planned weights, which owe nothing to a round's draws."""
        return self.fitter.fit(plan.inputs, plan.starts[0], most_nodes=None, iterations=0)

    def _without(self, plan: Plan, why: dict[str, str], level: float) -> Decision:
        kept = self.problem.without(plan.inputs, [tuple(why)])
        start = self.fitter.refit(self._planned(plan), kept).weights
        after = replace(plan, inputs=kept, starts=(start,))
        return Decision.to(after, plan.inputs, level=level, evidence=Evidence(why))

    def _evidence(
        self, plan: Plan, found: dict[Unit, float], alphas: dict[Unit, float]
    ) -> Evidence:
        """Restate these units' p-values as the least alpha that would have kept them."""
        evidence = plan.evidence or Evidence()
        p_values = dict(evidence.p_values)
        for unit, p_value in found.items():
            to_enter = 0.0 if unit[0] in plan.unproposed else p_values[unit[0]]
            to_stay = min(p_value * self.alpha / alphas[unit], 1.0)
            p_values |= dict.fromkeys(unit, max(to_enter, to_stay))
        return replace(evidence, p_values=p_values)

    def _stop(self, kept: tuple[str, ...], evidence: Evidence, level: float) -> Decision:
        borderline = tuple(
            name
            for name, p_value in evidence.p_values.items()
            if (p_value > self.alpha / MARGIN or name not in kept) and p_value < self.alpha * MARGIN
        )
        stand_ins = {
            name: other
            for name, other in evidence.stand_ins.items()
            if other in kept and name not in kept
        }
        reasons = dict.fromkeys(kept, "an HDI of its effects excludes 0")
        evidence = Evidence(reasons, evidence.p_values, stand_ins, borderline)
        return Decision(stop="nothing is left to prune", level=level, evidence=evidence)


def _to_prune(fit: Fit, alphas: dict[Unit, float]) -> dict[Unit, float]:
    """Sample on while two Monte Carlo errors in an interval's width could flip a verdict."""
    if not alphas:
        return {}
    for _ in range(_LOOKS):
        trends = fit.tested.draws[..., : len(fit.columns)]
        error = 2.5 / np.sqrt(np.median(intervals.convergence(trends)[1]))
        surely, maybe = (
            Verdicts(fit.tested, alphas, 1 + each).holding_zero() for each in (error, -error)
        )
        if surely or not maybe or not fit.improve():
            break
    return Verdicts(fit.tested, alphas).to_prune()


def _holds_zero(alpha: float) -> str:
    return f"the {100 * (1 - alpha):.5g}% HDIs of all its effects include 0"
