"""From the words after a flag to an option's value. A wrong form raises ValueError."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ocwprune.data.limits import MAX_LAG


@dataclass(frozen=True)
class Kind:
    """How a value is written."""

    convert: Callable[[list[str]], Any]
    metavar: str
    expected: str
    nargs: str | int = 1


def _one(convert: Callable[[str], Any]) -> Callable[[list[str]], Any]:
    def of_words(words: list[str]) -> Any:
        (word,) = words
        return convert(word)

    return of_words


def _switch(word: str) -> bool:
    return bool(["false", "true"].index(word.lower()))


def _number_or_text(word: str) -> float | str:
    try:
        return float(word)
    except ValueError:
        return word


def _pair(word: str) -> tuple[str, str]:
    name, _, value = word.rpartition("=")  # the last, as a name may hold one too
    if not name:
        raise ValueError(word)
    return name, value


def _steps(word: str) -> int | list[int]:
    """Read "7" as a number, and "0-3,7" or "7," as a list."""
    if word.isdigit():
        return int(word)
    steps: list[int] = []
    for part in word.removesuffix(",").split(","):
        ends = [int(end) for end in part.split("-", 1)]
        if not ends[0] <= ends[-1] <= MAX_LAG:
            raise ValueError(word)
        steps += range(ends[0], ends[-1] + 1)
    return steps


def _steps_by_column(words: list[str]) -> dict[str, int | list[int]]:
    return {name: _steps(steps) for name, steps in map(_pair, words)}


def _lags(words: list[str]) -> int | dict[str, int | list[int]]:
    return int(words[0]) if len(words) == 1 and "=" not in words[0] else _steps_by_column(words)


def _transform(words: list[str]) -> str | dict[str, str]:
    return words[0] if len(words) == 1 and "=" not in words[0] else dict(map(_pair, words))


def _periods(words: list[str]) -> dict[str, float]:
    pairs = (_pair(word) if "=" in word[1:] else (word, "360") for word in words)
    return {name: float(period) for name, period in pairs}


def _groups(words: list[str]) -> list[list[str]]:
    return [word.removesuffix(",").split(",") for word in words]


def _separator(word: str) -> str:
    return {"\\t": "\t", "tab": "\t", "space": " "}.get(word, word)


NAME = Kind(_one(str), "NAME", "one name")
TEXT = Kind(_one(str), "TEXT", "one piece of text")
PATH = Kind(_one(str), "PATH", "one path")
SEPARATOR = Kind(_one(_separator), "CHARACTER", "one character, or tab or space")
WHOLE = Kind(_one(int), "N", "a whole number")
NUMBER = Kind(_one(float), "X", "a number")
SWITCH = Kind(_one(_switch), "", "true or false", 0)
NAMES = Kind(list, "NAME", "names", "+")
NUMBERS = Kind(lambda words: [float(word) for word in words], "X", "numbers", "+")
CODES = Kind(lambda words: [_number_or_text(word) for word in words], "CODE", "codes", "*")
LAGS = Kind(_lags, "LAGS", f"one number, or lags to {MAX_LAG:,} by column, as Q=1-3 rain=0,7", "+")
WINDOWS = Kind(_steps_by_column, "NAME=N", "window lengths by column, as rain=7,30", "+")
PERIODS = Kind(_periods, "NAME[=PERIOD]", "names with or without a period, as wind hour=24", "+")
TRANSFORM = Kind(_transform, "[NAME=]KIND", "one kind, or kinds by column, as Q=log", "+")
GROUPS = Kind(_groups, "NAME,NAME", "names joined by commas, as u,v", "+")


def as_words(value: Any) -> list[str]:
    """Spell a TOML value as it would follow its flag, so that both are checked alike."""

    def word(item: Any) -> str:
        return "".join(f"{each}," for each in item) if isinstance(item, list) else str(item)

    if isinstance(value, dict):
        return [f"{name}={word(item)}" for name, item in value.items()]
    return [word(item) for item in value] if isinstance(value, list) else [word(value)]


SITES = Kind(lambda words: words if len(words) > 1 else words[0], "NAME", "one or more names", "+")
