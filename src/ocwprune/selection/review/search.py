"""Readmit what was pruned too early, and challenge what was kept, until nothing changes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ocwprune.data.limits import MIN_ROWS
from ocwprune.model import basis
from ocwprune.model.linear import orthonormal
from ocwprune.sampling.chains import Map
from ocwprune.selection.problem import Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.review.pairs import best_pair
from ocwprune.selection.review.score import ScoreTests
from ocwprune.selection.review.shapes import Shapes
from ocwprune.selection.rounds import Evidence

MARGIN = 5.0  # a p-value within this factor of alpha is borderline
_RIVALS = 4


@dataclass(frozen=True)
class _Challenge:
    """The network refitted without one unit, and what its residuals say."""

    unit: Unit
    reduced: QuickFit
    p_value: float
    rivals: dict[
        Unit, tuple[float, float]
    ]  # pruned look-alikes: likeness, and p-value in its place


class Review:
    """All p-values here are multiplied by the number of units, to compare with alpha itself."""

    def __init__(self, fitter: QuickFitter, map_: Map) -> None:
        self.fitter, self.problem, self.map = fitter, fitter.problem, map_
        self.alpha = self.problem.settings.alpha
        self.count = max(len(self.problem.free_units), 1)
        self.shapes = cache(partial(Shapes, self.problem))

    def settle(self, fit: QuickFit, doubted: Collection[str] = ()) -> tuple[QuickFit, Evidence]:
        """Return a fit whose inputs all pass, and which no pruned input improves.

        An input that the HDIs `doubted` at a second look comes back only on clear evidence.
        """
        seen = {fit.inputs}
        while True:
            tests = self._tests(fit)
            outside = self._test_pruned(fit, tests)
            moves = self._readmissions(fit, tests, outside, doubted)
            inputs = next((each for each in moves if each not in seen), None)
            if inputs is None:
                challenges = self._challenge_kept(fit, list(outside))
                worst = max(challenges, key=lambda each: each.p_value, default=None)
                if worst and worst.p_value > self.alpha:
                    seen.add(worst.reduced.inputs)
                    fit = self.fitter.fit(worst.reduced.inputs, worst.reduced.weights)
                    continue
                swaps = self._swaps(challenges, doubted)
                inputs = next((each for each in swaps if each not in seen), None)
                if inputs is None:
                    return fit, self._evidence(outside, challenges)
            seen.add(inputs)
            fit = self.fitter.refit(fit, inputs)

    def _tests(self, fit: QuickFit, guarded: bool = True) -> ScoreTests:
        return ScoreTests(self.fitter, self.shapes, fit, guarded)

    def _test_pruned(self, fit: QuickFit, tests: ScoreTests) -> dict[Unit, float]:
        """Return each pruned unit's p-value, the least first."""
        pruned = [unit for unit in self.problem.free_units if unit[0] not in fit.inputs]
        bare = self._tests(fit, False) if any(map(self.problem.is_calendar, pruned)) else tests

        def test(unit: Unit) -> float:
            return self.count * (bare if self.problem.is_calendar(unit) else tests).p_value(unit)

        return dict(sorted(zip(pruned, self.map(test, pruned), strict=True), key=lambda x: x[1]))

    def _readmissions(
        self, fit: QuickFit, tests: ScoreTests, outside: dict[Unit, float], doubted: Collection[str]
    ) -> Iterator[tuple[str, ...]]:
        for unit, p_value in outside.items():
            if p_value < self.alpha / (MARGIN if unit[0] in doubted else 1):
                yield from self._affordable(fit.inputs + unit)
        p_value, pair = best_pair(tests, [unit for unit in outside if unit[0] not in doubted])
        if p_value < self.alpha:
            yield from self._affordable(fit.inputs + pair[0] + pair[1])

    def _affordable(self, inputs: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        columns = len(self.problem.design.positions_of(inputs))
        if self.problem.complete(inputs).size >= max(MIN_ROWS, 2 * columns + 6):
            yield self.problem.ordered(inputs)

    def _challenge_kept(self, fit: QuickFit, pruned: list[Unit]) -> list[_Challenge]:
        pruned = [unit for unit in pruned if not self.problem.is_calendar(unit)]
        return list(
            self.map(partial(self._challenge, fit, pruned), self.problem.units_in(fit.inputs))
        )

    def _challenge(self, fit: QuickFit, pruned: list[Unit], unit: Unit) -> _Challenge:
        inputs = self.problem.without(fit.inputs, [unit])
        reduced = self.fitter.refit(fit, inputs, rows=fit.rows, most_nodes=None, iterations=12)
        tests = self._tests(reduced, not self.problem.is_calendar(unit))
        p_value = tests.p_value(unit)
        if self.count * p_value > self.alpha / MARGIN:
            # The network may use the input in a way that no term describes. That counts if the
            # gain is far beyond what all its weights could have fitted by chance.
            gain = (fit.optimum.output - reduced.optimum.output)[None]
            handicap = fit.weights.flat.size * np.log(fit.rows.size)
            p_value = min(p_value, tests.test(gain, [(0.01, [0])], handicap=handicap))
        rivals = {
            rival: (likeness, self.count * tests.p_value(rival))
            for likeness, rival in self._look_alikes(unit, pruned, fit.rows)
        }
        return _Challenge(unit, reduced, self.count * p_value, rivals)

    def _look_alikes(
        self, unit: Unit, others: list[Unit], rows: np.ndarray
    ) -> list[tuple[float, Unit]]:
        """Return the units whose variance this one's curves explain most, with that share."""
        shapes, rows = self.shapes(unit), rows[:: 1 + rows.size // 2000]
        span = orthonormal(
            basis.standardised(np.concatenate([shapes.risen(rows), shapes.humps(rows)]))
        )
        likeness = [
            (
                float(((self.shapes(other).risen(rows) @ span.T) ** 2).sum(axis=1).max())
                / rows.size,
                other,
            )
            for other in others
        ]
        close = sorted((each for each in likeness if each[0] > 0.2), reverse=True)
        return [each for rank, each in enumerate(close) if rank < _RIVALS or each[0] > 0.8][
            : 3 * _RIVALS
        ]

    def _swaps(
        self, challenges: list[_Challenge], doubted: Collection[str]
    ) -> Iterator[tuple[str, ...]]:
        """Propose a look-alike that does a kept input's job better. The calendar yields to none."""
        for each in challenges:
            for rival, (_, p_value) in sorted(each.rivals.items(), key=lambda item: item[1][1]):
                if (
                    p_value < each.p_value
                    and not self.problem.is_calendar(each.unit)
                    and rival[0] not in doubted
                ):
                    yield from self._affordable(each.reduced.inputs + rival)

    def _evidence(self, outside: dict[Unit, float], challenges: list[_Challenge]) -> Evidence:
        p_values = outside | {each.unit: each.p_value for each in challenges}
        stand_ins = sorted(
            (likeness, rival, each.unit[0])
            for each in challenges
            for rival, (likeness, p_value) in each.rivals.items()
            if p_value < self.alpha or likeness > 0.8
        )
        return Evidence(
            p_values={name: min(p, 1.0) for unit, p in p_values.items() for name in unit},
            stand_ins={name: kept for _, rival, kept in stand_ins for name in rival},
        )
