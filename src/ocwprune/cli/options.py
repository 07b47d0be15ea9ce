"""Every option, defined once for flags, for the TOML file and for all commands."""

import re
from typing import Any, NamedTuple

from ocwprune.cli import values as v
from ocwprune.errors import SettingsError, require_choice
from ocwprune.selection.settings import FAMILY_NAMES, METHODS


class Option(NamedTuple):
    kind: v.Kind
    help: str
    choices: tuple[str, ...] = ()


CANDIDATES = {
    "lags": Option(v.LAGS, "N for lags 0..N (1..N of the target), or by column: Q=1-3 rain=0-7"),
    "inputs": Option(v.NAMES, "only these columns or candidates"),
    "keep": Option(v.NAMES, "never prune these columns or candidates"),
    "horizon": Option(v.WHOLE, "forecast this many steps ahead: no candidate has a shorter lag"),
    "known": Option(v.NAMES, "columns known in advance, which the horizon does not hold back"),
    "sums": Option(v.WINDOWS, "add trailing sums: rain=7,30"),
    "means": Option(v.WINDOWS, "add trailing means: temp=7,30"),
    "circular": Option(v.PERIODS, "angles, with a period of 360 unless given: wind hour=24"),
    "categorical": Option(v.NAMES, "numbers that stand for classes"),
    "coordinates": Option(v.NAMES, "the two columns that place each row on a map"),
    "step_column": Option(v.NAME, "the column that counts time steps, in a file with no dates"),
    "ordered": Option(v.SWITCH, "whether the rows follow each other in time"),
    "calendar": Option(v.SWITCH, "whether season and trend compete as candidates"),
}
METHOD = {
    "method": Option(v.NAME, f"{', '.join(METHODS)}; the first by default", METHODS),
    "seed": Option(v.WHOLE, "the same seed gives the same result"),
    "cores": Option(v.WHOLE, "cores to use; all by default"),
    "alpha": Option(v.NUMBER, "the chance of keeping any false input"),
    "groups": Option(v.GROUPS, "inputs that stay or go together: u,v"),
    "family": Option(v.NAME, f"the kind of target: {', '.join(FAMILY_NAMES)}", FAMILY_NAMES),
    "transform": Option(v.TRANSFORM, "auto, none, log, sqrt or asinh; or by column: Q=log"),
    "hidden": Option(v.WHOLE, "hidden nodes"),
    "activation": Option(v.NAME, "tanh or logistic"),
    "bound": Option(v.NUMBER, "every weight is uniform within this distance of 0"),
    "sampler": Option(v.NAME, "metropolis or nuts"),
    "chains": Option(v.WHOLE, "chains in a round"),
    "warmup": Option(v.WHOLE, "warm-up iterations of a chain"),
    "iterations": Option(v.WHOLE, "iterations of a chain after its warm-up"),
    "schedule": Option(v.NUMBERS, "kingston: the rising HDI masses"),
    "steps": Option(v.WHOLE, "hinton: the most inputs to drop"),
    "subsample": Option(v.WHOLE, "hinton and backward: the rows to use"),
    "permutations": Option(v.WHOLE, "olden: shuffles of the target"),
}
READING = {
    "site": Option(v.SITES, "the column or NetCDF dimension of the sites; or nested: region plot"),
    "time": Option(v.NAMES, "the column or columns of the date"),
    "missing": Option(v.CODES, "more codes for no value; alone, it says that there are none"),
    "names": Option(v.NAMES, "the column names of a file with no header"),
    "header_line": Option(v.WHOLE, "the line of the header, from 1"),
    "usual_codes": Option(v.SWITCH, "whether to take -999 and the like as missing"),
    "dayfirst": Option(v.SWITCH, "whether the day comes before the month"),
    "date_format": Option(v.TEXT, "a strptime format, such as %d/%m/%Y"),
    "separator": Option(v.SEPARATOR, "what divides the columns: a character, tab or space"),
    "decimal": Option(v.TEXT, "the decimal mark"),
    "encoding": Option(v.NAME, "such as cp1252; utf-8 by default"),
    "text": Option(v.NAMES, "columns to keep as text"),
    "sheet": Option(v.NAME, "the sheet of a workbook"),
    "station": Option(v.NAME, "one station of a NetCDF file"),
}
OTHERS = {
    "target": Option(v.NAMES, "the column to explain (required)"),
    "by": Option(v.NAME, "run each site of this column or NetCDF dimension on its own"),
    "scheduler": Option(v.TEXT, "the address of a Dask scheduler, in place of local processes"),
    "interval": Option(v.NUMBER, "the share that the predictive interval holds; 0.9 by default"),
    "out": Option(v.PATH, "save the result in this NetCDF file"),
    "checkpoint": Option(v.PATH, "a file written after each round, from which a rerun resumes"),
    "report": Option(v.PATH, "write an HTML report"),
    "table": Option(v.PATH, "write a CSV file with a row per candidate"),
    "dataset": Option(v.PATH, "write a NetCDF file of site by input"),
    "heatmap": Option(v.PATH, "draw which inputs matter where, as .png, .svg or .pdf"),
    "json": Option(v.SWITCH, "print JSON in place of text"),
    "quiet": Option(v.SWITCH, "show no progress"),
    "overwrite": Option(v.SWITCH, "replace existing outputs"),
}
OPTIONS = CANDIDATES | METHOD | READING | OTHERS

_KEYWORD = re.compile(rf"(?<![^\s(])({'|'.join(OPTIONS)})=(True|False|\[[^]]*]|)")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def value_of(name: str, words: list[str], label: str) -> Any:
    """Convert an option's words. `label` says where the user wrote them."""
    option = OPTIONS[name]
    if name == "time" and [word.lower() for word in words] == ["false"]:
        return False
    try:
        value = option.kind.convert(words)
    except ValueError:
        raise SettingsError(
            f"{label} takes {option.kind.expected}, not {' '.join(words)!r}."
        ) from None
    if option.choices:
        require_choice(name, value, option.choices)
    return value


def as_flags(message: str) -> str:
    """Reword a library message, in which options are Python keywords, for the command line."""

    def reworded(found: re.Match[str]) -> str:
        name, value = found.groups()
        if value in ("True", "False"):
            return flag(name if value == "True" else f"no_{name}")
        if value == "[]":
            return f"{flag(name)} alone"
        if value:
            return f"{flag(name)} {value[1:-1].replace(', ', ' ')}"
        following = message[found.end() : found.end() + 1]
        return flag(name) + (" " if following.isalnum() or following == "'" else "")

    return _KEYWORD.sub(reworded, message)
