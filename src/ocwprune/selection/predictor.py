"""What a fitted network predicts, with whichever of its levels hold in a row."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ocwprune.model.predictive import Measurements, Outcomes, Predictive
from ocwprune.model.weights import Weights
from ocwprune.sampling.optimiser import Task, evaluate
from ocwprune.selection.levels import Levels, Located
from ocwprune.selection.misfit import held_out_variance
from ocwprune.selection.problem import Problem

NETWORKS = 50  # draws of the weights behind each prediction
_CENTRE = 40  # and behind the residuals
_CELLS = 1_000_000  # networks by rows; on a long record a few networks give the same totals
_CHUNK = 500  # rows whose hundreds of draws are held at once


def networks_for(rows: int) -> int:
    return int(np.clip(_CELLS // rows, 4, NETWORKS))


class Predictor:
    """`rows` are those of the design to which the `draws` were fitted."""

    def __init__(
        self,
        problem: Problem,
        rows: np.ndarray,
        columns: list[str],
        task: Task,
        draws: Weights,
        noise: float,
    ) -> None:
        self.problem, self.rows, self.task, self.draws = problem, rows, task, draws
        self.outputs = np.array([task.output(each) for each in draws.each(networks_for(rows.size))])
        centre = draws.each(_CENTRE)
        self.fitted = np.asarray(sum(map(task.output, centre))) / len(centre)
        self._columns, self._noise = columns, noise
        self._predictives: dict[bytes, Predictive] = {}

    @cached_property
    def levels(self) -> Levels:
        return Levels(self.problem, self.rows, self._columns, self.task, self.fitted)

    @cached_property
    def centre(self) -> np.ndarray:
        """The mean output in each fitted row, with its levels."""
        return self.levels.added_to(self.fitted[None])[0]

    @cached_property
    def predictive(self) -> Predictive:
        """The target's distribution in rows like the fitted ones."""
        return self._given((self.levels.own.members >= 0).all(axis=1))

    @cached_property
    def _spent(self) -> float:
        """The share of the errors' variance that the network took up."""
        task, problem = self.task, self.problem
        if not task.scales:
            return self.draws.flat.shape[-1] / self.rows.size
        # Most weights of a gentle layer are left to the prior.
        own = self.levels.added_to(self.outputs).var(axis=0).mean()
        whole = (seen := np.var(task.y - self.centre)) + own
        if problem.is_series and not problem.groupings:
            # Predictions add the networks' own variance back.
            held_out = held_out_variance(evaluate(task, self.draws.each(1)[0]))
            whole = max(whole, held_out - own - np.var(task.y - self.fitted) + seen)
        return float(1 - seen / whole)

    def _given(self, known: np.ndarray) -> Predictive:
        """Return the distribution where these terms' levels are known. The rest count as error."""
        if (key := known.tobytes()) not in self._predictives:
            self._predictives[key] = self._calibrated(known)
        return self._predictives[key]

    def _calibrated(self, known: np.ndarray) -> Predictive:
        levels, task, structure = self.levels, self.task, self.levels.structure
        own = Located(structure.members[known], structure.loads[known])
        outputs = self.outputs + own.sum(levels.beside(self.outputs))
        centre = self.fitted + own.sum(structure.start)
        # A level of few rows lies nearer to them than it will to new ones.
        held_out = self.fitted + levels.held_out[known].sum(axis=0) if known.any() else centre
        scale, y = self.problem.target_scale, self.problem.design.y[self.rows]
        if task.gaussian:
            flattery = min(np.var(task.y - centre) / np.var(task.y - held_out), 1.0)
            return Measurements(scale, y, outputs, centre, 1 - (1 - self._spent) * flattery)
        unknown = levels.variances[~known].sum() if task.structure else 0.0
        noise_from = held_out if known.size else None
        return Outcomes(task.family, scale, y, outputs, self._noise, unknown, noise_from)

    @cached_property
    def _networks(self) -> tuple[list[Weights], np.ndarray]:
        """The draws behind each prediction, and their levels."""
        networks, levels = self.draws.each(NETWORKS), self.levels
        if not levels.sized:
            return networks, np.empty((len(networks), 0))
        return networks, np.vstack([levels.beside(self.task.output(w)[None]) for w in networks])

    def in_parts(
        self, x: np.ndarray, located: Located, size: int = _CHUNK
    ) -> Iterator[tuple[Predictive, np.ndarray, np.ndarray]]:
        """Yield a distribution, up to `size` rows that have it, and their (networks, rows)."""
        networks, levels = self._networks
        known = located.members >= 0
        varying = known[~known.all(axis=1)]
        pattern = 2 ** np.arange(len(varying)) @ varying
        for each in np.unique(pattern):
            own = np.flatnonzero(pattern == each)
            for rows in np.split(own, range(size, own.size, size)):
                part = x.take(rows, axis=1)
                outputs = np.array([network.output(part) for network in networks])
                outputs += self.task.offset + located.take(rows).sum(levels)
                yield self._given(known[:, own[0]]), rows, outputs

    def summarise(self, x: np.ndarray, located: Located, interval: float) -> np.ndarray:
        """Return each row's mean, median and interval."""
        shares = np.array([0.5, 0.5 - interval / 2, 0.5 + interval / 2])
        found = np.empty((x.shape[1], 4))
        for predictive, rows, outputs in self.in_parts(x, located):
            found[rows, 0] = predictive.mean(outputs).mean(axis=0)
            found[rows, 1:] = predictive.quantiles(outputs, shares)
        return found
