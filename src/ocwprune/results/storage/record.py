"""What a run leaves behind, and what identifies its data and its libraries."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache
from importlib import metadata

import numpy as np

from ocwprune import __version__
from ocwprune.data.design import Design
from ocwprune.selection.problem import Problem
from ocwprune.selection.rounds import Round

_LIBRARIES = (
    "pymc",
    "pytensor",
    "arviz",
    "numba",
    "numpy",
    "scipy",
    "pandas",
    "xarray",
)


@dataclass(frozen=True)
class Record:
    """Everything that a run leaves behind."""

    problem: Problem
    rounds: tuple[Round, ...]
    final: int  # the position of the round that is the answer
    versions: dict[str, str]

    @property
    def finished(self) -> bool:
        return self.rounds[-1].outcome.next is None


@cache
def library_versions() -> dict[str, str]:
    return {"ocwprune": __version__} | {name: metadata.version(name) for name in _LIBRARIES}


def data_hash(design: Design) -> str:
    """Return a SHA-256 of the candidates' names and values, the target, and the rows' places."""
    digest = hashlib.sha256(json.dumps([design.recipe.target, list(design.columns)]).encode())
    for array in (design.x, design.y, design.step, design.site, design.moment):
        digest.update(np.ascontiguousarray(array))
    if design.coordinates is not None:
        digest.update(np.ascontiguousarray(design.coordinates))
    return digest.hexdigest()
