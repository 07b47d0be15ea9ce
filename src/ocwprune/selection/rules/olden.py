"""Olden and Jackson's (2002) randomisation test of the overall connection weight."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ocwprune.errors import SettingsError
from ocwprune.sampling.optimiser import optimise
from ocwprune.sampling.sizing import random_weights
from ocwprune.selection.controller import Rule
from ocwprune.selection.fitting import Fit
from ocwprune.selection.rounds import Decision, Evidence, Plan, Round

_PERMUTATIONS = 999
_STEPS = 3
_BLOCKS = 20  # of a series, moved whole so that its autocorrelation survives the shuffle


class Olden(Rule):
    """Refit to a shuffled target from the same first weights; keep what stands out from those."""

    def first_plan(self) -> Plan:
        if (self.settings.permutations or _PERMUTATIONS) + 1 < 1 / self.settings.alpha:
            raise SettingsError(
                f"That alpha needs permutations={1 / self.settings.alpha:.0f} or more."
            )
        return super().first_plan()

    def decide(self, fit: Fit, earlier: Sequence[Round]) -> Decision:
        inputs, units = fit.plan.inputs, self.problem.units_in(fit.plan.inputs)
        if earlier or not units:
            return Decision(stop="the test is done")
        task = fit.best.task
        # Nearly straight nodes and a short fit: left to converge on shuffled noise, a network
        # grows weights as large as real ones, and the test has no power.
        start = random_weights(task, fit.best.weights.hidden, fit.rng, 0.1)
        steep = np.sign(start.output_weights) * 0.6 * task.architecture.bound
        start = start.with_layers(output_weights=steep)
        pieces = np.array_split(task.y, _BLOCKS if self.problem.is_series else task.y.size)
        columns = [fit.columns_of(unit) for unit in units]

        def sizes(order: np.ndarray) -> list[float]:
            shuffled = replace(task, y=np.concatenate([pieces[k] for k in order]))
            ocw = np.abs(optimise(shuffled, start, _STEPS).weights.ocw)
            return [ocw[own].max() for own in columns]

        count = self.settings.permutations or _PERMUTATIONS
        orders = [np.arange(len(pieces))] + [fit.rng.permutation(len(pieces)) for _ in range(count)]
        found = np.array(list(self.map(sizes, orders)))
        found /= np.median(found, axis=0) + 1e-12
        # Against each shuffle's largest, so that alpha bounds the chance of any false input.
        p_values = (found.max(axis=1)[:, None] >= found[0]).mean(axis=0)

        by_name = {name: float(p) for unit, p in zip(units, p_values, strict=True) for name in unit}
        weak = [unit for unit in units if by_name[unit[0]] > self.settings.alpha]
        kept = self.problem.without(inputs, weak)
        reasons = {
            name: f"its OCW is {'beyond' if name in kept else 'within'} those of {count} shuffles"
            for name in by_name
        }
        evidence = Evidence(reasons, by_name)
        if not weak:
            return Decision(stop="every OCW stands out", evidence=evidence)
        return Decision.to(Plan(kept), inputs, evidence=evidence)
