"""The errors that a user can put right. The command line prints these without a traceback."""

import difflib
import numbers
from collections.abc import Iterable


class OcwpruneError(ValueError):
    """Base of every error whose message names a cause and a remedy."""


class DataError(OcwpruneError):
    """A file, table or saved result cannot be used as it is."""


class SettingsError(OcwpruneError):
    """An option is impossible, or does not fit the data."""


class ExtrapolationWarning(UserWarning):
    """A prediction was asked for far outside the range that was fitted."""


def suggest(name: object, choices: Iterable[str]) -> str:
    """Return a sentence that offers the choice nearest to a misspelt name, or lists them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    if near:
        return f"Did you mean {by_folded[near[0]]!r}?"
    shown = ", ".join(map(repr, list(by_folded.values())[:20]))
    return f"Choose from {shown}{', ...' if len(by_folded) > 20 else '.'}"


def require_choice(option: str, value: object, choices: Iterable[str]) -> None:
    if value not in list(choices):
        raise SettingsError(f"There is no {option} {value!r}. {suggest(value, choices)}")


def require_whole(option: str, value: object, least: int, most: int) -> None:
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not (whole and least <= value <= most):  # type: ignore[operator]
        raise SettingsError(
            f"{option} must be a whole number from {least:,} to {most:,}, not {value!r}."
        )
