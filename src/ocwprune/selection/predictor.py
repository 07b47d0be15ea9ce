"""What a fitted network predicts, at the sites that it knows and at new ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ocwprune.model.errors import ErrorModel
from ocwprune.model.predictive import Measurements, Outcomes, Predictive
from ocwprune.model.weights import Weights
from ocwprune.sampling.optimiser import Task
from ocwprune.selection.problem import Problem

NETWORKS = 50  # draws of the weights behind each prediction
NEW_SITE = -1
_CENTRE = 40  # and behind the residuals
_CELLS = 1_000_000  # networks by rows; on a long record a few networks give the same totals
_CHUNK = 500  # rows whose hundreds of draws are held at once


def networks_for(rows: int) -> int:
    return int(np.clip(_CELLS // rows, 4, NETWORKS))


@dataclass(frozen=True)
class Predictor:
    problem: Problem
    rows: np.ndarray  # of the design, to which the network was fitted
    outputs: np.ndarray  # (networks, rows), on the network's scale
    fitted: np.ndarray  # (rows,): their centre
    weights: int  # how many were fitted
    errors: ErrorModel
    noise: float

    @classmethod
    def of(
        cls,
        problem: Problem,
        rows: np.ndarray,
        task: Task,
        draws: Weights,
        errors: ErrorModel,
        noise: np.ndarray,
    ) -> Self:
        outputs = np.array([task.output(each) for each in draws.each(networks_for(rows.size))])
        centre = draws.each(_CENTRE)
        fitted = np.asarray(sum(map(task.output, centre))) / len(centre)
        size = draws.flat.shape[-1]
        return cls(problem, rows, outputs, fitted, size, errors, float(np.median(noise)))

    @cached_property
    def site_levels(self) -> np.ndarray:
        """Each site's shrunken intercept, and then the 0 of a new site."""
        site, count = self.problem.design.site[self.rows], len(self.problem.design.sites) + 1
        if not self.errors.site_variance:
            return np.zeros(count)
        totals = np.bincount(site, self.problem.y[self.rows] - self.fitted, count)
        return totals / (np.bincount(site, minlength=count) + 1 / self.errors.site_variance)

    @cached_property
    def row_levels(self) -> np.ndarray:
        return self.site_levels[self.problem.design.site[self.rows]]

    @cached_property
    def site_ratio(self) -> float:
        """The variance of the sites' levels, over that of the errors within a site."""
        within = np.var(self.problem.y[self.rows] - self.fitted - self.row_levels)
        return float(self.row_levels.var() / (within + 1e-300))

    @cached_property
    def at_known_site(self) -> Predictive:
        return self._predictive(self.row_levels)

    @cached_property
    def at_new_site(self) -> Predictive:
        """The sites' own levels count as error here."""
        return self._predictive(0.0) if self.errors.site_variance else self.at_known_site

    def _predictive(self, levels: np.ndarray | float) -> Predictive:
        problem, outputs = self.problem, self.outputs + levels
        scale, y = problem.target_scale, problem.design.y[self.rows]
        if problem.architecture.family == "gaussian":
            return Measurements(scale, y, outputs, self.fitted + levels, self.weights)
        return Outcomes(problem.family, scale, y, outputs, self.noise)

    def by_site(self, site: np.ndarray) -> list[tuple[Predictive, np.ndarray]]:
        """Split positions in `site` by whether the fit saw that site."""
        known = np.isin(site, self.problem.design.site[self.rows])
        parts = [(self.at_known_site, np.flatnonzero(known))] if known.any() else []
        return parts if known.all() else [*parts, (self.at_new_site, np.flatnonzero(~known))]

    def summarise(
        self, outputs_at: Callable[[np.ndarray], np.ndarray], site: np.ndarray, interval: float
    ) -> np.ndarray:
        """Return each row's mean, median and interval. `outputs_at` gives (networks, some rows)."""
        shares = np.array([0.5, 0.5 - interval / 2, 0.5 + interval / 2])
        found = np.empty((site.size, 4))
        for predictive, rows in self.by_site(site):
            for part in np.split(rows, range(_CHUNK, rows.size, _CHUNK)):
                own = outputs_at(part) + self.site_levels[site[part]]
                found[part, 0] = predictive.mean(own).mean(axis=0)
                found[part, 1:] = predictive.quantiles(own, shares)
        return found
