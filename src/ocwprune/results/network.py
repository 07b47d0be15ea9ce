"""A round's network as a function of the user's values."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ocwprune.sampling.optimiser import Task
from ocwprune.selection.intervals import convergence
from ocwprune.selection.predictor import Predictor
from ocwprune.selection.problem import Problem
from ocwprune.selection.response import Response
from ocwprune.selection.rounds import Round


@dataclass(frozen=True)
class FittedNetwork:
    problem: Problem
    round: Round

    @cached_property
    def rows(self) -> np.ndarray:
        """The rows of the design that it was fitted to."""
        return self.problem.complete(self.round.inputs)

    @cached_property
    def response(self) -> Response:
        return Response(self.predictor, self.round.inputs, self.task, self.round.weights)

    @cached_property
    def task(self) -> Task:
        last = self.round
        task = self.problem.task(last.inputs, self.rows)
        parts = ("whitening", "scales", "widening", "structure")
        return replace(task, **{name: getattr(last, name) for name in parts})

    @cached_property
    def convergence(self) -> tuple[np.ndarray, np.ndarray]:
        """R-hat and bulk ESS of each column's effect."""
        return convergence(self.round.effect)

    @cached_property
    def predictor(self) -> Predictor:
        last = self.round
        columns, noise = list(last.columns), float(np.median(last.noise))
        return Predictor(self.problem, self.rows, columns, self.task, last.weights, noise)

    @property
    def fitted(self) -> np.ndarray:
        """The posterior mean output in each row, on the network's scale."""
        return self.predictor.fitted

    @cached_property
    def log_jacobians(self) -> np.ndarray | None:
        """What turns each row's likelihood into a density of the user's own target."""
        if not self.task.gaussian:
            return None
        whitened = self.task.whitening.log_jacobians() if self.task.whitening else 0.0
        stretch = self.problem.target_scale.stretch(self.task.y)
        return whitened - np.log(stretch) - self.round.errors.log_normaliser

    @cached_property
    def shocks(self) -> np.ndarray:
        """The residuals after the error model, which should be independent with unit spread."""
        return self.task.linearised(self.fitted, float(np.median(self.round.noise)))[1]
