"""The levels that go with a fitted network, and which of them hold in other rows."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import spatial
from scipy.sparse.linalg import SuperLU

from ocwprune.data.design import NESTING
from ocwprune.data.places import Places
from ocwprune.model.rows import Grouping
from ocwprune.model.structure import Structure, fit_structure
from ocwprune.sampling.optimiser import Task
from ocwprune.selection.curves import as_terms, cycles_at, waves_at, waves_in
from ocwprune.selection.problem import Problem

_FOLDS = 5


class Located(NamedTuple):
    """Which level of each term some rows take, as (terms, rows). An unknown one is -1."""

    members: np.ndarray
    loads: np.ndarray

    def take(self, rows: np.ndarray) -> Located:
        return Located(*(each[:, rows] for each in self))

    def sum(self, levels: np.ndarray) -> np.ndarray:
        """Return (draws..., rows) from (draws..., levels)."""
        total = np.zeros((*levels.shape[:-1], self.members.shape[1]))
        for members, loads in zip(*self, strict=True):
            total += levels[..., members] * np.where(members < 0, 0.0, loads)
        return total


class Levels:
    """Fitted to what the networks' mean output leaves, with every row weighed alike in time.

    Drift and undeclared clusters are never known in other rows, and count as error there.
    """

    def __init__(
        self, problem: Problem, rows: np.ndarray, columns: list[str], task: Task, fitted: np.ndarray
    ) -> None:
        self.problem, self.rows, self.task, self.fitted = problem, rows, task, fitted
        self._waved = {name: columns.index(name) for name in waves_in(task.structure, columns)}
        curves = as_terms("wave", self._waves(task.x)) + as_terms("cycle", problem.cycles, rows)
        self.sized, found = fit_structure(task.family, task.y, fitted, curves + problem.terms(rows))
        self.structure = found or _nothing(rows.size)
        self.kinds = np.array([each.term.kind for each in self.sized], str)
        self.variances = np.array([each.variance for each in self.sized])

    @cached_property
    def places(self) -> Places:
        return Places.of(self.problem.design).take(self.rows)

    @cached_property
    def own(self) -> Located:
        """The fitted rows, as a prediction sees them."""
        return self.locate(self.places, self.task.x)

    @cached_property
    def weights(self) -> np.ndarray:
        """Each fitted row's precision, on the output's scale."""
        output = self.fitted + self.structure.basis @ self.structure.start
        return self.task.family.working(self.task.y, output, self.structure.noise)[0]

    def beside(self, outputs: np.ndarray) -> np.ndarray:
        """Return (draws, levels) for outputs of (draws, fitted rows).

        A draw whose network lies higher at a site has a lower level there.
        """
        if not self.sized:
            return np.empty((len(outputs), 0))
        pull = ((outputs - self.fitted) * self.weights) @ self.structure.basis
        return self.structure.start - self._solver.solve(pull.T).T

    def added_to(self, outputs: np.ndarray) -> np.ndarray:
        return outputs + self.own.sum(self.beside(outputs)) if self.sized else outputs

    @cached_property
    def held_out(self) -> np.ndarray:
        """Each term's part in each fitted row, had that row's fifth of the rows not been seen."""
        task, structure, parts = self.task, self.structure, np.zeros(self.structure.loads.shape)
        fold = np.random.default_rng(0).permutation(self.rows.size) % _FOLDS
        for each in range(_FOLDS):
            levels = structure.modes(task.family, task.y, self.fitted, counted=fold != each)
            parts += (fold == each) * structure.loads * levels[structure.members]
        return parts

    def locate(self, places: Places, x: np.ndarray) -> Located:
        clock, kinds = self.problem.design.recipe.clock, set(self.kinds)
        cycles = cycles_at(clock, places.moment) if "cycle" in kinds else {}
        nearest = self._nearest(places.points) if "patch" in kinds else None
        members, loads = np.full((len(self.sized), x.shape[1]), -1), []
        for own, (term, _), fitted in zip(members, self.sized, self.structure.members, strict=True):
            loads.append(cycles[term.names[0]] if term.kind == "cycle" else np.ones(own.size))
            labels = np.where(np.isnan(loads[-1]), -1, _labels(term, places, nearest, own.size))
            own[labels >= 0] = labels[labels >= 0] + fitted.min()
        return self.at_inputs(Located(members, np.reshape(loads, members.shape)), x)

    def at_inputs(self, located: Located, x: np.ndarray) -> Located:
        """Return the same rows with the waves of other inputs."""
        waves, loads = self._waves(x), located.loads.copy()
        for at in np.flatnonzero(self.kinds == "wave"):
            loads[at] = waves[self.sized[at].term.names[0]]
        return located._replace(loads=loads)

    def _waves(self, x: np.ndarray) -> dict[str, np.ndarray]:
        parts = (waves_at(name, self.task.x[at], x[at]) for name, at in self._waved.items())
        return {name: curve for part in parts for name, curve in part.items()}

    @cached_property
    def _solver(self) -> SuperLU:
        return self.structure.solver(self.weights)

    def _nearest(self, points: np.ndarray) -> np.ndarray:
        """Return each point's nearest fitted row, or -1 if that is further than the widest gap."""
        nearest, known = np.full(points.shape[1], -1), np.isfinite(points).all(axis=0)
        if known.any():
            distinct, firsts = np.unique(self.places.points.T, axis=0, return_index=True)
            tree = spatial.KDTree(distinct)
            distance, at = tree.query(points.T[known])
            nearest[known] = np.where(distance <= tree.query(distinct, 2)[0].max(), firsts[at], -1)
        return nearest


def _labels(term: Grouping, places: Places, nearest: np.ndarray | None, rows: int) -> np.ndarray:
    """Return each row's group in a term, or -1."""
    if term.kind == "patch" and nearest is not None:
        return np.where(nearest < 0, -1, term.labels[nearest])
    if term.kind == "date":
        return pd.Index(term.keys, float).get_indexer(pd.Index(places.moment))
    if term.kind in ("site", "region"):
        depth, (codes, sites) = term.keys[0].count(NESTING) + 1, pd.factorize(places.site)
        outer = [NESTING.join(each.split(NESTING)[:depth]) for each in sites]
        return np.r_[pd.Index(term.keys).get_indexer(pd.Index(outer)), -1][codes]
    return np.full(rows, -1 if term.shape is None else 0)


def _nothing(rows: int) -> Structure:
    none = np.empty(0)
    return Structure(np.empty((0, rows), np.int64), np.empty((0, rows)), none, none, none, 1.0)
