"""Columns that describe the record rather than the system: flags, identifiers and free text."""

import re
from collections.abc import Iterable

import numpy as np

from ocwprune.data.columns import Column
from ocwprune.data.missing import extremes

MAX_LEVELS = 50
_MAX_FLAG_VALUES = 20
_QUALITY = {"qc", "qa", "qn", "qf", "qual", "qualifier", "qflag", "mflag", "sflag", "sym", "symbol"}
_FLAG = {"flag", "flags", "flg", "quality"}
_CODE = {"cd", "code", "status", "grade", "approval"}
# A count of time is a trend, which may be a driver.
_TIMES = {"t", "yr", "wy", "doy", "jday", "date", "time", "age"} | {
    unit + plural
    for unit in ("year", "month", "week", "day", "hour", "minute", "second", "step")
    for plural in ("", "s")
}
_PLACE = "station|stations|stn|sta|site|gauge|gage|basin|catchment|well"
_NUMBER = "id|no|nr|num|number|code"
_STATION = re.compile(rf"(.* )?({_PLACE}|sample|record) ?({_NUMBER})|id|staid")
_SHORT_CODE = re.compile(r".|[A-Z]{2}|.[:, ].")
_ROW_NUMBER = re.compile(r"unnamed \d+|index|row ?(names?|number|no)?|.* id")


def _words(name: str) -> list[str]:
    """Split "SiteNo", "site_no" and "Site no (USGS)" alike."""
    bare = re.sub(r"[(\[].*?[)\]]", " ", name)
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).lower())


def clerical_reason(name: str, column: Column, others: Iterable[str]) -> str | None:
    """Say why a column is no default candidate."""
    words = _words(name)
    spelt = " ".join(words)
    if column.levels is None and _TIMES.isdisjoint(words) and _counts_rows(column.values):
        return "looks like a record number: consecutive whole numbers, each used once"
    flag_name = _names_a_flag(words, name, others)
    numbered = _STATION.fullmatch(spelt) or _ROW_NUMBER.fullmatch(spelt)
    if column.levels is None and not (flag_name or numbered or re.fullmatch(_PLACE, spelt)):
        return None
    present = column.values[~np.isnan(column.values)]
    if not len(present) or (present != present.round()).any():
        return None
    distinct = len(np.unique(present))
    if flag_name and (column.levels is not None or distinct <= _MAX_FLAG_VALUES):
        return "looks like a quality flag"
    if _STATION.fullmatch(spelt) or (numbered and distinct == len(present)):
        return "looks like a station or record number"
    if column.levels is None:
        is_station = re.fullmatch(_PLACE, spelt) and distinct <= len(present) / 10
        return "looks like a station or record number" if is_station else None
    if len(present) <= 0.6 * len(column.values) and all(map(_SHORT_CODE.fullmatch, column.levels)):
        return "looks like a quality flag: short codes, often blank"
    if distinct > MAX_LEVELS or distinct > len(present) / 2:
        return f"text with {distinct:,} different values, like an identifier"
    return None


def _counts_rows(values: np.ndarray) -> bool:
    """Whether whole numbers fill over half of their range and never repeat.

    Measurements that dense would repeat. A counter still does so after sorting or filtering.
    """
    low, high = extremes(values)
    if not values.size / 2 < high - low + 1 < 2 * values.size:
        return False
    present = values[~np.isnan(values)]
    is_dense = 2 * present.size > high - low + 1
    return bool(is_dense and not (present % 1).any() and np.unique(present).size == present.size)


def _names_a_flag(words: list[str], name: str, others: Iterable[str]) -> bool:
    """Tell "flow_flag" beside "flow" from "holiday_flag", and "flow_cd" from cadmium."""
    stem = [word for word in words if word not in _FLAG and word not in _CODE]
    if _QUALITY.intersection(words) or (_FLAG.intersection(words) and stem in ([], ["data"])):
        return True
    if not stem or stem == words:
        return False
    # "soil_code" is a category, even beside "soil_moisture".
    length = len(stem) if _FLAG.intersection(words) and "quality" not in words else None
    return any(_words(other)[:length] == stem for other in others if other != name)
