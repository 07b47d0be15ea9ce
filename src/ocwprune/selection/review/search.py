"""Readmit what was pruned too early, and challenge what was kept, until nothing changes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from ocwprune.data.limits import MIN_ROWS
from ocwprune.sampling.optimiser import optimise
from ocwprune.selection.problem import Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.review.challenge import Challenge, Challenger
from ocwprune.selection.review.panel import CLEAR, MARGIN, Panel
from ocwprune.selection.review.score import Guards, ScoreTests
from ocwprune.selection.review.teams import best_team
from ocwprune.selection.rounds import Evidence
from ocwprune.threads import Map

_MOST_LINEAR_COLUMNS = 300  # elimination costs the cube of this
_CROWDED = 10  # inputs, among which there are sure to be close calls
_WIDE = 50  # pruned units, past which testing them all for each admission is most of the work
_SHORTLIST = 3  # pruned units by each of two rankings


class Review:
    """A stepwise search by score tests."""

    def __init__(self, fitter: QuickFitter, map_: Map) -> None:
        self.fitter, self.problem, self.map = fitter, fitter.problem, map_
        self.panel = Panel(fitter)
        self.alpha, self.count = self.panel.alpha, self.panel.count

    def from_scratch(self) -> tuple[QuickFit, Evidence]:
        """Build a set up from the forced inputs. No draws are involved, and so no seed."""
        return self.settle(self.fitter.fit(self.problem.forced))

    def of_survivors(self, fit: QuickFit) -> tuple[QuickFit, Evidence]:
        """Settle a fit. Among several good sets, prefer one that no seed led to."""
        import os

        if os.environ.get("SCR") == "1":
            return self.from_scratch()
        if os.environ.get("SCR") == "2":
            return self.settle(fit) if len(fit.inputs) < _CROWDED else self.from_scratch()
        settled = self.settle(fit) if len(fit.inputs) < _CROWDED else None
        if settled and not self._has_close_calls(*settled):
            return self._or_linear(settled)
        best = self.from_scratch()
        # Settling a crowded fit is slow, and is only worth it if the fit knows something more.
        both = self.problem.ordered(fit.inputs + best[0].inputs)
        rival = (
            settled[0]
            if settled
            else self.fitter.refit(fit, next(self._affordable(both), fit.inputs))
        )
        if self._is_clearly_better(rival, best[0]):
            best = settled or self.settle(rival)
        return self._or_linear(best)

    def _or_linear(self, best: tuple[QuickFit, Evidence]) -> tuple[QuickFit, Evidence]:
        fit = best[0]
        inputs = self._linear_choice(fit) if fit.weights.hidden <= 2 else ()
        if set(inputs) <= set(fit.inputs):
            return best
        linear = self.settle(self.fitter.fit(inputs))
        return linear if self._advantage(linear[0], fit) > 0 else best

    def _has_close_calls(self, fit: QuickFit, evidence: Evidence) -> bool:
        low, high = self.alpha / CLEAR, self.alpha * MARGIN
        return bool(fit.inputs) and any(low < p < high for p in evidence.p_values.values())

    def _price(self, inputs: int = 1) -> float:
        """Return about the deviance that so many inputs must gain together, among all such sets."""
        sets = special.comb(self.count, min(inputs, (self.count + 1) // 2))
        return float(special.chdtri(inputs, self.alpha / sets)) if inputs else 0.0

    def _is_clearly_better(self, fit: QuickFit, other: QuickFit) -> bool:
        # The margin is more than optima of one set differ by on real data.
        return self._advantage(fit, other) >= 4 + fit.rows.size / 40

    def _advantage(self, fit: QuickFit, other: QuickFit) -> float:
        """Return how much lower the first fit's penalised deviance is, on equal terms."""
        rows = self.problem.complete(fit.inputs + other.inputs)
        if fit.inputs == other.inputs or rows.size < MIN_ROWS:
            return 0.0
        refitted = self.fitter.fit(other.inputs, other.weights, rows=rows, most_nodes=None)
        second, inflation = (
            refitted.optimum,
            self.fitter.inflation(refitted.optimum, refitted.layout),
        )
        task = replace(
            self.problem.task(fit.inputs, rows),
            whitening=second.task.whitening,
            structure=second.task.structure,
        )
        first, extra = optimise(task, fit.weights), len(task.x) - len(second.task.x)
        # An input's first weight is paid for in its price, and every other weight as Akaike would.
        weights = first.weights.flat.size - second.weights.flat.size - extra
        price = np.sign(extra) * self._price(abs(extra)) + 2 * weights
        return (second.deviance - first.deviance) / inflation - price

    def _linear_choice(self, fit: QuickFit) -> tuple[str, ...]:
        """Eliminate backwards in a linear model, which finds sets that only work as a whole."""
        problem, (whitening, residual) = self.problem, fit.optimum.linearised
        if len(problem.x) > min(fit.rows.size / 2, _MOST_LINEAR_COLUMNS):
            return ()
        x = np.nan_to_num(problem.x.take(fit.rows, axis=1))
        series = np.concatenate([x, np.ones((1, fit.rows.size)), fit.optimum.output[None]])
        series = whitening.apply_in_place(series)
        series[-1] += residual  # the target, or for presence and counts its working response
        precision = np.linalg.inv(series @ series.T + 1e-6 * np.eye(len(series)))
        left = list(range(len(x)))
        while left:
            partial = precision[left, -1] ** 2 / precision[left, left] / precision[-1, -1]
            if fit.rows.size * partial.min() > self._price() * (1 - partial.min()):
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
        outside: dict[Unit, float] = {}
        while True:
            tests = self.panel.tests(fit, Guards())
            pruned = [unit for unit in self.problem.free_units if unit[0] not in fit.inputs]
            # A clear case among the likeliest spares testing all the rest.
            likeliest = self._tested(_shortlist(tests, pruned, outside), fit, tests)
            inputs = _first_new(self._admissions(fit, likeliest, self.alpha / CLEAR), seen)
            if inputs is None:
                rest = self._tested([unit for unit in pruned if unit not in likeliest], fit, tests)
                outside = dict(sorted((likeliest | rest).items(), key=lambda each: each[1]))
                inputs = _first_new(self._readmissions(fit, tests, outside), seen)
            else:
                outside |= likeliest
            if inputs is None:
                challenges = challenger.until_one_fails(fit, list(outside))
                worst = max(challenges, key=lambda each: each.p_value, default=None)
                if worst and worst.p_value > self.alpha:
                    inputs = self.problem.without(fit.inputs, [worst.unit])
                else:
                    swaps = (each for each in self._swaps(fit, challenges) if each not in seen)
                    inputs = next((each for each in swaps if self._holds_up(fit, each)), None)
            if inputs is None:
                return fit, self._evidence(fit, outside, challenges)
            seen.add(inputs)
            fit = self.fitter.refit(fit, inputs)

    def _tested(self, units: list[Unit], fit: QuickFit, tests: ScoreTests) -> dict[Unit, float]:
        """Return the p-value of each of these pruned units."""
        guards = {unit: self.panel.guards(unit) for unit in units}
        under = {
            each: tests if each == Guards() else self.panel.tests(fit, each)
            for each in set(guards.values())
        }

        def test(unit: Unit) -> float:
            return self.count * under[guards[unit]].p_value(unit)

        return dict(zip(units, self.map(test, units), strict=True))

    def _admissions(
        self, fit: QuickFit, p_values: dict[Unit, float], limit: float
    ) -> Iterator[tuple[str, ...]]:
        for unit in sorted(p_values, key=p_values.__getitem__):
            if p_values[unit] < limit:
                yield from self._affordable(fit.inputs + unit)

    def _readmissions(
        self, fit: QuickFit, tests: ScoreTests, outside: dict[Unit, float]
    ) -> Iterator[tuple[str, ...]]:
        yield from self._admissions(fit, outside, self.alpha)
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

    def _holds_up(self, fit: QuickFit, inputs: tuple[str, ...]) -> bool:
        """Two tiny p-values do not say which input is the better, so a refit has the last word."""
        return not self._is_clearly_better(fit, self.fitter.refit(fit, inputs))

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


def _shortlist(tests: ScoreTests, pruned: list[Unit], before: dict[Unit, float]) -> list[Unit]:
    """Return the units that did best when last tested, and those whose lines do best now."""
    if not before or len(pruned) <= _WIDE:
        return []
    earlier = sorted(pruned, key=lambda unit: before.get(unit, 1.0))[:_SHORTLIST]
    return list(dict.fromkeys(earlier + tests.likeliest(pruned, _SHORTLIST)))


def _first_new(moves: Iterator[tuple[str, ...]], seen: set) -> tuple[str, ...] | None:
    return next((inputs for inputs in moves if inputs not in seen), None)
