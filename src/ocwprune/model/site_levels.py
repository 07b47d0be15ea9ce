"""Each site's own level on the network's scale, shrunk towards that of the others."""

from typing import NamedTuple

import numpy as np

from ocwprune.model.families import Family

_ITERATIONS = 25


class SiteLevels(NamedTuple):
    levels: np.ndarray  # by site; 0 for one with no rows
    noise: float  # of the family, within a site
    ratio: float  # of the levels' variance to that of a row's error


def site_levels(
    family: Family, y: np.ndarray, output: np.ndarray, site: np.ndarray, count: int
) -> SiteLevels:
    """Fit random intercepts and their variance by expectation-maximisation, at Laplace's modes."""
    seen, levels, centre, variance = (
        np.bincount(site, minlength=count) > 0,
        np.zeros(count),
        0.0,
        1.0,
    )
    for iteration in range(_ITERATIONS):
        own = output + levels[site]
        if iteration % 5 == 0:  # it moves slowly, and for counts it is most of the work
            noise = family.fit_noise(y, own)
        slope = family.mean_slope(own)
        weight = slope / family.variance(own, noise)
        information = np.bincount(site, weight * slope, count) + 1 / variance
        pull = (
            np.bincount(site, weight * (y - family.mean(own)), count) - (levels - centre) / variance
        )
        levels += np.clip(pull / information, -1 / family.gain, 1 / family.gain)
        centre = levels[seen].mean()
        variance = np.mean((levels[seen] - centre) ** 2 + 1 / information[seen])
    return SiteLevels(levels * seen, noise, float(variance * np.mean(weight * slope)))
