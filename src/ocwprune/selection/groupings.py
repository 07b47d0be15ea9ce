"""Find the groups of rows that are not independent observations, declared or not.

Twenty stations in fifty years are only fifty observations of a climate index, and five bottles from
one visit are one observation of its weather.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from ocwprune.data.design import CALENDAR_KINDS, NESTING, Design, site_columns
from ocwprune.data.limits import MIN_ROWS
from ocwprune.data.places import map_points
from ocwprune.model.rows import Grouping, Rows

_FEWEST_CLUSTERS = 8  # fewer tied values are more likely the levels of a treatment
_LONGEST_CYCLE = 24  # months or hours, which are left to the calendar
_NEIGHBOURS = 4  # columns that each one is compared with
_MERGED = 0.7  # of the clusters that a rounded column still tells apart
_MOST_PATCHES = 256
_STRETCHES = (4, 16, 64, 256)
_ROWS_TO_A_STRETCH = 6  # fewer presences say next to nothing of a level


def find_groupings(design: Design) -> list[Grouping]:
    sites = Grouping("site", design.site, keys=np.array(design.sites))
    declared = [sites, Grouping.by("date", design.moment)]
    parts = [each.split(NESTING) for each in design.sites]
    for depth in range(1, len(site_columns(design.recipe.site))):
        outer = np.array([NESTING.join(each[:depth]) for each in parts])
        if len(set(outer)) < len(outer):
            declared.append(Grouping.by("region", outer[design.site]))
    declared = [each for each in declared if each.is_informative]
    return declared + _clusters(design, declared) + _patches(design)


def without_copies(design: Design) -> Design:
    """Keep one row of each cluster, if the others are copies of it in target and inputs alike."""
    inputs = [name for name, each in design.candidates.items() if each.kind not in CALENDAR_KINDS]
    for clusters in _clusters(design, []):
        series = [design.y, *(design.x[at] for at in design.positions_of(inputs))]
        if clusters.count >= MIN_ROWS and all(map(clusters.fixes, series)):
            note = f"Rows dropped as copies of an earlier row: {design.y.size - clusters.count:,}."
            firsts = np.unique(clusters.labels, return_index=True)[1]
            return replace(design.take(firsts), notes=(*design.notes, note))
    return design


def _clusters(design: Design, declared: list[Grouping]) -> list[Grouping]:
    """Return the finest clusters in which two unrelated inputs repeat their values together."""
    repeating = []
    for each in design.recipe.candidates:
        if each.kind not in CALENDAR_KINDS and len(each.columns) == 1:
            values = design.x[design.columns[each.columns[0]]]
            sizes = np.unique(values, return_counts=True)[1]
            rest = values.size - sizes.max()  # one big pile, such as rain's zeros, is no cluster
            if _FEWEST_CLUSTERS <= sizes.size <= rest / 1.5 and rest > 2 * sizes.max():
                repeating.append((sizes.size, each.source, values))
    repeating.sort(key=lambda each: -each[0])
    for at, (_, source, values) in enumerate(repeating):
        others = (each for each in repeating[at + 1 :] if each[1] != source)
        for (count, _, other), _ in zip(others, range(_NEIGHBOURS), strict=False):
            one, two = (pd.factorize(each, use_na_sentinel=False)[0] for each in (values, other))
            found = Grouping("cluster", pd.factorize(one * count + two)[0])
            if count >= _MERGED * found.count and _is_new(found, declared, values, other):
                return [found]
    return []


def _is_new(found: Grouping, declared: list[Grouping], one: np.ndarray, other: np.ndarray) -> bool:
    """Near copies repeat together too, as do a declared site's traits and the months' own."""
    if any(each.fixes(one) and each.fixes(other) for each in declared) or not found.is_informative:
        return False
    goes_round = np.mean(found.labels[found.count :] == found.labels[: -found.count]) > 0.9
    if goes_round and found.count <= _LONGEST_CYCLE and not declared:
        return False
    return abs(stats.spearmanr(one, other, nan_policy="omit").statistic) < 0.95


def stretches(layout: Rows) -> list[Grouping]:
    """Cut each site's time into nested stretches, whose levels add up to a slow drift."""
    elapsed, found = layout.time - layout.time.min(), []
    for count in _STRETCHES:
        stretch = (elapsed / (elapsed.max() + 1) * count).astype(int)
        found.append(Grouping.by("drift", layout.sites.labels * count + stretch))
    fewest, most = 2 * layout.sites.count, elapsed.size / _ROWS_TO_A_STRETCH
    return list({each.count: each for each in found if fewest <= each.count <= most}.values())


def _patches(design: Design) -> list[Grouping]:
    """Cut the map into nested patches, whose effects add up to errors that fade with distance."""
    if (coordinates := map_points(design)) is None:
        return []
    points, where = np.unique(coordinates, axis=0, return_inverse=True)
    patches, cells = [], [np.arange(len(points))]
    while 2 * len(cells) <= min(len(points) // 2, _MOST_PATCHES):
        cells = [half for cell in cells for half in _halved(cell, points)]
        if len(cells) > 2:
            labels = np.empty(len(points), np.int64)
            labels[np.concatenate(cells)] = np.repeat(np.arange(len(cells)), list(map(len, cells)))
            patches.append(Grouping("patch", labels[where]))
    return patches


def _halved(cell: np.ndarray, points: np.ndarray) -> list[np.ndarray]:
    along = points[cell, np.argmax(points[cell].std(axis=0))]
    return np.array_split(cell[np.argsort(along, kind="stable")], 2)
