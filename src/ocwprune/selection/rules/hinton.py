"""Read the Hinton diagram: drop the input whose weights are nearest 0, and refit."""

from collections.abc import Sequence

import numpy as np

from ocwprune.selection.fitting import Fit
from ocwprune.selection.holdout import HoldoutRule, falls
from ocwprune.selection.rounds import Decision, Evidence, Round


class Hinton(HoldoutRule):
    """Stops when held-out performance falls or, if `steps` is set, after that many."""

    def decide(self, fit: Fit, earlier: Sequence[Round]) -> Decision:
        inputs, steps = fit.plan.inputs, self.settings.steps
        present, units = self.performance(fit.plan), self.problem.units_in(inputs)
        stop = "no input is left to drop"
        if steps is not None and len(earlier) >= steps:
            stop = f"{steps} steps are done"
        elif units:
            weights = fit.best.weights.input_weights
            weakest = min(units, key=lambda unit: np.mean(weights[fit.columns_of(unit)] ** 2))
            smaller = self.performance_with(present, self.problem.without(inputs, [weakest]))
            losses = [*(each.outcome.loss_batches for each in earlier), present.batches.tolist()]
            if steps is not None or not falls(losses, smaller.batches):
                return self.move(fit, present, smaller, "its weights were nearest 0")
            stop = f"held-out performance falls without {', '.join(weakest)}"
        reasons = dict.fromkeys(inputs, "its weights were among the largest when pruning stopped")
        return Decision(
            stop=stop, evidence=Evidence(reasons), loss_batches=tuple(present.batches.tolist())
        )
