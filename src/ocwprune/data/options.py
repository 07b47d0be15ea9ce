"""The user's choices about the data, checked and put in one plain form."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from math import inf, isfinite
from numbers import Real
from typing import Any

import numpy as np

from ocwprune.data.limits import MAX_CANDIDATES, check_candidates, check_lag
from ocwprune.errors import SettingsError

_MOST_NESTING = 4  # columns in site=; a longer list is the sites themselves, by mistake


@dataclass(frozen=True)
class DataOptions:
    """Which candidates to build from a table. Names become `str`, and collections tuples."""

    lags: Any = None  # n, or {column: n or lags}
    inputs: Any = None  # column or candidate names
    keep: Any = ()  # column or candidate names
    site: Any = None  # a name, or names from the outermost inwards
    coordinates: Any = None  # two names
    time: str | None = None
    horizon: int | None = None
    known: Any = ()  # columns known in advance
    sums: Any = None  # {column: window lengths}
    means: Any = None
    circular: Any = None  # names, or {name: period}
    categorical: Any = ()
    missing: Any = None  # numbers or text; () says that doubtful codes are real values
    ordered: bool = True
    calendar: bool = True

    def __post_init__(self) -> None:
        checks: dict[str, Callable[[Any, str], Any]] = {
            "lags": _lags,
            "horizon": _whole,
            "circular": _periods,
            "missing": _codes,
            "site": _site,
            "time": _name,
            "coordinates": _two_names,
            **dict.fromkeys(("sums", "means"), _windows),
            **dict.fromkeys(("inputs", "keep", "known", "categorical"), as_names),
            **dict.fromkeys(("ordered", "calendar"), _switch),
        }
        for option, check in checks.items():
            value = getattr(self, option)
            if value is not None or check is _switch:
                object.__setattr__(self, option, check(value, option))
            elif option in ("keep", "known", "categorical"):
                object.__setattr__(self, option, ())
        for option in ("lags", "horizon", "sums", "means"):
            if getattr(self, option) and not self.ordered:
                raise SettingsError(
                    f"{option}= looks back in time, but ordered=False says that the rows have no "
                    "order. Drop one of the two."
                )
        if both := set(self.circular or ()) & set(self.categorical):
            raise SettingsError(f"{min(both)!r} is in both circular= and categorical=. Choose one.")

    @property
    def asked(self) -> tuple[str, ...]:
        """The columns and candidates that the user asks for by name."""
        return (*(self.inputs or ()), *self.keep)

    def columns_by_option(self) -> dict[str, tuple[str, ...]]:
        """Return the names given to each option that takes only columns."""
        options = ("lags", "sums", "means", "known", "circular", "categorical")
        values = {option: getattr(self, option) for option in options}
        return {option: tuple(each) for option, each in values.items() if _is_collection(each)}


def as_names(value: Any, option: str = "") -> tuple[str, ...]:
    """Take one name or several, without repeats."""
    return tuple(dict.fromkeys(map(str, value if _is_collection(value) else [value])))


def _is_collection(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _name(value: Any, option: str) -> str:
    if _is_collection(value):
        raise SettingsError(f"{option}= takes the name of one column. Put the values in the table.")
    return str(value)


def _site(value: Any, option: str) -> str | tuple[str, ...]:
    if not isinstance(value, list | tuple) or len(value) > _MOST_NESTING or not value:
        return _name(value, option)
    names = as_names(value)
    return names if len(names) > 1 else names[0]


def _two_names(value: Any, option: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or len(names := as_names(value)) != 2:
        raise SettingsError(f"{option}= takes the names of two columns, as in ('X', 'Y').")
    return names


def _switch(value: Any, option: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise SettingsError(f"{option}= must be True or False, not {value!r}.")
    return bool(value)


def _whole(value: Any, option: str, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise SettingsError(f"{option}= takes whole numbers of steps from {least}, not {value!r}.")
    check_lag(int(value), f"{option}=")
    return int(value)


def _wholes(values: Any, option: str, least: int = 0) -> tuple[int, ...]:
    # The slice ends a huge range or an endless generator.
    listed = list(islice(values, MAX_CANDIDATES + 1)) if _is_collection(values) else [values]
    check_candidates(len(listed))
    return tuple(sorted({_whole(each, option, least) for each in listed}))


def _lags(value: Any, option: str) -> int | dict[str, int | tuple[int, ...]]:
    if isinstance(value, Mapping):
        return {
            str(name): _wholes(lags, option) if _is_collection(lags) else _whole(lags, option)
            for name, lags in value.items()
        }
    if _is_collection(value):
        raise SettingsError(
            "lags= takes one number, or a mapping such as {'rain': range(8), 'Q': [1, 2]}."
        )
    return _whole(value, option)


def _windows(value: Any, option: str) -> dict[str, tuple[int, ...]]:
    if not isinstance(value, Mapping):
        raise SettingsError(f"{option}= takes window lengths by column, as in {{'rain': [7, 30]}}.")
    return {str(name): _wholes(lengths, option, least=2) for name, lengths in value.items()}


def _codes(value: Any, option: str) -> tuple[float | str, ...]:
    codes = list(value) if _is_collection(value) else [value]
    if isinstance(value, Mapping) or not all(isinstance(each, Real | str) for each in codes):
        raise SettingsError(f"{option}= lists numbers or text, as in [-200, 'M'], not {value!r}.")
    return tuple(c if isinstance(c, str) else float(c) for c in codes if c == str(c) or isfinite(c))


def _periods(value: Any, option: str) -> dict[str, float]:
    periods = value if isinstance(value, Mapping) else dict.fromkeys(as_names(value), 360)
    for name, period in periods.items():
        if not (isinstance(period, Real) and 0 < float(period) < inf):
            raise SettingsError(f"{option}= needs a positive period for {name!r}, not {period!r}.")
    return {str(name): float(period) for name, period in periods.items()}
