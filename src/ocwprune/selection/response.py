"""How the predicted mean responds to each input, in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ocwprune.data.windows import joint_moves
from ocwprune.model.effects import in_batches, mean_slopes, off_the_pile
from ocwprune.model.predictive import Curve, Predictive
from ocwprune.model.weights import Weights
from ocwprune.sampling.optimiser import Task
from ocwprune.selection.predictor import Predictor
from ocwprune.threads import Map

_CONTRAST_ROWS = 10_000  # each level costs a pass over them for every draw
_FEW_DRAWS = 8  # enough to see how an effect follows the predictive's corrections


@dataclass(frozen=True)
class Response:
    predictor: Predictor
    inputs: tuple[str, ...]
    task: Task
    draws: Weights

    @cached_property
    def positions(self) -> list[int]:
        return self.predictor.problem.design.positions_of(self.inputs)

    @cached_property
    def values(self) -> np.ndarray:
        """The inputs in the fitted rows, as (columns, rows) in the user's units."""
        return self.predictor.problem.design.x[self.positions].take(self.predictor.rows, axis=1)

    @cached_property
    def moves(self) -> np.ndarray:
        candidates = self.predictor.problem.design.candidates
        return joint_moves([candidates[name] for name in self.inputs])

    @cached_property
    def switches(self) -> dict[int, Sequence[int]]:
        """Each two-valued column, and the columns of its category."""
        found: dict[int, Sequence[int]] = {}
        start = 0
        for name in self.inputs:
            candidate = self.predictor.problem.design.candidates[name]
            own = list(range(start, start := start + len(candidate.columns)))
            if candidate.kind == "category" or np.unique(self.task.x[own]).size == 2:
                found |= dict.fromkeys(own, own)
        return found

    @cached_property
    def input_stretch(self) -> np.ndarray:
        """The user's units per scaled unit, by column and row."""
        scales, x = self.predictor.problem.scales, self.task.x
        return np.reshape(
            [scales[at].stretch(x[k]) for k, at in enumerate(self.positions)], x.shape
        )

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """Scale (columns, rows). The trend stops at the record's ends, where the data do."""
        design, x = (
            self.predictor.problem.design,
            self.predictor.problem.scaled(values, self.positions),
        )
        for name in self.inputs:
            if design.candidates[name].kind == "trend":
                column = self.positions.index(design.positions_of([name])[0])
                x[column] = np.clip(x[column], self.task.x[column].min(), self.task.x[column].max())
        return x

    @property
    def output_stretch(self) -> np.ndarray:
        """The mean's units per scaled unit, by row."""
        return self._curve(self.predictor.predictive).slope(self.predictor.centre)

    def with_values(self, rows: np.ndarray, columns: Sequence[int], to: np.ndarray) -> np.ndarray:
        """Return the inputs in some rows with `columns` set `to` values, and windows following."""
        values, moves = self.values[:, rows], self.moves[:, columns]
        if np.count_nonzero(moves) > len(columns):
            values += moves @ np.linalg.lstsq(moves[columns], to - values[columns])[0]
        values[columns] = to
        return values

    def effects(self, rng: np.random.Generator, map_: Map = map) -> np.ndarray:
        """Return (draws, columns): the mean slope or, for a two-valued column, the difference."""
        predictor, predictive = self.predictor, self.predictor.predictive
        found = self._effects(self.draws, predictive, map_)
        # The step from output to mean was estimated too, and its error is no part of the draws.
        few = self.draws.like(np.array([each.flat for each in self.draws.each(_FEW_DRAWS)]))
        y = predictor.problem.design.y[predictor.rows]
        errors = predictive.correction_errors(self._outputs, y)
        before = self._effects(few, predictive)
        for error in errors[errors.any(axis=1)]:
            change = (self._effects(few, predictive.nudged(error)) - before).mean(axis=0)
            found += rng.normal(size=(len(found), 1)) * change
        return found

    @cached_property
    def _outputs(self) -> np.ndarray:
        return self.predictor.levels.added_to(self.predictor.outputs)

    def _curve(self, predictive: Predictive) -> Curve:
        return Curve.of(predictive.mean, self._outputs)

    def _effects(self, draws: Weights, predictive: Predictive, map_: Map = map) -> np.ndarray:
        curve, levels, offset = self._curve(predictive), self.predictor.levels, self.task.offset
        found = np.zeros((draws.output_bias.size, len(self.positions)))
        weightings, uses = self._weightings
        if uses:
            slopes = mean_slopes(
                draws,
                self.task.x,
                weightings,
                map_,
                lambda output: curve.slope(levels.added_to(output + offset)),
            )
            for column, follower, weighting, factor in uses:
                found[:, column] += factor * slopes[weighting, :, follower]
        rows = np.argsort(self.predictor.fitted, kind="stable")[
            :: 1 + self.task.y.size // _CONTRAST_ROWS
        ]

        def average(columns: Sequence[int], to: np.ndarray) -> np.ndarray:
            values = self.with_values(rows, columns, to[:, None])
            x = self.predictor.problem.scaled(values, self.positions)

            def means(batch: Weights) -> np.ndarray:
                outputs = batch.outputs_of(batch.activations(x)) + offset
                if levels.sized:
                    fitted = batch.outputs_of(batch.activations(self.task.x)) + offset
                    outputs += levels.own.take(rows).sum(levels.beside(fitted))
                return curve(outputs).mean(axis=1)[None]

            return in_batches(means, draws, draws.hidden * rows.size, map_)[0]

        for own in map(list, dict.fromkeys(map(tuple, self.switches.values()))):
            low, high = self.values[own].min(axis=1), self.values[own].max(axis=1)
            reference = average(own, low)
            for at, column in enumerate(own):
                change = average(own, np.where(np.arange(len(own)) == at, high, low)) - reference
                found[:, column] = change / (high[at] - low[at] or 1.0)
        return found

    @cached_property
    def _weightings(self) -> tuple[np.ndarray, list[tuple[int, int, int, float]]]:
        """Return weights of rows, and how each column's effect adds up from slopes under them.

        A row counts by the stretch of the column's scale there, so the steep low end of a
        logarithm does not take over. That is exact for a straight line.
        """
        stretch, counted = self.input_stretch, off_the_pile(self.task.x)
        weightings, uses = [np.ones(self.task.y.size)], []
        for follower, column in zip(*np.nonzero(self.moves), strict=True):
            if column in self.switches:
                continue
            weights = counted[column] * stretch[column]
            own = weights / stretch[follower]
            factor = self.moves[follower, column] / weights.mean()
            if np.ptp(own):
                uses.append((column, follower, len(weightings), factor))
                weightings.append(own)
            else:
                uses.append((column, follower, 0, factor * own[0]))
        return np.array(weightings), uses
