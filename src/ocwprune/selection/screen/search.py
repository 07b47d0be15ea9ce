"""Readmit what was pruned too early, and challenge what was kept, until nothing changes."""

from collections.abc import Iterator
from dataclasses import replace

from ocwprune.data.limits import MIN_ROWS
from ocwprune.sampling.optimiser import optimise
from ocwprune.selection.problem import Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.rounds import Evidence
from ocwprune.selection.screen.challenge import Challenge, Challenger
from ocwprune.selection.screen.panel import CLEAR, Panel
from ocwprune.selection.screen.score import Guards, ScoreTests
from ocwprune.selection.screen.teams import best_team
from ocwprune.threads import Map

_CROWDED = 10  # inputs, among which there are sure to be close calls
_WIDE = 50  # pruned units, past which testing them all for each admission is most of the work
_SHORTLIST = 3  # pruned units by each of two rankings


class Screen:
    """A stepwise search by score tests. It involves no draws."""

    def __init__(self, fitter: QuickFitter, map_: Map) -> None:
        self.fitter, self.problem, self.map = fitter, fitter.problem, map_
        self.panel = Panel(fitter)
        self.alpha, self.count = self.panel.alpha, self.panel.count

    def from_nothing(self) -> tuple[QuickFit, Evidence]:
        return self.settle(self.fitter.fit(self.problem.forced))

    def from_survivors(self, fit: QuickFit) -> tuple[QuickFit, Evidence]:
        """Settling many is slow and follows the seed, so it is only done if they know more."""
        if len(fit.inputs) < _CROWDED:
            return self.settle(fit)
        found = self.from_nothing()
        both = self.fitter.refit(
            fit, next(self.affordable(fit.inputs + found[0].inputs), fit.inputs)
        )
        return found if self._holds_up(both, found[0].inputs) else self.settle(both)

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
                yield from self.affordable(fit.inputs + unit)

    def _readmissions(
        self, fit: QuickFit, tests: ScoreTests, outside: dict[Unit, float]
    ) -> Iterator[tuple[str, ...]]:
        yield from self._admissions(fit, outside, self.alpha)
        p_value, team = best_team(tests, list(outside))
        if p_value < self.alpha:
            yield from self.affordable(sum(team, fit.inputs))

    def affordable(self, inputs: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
        columns = len(self.problem.design.positions_of(inputs))
        if self.problem.complete(inputs).size >= max(MIN_ROWS, 2 * columns + 6):
            yield self.problem.ordered(inputs)

    def _swaps(self, fit: QuickFit, challenges: list[Challenge]) -> Iterator[tuple[str, ...]]:
        """Propose a pruned input that does a kept one's job better. A clock yields to none."""
        for each in challenges:
            for rival in each.betters if each.unit not in self.panel.clocks else ():
                if rival[0] not in fit.inputs:
                    yield from self.affordable(
                        self.problem.without(fit.inputs, [each.unit]) + rival
                    )

    def _holds_up(self, fit: QuickFit, inputs: tuple[str, ...]) -> bool:
        """Whether other inputs fit about as well. Two tiny p-values do not say which is better."""
        rows = self.problem.complete(fit.inputs + inputs)
        if rows.size < MIN_ROWS:
            return True
        rival = self.fitter.refit(fit, inputs, rows=rows)
        errors = {name: getattr(rival.optimum.task, name) for name in ("whitening", "structure")}
        own = optimise(replace(self.problem.task(fit.inputs, rows), **errors), fit.weights)
        loss = rival.optimum.deviance - own.deviance
        price = 2 * (own.weights.flat.size - rival.weights.flat.size)  # Akaike's
        # The margin is more than optima of one set differ by on real data.
        return (
            loss / self.fitter.inflation(rival.optimum, rival.layout) - price < 4 + rows.size / 40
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


def _shortlist(tests: ScoreTests, pruned: list[Unit], before: dict[Unit, float]) -> list[Unit]:
    """Return the units that did best when last tested, and those whose lines do best now."""
    if not before or len(pruned) <= _WIDE:
        return []
    earlier = sorted(pruned, key=lambda unit: before.get(unit, 1.0))[:_SHORTLIST]
    return list(dict.fromkeys(earlier + tests.likeliest(pruned, _SHORTLIST)))


def _first_new(moves: Iterator[tuple[str, ...]], seen: set) -> tuple[str, ...] | None:
    return next((inputs for inputs in moves if inputs not in seen), None)
