"""Performance on held-out blocks of the record, for the methods that stop when it falls."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocwprune.data.limits import MIN_ROWS
from ocwprune.errors import DataError
from ocwprune.model.weights import Weights
from ocwprune.selection.controller import Rule
from ocwprune.selection.fitting import Fit
from ocwprune.selection.problem import Problem
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.rounds import Decision, Evidence, Plan

_BLOCKS = 5
_BATCHES = 30  # long enough to be nearly independent, and enough for a standard error


@dataclass(frozen=True)
class Block:
    """One held-out stretch, and a fitter that has scaled and seen only the other rows."""

    fitter: QuickFitter
    training: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True)
class Performance:
    fits: list[QuickFit]  # one for each block
    batches: np.ndarray  # the mean loss in consecutive stretches of the held-out rows

    @property
    def loss(self) -> float:
        return float(self.batches.mean())


def standard_error(batches: Sequence[float] | np.ndarray) -> float:
    return float(np.std(batches, ddof=1) / np.sqrt(len(batches)))


def falls(earlier: Sequence[Sequence[float]], batches: Sequence[float] | np.ndarray) -> bool:
    """Whether a loss is more than one standard error above the best of the earlier ones."""
    best = min(earlier, key=np.mean)
    return bool(np.mean(batches) > np.mean(best) + standard_error(best))


class HoldoutRule(Rule):
    """A rule that drops one unit a round and watches held-out performance."""

    @cached_property
    def blocks(self) -> list[Block]:
        problem, design = self.problem, self.problem.design
        rows = problem.complete(design.candidates)  # the same for every size, so losses compare
        if rows.size < 2 * MIN_ROWS:
            raise DataError(
                f"Holding rows out needs {2 * MIN_ROWS} that have every candidate, and there are "
                f'{rows.size}. Use fewer candidates, or method="effects".'
            )
        rng = np.random.default_rng(self.settings.seed)
        if (wanted := self.settings.subsample) and wanted < rows.size:
            rows = np.sort(rng.choice(rows, wanted, replace=False))
        if not problem.is_series and len(design.sites) < 2:
            rows = rng.permutation(rows)  # a survey may well be sorted by its outcome
        blocks = []
        for held_out in np.array_split(rows, _BLOCKS):
            training = np.setdiff1d(rows, held_out)
            scaled = Problem.scale(design, self.settings, problem.keep, training)
            blocks.append(Block(QuickFitter(scaled), training, held_out))
        return blocks

    def performance(self, plan: Plan) -> Performance:
        """Fit and size a network without each block, from that block's own earlier weights."""

        def fit(k: int) -> QuickFit:
            block, start = self.blocks[k], plan.starts[1 + k] if len(plan.starts) > 1 else None
            return block.fitter.fit(plan.inputs, start, rows=block.training)

        return self._score(list(self.map(fit, range(_BLOCKS))))

    def performance_with(self, present: Performance, inputs: tuple[str, ...]) -> Performance:
        """Refit each block's network, at the same size, on other inputs."""
        fits = [
            block.fitter.refit(fit, inputs, rows=block.training, most_nodes=None, iterations=10)
            for block, fit in zip(self.blocks, present.fits, strict=True)
        ]
        return self._score(fits)

    def _score(self, fits: list[QuickFit]) -> Performance:
        losses = []
        for block, fit in zip(self.blocks, fits, strict=True):
            problem, optimum = block.fitter.problem, fit.optimum
            x = problem.x[problem.design.positions_of(fit.inputs)].take(block.held_out, axis=1)
            output = fit.weights.output(x) + optimum.task.offset
            losses.append(problem.family.loss(problem.y[block.held_out], output, optimum.noise))
        batches = np.array_split(np.concatenate(losses), _BATCHES)
        return Performance(fits, np.array([batch.mean() for batch in batches]))

    def move(self, fit: Fit, present: Performance, smaller: Performance, reason: str) -> Decision:
        """Return the decision to go on with the inputs of `smaller`."""
        inputs = smaller.fits[0].inputs
        whole = QuickFitter(self.problem).refit(fit.quick, inputs)
        starts: tuple[Weights, ...] = (whole.weights, *(each.weights for each in smaller.fits))
        gone = [name for name in fit.plan.inputs if name not in inputs]
        return Decision.to(
            Plan(inputs, starts),
            fit.plan.inputs,
            evidence=Evidence(dict.fromkeys(gone, reason)),
            loss_batches=tuple(present.batches.tolist()),
        )
