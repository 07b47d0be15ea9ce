"""Score tests of a network's residuals against the terms of an input that it lacks.

The network has never seen that input, so it cannot have overfitted it. Each term is first cleared
of all that the kept inputs could do, so that a correlated input gains nothing from their misfit.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ocwprune.compiled import compiled
from ocwprune.model import basis
from ocwprune.model.linear import orthonormal
from ocwprune.selection.design_effect import DesignEffect
from ocwprune.selection.problem import Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.screen.battery import Families, PartnerCurves, battery
from ocwprune.selection.screen.shapes import Shapes

_PARTNERS = 6
_MOST_CONTROLS = 120
# A thousandth of the target's spread. In noise-free data, less than this is the network's own
# misfit, which any function of the true inputs would help to patch.
_LEAST_NOISE = 5e-4
_SLOW_WAVES = 8  # with fewer, even a plain trend fails; more reach into years and decades
_HOPELESS = 0.2  # a p-value above this fails whatever its design effect


class Guards(NamedTuple):
    """What else is cleared from the terms, as an input could merely stand for it."""

    calendar: bool = True
    site_slopes: bool = True


class ScoreTests:
    """Tests against one fit."""

    def __init__(
        self, fitter: QuickFitter, shapes: Callable[[Unit], Shapes], fit: QuickFit, guards: Guards
    ) -> None:
        self.problem, self.shapes, self.fit = fitter.problem, shapes, fit
        self.whitening, residual = fit.optimum.linearised
        weights, x = fit.weights, fit.optimum.task.x
        gains = weights.node_gains(x)
        power = np.einsum(
            "ih,hk,ik->i", weights.input_weights, gains @ gains.T, weights.input_weights
        )
        self._strongest = np.argsort(-power, kind="stable")
        self._risen = basis.rise(x)
        level = basis.rise(basis.standardised(fit.optimum.output[None]))
        risen = self._risen[self._strongest[:_PARTNERS]]
        humps = basis.hump(risen)
        both = np.concatenate([risen, humps])
        waves = np.reshape([basis.waves(basis.first_wave(each), 3)[2] for each in both], both.shape)
        first, second = np.triu_indices(min(len(both), 4), 1)
        partners = PartnerCurves(
            np.ones_like(level), level, gains, risen, humps, waves, both[first] * both[second]
        )
        self._partners = np.concatenate(partners), PartnerCurves(*map(len, partners))

        controls = [self._controls(level)]
        # Slopes that differ by site are cleared while there is room, and else allowed for.
        sites, slopes = fit.layout.sites, self._within_sites()
        room = min(fit.rows.size // 10, _MOST_CONTROLS) // sites.count if guards.site_slopes else 0
        controls += [sites.spread_out(each) for each in slopes[:room]]
        self._random_slopes = slopes[room:]
        if guards.calendar:
            controls.append(fitter.calendar.curves.take(fit.rows, axis=1))
        whitened = self.whitening.apply_in_place(np.concatenate(controls))
        self.basis = orthonormal(np.concatenate([fit.optimum.jacobian(), whitened]))
        self.residual = residual - (self.basis @ residual) @ self.basis
        self.freedom = fit.rows.size - len(self.basis)

    @cached_property
    def _design_effect(self) -> DesignEffect:
        return DesignEffect(self.problem, self.fit, self.basis, self._random_slopes)

    def _controls(self, level: np.ndarray) -> np.ndarray:
        """Return further curves of the kept inputs, the likeliest first, as many as rows allow."""
        rows, x = self.fit.rows, self.fit.optimum.task.x
        informative = rows.size
        if self.problem.architecture.family == "binary":  # the rarer outcome is what counts
            presences = int(self.fit.optimum.task.y.sum())
            informative = min(presences, rows.size - presences)
        room = min(max((informative - 60) // 6, 0), _MOST_CONTROLS)
        if not (room and len(x)):
            return x[:0]
        # Curves of a site's traits would use up the few sites, and leave nothing to test with.
        # Those of time would do the same to a forecast's few independent errors.
        kept = [
            each
            for name in self.fit.inputs
            if not (each := self.shapes((name,))).has_few_occasions
            and not (self.problem.overlap and self.problem.is_calendar((name,)))
        ]
        columns = self.problem.design.positions_of(self.fit.inputs)
        varying = {at for each in kept for at in each.positions}
        top = self._risen[[k for k in self._strongest if columns[k] in varying][:8]]
        bends = [each.bends(rows) for each in kept[: room // 4]]
        first, second = np.triu_indices(len(top), 1)
        few = top[:4]
        parts = [x, *(each.humps(rows) for each in kept), top[first] * top[second]]
        if kept:
            parts.append(basis.waves(basis.first_wave(level[0]), 6))
        parts += [each[degree] for degree in range(2) for each in bends]
        parts.append((few[:, None] * few**2).reshape(-1, rows.size))
        parts += [each[degree] for degree in range(2, 6) for each in bends]
        return np.concatenate(parts)[:room]

    def _within_sites(self) -> list[np.ndarray]:
        """Return the strongest kept inputs that vary within sites, less each site's mean."""
        sites, x = self.fit.layout.sites, self.fit.optimum.task.x
        if not sites.is_informative:
            return []
        return [sites.centred(x[k]) for k in self._strongest if not sites.fixes(x[k])][:3]

    def p_value(self, unit: Unit) -> float:
        """Return the unit's p-value, allowing for all its families of terms."""
        shapes = self.shapes(unit)
        if shapes.is_trend:
            return self._beats_drift(self.straight(shapes))
        terms, families = battery(
            shapes.curves(self.straight(shapes), self.fit.rows), *self._partners
        )
        hopeless = min(_HOPELESS, 2 / max(len(self.problem.free_units), 1))
        return self.test(terms, families, shapes.is_target_lag, hopeless=hopeless)

    def _beats_drift(self, line: np.ndarray) -> float:
        """Test a trend against the record's other slow waves too (Mueller and Watson, 2008).

        No error model learns from one record how far it wanders over its whole length.
        """
        angle = np.pi * (line[0] - line.min()) / (np.ptp(line) or 1.0)
        count = min(_SLOW_WAVES, angle.size // 5)
        slow = self.whitening.apply(
            np.concatenate([line, basis.waves(np.cos(angle), count + 1)[1:]])
        )
        trend, *others = (
            np.linalg.qr((slow - slow @ self.basis.T @ self.basis).T)[0].T @ self.residual
        )
        against_drift = special.fdtrc(1, count, trend**2 / (np.mean(np.square(others)) + 1e-300))
        return max(float(against_drift), self.test(line, Families.single(1.0)))

    def likeliest(self, units: Sequence[Unit], count: int) -> list[Unit]:
        """Pick units quickly, by how much of the residual each one's first column explains."""
        first = [self.shapes(unit).positions[0] for unit in units]
        lines = np.nan_to_num(self.problem.x[first].take(self.fit.rows, axis=1), copy=False)
        lines = self.whitening.apply_in_place(lines)
        lengths = np.einsum("ij,ij->i", lines, lines)
        left = lengths - ((lines @ self.basis.T) ** 2).sum(axis=1)
        gains = (lines @ self.residual) ** 2 / (left + 1e-6 * lengths + 1e-300)
        return [units[k] for k in np.argsort(-gains)[:count]]

    def straight(self, shapes: Shapes) -> np.ndarray:
        """Return a unit's columns, with gaps filled from the kept inputs so as to say nothing."""
        values = shapes.straight(self.fit.rows)
        if (gaps := np.isnan(values).any(axis=0)).any():
            known, gram = self._known
            values[:, gaps], missed = 0.0, known[:, gaps]
            fitted = np.linalg.lstsq(gram - missed @ missed.T, known @ values.T, rcond=1e-12)[0]
            values[:, gaps] = fitted.T @ missed
        return values

    @cached_property
    def _known(self) -> tuple[np.ndarray, np.ndarray]:
        known = np.concatenate([self.fit.optimum.task.x, np.ones((1, self.fit.rows.size))])
        return known, known @ known.T

    def test(
        self,
        terms: np.ndarray,
        families: Families,
        target_lag: bool = False,
        handicap: float = 0.0,
        hopeless: float = _HOPELESS,
    ) -> float:
        """Return the least p-value over its share, among F tests of families of `terms`.

        `terms` is overwritten. A `handicap` is taken from the statistic of a term that was itself
        fitted to the target.
        """
        terms = self.whitening.apply_in_place(terms)
        overlap, gram = terms @ self.basis.T, terms @ terms.T
        shares, members = families
        scores = terms @ self.residual
        solved, sizes = _solve(gram - overlap @ overlap.T, scores, np.diag(gram) * 1e-7, members)
        gains, left = solved @ scores, self.freedom - sizes
        variances = np.ones(shares.size)
        if self.fit.optimum.task.gaussian:
            floor = (_LEAST_NOISE / self.fit.optimum.noise) ** 2
            variances = (self.residual @ self.residual - gains) / np.maximum(left, 1)
            variances = np.maximum(variances, max(floor, 1e-4))
        usable = np.flatnonzero((sizes > 0) & (left >= 5) & (gains > 0))
        ratios = gains / variances / np.maximum(sizes, 1)
        plain = special.fdtrc(sizes[usable], left[usable], ratios[usable]) / shares[usable]

        best = 1.0
        for position in np.argsort(plain, kind="stable"):
            k = usable[position]
            if plain[position] > min(best, hopeless):
                return min(best, float(plain[position]))
            direction = (solved[k] @ terms - (solved[k] @ overlap) @ self.basis) / np.sqrt(gains[k])
            residual = self.residual - direction * np.sqrt(gains[k])
            ratio = ratios[k]
            if not (self.fit.optimum.task.gaussian or handicap):
                gain, residual = self._refitted(direction * np.sqrt(gains[k]))
                ratio = gain / sizes[k]
            overfitted = np.sqrt(gains[k]) if handicap else 0.0
            factor, freedom = self._design_effect(
                direction, residual, variances[k], sizes[k], target_lag, overfitted
            )
            statistic = max(ratio / factor - handicap, 0.0)
            best = min(best, float(special.fdtrc(sizes[k], freedom, statistic)) / shares[k])
            if best < 1e-12:
                break
        return best

    def _refitted(self, step: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the deviance that a step gains, and the residual after it.

        Presences and counts scatter by their mean, so residuals that still hold a real effect look
        dispersed and uneven, and would hide it.
        """
        before, task = self.fit.optimum, self.fit.optimum.task
        step = self.whitening.unshrunk(step) / self.whitening.before
        outputs = [before.output + each * step for each in (0.5, 1, 1.5)]
        output = min(outputs, key=lambda each: task.deviance(each, before.noise)[0])
        deviance, noise = task.deviance(output)
        residual = task.linearised(output, noise)[1]
        return before.deviance - deviance, residual - (self.basis @ residual) @ self.basis


@compiled
def _solve(
    gram: np.ndarray, scores: np.ndarray, floors: np.ndarray, members: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each family's least-squares coefficients, and its number of independent terms."""
    solved = np.zeros(members.shape)
    sizes = np.zeros(len(members), np.int64)
    lower, used = np.zeros(gram.shape), np.zeros(scores.size, np.int64)
    reduced = np.zeros(scores.size)
    for family in range(len(members)):
        size = 0
        for term in range(scores.size):  # a Cholesky factor that skips dependent terms
            if not members[family, term]:
                continue
            rest, score = gram[term, term], scores[term]
            for j in range(size):
                entry = gram[term, used[j]]
                for k in range(j):
                    entry -= lower[size, k] * lower[j, k]
                lower[size, j] = entry / lower[j, j]
                rest -= lower[size, j] ** 2
                score -= lower[size, j] * reduced[j]
            if rest > floors[term] and rest > 0:
                lower[size, size], used[size] = np.sqrt(rest), term
                reduced[size] = score / lower[size, size]
                size += 1
        for j in range(size - 1, -1, -1):
            for k in range(j + 1, size):
                reduced[j] -= lower[k, j] * reduced[k]
            reduced[j] /= lower[j, j]
            solved[family, used[j]] = reduced[j]
        sizes[family] = size
    return solved, sizes
