"""Where and when rows lie, for fitted and for new ones alike."""

import re
from typing import NamedTuple, Self

import numpy as np

from ocwprune.data.design import Design, Recipe

_COORDINATES = (  # as lower-case letters alone
    re.compile(r"(decimal|gauge|site|station)?(lon|long|longitude)(dd)?|(utm)?easting|utmx|xcoord"),
    re.compile(r"(decimal|gauge|site|station)?(lat|latitude)(dd)?|(utm)?northing|utmy|ycoord"),
)


class Places(NamedTuple):
    site: np.ndarray  # labels; None where unknown
    moment: np.ndarray  # as `Design.moment` counts; NaN where unknown
    points: np.ndarray  # (2, rows) on the map; NaN where unknown

    @classmethod
    def unknown(cls, rows: int) -> Self:
        return cls(np.full(rows, None), np.full(rows, np.nan), np.full((2, rows), np.nan))

    @classmethod
    def of(cls, design: Design) -> Self:
        blank, points = cls.unknown(design.y.size), map_points(design)
        return cls(
            np.array(design.sites, object)[design.site],
            design.moment.astype(float) if design.recipe.clock.has_times else blank.moment,
            points.T if coordinate_columns(design.recipe) and points is not None else blank.points,
        )

    def take(self, rows: np.ndarray) -> Places:
        return Places(*(each[..., rows] for each in self))


def coordinate_columns(recipe: Recipe) -> tuple[str, ...]:
    """Return the two that were declared, or else two candidates that are named as such."""
    sources = [each.source for each in recipe.candidates if each.kind == "value" and each.source]
    found = [
        [name for name in sources if each.fullmatch(re.sub("[^a-z]", "", name.lower()))]
        for each in _COORDINATES
    ]
    return recipe.coordinates or (tuple(each[0] for each in found) if all(found) else ())


def map_points(design: Design) -> np.ndarray | None:
    """Return (rows, 2), with a row that lacks a coordinate placed mid-map."""
    points = design.coordinates
    if points is None:
        if not (names := coordinate_columns(design.recipe)):
            return None
        columns = {each.source: each.name for each in design.recipe.candidates[::-1]}
        points = design.x[design.positions_of(columns[name] for name in names)].T
    return np.where(np.isnan(points), np.nanmedian(points, axis=0), points)
