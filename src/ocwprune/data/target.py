"""The target as numbers."""

import re

import numpy as np
import pandas as pd

from ocwprune.data.columns import Column, is_boolean, read_column, recode, refuse_stray_text
from ocwprune.data.limits import MIN_ROWS
from ocwprune.data.options import DataOptions
from ocwprune.data.screening import emptiness
from ocwprune.errors import DataError, SettingsError

_NEGATIVE = re.compile(r"(no|not|non|none|absent|absence|false)\b", re.I)


def read_target(
    name: str, series: pd.Series, options: DataOptions
) -> tuple[Column, tuple[str, ...]]:
    """Return the values, and (absent, present) where the target is text or boolean."""
    if name in options.known:
        raise SettingsError(f"The target {name!r} cannot be known in advance. Drop it from known=.")
    if name in (options.circular or ()):
        raise SettingsError(f"The target {name!r} cannot be circular. Use its sine or cosine.")
    column = read_column(series, is_boolean(series), options.missing or ())
    if column.levels is None:
        return column, ()
    if len(column.levels) > 2:
        refuse_stray_text(name, column, series.index)
        raise DataError(
            f"The target {name!r} is text with {len(column.levels):,} values, such as "
            f"{column.levels[0]!r}. It must be numbers, or have two values: compare one level "
            "with the rest."
        )
    levels = sorted(column.levels, key=lambda level: (not _NEGATIVE.match(level), level.lower()))
    return Column(recode(name, column, {level: i for i, level in enumerate(levels)})), tuple(levels)


def rows_with_target(name: str, values: np.ndarray) -> np.ndarray:
    rows = np.flatnonzero(~np.isnan(values))
    if len(rows) < MIN_ROWS:
        raise DataError(
            f"Only {len(rows)} rows have a value of the target {name!r}, and at least {MIN_ROWS} "
            "are needed. Use a longer record."
        )
    if emptiness(values[None], sparse_allowed=True):
        raise DataError(
            f"The target {name!r} is constant, so nothing can explain it. Choose another column "
            "or period."
        )
    return rows
