"""Two or three pruned inputs that matter only together, so that none passes a test alone."""

import math
from collections.abc import Sequence

import numpy as np

from ocwprune.model import basis
from ocwprune.model.whitening import whiten_transposed
from ocwprune.selection.problem import Unit
from ocwprune.selection.screen.battery import Families
from ocwprune.selection.screen.score import ScoreTests

_DIFFERENCE_SHARE, _TRIPLE_SHARE = 0.007, 0.003  # of alpha; the products have their own below
_TRIPLE_WORK = 2e8
_MOST_CELLS = 3e7
_CLEARED_CELLS = 1e6


def best_team(tests: ScoreTests, units: Sequence[Unit]) -> tuple[float, tuple[Unit, ...]]:
    """Screen every pair at once by matrix products, then test the best of each kind exactly.

    `units` come likeliest first. The p-value allows for the number of pairs.
    """
    rows = tests.fit.rows
    units = [unit for unit in units if len(tests.shapes(unit).positions) == 1]
    units = [unit for unit in units if not tests.shapes(unit).is_trend]
    units = units[: int(_MOST_CELLS / rows.size)]
    if len(units) < 2:
        return 1.0, ()
    shapes = [tests.shapes(unit) for unit in units]
    pairs = len(units) * (len(units) - 1) / 2
    pull = whiten_transposed(tests.residual, *tests.whitening)
    risen = np.concatenate([each.risen(rows) for each in shapes])
    found: list[tuple] = []

    humps = basis.hump(risen)
    waves = np.array([each.bends(rows, 3).sum(axis=(0, 1)) for each in shapes])
    kinds = (
        (0.02, risen, risen),
        (0.003, risen, humps),
        (0.003, humps, humps),
        (0.001, waves, waves),
    )
    for share, one, other in kinds:
        scores = (one * pull) @ other.T
        first, second = _largest(scores**2 / ((one * pull) ** 2 @ (other**2).T + 1e-300))
        product = (one[first] * other[second])[None]
        found.append((tests.test(product, Families.single(share / pairs)), first, second))

    # A kept input may be a noisy copy of a product, which hides it from the screen above.
    lines = np.concatenate([tests.straight(each) for each in shapes])
    ones, others = np.triu_indices(min(len(lines), int(np.sqrt(_CLEARED_CELLS / rows.size))), 1)
    if ones.size:
        products = lines[ones] * lines[others]
        best = np.argmax(np.abs(_cleared(tests, products) @ tests.residual))
        found.append(
            (tests.test(products[[best]], Families.single(0.01 / pairs)), ones[best], others[best])
        )

    # Two close inputs whose difference matters each look like noise without the other.
    cleared = _cleared(tests, lines)
    alone, close = cleared @ tests.residual, np.clip(cleared @ cleared.T, -0.99999, 0.99999)
    joint = (alone**2 + alone[:, None] ** 2 - 2 * close * alone * alone[:, None]) / (1 - close**2)
    eligible = np.triu(np.abs(close) > 0.5, 1)
    if eligible.any():
        first, second = _largest(joint * eligible)
        share = _DIFFERENCE_SHARE / eligible.sum()
        found.append((tests.test(lines[[first, second]], Families.single(share, 2)), first, second))
    few = risen[: int((_TRIPLE_WORK / rows.size) ** (1 / 3))]
    if (count := len(few)) > 2:
        cube = np.array([np.abs((few * (pull * each)) @ few.T) for each in few])
        i, j, k = np.indices(cube.shape)
        triple = np.unravel_index(np.argmax(cube * ((i < j) & (j < k))), cube.shape)
        share = _TRIPLE_SHARE / math.comb(count, 3)
        found.append(
            (tests.test(few[list(triple)].prod(axis=0)[None], Families.single(share)), *triple)
        )
    p_value, *members = min(found)
    return p_value, tuple(units[member] for member in members)


def _cleared(tests: ScoreTests, terms: np.ndarray) -> np.ndarray:
    """Return, at unit length, what of each term the kept inputs cannot give."""
    cleared = tests.whitening.apply(terms)
    cleared -= (cleared @ tests.basis.T) @ tests.basis
    return cleared / (np.linalg.norm(cleared, axis=1, keepdims=True) + 1e-12)


def _largest(statistics: np.ndarray) -> tuple[int, int]:
    np.fill_diagonal(statistics, -1)
    return divmod(int(np.argmax(statistics)), len(statistics))
