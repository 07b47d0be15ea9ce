"""Levels as the sampler sees them: each with the part of the output that it makes up for.

A site's level and the effect of its traits can only move together, along a thin and curved ridge.
Their sum is free of that (hierarchical centring; Gelfand, Sahu and Carlin, 1995). The shift has a
Jacobian of 1, so the posterior is unchanged.
"""

from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np

from ocwprune.model.rows import Grouping
from ocwprune.model.structure import Structure


class Centring(NamedTuple):
    pulls: np.ndarray  # (terms, rows): each row's weight in its level's shift
    outer: np.ndarray  # (levels,): 1 where a term holds a finer one, which is shifted in its place
    common: np.ndarray  # (rows,): weights of a mean that crossed terms would each take whole

    @classmethod
    def of(cls, structure: Structure, weights: np.ndarray) -> Self:
        """`weights` are the rows' precisions."""
        members, loads = structure.members, structure.loads
        groups = {at: Grouping("", m - m.min()) for at, m in enumerate(members) if np.ptp(m)}
        is_outer = np.zeros(len(members), bool)
        for (_, finer), (at, coarser) in combinations(groups.items(), 2):
            is_outer[at] |= finer.fixes(coarser.labels)
        precision = weights @ structure.basis.power(2) + 1 / structure.variances
        outer = np.zeros(precision.size)
        outer[members[is_outer]] = 1.0
        crossed = max(len(groups) - is_outer.sum(), 1)
        pulls = loads * weights / precision[members] * ~is_outer[:, None]
        return cls(pulls, outer, (1 - 1 / crossed) * weights / weights.sum())

    def as_data(self) -> dict[str, Any]:
        return {f"level_{name}": each for name, each in self._asdict().items()}

    def shift(self, levels: Any, output: Any, to_rows: Any, to_levels: Any) -> Any:
        """Return what is added to the levels, for NumPy or PyTensor values.

        `to_rows` sums each row's levels, and `to_levels` sums (terms, rows) by level.
        """
        held = output + to_rows(levels * self.outer)
        return to_levels(self.pulls * (held - (self.common * held).sum()))

    def shift_in(self, structure: Structure, levels: np.ndarray, output: np.ndarray) -> np.ndarray:
        def to_levels(values: np.ndarray) -> np.ndarray:
            return np.bincount(structure.members.ravel(), values.ravel(), levels.size)

        return self.shift(levels, output, structure.basis.dot, to_levels)
