"""A design on the network's scale, with the units that stay or go together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ocwprune.data.candidates import resolve
from ocwprune.data.design import CALENDAR_KINDS, Design
from ocwprune.data.limits import MIN_ROWS
from ocwprune.data.places import map_points
from ocwprune.data.scaling import Scale, input_scale, target_scale
from ocwprune.errors import DataError, SettingsError, suggest
from ocwprune.model.families import Family
from ocwprune.model.network import Architecture
from ocwprune.model.rows import Grouping, Rows
from ocwprune.model.weights import Scales
from ocwprune.sampling.optimiser import Task
from ocwprune.selection.curves import Curves, followed_cycles
from ocwprune.selection.groupings import find_groupings, stretches
from ocwprune.selection.settings import Settings
from ocwprune.selection.target_lags import find_target_lags

Unit = tuple[str, ...]  # candidates with one verdict: a group, or just one

# On a target of unit spread, a node of weight 3 flattens out just where the floods are.
_HEADROOM = 2.0
# Such a node keeps nine tenths of its slope over outputs of -1 to 1. This makes that span chances
# of 2% to 98%, or counts that differ 3,000-fold.
_LINK_GAIN = 4.0
_LAYOUTS = 8  # remembered at once
# Over the whole record, time then moves a node's input by at most 1.5. That allows a steady change,
# but not the learning of dates by heart.
_TREND_SCALE = 1.5 / 3 / np.sqrt(12)


@dataclass(frozen=True)
class Problem:
    design: Design
    settings: Settings
    keep: tuple[str, ...]
    architecture: Architecture
    scales: tuple[Scale, ...]  # one for each column of the design
    target_scale: Scale

    @classmethod
    def scale(
        cls,
        design: Design,
        settings: Settings,
        keep: Iterable[str] = (),
        training: np.ndarray | slice = slice(None),
    ) -> Self:
        """Choose the family, transforms and scaling, from the `training` rows alone."""
        target, y = design.recipe.target, design.y[training]
        two_valued = np.isin(design.y, (design.y.min(), design.y.max())).all()
        family = settings.family or ("binary" if two_valued else "gaussian")
        gain = 1.0 if family == "gaussian" or settings.as_published else _LINK_GAIN
        architecture = Architecture(settings.activation, settings.bound, family, gain)
        owners = [each for each in design.recipe.candidates for _ in each.columns]
        _check_transforms(settings, {target, *(each.source for each in owners if each.source)})

        shapes: dict[tuple, Scale] = {}  # every lag of a column is bent in the same way
        scales = []
        for owner, values in zip(owners, design.x, strict=True):
            key = (owner.source, owner.kind, owner.window)
            if key not in shapes:
                kind = settings.transform_of(owner.source, owner.source == target)
                measured = owner.kind in ("value", "sum", "mean")
                shapes[key] = input_scale(values[training], kind if measured else "none")
            scales.append(shapes[key].standardising(values[training]))

        if family == "gaussian":
            pilot = (scale.forward(x[training]) for scale, x in zip(scales, design.x, strict=True))
            scale = target_scale(y, settings.transform_of(target, True), pilot)
            for column in find_target_lags(design):
                scales[column] = scale.standardising(design.x[column, training])
            if not settings.as_published:
                scale = replace(scale, spread=scale.spread * _HEADROOM)
        elif family == "binary" and two_valued:
            scale = Scale(anchor=float(design.y.min()), width=float(np.ptp(design.y)))
        else:
            scale = Scale()
        architecture.likelihood.check(scale.forward(design.y))
        return cls(design, settings, resolve(design, keep), architecture, tuple(scales), scale)

    @property
    def family(self) -> Family:
        return self.architecture.likelihood

    @cached_property
    def x(self) -> np.ndarray:
        return self.scaled(self.design.x, range(len(self.scales)))

    @cached_property
    def y(self) -> np.ndarray:
        return self.target_scale.forward(self.design.y)

    def scaled(self, values: np.ndarray, positions: Iterable[int]) -> np.ndarray:
        out = np.empty(values.shape)
        for row, position in enumerate(positions):
            out[row] = self.scales[position].forward(values[row])
        return out

    @cached_property
    def units(self) -> list[Unit]:
        """Every unit, with overlapping groups merged."""
        unit_of = {name: {name} for name in self.design.candidates}
        for group in self.settings.groups:
            merged = set().union(*(unit_of[name] for name in resolve(self.design, group)))
            unit_of |= dict.fromkeys(merged, merged)
        return list(dict.fromkeys(self.ordered(unit) for unit in unit_of.values()))

    @cached_property
    def free_units(self) -> list[Unit]:
        """The units that may be pruned."""
        return [unit for unit in self.units if set(self.keep).isdisjoint(unit)]

    @cached_property
    def forced(self) -> tuple[str, ...]:
        return self.without(self.design.candidates, self.free_units)

    def units_in(self, inputs: Sequence[str]) -> list[Unit]:
        return [unit for unit in self.free_units if unit[0] in inputs]

    def ordered(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(set(names), key=lambda name: self.design.positions_of([name])[0]))

    def without(self, inputs: Iterable[str], units: Iterable[Unit]) -> tuple[str, ...]:
        gone = {name for unit in units for name in unit}
        return tuple(name for name in inputs if name not in gone)

    def is_calendar(self, unit: Unit) -> bool:
        return any(self.design.candidates[name].kind in CALENDAR_KINDS for name in unit)

    @cached_property
    def target_lags(self) -> dict[int, int]:
        """The columns that hold the target's own past, and their lags."""
        return find_target_lags(self.design)

    def are_lags(self, inputs: Iterable[str]) -> list[bool]:
        """Flag which columns of these inputs hold the target's own past."""
        return [at in self.target_lags for at in self.design.positions_of(inputs)]

    @cached_property
    def is_series(self) -> bool:
        """Whether the rows follow time. Those of an undated table sorted by its target do not."""
        recipe, changes = self.design.recipe, np.diff(self.design.y)
        if recipe.clock.origin is not None or any(each.reach for each in recipe.candidates):
            return recipe.ordered
        is_sorted = changes.min() >= 0 or changes.max() <= 0
        if self.architecture.family == "binary":  # surveys list the presences first, bar a few
            presences = np.flatnonzero(self.y)
            ahead = presences.mean() - (presences.size - 1) / 2  # absences before a typical one
            is_sorted = abs(ahead / (self.y.size - presences.size) - 0.5) > 0.45
        return recipe.ordered and (bool(self.target_lags) or not is_sorted)

    @cached_property
    def overlap(self) -> int:
        """Over how many steps a forecast's errors are bound to be correlated."""
        nearest = min(self.target_lags.values(), default=1)
        return max(self.design.recipe.horizon or 1, nearest) - 1

    @cached_property
    def _known(self) -> np.ndarray:
        return np.isfinite(self.design.x)

    def complete(self, inputs: Iterable[str]) -> np.ndarray:
        """Return the rows in which all these inputs are known."""
        return np.flatnonzero(self._known[self.design.positions_of(inputs)].all(axis=0))

    @cached_property
    def groupings(self) -> list[Grouping]:
        return find_groupings(self.design) if self.settings.method == "effects" else []

    @cached_property
    def cycles(self) -> Curves:
        return followed_cycles(self.design, self.y) if self.settings.method == "effects" else {}

    @property
    def is_serial(self) -> bool:
        """Whether errors may follow each other in time.

        Modelling errors that feed back into the inputs would bias the weights (Hansen and Hodrick,
        1980). There the target's lags take their share, and tests allow for the rest.
        """
        return self.is_series and not (self.target_lags or self.overlap)

    def terms(self, rows: np.ndarray) -> list[Grouping]:
        """Return the groupings that may have levels, coarsest first. AR errors need no drift."""
        layout, has_filter = self.layout(rows), self.architecture.family == "gaussian"
        drifts = self.settings.method == "effects" and self.is_serial and not has_filter
        found = [*layout.groupings, *(stretches(layout) if drifts else ())]
        return sorted(found, key=lambda each: each.count)

    @cached_property
    def places(self) -> Grouping:
        """The sites or, where none were declared, clusters that lie one after another."""
        for each in self.groupings if len(self.design.sites) < 2 else ():
            if each.kind == "cluster" and (np.diff(each.labels) >= 0).all():
                return each
        return Grouping("site", self.design.site)

    def layout(self, rows: np.ndarray) -> Rows:
        if (found := self._layouts.get(key := rows.tobytes())) is not None:
            return found
        design, points = self.design, self._points
        time = design.moment if design.recipe.clock.unit == "irregular" else design.step
        own = (each.take(rows) for each in self.groupings)
        kept = sorted((each for each in own if each.is_informative), key=lambda each: each.count)
        if len(self._layouts) >= _LAYOUTS:
            self._layouts.clear()
        places = None if points is None else points[rows]
        found = self._layouts[key] = Rows(time[rows], self.places.labels[rows], tuple(kept), places)
        return found

    @cached_property
    def _layouts(self) -> dict[bytes, Rows]:
        """Most fits of a run share their rows, and finding neighbours takes longer than a fit."""
        return {}

    @cached_property
    def _points(self) -> np.ndarray | None:
        """Stations have none: their many rows share errors as sites and patches do."""
        points = map_points(self.design)
        return (
            None if points is None or 2 * len(np.unique(points, axis=0)) < len(points) else points
        )

    def task(self, inputs: Sequence[str], rows: np.ndarray) -> Task:
        if rows.size < MIN_ROWS:
            gappiest = sorted(inputs, key=lambda name: self.complete([name]).size)[:3]
            raise DataError(
                f"Only {rows.size} of {self.y.size:,} rows hold all {len(inputs)} inputs of this "
                f"round, and at least {MIN_ROWS} are needed. The gappiest: {', '.join(gappiest)}. "
                "Use fewer lags, fill the gaps, or leave columns out with inputs=."
            )
        x = self.x[self.design.positions_of(inputs)].take(rows, axis=1)
        kinds = [
            self.design.candidates[name].kind
            for name in inputs
            for _ in self.design.columns_of([name])
        ]
        scales = Scales(np.array([_TREND_SCALE if each == "trend" else 1.0 for each in kinds]), 1.0)
        return Task(
            x,
            self.y[rows],
            self.architecture,
            scales=scales if "trend" in kinds and self.settings.method == "effects" else None,
        )


def _check_transforms(settings: Settings, columns: set[str]) -> None:
    for name in settings.transform if isinstance(settings.transform, dict) else ():
        if name not in columns:
            raise SettingsError(
                f"transform= names {name!r}, which is not in use. {suggest(name, sorted(columns))}"
            )
