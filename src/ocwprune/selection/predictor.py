"""What a fitted network predicts, at the sites that it knows and at new ones."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ocwprune.model.predictive import Measurements, Outcomes, Predictive
from ocwprune.model.site_levels import SiteLevels, site_levels
from ocwprune.model.weights import Weights
from ocwprune.sampling.optimiser import Task, evaluate
from ocwprune.selection.misfit import held_out_variance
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
    spent: float  # the share of the errors' variance that the fit took up
    noise: float

    @classmethod
    def of(
        cls,
        problem: Problem,
        rows: np.ndarray,
        task: Task,
        draws: Weights,
        noise: np.ndarray,
    ) -> Self:
        outputs = np.array([task.output(each) for each in draws.each(networks_for(rows.size))])
        centre = draws.each(_CENTRE)
        fitted = np.asarray(sum(map(task.output, centre))) / len(centre)
        spent = draws.flat.shape[-1] / rows.size
        if task.scales:  # most weights of a gentle layer are left to the prior
            own = outputs.var(axis=0).mean()
            seen = np.var(task.y - fitted)
            whole = seen + own
            if task.gaussian and problem.is_series and not problem.groupings:
                # Predictions add the networks' own variance back.
                whole = max(whole, held_out_variance(evaluate(task, centre[0])) - own)
            spent = 1 - seen / whole
        return cls(problem, rows, outputs, fitted, spent, float(np.median(noise)))

    @cached_property
    def sites(self) -> SiteLevels:
        """Each site's shrunken intercept, and then the 0 of a new site."""
        problem, count = self.problem, len(self.problem.design.sites) + 1
        if not any(each.kind == "site" for each in problem.groupings):
            return SiteLevels(np.zeros(count), self.noise, 0.0)
        y, site = problem.y[self.rows], problem.design.site[self.rows]
        return site_levels(problem.family, y, self.fitted, site, count)

    @cached_property
    def row_levels(self) -> np.ndarray:
        return self.sites.levels[self.problem.design.site[self.rows]]

    @cached_property
    def at_known_site(self) -> Predictive:
        return self._predictive(self.row_levels, self.sites.noise)

    @cached_property
    def at_new_site(self) -> Predictive:
        """The sites' own levels count as error here."""
        return self._predictive(0.0, self.noise) if self.sites.ratio else self.at_known_site

    def _predictive(self, levels: np.ndarray | float, noise: float) -> Predictive:
        problem, outputs = self.problem, self.outputs + levels
        scale, y = problem.target_scale, problem.design.y[self.rows]
        if problem.architecture.family == "gaussian":
            return Measurements(scale, y, outputs, self.fitted + levels, self.spent)
        return Outcomes(problem.family, scale, y, outputs, noise)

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
                own = outputs_at(part) + self.sites.levels[site[part]]
                found[part, 0] = predictive.mean(own).mean(axis=0)
                found[part, 1:] = predictive.quantiles(own, shares)
        return found
