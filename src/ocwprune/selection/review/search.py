"""Readmit what was pruned too early, and challenge what was kept, until nothing changes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from ocwprune.data.limits import MIN_ROWS
from ocwprune.sampling.chains import Map
from ocwprune.sampling.optimiser import optimise
from ocwprune.selection.problem import Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.review.challenge import Challenge, Challenger
from ocwprune.selection.review.panel import MARGIN, Panel
from ocwprune.selection.review.score import ScoreTests
from ocwprune.selection.review.teams import best_team
from ocwprune.selection.rounds import Evidence

_MOST_LINEAR_COLUMNS = 300  # elimination costs the cube of this


class Review:
    """A stepwise search by score tests."""

    def __init__(self, fitter: QuickFitter, map_: Map) -> None:
        self.fitter, self.problem, self.map = fitter, fitter.problem, map_
        self.panel = Panel(fitter)
        self.alpha, self.count = self.panel.alpha, self.panel.count

    def from_scratch(self) -> tuple[QuickFit, Evidence]:
        """Build a set up from the forced inputs. No draws are involved, and so no seed."""
        return self.settle(self.fitter.fit(self.problem.forced))

    def steadied(self, fit: QuickFit, evidence: Evidence) -> tuple[QuickFit, Evidence]:
        """Where close calls leave several good sets, look at those that no seed led to."""
        close = (
            self.alpha / MARGIN**3 < p < self.alpha * MARGIN for p in evidence.p_values.values()
        )
        if not (fit.inputs and any(close)):
            return fit, evidence
        built, built_evidence = self.from_scratch()
        # The margin is more than optima of one set differ by on real data.
        if self._advantage(fit, built) < 4 + fit.rows.size / 40:
            fit, evidence = built, built_evidence
        if fit.weights.hidden <= 2 and not set(inputs := self._linear_choice(fit)) <= set(
            fit.inputs
        ):
            linear, linear_evidence = self.settle(self.fitter.fit(inputs))
            if self._advantage(linear, fit) > 0:
                return linear, linear_evidence
        return fit, evidence

    @property
    def _price(self) -> float:
        """About the deviance that an input must gain to pass."""
        return float(special.chdtri(1, self.alpha / self.count))

    def _advantage(self, fit: QuickFit, other: QuickFit) -> float:
        """Return how much lower the first fit's penalised deviance is, on equal terms."""
        rows = self.problem.complete(fit.inputs + other.inputs)
        if fit.inputs == other.inputs or rows.size < MIN_ROWS:
            return 0.0
        second = self.fitter.fit(other.inputs, other.weights, rows=rows, most_nodes=None).optimum
        task = replace(self.problem.task(fit.inputs, rows), whitening=second.task.whitening)
        costs = [
            each.deviance + (self._price - 2) * len(each.task.x) + 2 * each.weights.flat.size
            for each in (optimise(task, fit.weights), second)
        ]
        return costs[1] - costs[0]

    def _linear_choice(self, fit: QuickFit) -> tuple[str, ...]:
        """Eliminate backwards in a linear model, which finds sets that only work as a whole."""
        problem, (whitening, _) = self.problem, fit.optimum.linearised
        if len(problem.x) > min(fit.rows.size / 2, _MOST_LINEAR_COLUMNS):
            return ()
        x = np.nan_to_num(problem.x.take(fit.rows, axis=1))
        series = np.concatenate([x, np.ones((1, fit.rows.size)), fit.optimum.task.y[None]])
        series = whitening.apply_in_place(series)
        precision = np.linalg.inv(series @ series.T + 1e-6 * np.eye(len(series)))
        left = list(range(len(x)))
        while left:
            partial = precision[left, -1] ** 2 / precision[left, left] / precision[-1, -1]
            if fit.rows.size * partial.min() > self._price * (1 - partial.min()):
                break
            gone = left.pop(int(np.argmin(partial)))
            precision = (
                precision - np.outer(precision[gone], precision[gone]) / precision[gone, gone]
            )
        chosen = (
            u
            for u in problem.free_units
            if not set(left).isdisjoint(self.panel.shapes(u).positions)
        )
        return next(self._affordable(sum(chosen, problem.forced)), ())

    def settle(self, fit: QuickFit) -> tuple[QuickFit, Evidence]:
        """Return a fit whose inputs all pass, and which no pruned input improves."""
        seen, challenger = {fit.inputs}, Challenger(self.panel, self.map)
        while True:
            tests = self.panel.tests(fit)
            outside = self._test_pruned(fit, tests)
            moves = self._readmissions(fit, tests, outside)
            inputs = next((each for each in moves if each not in seen), None)
            if inputs is None:
                challenges = challenger.until_one_fails(fit, list(outside))
                worst = max(challenges, key=lambda each: each.p_value, default=None)
                if worst and worst.p_value > self.alpha:
                    inputs = self.problem.without(fit.inputs, [worst.unit])
                else:
                    swaps = self._swaps(fit, challenges)
                    inputs = next((each for each in swaps if each not in seen), None)
            if inputs is None:
                return fit, self._evidence(fit, outside, challenges)
            seen.add(inputs)
            fit = self.fitter.refit(fit, inputs)

    def _test_pruned(self, fit: QuickFit, tests: ScoreTests) -> dict[Unit, float]:
        """Return each pruned unit's p-value, the least first."""
        pruned = [unit for unit in self.problem.free_units if unit[0] not in fit.inputs]
        clocks = self.panel.clocks
        bare = tests if clocks.isdisjoint(pruned) else self.panel.tests(fit, guarded=False)

        def test(unit: Unit) -> float:
            return self.count * (bare if unit in clocks else tests).p_value(unit)

        return dict(sorted(zip(pruned, self.map(test, pruned), strict=True), key=lambda x: x[1]))

    def _readmissions(
        self, fit: QuickFit, tests: ScoreTests, outside: dict[Unit, float]
    ) -> Iterator[tuple[str, ...]]:
        for unit, p_value in outside.items():
            if p_value < self.alpha:
                yield from self._affordable(fit.inputs + unit)
        p_value, team = best_team(tests, list(outside))
        if p_value < self.alpha:
            yield from self._affordable(sum(team, fit.inputs))

    def _affordable(self, inputs: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        columns = len(self.problem.design.positions_of(inputs))
        if self.problem.complete(inputs).size >= max(MIN_ROWS, 2 * columns + 6):
            yield self.problem.ordered(inputs)

    def _swaps(self, fit: QuickFit, challenges: list[Challenge]) -> Iterator[tuple[str, ...]]:
        """Propose a pruned input that does a kept one's job better. A clock yields to none."""
        for each in challenges:
            for rival in each.betters if each.unit not in self.panel.clocks else ():
                if rival[0] not in fit.inputs:
                    yield from self._affordable(
                        self.problem.without(fit.inputs, [each.unit]) + rival
                    )

    def _evidence(
        self, fit: QuickFit, outside: dict[Unit, float], challenges: list[Challenge]
    ) -> Evidence:
        p_values = outside | {each.unit: each.p_value for each in challenges}
        stand_ins = sorted(
            (likeness, other, each.unit[0])
            for each in challenges
            for other, likeness in each.stands_for.items()
            if other[0] not in fit.inputs
        )
        return Evidence(
            p_values={name: min(float(p), 1.0) for unit, p in p_values.items() for name in unit},
            stand_ins={name: kept for _, other, kept in stand_ins for name in other},
        )
