"""The candidates of a selection and their values: what `data` hands to everything after it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

Kind = Literal["value", "sum", "mean", "category", "circular", "season", "daily cycle", "trend"]
Unit = Literal["microsecond", "month", "count", "irregular", "row"]
type Site = str | tuple[str, ...] | None  # a column, or nested ones from the outermost inwards
NESTING = "\N{INFORMATION SEPARATOR ONE}"  # joins the parts of a nested site's label
CALENDAR_KINDS = ("season", "daily cycle", "trend")


@dataclass(frozen=True)
class Candidate:
    """One thing that gets one verdict. It feeds the network through one or more columns."""

    name: str  # "rain[t-2]", "soil", "season"
    kind: Kind
    source: str | None  # the table's column; None for the calendar kinds
    columns: tuple[str, ...]  # (name,), or "soil=clay" per level but the first, or sine and cosine
    lag: int | None = None  # None for a column that is a candidate under its own name
    window: int = 1  # steps in a trailing sum or mean
    levels: tuple[str, ...] = ()  # of a category, the most frequent first
    period: float | None = None  # of a circular column
    pooled: tuple[str, ...] = ()  # levels too rare to judge, which count as the first level

    @property
    def reach(self) -> int:
        """How many steps back its oldest value lies."""
        return (self.lag or 0) + self.window - 1


@dataclass(frozen=True)
class Clock:
    """How a record counts time. Undated rows count by "row"."""

    unit: Unit = "row"
    size: int = 1  # units in a step
    origin: float | None = None  # the first date, in decimal years; None without dates
    calendar: str = "standard"
    utc_offset: int | None = None  # seconds, at the first date; None without a time zone

    @property
    def has_times(self) -> bool:
        """Whether the table said when each row was, by a date or by a number."""
        return self.unit != "row" or self.origin is not None


@dataclass(frozen=True)
class Recipe:
    """All that is needed to build the same candidates from another table."""

    target: str
    candidates: tuple[Candidate, ...]
    horizon: int | None = None
    site: Site = None
    ordered: bool = True
    target_levels: tuple[str, ...] = ()  # (absent, present) where the target is text or boolean
    time: str | None = None  # the column that held the times, if not the index
    clock: Clock = Clock()
    missing: tuple[float | str, ...] = ()  # the codes that the user listed
    # The codes that the fit itself settled on, by column.
    found_codes: dict[str, list[float]] = field(default_factory=dict, hash=False)
    coordinates: tuple[str, ...] = ()  # the two columns that were declared a map

    def to_dict(self) -> dict[str, Any]:
        """Return the recipe as values that `json.dumps` accepts."""
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        candidates = tuple(Candidate(**_with_tuples(each)) for each in saved["candidates"])
        nested = {"candidates": candidates, "clock": Clock(**saved["clock"])}
        return cls(**_with_tuples({**saved, **nested}))


def site_columns(site: Site) -> tuple[str, ...]:
    return (site,) if isinstance(site, str) else tuple(site or ())


def _with_tuples(saved: Mapping[str, Any]) -> dict[str, Any]:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in saved.items()}


@dataclass(frozen=True)
class LeftOut:
    """A column or candidate that never reached a network."""

    name: str
    reason: str
    twin: str | None = None  # the candidate that it copies


@dataclass(frozen=True)
class Tail:
    """The last rows of each site, as the table had them."""

    sites: tuple[str, ...]
    sources: dict[str, tuple[str, ...] | None]  # the columns, with the levels of a category
    values: np.ndarray  # (sources, rows)
    site: np.ndarray  # (rows,) index into `sites`
    step: np.ndarray  # (rows,) 0 in a site's last row, and negative before it
    ends: np.ndarray  # (3, sites): that last row's instant, clock time and month


@dataclass(frozen=True)
class Design:
    """Candidate values in the user's units, a row per known target, by site and then by time."""

    recipe: Recipe
    x: np.ndarray  # (columns, rows), C order, float64, NaN where missing
    y: np.ndarray  # (rows,), finite
    step: np.ndarray  # (rows,) int64: neighbours in time differ by 1
    site: np.ndarray  # (rows,) int64 index into `sites`; all 0 without sites
    moment: np.ndarray  # (rows,) int64: equal for rows of the same time
    sites: tuple[str, ...]
    index: pd.Index  # the rows' labels in the user's table
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()  # sentences on dropped rows, missing-value codes and likely leaks
    tail: Tail | None = None
    coordinates: np.ndarray | None = None  # (rows, 2), as declared

    @cached_property
    def candidates(self) -> dict[str, Candidate]:
        return {candidate.name: candidate for candidate in self.recipe.candidates}

    @cached_property
    def columns(self) -> dict[str, int]:
        names = (column for each in self.recipe.candidates for column in each.columns)
        return {name: position for position, name in enumerate(names)}

    @property
    def times(self) -> np.ndarray:
        """Each row's moment or, where the table gave no times, its step."""
        return self.moment if self.recipe.clock.has_times else self.step

    def take(self, rows: np.ndarray) -> Self:
        """Return the design of some rows. Their steps keep any gap, so nothing bridges it."""
        site, used = pd.factorize(self.site[rows])
        return replace(
            self,
            x=np.ascontiguousarray(self.x[:, rows]),
            y=self.y[rows],
            step=self.step[rows],
            site=site,
            moment=self.moment[rows],
            sites=tuple(self.sites[each] for each in used),
            index=self.index[rows],
            coordinates=None if self.coordinates is None else self.coordinates[rows],
        )

    def columns_of(self, inputs: Iterable[str]) -> list[str]:
        return [column for name in inputs for column in self.candidates[name].columns]

    def positions_of(self, inputs: Iterable[str]) -> list[int]:
        """Return the rows of `x` that feed these candidates to the network."""
        return [self.columns[column] for column in self.columns_of(inputs)]
