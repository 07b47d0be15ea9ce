"""What every format's reader hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pandas as pd


@dataclass
class RawTable:
    """A file's cells under their names, before numbers and dates are made sense of."""

    table: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    locate: Callable[[int], str] = lambda row: f"row {row + 1}"  # a row's place in the file
    decimal: str | None = None  # None where nothing in the file shows it
    identifiers: Sequence[str] = ()  # columns of digits that are not quantities
