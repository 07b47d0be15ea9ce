"""ArviZ's highest-density intervals and convergence diagnostics, as the rules need them."""

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

REPORTED_MASS = 0.95
_BULK = 0.9  # the mass at which a few hundred effective draws still fix an HDI


def hdi(draws: np.ndarray, mass: float) -> np.ndarray:
    """Return the (lower, upper) bounds of each column of (draws, quantities)."""
    if draws.size == 0:
        return np.empty((2, 0))
    return array_stats.hdi(np.ascontiguousarray(draws.T), mass, axis=-1).T


def modal_hdi(draws: np.ndarray, mass: float) -> np.ndarray:
    """Return the same from a density estimate: narrow HDIs of raw draws are mostly noise."""
    if draws.size == 0:
        return np.empty((2, 0))
    pieces = array_stats.hdi(draws.T, mass, axis=-1, method="multimodal", max_modes=256)
    return np.array([np.nanmin(pieces[..., 0], axis=1), np.nanmax(pieces[..., 1], axis=1)])


def widened(
    draws: np.ndarray, factor: np.ndarray, freedom: np.ndarray | float = np.inf
) -> np.ndarray:
    """Stretch draws about their median by a design effect on the variance (Shaby, 2014).

    With few degrees of `freedom`, they stretch until their 95% interval is a Student t's.
    """
    centre, tail = np.median(draws, axis=0), 0.5 + REPORTED_MASS / 2
    stretch = np.sqrt(factor) * special.stdtrit(freedom, tail) / special.ndtri(tail)
    return centre + (draws - centre) * stretch


def distance_from_zero(draws: np.ndarray) -> np.ndarray:
    """Return how many standard deviations 0 lies from each median, by the HDI's side facing 0.

    No affordable run has draws in a 99.9% tail, so the bulk HDI is extended as a Student t's.
    """
    centre, (lower, upper) = np.median(draws, axis=0), hdi(draws, _BULK)
    # A floor, for a skewed posterior whose HDI ends right at its median.
    side = np.maximum(np.where(centre > 0, centre - lower, upper - centre), (upper - lower) / 4)
    return centre / (side + 1e-300) * special.ndtri(0.5 + _BULK / 2)


def tail_mass(distance: np.ndarray, freedom: np.ndarray | float) -> np.ndarray:
    """Return one minus the mass of the widest such interval that still excludes 0."""
    return 2 * special.stdtr(freedom, -np.abs(distance))


def convergence(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return R-hat and bulk ESS for (chain, draw, quantity). One chain counts as its two halves."""
    if draws.size == 0:
        return np.empty(0), np.empty(0)
    if len(draws) == 1:
        draws = draws[0, draws.shape[1] % 2 :].reshape(2, -1, draws.shape[-1])
    axes = {"chain_axis": 0, "draw_axis": 1}
    return array_stats.rhat(draws, **axes), array_stats.ess(draws, **axes)
