"""Sites, dates, patches, drift and cycles: terms of shrunken levels, added to the output."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse, special
from scipy.sparse.linalg import SuperLU, splu

from ocwprune.model.families import Family
from ocwprune.model.rows import Grouping
from ocwprune.model.whitening import Whitening

# How unlikely a term's scatter must be by chance. Sites were declared, and drift is tried at
# several lengths.
_CHANCE = {"site": 1.0, "region": 1.0, "drift": 0.005}
_USUAL_CHANCE = 0.025
_NEWTON_STEPS = 30
_SIZINGS = 4  # turns between levels and variances; the weights of rows hardly move after that


class Sized(NamedTuple):
    term: Grouping
    variance: float  # of its levels, where a whitened error has 1


@dataclass(frozen=True)
class Structure:
    """Each row takes one level of each term, times its load. The finest term comes first."""

    members: np.ndarray  # (terms, rows); levels are numbered from the coarsest term on
    loads: np.ndarray  # (terms, rows)
    variances: np.ndarray  # (levels,)
    names: np.ndarray  # (levels,)
    start: np.ndarray  # (levels,): where a search for their modes begins
    noise: float  # the family's, at which the variances were set

    @classmethod
    def of(cls, sized: Sequence[Sized], noise: float) -> Self:
        terms, variances = zip(*sized[::-1], strict=True)
        counts = [term.count for term in terms]
        firsts = np.cumsum(counts) - counts
        return cls(
            np.array([term.labels + at for term, at in zip(terms, firsts, strict=True)][::-1]),
            np.array([term.loads for term in terms][::-1]),
            np.repeat(variances, counts),
            np.concatenate([term.names for term in terms]),
            np.zeros(sum(counts)),
            noise,
        )

    def joined(self, coarser: Structure) -> Structure:
        by_level = ("variances", "names", "start")
        return replace(
            self,
            members=np.vstack([self.members + coarser.start.size, coarser.members]),
            loads=np.vstack([self.loads, coarser.loads]),
            **{name: np.r_[getattr(coarser, name), getattr(self, name)] for name in by_level},
        )

    @cached_property
    def basis(self) -> sparse.csr_array:
        """(rows, levels)."""
        terms, rows = self.members.shape
        parts = self.loads.T.ravel(), self.members.T.ravel(), np.arange(rows + 1) * terms
        return sparse.csr_array(parts, shape=(rows, self.variances.size))

    def solver(self, weights: np.ndarray) -> SuperLU:
        """Factorise the levels' precision, given that of each row."""
        information = self.basis.T @ self.basis.multiply(weights[:, None])
        precision = (information + sparse.diags_array(1 / self.variances)).tocsc()
        return splu(precision, "MMD_AT_PLUS_A", diag_pivot_thresh=0)

    def modes(
        self,
        family: Family,
        y: np.ndarray,
        output: np.ndarray,
        noise: float | None = None,
        counted: np.ndarray | bool = True,
    ) -> np.ndarray:
        """Return the likeliest levels beside this output, from the rows that are `counted`."""
        levels = self.start
        for _ in range(_NEWTON_STEPS):
            weights, left = family.working(y, output + self.basis @ levels, noise or self.noise)
            pull = (counted * weights * left) @ self.basis - levels / self.variances
            step = self.solver(counted * weights).solve(pull)
            # A link is far from straight over more than 2 units.
            levels = levels + step / max(1.0, family.gain * np.abs(self.basis @ step).max() / 2)
            if step @ pull < 0.1:
                break
        return levels

    def integrated_out(self, whitening: Whitening, noise: float = 1.0) -> Whitening:
        """Extend a map that gives errors of this `noise`, so that it also undoes the levels."""
        for members, loads in zip(self.members, self.loads, strict=True):
            term = Grouping("", members - members.min(), loads)
            whitening = _shrunk(whitening, term, self.variances[members[0]] / noise**2)
        return whitening


def _information(whitening: Whitening, term: Grouping) -> float:
    """Return it summed over levels, from a contrast: a crossed term has shrunk the constant."""
    contrast = whitening.apply(term.loads * (1 - 2 * (term.labels % 2)))
    return float(contrast @ contrast)


def _shrunk(whitening: Whitening, term: Grouping, variance: float) -> Whitening:
    white = whitening.apply(term.loads)
    shares = term.sums(white**2) / (white @ white)
    shrinkage = 1 - 1 / np.sqrt(1 + variance * _information(whitening, term) * shares)
    return whitening.shrinking(term.labels, term.unit_lengths(white), shrinkage)


def size_terms(
    terms: Sequence[Grouping], whitening: Whitening, residual: np.ndarray
) -> tuple[list[Sized], Whitening]:
    """Size each term by its scatter between levels against that within them, the last one first.

    Return those that the residuals show, and the map with their levels integrated out.
    """
    coarser, sized = list(terms), []
    while coarser:
        term, left = coarser.pop(), residual
        for each in coarser:
            left = each.centred(left, whitening.before**2)
        white = whitening.apply(left)
        between = term.sums(term.unit_lengths(whitening.apply(term.loads)) * white)
        outer = max((each.count for each in coarser if term.fixes(each.labels)), default=1)
        freedom, rest = max(term.count - outer, 1), residual.size - term.count
        scatter = between @ between / freedom
        # The floor is for rows that are exact copies.
        ratio = scatter / ((white @ white - between @ between) / rest + 1e-5 * scatter + 1e-12)
        chance = _CHANCE.get(term.kind, _USUAL_CHANCE)
        if ratio > 1 and special.fdtrc(freedom, rest, ratio) < chance:
            variance = float((ratio - 1) * term.count / _information(whitening, term))
            sized.append(Sized(term, variance))
            whitening = _shrunk(whitening, term, variance)
    return sized, whitening


def size_curves(
    curves: Sequence[Grouping], whitening: Whitening, residual: np.ndarray, output: np.ndarray
) -> tuple[list[Sized], Whitening]:
    """Size them by all of the target that follows them, so that no input takes their part."""
    others = output
    for each in curves:
        others = each.centred(others - others.mean())
    return size_terms(curves, whitening, residual + output - output.mean() - others)


def fit_structure(
    family: Family,
    y: np.ndarray,
    output: np.ndarray,
    terms: Sequence[Grouping],
    cleared: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> tuple[list[Sized], Structure | None]:
    """Size the terms on the link's scale, by penalised quasi-likelihood (Schall, 1991).

    Groups are sized on the `cleared` residual, so as not to take the season's or the trend's part.
    """
    groups, curves = ([t for t in terms if (t.shape is None) == each] for each in (True, False))
    sized: list[Sized] = []
    levels, structure = np.zeros(y.size), None
    for _ in range(_SIZINGS if terms else 0):
        noise = family.fit_noise(y, output + levels)
        weights, left = family.working(y, output + levels, noise)
        sized, whitening = size_terms(
            groups, Whitening.scaling(np.sqrt(weights)), cleared(left + levels)
        )
        sized += size_curves(curves, whitening, left + levels, output)[0]
        if not sized:
            return [], None
        structure = Structure.of(sized, noise)
        start = structure.solver(weights).solve((weights * (left + levels)) @ structure.basis)
        start /= max(1.0, family.gain * np.abs(structure.basis @ start - levels).max() / 2)
        modes = replace(structure, start=start).modes(family, y, output)
        structure, levels = replace(structure, start=modes), structure.basis @ modes
    return sized, structure
