"""Look up candidates by the names that users give."""

import re
from collections.abc import Collection, Iterable

from ocwprune.data.design import Candidate, Design
from ocwprune.data.options import as_names
from ocwprune.errors import SettingsError, suggest

_LAGGED = re.compile(r"(?:sum|mean)\((.*)\[t-\d+\.\.t(?:-\d+)?\]\)|(.*)\[t(?:-\d+)?\]", re.S)


def source_of(name: str, columns: Collection[str] = ()) -> str:
    """Return the column that a column name or candidate name refers to."""
    match = None if name in columns else _LAGGED.fullmatch(name)
    return match[match.lastindex or 0] if match else name


def resolve(design: Design, names: Iterable[str] | str) -> tuple[str, ...]:
    """Turn names of columns or candidates into names of candidates, in the order given."""
    found: list[str] = []
    for name in as_names(names):
        matches = [
            each.name for each in design.recipe.candidates if name in (each.name, each.source)
        ]
        if not matches:
            for each in design.left_out:
                if name == source_of(each.name) or each.name in (name, source_of(name)):
                    raise SettingsError(f"{name!r} was left out of the candidates: {each.reason}.")
            raise unknown_name(name, design.recipe.candidates)
        found += matches
    return tuple(dict.fromkeys(found))


def unknown_name(name: str, candidates: Iterable[Candidate]) -> SettingsError:
    choices = [text for each in candidates for text in (each.source or each.name, each.name)]
    remedy = " A lag must also be asked for in lags=." if _LAGGED.fullmatch(name) else ""
    return SettingsError(f"{name!r} is not a candidate. {suggest(name, choices)}{remedy}")
