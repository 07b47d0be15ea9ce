"""Kingston, Maier and Lambert (2004), as written."""

from collections.abc import Sequence

from ocwprune.selection import intervals
from ocwprune.selection.controller import Rule
from ocwprune.selection.fitting import Fit
from ocwprune.selection.rounds import Decision, Evidence, Plan, Round


class Kingston(Rule):
    """Prune every input whose OCW interval holds 0. If none does, widen; never narrow again."""

    def decide(self, fit: Fit, earlier: Sequence[Round]) -> Decision:
        reached = earlier[-1].level if earlier else 0.0
        inputs = fit.plan.inputs
        ocw = fit.draws.ocw.reshape(fit.noise.size, len(fit.columns))
        for mass in (each for each in self.settings.schedule if each >= reached):
            lower, upper = intervals.modal_hdi(ocw, mass)
            holds_zero = (lower <= 0) & (upper >= 0)
            units = [
                u for u in self.problem.units_in(inputs) if holds_zero[fit.columns_of(u)].all()
            ]
            if units:
                pruned = tuple(name for unit in units for name in unit)
                reasons = dict.fromkeys(pruned, f"the {mass:.0%} HDI of its OCW holds 0")
                plan = Plan(self.problem.without(inputs, units))
                return Decision.to(plan, inputs, level=mass, evidence=Evidence(reasons))
        reasons = dict.fromkeys(inputs, f"the {mass:.0%} HDI of its OCW excludes 0")
        return Decision(stop="every OCW excludes 0", level=mass, evidence=Evidence(reasons))
