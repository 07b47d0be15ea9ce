"""The loop that every method shares: build and fit a network, decide, repeat."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ocwprune.selection.fitting import Fit
from ocwprune.selection.problem import Problem
from ocwprune.selection.rounds import Decision, Plan, Round
from ocwprune.threads import Map, for_fits


class Rule(ABC):
    """A method. It keeps no state, so a run can resume from its saved rounds."""

    def __init__(self, problem: Problem, map_: Map = map) -> None:
        self.problem, self.settings = problem, problem.settings
        self.map = for_fits(map_, problem.y.size)

    def first_plan(self) -> Plan:
        return Plan(tuple(self.problem.design.candidates))

    @abstractmethod
    def decide(self, fit: Fit, earlier: Sequence[Round]) -> Decision: ...

    def final_round(self, rounds: Sequence[Round]) -> int:
        """Return the position of the round whose network is the answer."""
        return len(rounds) - 1


def run_rounds(
    rule: Rule,
    fit_round: Callable[[Plan, np.random.Generator], Fit],
    finished: Sequence[Round] = (),
) -> Iterator[Round]:
    """Yield each round after those already `finished`, until the rule plans no more."""
    rounds = list(finished)
    plan = rounds[-1].outcome.next if rounds else rule.first_plan()
    while plan is not None:
        number = len(rounds) + 1
        # A stream of its own, so that a round does not depend on how the run got to it.
        fit = fit_round(plan, np.random.default_rng([rule.settings.seed, number]))
        decision = rule.decide(fit, rounds)
        rounds.append(fit.record(number, decision))
        yield rounds[-1]
        plan = decision.next
