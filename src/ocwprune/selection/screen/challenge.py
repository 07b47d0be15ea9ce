"""Refit the network without a kept input, and ask whether the residuals want it back."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ocwprune.model import basis
from ocwprune.model.linear import orthonormal
from ocwprune.sampling.optimiser import optimise
from ocwprune.selection.problem import Unit
from ocwprune.selection.quick_fit import QuickFit
from ocwprune.selection.screen.battery import Families
from ocwprune.selection.screen.panel import MARGIN, Panel
from ocwprune.threads import Map

_RIVALS = 2
_TWIN = 0.8  # the share of its variance that makes a pruned input redundant beyond doubt
_AT_ONCE = 4  # fixed, so that the path does not depend on the number of cores
_BEYOND_DOUBT = 1e-6
_STRONG = 100.0  # a Wald statistic that no redundant input has, even in a network


@dataclass(frozen=True)
class Challenge:
    unit: Unit
    p_value: float
    betters: list[Unit]  # pruned units that do better in its place, the best first
    stands_for: dict[Unit, float]  # pruned units that it makes redundant, and how alike they are


class Challenger:
    """Remembers overwhelming verdicts, which small changes to the other inputs cannot undo."""

    def __init__(self, panel: Panel, map_: Map) -> None:
        self.panel, self.problem, self.map = panel, panel.problem, map_
        self._settled: dict[Unit, tuple[float, Challenge]] = {}

    def until_one_fails(self, fit: QuickFit, pruned: list[Unit]) -> list[Challenge]:
        """Challenge the kept units, the weakest first."""
        strengths = self._strengths(fit)
        found = {
            unit: challenge
            for unit, (then, challenge) in self._settled.items()
            if strengths.get(unit, -1.0) > max(then / 2, _STRONG)
        }
        waiting = sorted(
            (unit for unit in strengths if unit not in found), key=strengths.__getitem__
        )
        challenge = partial(self._challenge, fit, [u for u in pruned if u not in self.panel.clocks])
        for start in range(0, len(waiting), _AT_ONCE):
            for each in self.map(challenge, waiting[start : start + _AT_ONCE]):
                found[each.unit] = each
                if each.p_value < _BEYOND_DOUBT * self.panel.alpha:
                    self._settled[each.unit] = strengths[each.unit], each
            if any(each.p_value > self.panel.alpha for each in found.values()):
                break
        return list(found.values())

    def _strengths(self, fit: QuickFit) -> dict[Unit, float]:
        """Return the Wald statistic of each kept unit's input weights."""
        optimum, hidden = fit.optimum, fit.weights.hidden
        covariance = np.linalg.inv(optimum.curvature()[1])
        free, columns = optimum.task.unbounded(fit.weights.flat), self.problem.design.columns_of
        strengths = {}
        for unit in self.problem.units_in(fit.inputs):
            own = np.flatnonzero(np.repeat(np.isin(columns(fit.inputs), columns(unit)), hidden))
            strengths[unit] = float(
                free[own] @ np.linalg.solve(covariance[np.ix_(own, own)], free[own])
            )
        return strengths

    def _challenge(self, fit: QuickFit, pruned: list[Unit], unit: Unit) -> Challenge:
        panel, inputs = self.panel, self.problem.without(fit.inputs, [unit])
        reduced = panel.fitter.refit(fit, inputs, rows=fit.rows, most_nodes=None, iterations=8)
        if reduced.optimum.task.structure:  # sized afresh, the levels would take the input's place
            task = replace(reduced.optimum.task, structure=fit.optimum.task.structure)
            reduced = replace(reduced, optimum=optimise(task, reduced.weights, 8))
        tests = panel.tests(reduced, panel.guards(unit))
        p_value = panel.count * tests.p_value(unit)
        if p_value > panel.alpha / MARGIN and not panel.shapes(unit).is_trend:
            # The network may use the input in a way that no term describes. That counts if the
            # gain is far beyond what all its weights could have fitted by chance.
            gain = (fit.optimum.output - reduced.optimum.output)[None]
            handicap = fit.weights.flat.size * np.log(fit.rows.size)
            p_value = min(
                p_value, panel.count * tests.test(gain, Families.single(0.01), handicap=handicap)
            )

        likeness = self._likeness(unit, pruned, fit.rows)
        likeliest = tests.likeliest(pruned, _RIVALS)
        closest = [u for u in sorted(pruned, key=likeness.__getitem__)[-1:] if likeness[u] > 0.3]
        rivals = {u: panel.count * tests.p_value(u) for u in dict.fromkeys(likeliest + closest)}
        betters = sorted((u for u in rivals if rivals[u] < p_value), key=rivals.__getitem__)
        stands_for = {
            other: share
            for other, share in likeness.items()
            if share > _TWIN or (share > 0.2 and rivals.get(other, 1.0) < panel.alpha)
        }
        return Challenge(unit, p_value, betters, stands_for)

    def _likeness(self, unit: Unit, others: list[Unit], rows: np.ndarray) -> dict[Unit, float]:
        """Return the share of each other unit's variance that this one's curves explain."""
        shapes, rows = self.panel.shapes, rows[:: 1 + rows.size // 2000]
        curves = np.concatenate([shapes(unit).risen(rows), shapes(unit).humps(rows)])
        span = orthonormal(basis.standardised(curves)).T / np.sqrt(rows.size)
        return {u: float(((shapes(u).risen(rows) @ span) ** 2).sum(axis=1).max()) for u in others}
