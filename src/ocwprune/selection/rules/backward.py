"""Backward elimination: refit without each input in turn, and drop the least missed."""

from collections.abc import Sequence

from ocwprune.selection.fitting import Fit
from ocwprune.selection.holdout import HoldoutRule, falls
from ocwprune.selection.rounds import Decision, Round


class Backward(HoldoutRule):
    """Runs down to no inputs, so that the user sees the whole curve and can pick any size."""

    def decide(self, fit: Fit, earlier: Sequence[Round]) -> Decision:
        inputs, present = fit.plan.inputs, self.performance(fit.plan)
        trials = self.map(
            lambda unit: self.performance_with(present, self.problem.without(inputs, [unit])),
            self.problem.units_in(inputs),
        )
        if smaller := min(trials, key=lambda trial: trial.loss, default=None):
            return self.move(fit, present, smaller, "it was the least missed on held-out blocks")
        return Decision(
            stop="no input is left to drop", loss_batches=tuple(present.batches.tolist())
        )

    def final_round(self, rounds: Sequence[Round]) -> int:
        """Return the elbow: the smallest network that does not fall short of the best."""
        losses = [each.outcome.loss_batches for each in rounds]
        return max(k for k, loss in enumerate(losses) if not falls(losses, loss))
