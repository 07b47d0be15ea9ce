"""The families of terms by which a unit is tested, and each one's share of alpha.

Every term is one of the unit's own curves times one of the fit's partner curves. Which products
are wanted depends only on how many curves there are of each kind, so one plan serves most units.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from ocwprune.compiled import compiled
from ocwprune.selection.screen.shapes import THRESHOLDS, OwnCurves

_MOST_PRODUCTS = 60  # of a unit's columns with the partners; a large group goes without


class PartnerCurves[T](NamedTuple):
    """What an input may interact with. Each part is (curves, rows), or its size or positions."""

    constant: T
    level: T  # of the network's output
    gains: T  # of its nodes, since an input may act only in some of the network's regimes
    risen: T  # the strongest kept inputs
    humps: T
    waves: T
    pairs: T


class Families(NamedTuple):
    shares: np.ndarray  # of the chance of a false alarm
    members: np.ndarray  # (families, terms), true where a family holds a term

    @classmethod
    def single(cls, share: float, terms: int = 1) -> Self:
        return cls(np.array([share]), np.ones((1, terms), bool))


def battery(own: OwnCurves, partners: np.ndarray, sizes: PartnerCurves) -> tuple:
    """Return the terms, as (terms, rows), and their families. `partners` stacks every part."""
    factors, families = _plan(OwnCurves(*map(len, own)), sizes, partners.shape[1])
    return _products(np.concatenate(own), partners, factors), families


@lru_cache(256)
def _plan(
    own_sizes: OwnCurves[int], partner_sizes: PartnerCurves[int], rows: int
) -> tuple[np.ndarray, Families]:
    own, partners = OwnCurves(*_positions(own_sizes)), PartnerCurves(*_positions(partner_sizes))
    factors: list[tuple[int, int]] = []

    def add(curves: Sequence[int], others: Sequence[int] = partners.constant) -> list[int]:
        start = len(factors)
        factors.extend((curve, other) for other in others for curve in curves)
        return list(range(start, len(factors)))

    width, count = len(own.humps), len(partners.risen)  # a unit has `width` curves of each degree
    line = add(own.line)
    curve = line + add(own.humps)
    wavy = curve + add(own.bends[: 2 * width])
    bent = wavy + add(own.bends[2 * width :])
    families = [(0.26, curve), (0.07, wavy), (0.05, bent), (0.01, bent + add(own.ripples))]
    interacts = count and len(line) * count <= _MOST_PRODUCTS
    for hinge, step in zip(
        *np.reshape((own.hinges, own.steps), (2, THRESHOLDS.size, -1)), strict=True
    ):
        # Past a threshold the input may have an effect, or change what the others have.
        past = add(hinge)
        families.append((0.02, past))
        if interacts:
            families.append((0.035, past + add(step, partners.level)))
    if interacts:
        families.append((0.07, line + add(own.risen, partners.level)))
        families.append((0.05, line + add(own.risen, partners.gains)))
        for others, of_line, of_hump in (
            (partners.risen, 0.17, 0.05),
            (partners.humps, 0.03, 0.01),
        ):
            for other in others:
                families.append((of_line / count, add(own.risen, [other])))
                families.append((of_hump / count, add(own.humps, [other])))
        families.append((0.005, add(own.bends[:width], partners.waves)))
        families.append((0.005, add(own.risen, partners.pairs)))

    # Few rows could not show a subtle shape anyway, so the line then gets more of alpha.
    subtle = float(np.interp(rows, (60, 300), (0.12, 0.45)))
    families = [(0.95 - subtle, line), *((share * subtle, held) for share, held in families)]
    members = np.zeros((len(families), len(factors)), bool)
    for row, (_, held) in zip(members, families, strict=True):
        row[held] = True
    return np.array(factors), Families(np.array([share for share, _ in families]), members)


def _positions(sizes: Sequence[int]) -> list[range]:
    return [range(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]


@compiled
def _products(own: np.ndarray, partners: np.ndarray, factors: np.ndarray) -> np.ndarray:
    out = np.empty((len(factors), own.shape[1]))
    for term in range(len(factors)):
        one, other = factors[term, 0], factors[term, 1]
        for i in range(own.shape[1]):
            out[term, i] = own[one, i] * partners[other, i]
    return out
