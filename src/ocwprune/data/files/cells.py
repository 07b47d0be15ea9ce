"""Tell from its spelling whether a cell is a number, a date, a gap or a word."""

import re
from enum import Enum
from functools import lru_cache

import pandas as pd

from ocwprune.data.missing import BLANKS

# Unlike `BLANKS`, these mark a gap only among numbers.
GAP = re.compile(r"[-\u2013\u2014.?*/]+|n/?a|n\.a\.|<na>|-?nan|null|none|missing|mm?|#\S+", re.I)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d{{4}}[-/]\d\d?|\d\d?/\d{{4}}|\d{{8}}(?=[T ]\d)"
    rf"|(?:\d{{1,4}}[- /]?)?{_MONTH}[- /]?(?:\d\d?,?[- /])?\d{{2,4}})"
    r"(?:(?:,? +|[T_:])\d\d(?:\d\d)?|(?:,? +|[T_:])\d\d?:\d\d[\w:.+ -]*)?",
    re.I,
)
CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>z|utc|gmt|[-+]\d\d(?::?\d\d)?)?",
    re.I,
)
_NUMBER = re.compile(
    r"[<>(]?[-+\u2212]?(?:[.,]?\d(?:[\d.,']|\s(?=\d{3}))*(?:e[-+]?\d+)?|inf(?:inity)?)[-)%]?", re.I
)


class Cell(Enum):
    BLANK = 0
    GAP = 1
    NUMBER = 2
    DATE = 3
    WORD = 4


@lru_cache(maxsize=4096)
def classify(cell: str) -> Cell:
    if not cell:
        return Cell.BLANK
    if DATE.fullmatch(cell):
        return Cell.DATE
    if _NUMBER.fullmatch(cell) or CLOCK.fullmatch(cell):
        return Cell.NUMBER
    return Cell.GAP if GAP.fullmatch(cell) else Cell.WORD


def is_filled(column: pd.Series) -> pd.Series:
    """Tell the cells that hold something from the blank ones, however those are padded."""
    if column.dtype.kind != "O":
        return column.notna()
    return column.notna() & ~column.astype("str").str.strip().isin(BLANKS)
