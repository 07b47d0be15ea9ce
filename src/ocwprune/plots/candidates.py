"""What the plots and the report say of each candidate, on a scale that all inputs share."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ocwprune.data.candidates import resolve
from ocwprune.errors import SettingsError
from ocwprune.results import tables
from ocwprune.results.selection import Selection
from ocwprune.selection.rounds import Round

_MOST_ROWS = 120  # of a plot with a row for each candidate
_MOST_EMPTY_ROWS = 12


class Interval(NamedTuple):
    estimate: float
    lower: float
    upper: float

    @property
    def sign(self) -> int:
        """1 or -1 if the interval excludes 0, or else 0."""
        return int(self.lower > 0) - int(self.upper < 0)


UNKNOWN = Interval(np.nan, np.nan, np.nan)


class Standing(NamedTuple):
    """A candidate's verdict, with the figures of its strongest column in its last round."""

    name: str
    verdict: str
    column: str
    effect: Interval = UNKNOWN  # per standard deviation; for a level, against the commonest
    ocw: Interval = UNKNOWN
    shaped: bool = False  # whether it shows more than a trend
    turns: bool = False  # whether it raises the target in some rows and lowers it in others

    @property
    def kept(self) -> bool:
        return self.verdict.startswith("kept")


def standings(result: Selection) -> dict[str, Standing]:
    design, final = result.record.problem.design, result.final
    last_in = tables.last_rounds(result.record)
    figures = {each.number: tables.term_figures(each) for each in result.rounds}
    shaped = {row.column for row in tables.shown_terms(final) if row.term != "trend"}
    turning, found = _turning_columns(result), {}
    for name, candidate in design.candidates.items():
        verdict = tables.verdict(name, final)
        if name not in last_in:
            found[name] = Standing(name, verdict, name)
            continue
        known = figures[last_in[name].number]
        column = last_in[name].columns[tables.strongest_column(candidate, last_in[name])]
        step = 1.0 if candidate.kind == "category" else spread(result, column)
        effect, ocw = Interval(*known[column, "trend"] * step), Interval(*known[column, "ocw"])
        is_shaped = not shaped.isdisjoint(candidate.columns)
        turns = is_shaped and column in turning
        found[name] = Standing(name, verdict, column, effect, ocw, is_shaped, turns)
    return found


def _turning_columns(result: Selection) -> set[str]:
    """Return the kept columns for which a good part of all the slope goes against the rest."""
    best, x = result.final.best, result.network.task.x
    slopes = best.input_weights @ best.node_gains(x[:, :: 1 + x.shape[1] // 2000].copy())
    mixed = np.abs(slopes.sum(axis=1)) < 0.5 * np.abs(slopes).sum(axis=1)
    return {column for column, turns in zip(result.final.columns, mixed, strict=True) if turns}


def spread(result: Selection, column: str) -> float:
    """Return a column's standard deviation in the user's units."""
    design = result.record.problem.design
    return float(np.nanstd(design.x[design.columns[column]]))


def listed(result: Selection, inputs: Iterable[str] | str | None) -> tuple[list[Standing], str]:
    """Return the candidates that get a row, in the table's order, and a remark on the rest."""
    found = standings(result)
    if inputs is not None:
        return [found[name] for name in named(result, inputs)], ""
    plain = [each for each in found.values() if each.verdict == "dropped"]
    plain.sort(key=lambda each: -np.nan_to_num(abs(each.effect.estimate), nan=-1))
    unfitted = sum(each.effect is UNKNOWN for each in plain)
    room = max(_MOST_ROWS - len(found) + len(plain), 0)
    if unfitted > _MOST_EMPTY_ROWS:
        room = min(room, len(plain) - unfitted if unfitted < len(found) else _MOST_EMPTY_ROWS)
    cut = {each.name for each in plain[room:]}
    remark = f"{len(cut)} {'never fitted' if len(cut) <= unfitted else 'weaker'} not shown"
    return [each for each in found.values() if each.name not in cut], remark * bool(cut)


def named(result: Selection, inputs: Iterable[str] | str) -> tuple[str, ...]:
    """Turn the user's names of columns or candidates into names of candidates."""
    if not (names := resolve(result.record.problem.design, inputs)):
        raise SettingsError("inputs= is empty. Name at least one input, or leave it out.")
    return names


def require_kept(result: Selection, names: Sequence[str]) -> None:
    if not result.selected:
        raise SettingsError(
            "No input was selected, so the final network responds to nothing. "
            "plot.forest() shows the evidence."
        )
    for name in names:
        if name not in result.selected:
            raise SettingsError(
                f"{name!r} was dropped, so the final network does not respond to it. "
                f"Choose from {result.selected}, or force it in with keep=."
            )


def round_numbered(result: Selection, number: Any) -> Round:
    """Return a round by the number that `history()` gives it, or the final one for None."""
    if number is None:
        return result.final
    for each in result.rounds:
        if each is number or (isinstance(number, int | np.integer) and each.number == number):
            return each
    raise SettingsError(f"There is no round {number!r}. Choose from 1 to {len(result.rounds)}.")
