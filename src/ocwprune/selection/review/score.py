"""Score tests of a network's residuals against the terms of an input that it lacks.

The network has never seen that input, so it cannot have overfitted it. Each term is first cleared
of all that the kept inputs could do, so that a correlated input gains nothing from their misfit.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import special

from ocwprune.compiled import compiled
from ocwprune.model import basis
from ocwprune.model.linear import orthonormal
from ocwprune.selection.design_effect import DesignEffect
from ocwprune.selection.problem import Unit
from ocwprune.selection.quick_fit import QuickFit, QuickFitter
from ocwprune.selection.review.shapes import Shapes

_PARTNERS = 6
_MOST_CONTROLS = 120
_WORTH_CHECKING = 0.2  # a p-value above this fails whatever its design effect

Family = tuple[float, Sequence[int]]  # its share of the chance of a false alarm, and its terms


class ScoreTests:
    """Tests against one fit. With `guarded`, the calendar's curves are cleared as well."""

    def __init__(
        self, fitter: QuickFitter, shapes: Callable[[Unit], Shapes], fit: QuickFit, guarded: bool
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
        partners = self._risen[self._strongest[:_PARTNERS]]
        self._partners = np.concatenate([partners, basis.hump(partners)])
        self._partner_waves = np.array(
            [basis.waves(basis.rank_angle(each), 3)[2] for each in partners]
        )
        first, second = np.triu_indices(min(len(partners), 4), 1)
        self._partner_pairs = partners[first] * partners[second]
        # An input may act only in some of the network's regimes, or at some levels of its output.
        level = basis.rise(basis.standardised(fit.optimum.output[None]))
        self._regimes = np.concatenate([level, gains]) if weights.hidden else gains

        controls = [self._controls(level)]
        if guarded:
            controls.append(fitter.calendar.curves.take(fit.rows, axis=1))
        whitened = self.whitening.apply_in_place(np.concatenate(controls))
        self.basis = orthonormal(np.concatenate([fit.optimum.jacobian(), whitened]))
        self.residual = residual - (self.basis @ residual) @ self.basis
        self.freedom = fit.rows.size - len(self.basis)

    @cached_property
    def _design_effect(self) -> DesignEffect:
        return DesignEffect(self.problem, self.fit, self.basis)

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
        kept = [
            each for name in self.fit.inputs if not (each := self.shapes((name,))).is_site_level
        ]
        columns = self.problem.design.positions_of(self.fit.inputs)
        varying = {at for each in kept for at in each.positions}
        top = self._risen[[k for k in self._strongest if columns[k] in varying][:8]]
        bends = [each.bends(rows) for each in kept[: room // 4]]
        first, second = np.triu_indices(len(top), 1)
        few = top[:4]
        parts = [x, *(each.humps(rows) for each in kept), top[first] * top[second]]
        if kept:
            parts.append(basis.waves(basis.rank_angle(level[0]), 6))
        parts += [each[degree] for degree in range(2) for each in bends]
        parts.append((few[:, None] * few**2).reshape(-1, rows.size))
        parts += [each[degree] for degree in range(2, 6) for each in bends]
        return np.concatenate(parts)[:room]

    def p_value(self, unit: Unit) -> float:
        """Return the unit's p-value, allowing for all its families of terms."""
        shapes, rows = self.shapes(unit), self.fit.rows
        terms: list[np.ndarray] = []

        def add(block: np.ndarray) -> list[int]:
            start = sum(map(len, terms))
            terms.append(block.reshape(-1, rows.size))
            return list(range(start, start + len(terms[-1])))

        risen, humps, bends = shapes.risen(rows), shapes.humps(rows), shapes.bends(rows)
        line = add(self.straight(shapes))
        curve = line + add(humps)
        wavy = curve + add(bends[:2])
        bent = wavy + add(bends[2:])
        families: list[Family] = [(0.26, curve), (0.07, wavy), (0.05, bent)]
        families.append((0.01, bent + add(shapes.ripples(rows))))
        count = len(self._partners) // 2
        interacts = count and len(line) * count <= 60
        for hinge in shapes.hinges(rows):
            # Past a threshold the input may have an effect, or change what the others have.
            past = add(hinge)
            families.append((0.02, past))
            if interacts:
                families.append((0.035, past + add((hinge > 0) * self._regimes[0])))
        if interacts:
            families.append((0.07, line + add(self._regimes[0] * risen)))
            families.append((0.05, line + add(self._regimes[1:, None] * risen)))
            for k, partner in enumerate(self._partners):
                odd = k < count
                families.append(((0.17 if odd else 0.03) / count, add(partner * risen)))
                families.append(((0.05 if odd else 0.01) / count, add(partner * humps)))
            families.append((0.005, add(self._partner_waves[:, None] * bends[0])))
            families.append((0.005, add(self._partner_pairs[:, None] * risen)))
        # Few rows could not show a subtle shape anyway, so the line then gets more of alpha.
        subtle = float(np.interp(rows.size, (60, 300), (0.12, 0.45)))
        families = [(0.95 - subtle, line), *((share * subtle, own) for share, own in families)]
        return self.test(np.concatenate(terms), families, shapes.is_target_lag)

    def line_gains(self, units: Sequence[Unit]) -> np.ndarray:
        """Rank units quickly, by how much of the residual each one's first column explains."""
        first = [self.shapes(unit).positions[0] for unit in units]
        lines = np.nan_to_num(self.problem.x[first].take(self.fit.rows, axis=1), copy=False)
        lines = self.whitening.apply_in_place(lines)
        lengths = np.einsum("ij,ij->i", lines, lines)
        left = lengths - ((lines @ self.basis.T) ** 2).sum(axis=1)
        return (lines @ self.residual) ** 2 / (left + 1e-6 * lengths + 1e-300)

    def straight(self, shapes: Shapes) -> np.ndarray:
        """Return a unit's columns, with gaps filled from the kept inputs so as to say nothing."""
        values = shapes.straight(self.fit.rows)
        if (gaps := np.isnan(values).any(axis=0)).any():
            known = np.concatenate([self.fit.optimum.task.x, np.ones((1, gaps.size))])
            fitted = np.linalg.lstsq(known[:, ~gaps].T, values[:, ~gaps].T, rcond=1e-8)[0]
            values[:, gaps] = fitted.T @ known[:, gaps]
        return values

    def test(
        self,
        terms: np.ndarray,
        families: Sequence[Family],
        target_lag: bool = False,
        handicap: float = 0.0,
    ) -> float:
        """Return the least p-value over its share, among F tests of families of `terms`.

        `terms` is overwritten. A `handicap` is taken from the statistic of a term that was itself
        fitted to the target.
        """
        terms = self.whitening.apply_in_place(terms)
        overlap, gram = terms @ self.basis.T, terms @ terms.T
        members = np.zeros((len(families), len(terms)), bool)
        for row, (_, own) in zip(members, families, strict=True):
            row[own] = True
        scores = terms @ self.residual
        solved, sizes = _solve(gram - overlap @ overlap.T, scores, np.diag(gram) * 1e-7, members)
        gains, left = solved @ scores, self.freedom - sizes
        variances = np.ones(len(families))
        if self.fit.optimum.task.gaussian:
            # The floor stops rounding error from passing for signal in noise-free data.
            variances = np.maximum(
                (self.residual @ self.residual - gains) / np.maximum(left, 1), 1e-4
            )
        shares = np.array([share for share, _ in families])
        usable = np.flatnonzero((sizes > 0) & (left >= 5) & (gains > 0))
        ratios = gains / variances / np.maximum(sizes, 1)
        plain = special.fdtrc(sizes[usable], left[usable], ratios[usable]) / shares[usable]

        best = 1.0
        for position in np.argsort(plain, kind="stable"):
            k = usable[position]
            if plain[position] > min(best, _WORTH_CHECKING):
                return min(best, float(plain[position]))
            direction = (solved[k] @ terms - (solved[k] @ overlap) @ self.basis) / np.sqrt(gains[k])
            residual = self.residual - direction * np.sqrt(gains[k])
            factor, freedom = self._design_effect(
                direction, residual, variances[k], sizes[k], target_lag
            )
            statistic = max(ratios[k] / factor - handicap, 0.0)
            best = min(best, float(special.fdtrc(sizes[k], freedom, statistic)) / shares[k])
            if best < 1e-12:
                break
        return best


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
