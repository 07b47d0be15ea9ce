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
_SIZINGS = 4  # steps towards a variance, which hardly moves after that


class Sized(NamedTuple):
    term: Grouping
    variance: float  # of its levels, where a whitened error has 1


class Along(NamedTuple):
    variance: float  # of the curves' coefficients
    within: float  # of what they leave
    p_value: float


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


def _information(whitening: Whitening, term: Grouping) -> np.ndarray:
    """Return each level's. A contrast gives their sum, as a crossed term shrinks the constant."""
    white = whitening.apply(term.loads)
    contrast = whitening.apply(term.loads * (1 - 2 * (term.labels % 2)))
    return term.sums(white**2) * (contrast @ contrast) / (white @ white)


def _shrunk(whitening: Whitening, term: Grouping, variance: float) -> Whitening:
    shrinkage = 1 - 1 / np.sqrt(1 + variance * _information(whitening, term))
    direction = term.unit_lengths(whitening.apply(term.loads))
    return whitening.shrinking(term.labels, direction, shrinkage)


def _likeliest(scores: np.ndarray, information: np.ndarray) -> float:
    """Return the levels' variance, by Fisher's scoring. Each score has 1 + that * information."""
    variance, roots = (np.mean(scores**2) - 1) / information.mean(), np.sqrt(information)
    for _ in range(_SIZINGS):
        trust = 1 / (1 + variance * information)
        centre = (trust * roots) @ scores / (trust @ information)
        weights, squares = information * trust**2, (scores - centre * roots) ** 2
        variance = max(weights @ (squares - 1) / (weights @ information), variance / 2)
    return float(variance)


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
        within = (white @ white - between @ between) / rest + 1e-5 * scatter + 1e-12
        chance = _CHANCE.get(term.kind, _USUAL_CHANCE)
        if scatter > within and special.fdtrc(freedom, rest, scatter / within) < chance:
            scores = between * np.sqrt(term.count / freedom / within)
            variance = _likeliest(scores, _information(whitening, term))
            sized.append(Sized(term, variance))
            whitening = _shrunk(whitening, term, variance)
    return sized, whitening


def along(curves: Sequence[Grouping], whitening: Whitening, white: np.ndarray) -> Along:
    """Regress a whitened series on the curves."""
    shapes = whitening.apply(np.array([each.loads for each in curves]))
    levels = np.linalg.lstsq(shapes @ shapes.T, shapes @ white, rcond=1e-6)[0]
    gain, rest = np.sum((levels @ shapes) ** 2), max(white.size - len(curves), 1)
    within = max(white @ white - gain, 1e-12) / rest
    p_value = special.fdtrc(len(curves), rest, gain / len(curves) / within)
    return Along(float(np.mean(levels**2)), within, float(p_value))


def size_curves(
    curves: Sequence[Grouping], whitening: Whitening, residual: np.ndarray, output: np.ndarray
) -> tuple[list[Sized], Whitening]:
    """Give them one variance: enough for the target's part too, so that no input takes that."""
    series = (residual, residual + output) if curves else ()
    fits = [along(curves, whitening, whitening.apply(each - each.mean())) for each in series]
    if all(each.p_value > _USUAL_CHANCE for each in fits):
        return [], whitening
    variance = max(each.variance for each in fits) / fits[0].within
    for each in curves:
        whitening = _shrunk(whitening, each, variance)
    return [Sized(each, variance) for each in curves], whitening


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
