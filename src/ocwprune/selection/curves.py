"""Terms that are curves: the week and the tide, and waves of an input too fine for the nodes."""

from collections.abc import Mapping, Sequence

import numpy as np

from ocwprune.data.dates import DAY, HOUR, SECOND
from ocwprune.data.design import Clock, Design
from ocwprune.data.likeness import rank
from ocwprune.model import basis
from ocwprune.model.rows import Grouping
from ocwprune.model.structure import Structure

type Curves = Mapping[str, np.ndarray]  # by name, each over the rows

_TOWERING = 12  # times the median power nearby, which chance gives in under 1% of records
_TIDE = 12.4206 / 24  # days, of the moon's principal tide
# A layer's bounded weights follow about five turning points. The screen looks for up to twenty.
_FIRST_WAVE, _LAST_WAVE = 6, 20


def as_terms(kind: str, curves: Curves, rows: np.ndarray | slice = slice(None)) -> list[Grouping]:
    return [
        Grouping(kind, np.zeros(curve[rows].size, np.int64), curve[rows], np.array([name]))
        for name, curve in curves.items()
    ]


def cycles_at(clock: Clock, moment: np.ndarray) -> Curves:
    """Return the harmonics of the weekday and of the tide."""
    # Under summer time, midnight comes an hour before that of a fixed clock.
    local = moment if clock.utc_offset is None else moment + clock.utc_offset * SECOND + HOUR
    weekday = np.floor(local / DAY) % 7
    turns = {"week": (weekday / 7, 3), "tide": (moment / DAY / _TIDE % 1, 2)}
    return {
        f"{name} {k}": curve
        for name, (turn, count) in turns.items()
        for k, curve in enumerate(basis.harmonics(2 * np.pi * turn, count), start=1)
    }


def followed_cycles(design: Design, y: np.ndarray) -> Curves:
    """Return the curves of those cycles that the target follows."""
    if design.recipe.clock.origin is None:
        return {}
    days = (design.moment - design.moment.min()) / DAY
    followed = {
        "week": np.unique(days.astype(int) % 7).size == 7 and _follows(days / 7, y),
        "tide": np.median(np.abs(np.diff(days))) < _TIDE / 3 and _follows(days / _TIDE, y),
    }
    curves = cycles_at(design.recipe.clock, design.moment) if any(followed.values()) else {}
    return {name: curve for name, curve in curves.items() if followed[name.split()[0]]}


def _follows(cycles: np.ndarray, y: np.ndarray) -> bool:
    """Whether the target's power at a period towers over that at its neighbours."""
    if cycles.max() < 4:
        return False
    turn, nudge = np.exp(2j * np.pi * cycles), np.exp(2j * np.pi * cycles / cycles.max())
    wave, power = (y - y.mean()) * turn / nudge**3, []
    for _ in range(13):
        power.append(abs(wave.sum()) ** 2)
        wave *= nudge
    return bool(power[3] > _TOWERING * np.median(power))


def waves_at(column: str, fitted: np.ndarray, values: np.ndarray) -> Curves:
    """Return cosines of the rank that each value has among the `fitted` ones."""
    known, first = np.unique(fitted, return_index=True)
    angle = np.pi * np.interp(values, known, rank(fitted)[first]) / fitted.size
    return {_wave_name(column, k): np.cos(k * angle) for k in range(_FIRST_WAVE, _LAST_WAVE + 1)}


def waves_in(structure: Structure | None, columns: Sequence[str]) -> dict[str, np.ndarray]:
    """Return the columns that have waves, each with the positions of its levels."""
    names = structure.names if structure else np.empty(0, str)
    found = {
        each: np.flatnonzero(np.isin(names, [_wave_name(each, k + 1) for k in range(_LAST_WAVE)]))
        for each in columns
    }
    return {column: levels for column, levels in found.items() if levels.size}


def _wave_name(column: str, turns: int) -> str:
    return f"{column}: fine wave {turns}"
