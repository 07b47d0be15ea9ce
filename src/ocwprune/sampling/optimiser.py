"""Quick Levenberg-Marquardt fits, which start the chains, size the network and check decisions.

They maximise the PyMC model's posterior over the same unbounded variables that its interval
transform gives, so no weight can leave the prior's box.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from ocwprune.model.families import Family
from ocwprune.model.network import UNWIDENED, Architecture, Widening
from ocwprune.model.structure import Structure
from ocwprune.model.weights import Scales, Weights
from ocwprune.model.whitening import Whitening


@dataclass(frozen=True)
class Task:
    """Scaled values to fit: `x` is (inputs, rows), with no gaps."""

    x: np.ndarray
    y: np.ndarray
    architecture: Architecture
    whitening: Whitening | None = None
    scales: Scales | None = None
    widening: Widening = UNWIDENED
    structure: Structure | None = None

    @property
    def family(self) -> Family:
        return self.architecture.likelihood

    @property
    def gaussian(self) -> bool:
        return self.architecture.family == "gaussian"

    @cached_property
    def offset(self) -> float:
        return self.family.offset(self.y)

    def output(self, weights: Weights) -> np.ndarray:
        return weights.output(self.x) + self.offset

    @cached_property
    def _errors(self) -> Whitening | None:
        """The map that undoes all of a measured target's errors and levels."""
        if self.whitening and self.structure:
            return self.structure.integrated_out(self.whitening, self.structure.noise)
        return self.whitening

    def _levels(self, output: np.ndarray, noise: float | None) -> tuple[np.ndarray | float, float]:
        """Return what the likeliest levels add to the output, and their prior's deviance."""
        if not self.structure:
            return 0.0, 0.0
        modes = self.structure.modes(self.family, self.y, output, noise)
        return self.structure.basis @ modes, float(modes**2 @ (1 / self.structure.variances))

    def deviance(self, output: np.ndarray, noise: float | None = None) -> tuple[float, float]:
        """Return minus twice the log likelihood, up to a constant, and the noise behind it."""
        if self.gaussian:
            residual = self._errors.apply(self.y - output) if self._errors else self.y - output
            noise = self.family.fit_noise(residual, np.zeros(1))
            return 2 * self.y.size * np.log(noise) / self.widening.rows, noise
        levels, price = self._levels(output, noise)
        noise = noise or self.family.fit_noise(self.y, output + levels)
        deviance = float(self.family.deviance(self.y, output + levels, noise).sum())
        return (deviance + price) / self.widening.rows, noise

    def linearised(self, output: np.ndarray, noise: float) -> tuple[Whitening, np.ndarray]:
        """Return the map and the residual that turn the fit, locally, into unit least squares."""
        if self._errors:
            whitening = self._errors._replace(after=self._errors.after / noise)
            return whitening, whitening.apply(self.y - output)
        levels = self._levels(output, noise)[0]
        weights, left = self.family.working(self.y, output + levels, noise)
        whitening = Whitening.scaling(np.sqrt(weights))
        if self.structure:
            whitening = self.structure.integrated_out(whitening)
        return whitening, whitening.apply(left + levels)

    def factors(self, size: int) -> np.ndarray | float:
        """Return what the scales multiply each of `size` weights by."""
        return self.scales.flat(size) if self.scales else 1.0

    def bounds(self, size: int) -> np.ndarray | float:
        return self.architecture.bound * self.factors(size)

    def unbounded(self, flat: np.ndarray) -> np.ndarray:
        return 2 * np.arctanh(np.clip(flat / self.bounds(flat.shape[-1]), -0.9999, 0.9999))

    def bounded(self, free: np.ndarray) -> np.ndarray:
        return self.bounds(free.shape[-1]) * np.tanh(free / 2)


@dataclass(frozen=True)
class Optimum:
    task: Task
    weights: Weights
    output: np.ndarray
    noise: float
    deviance: float

    @cached_property
    def linearised(self) -> tuple[Whitening, np.ndarray]:
        return self.task.linearised(self.output, self.noise)

    def jacobian(self) -> np.ndarray:
        """Return the whitened derivative of the output by each weight, (weights, rows)."""
        return self.linearised[0].apply_in_place(self.weights.jacobian(self.task.x))

    def curvature(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the log posterior's gradient and Gauss-Newton precision, and d weight / d free."""
        bounds = self.task.bounds(self.weights.flat.size)
        share = self.weights.flat / bounds
        stretch = bounds / 2 * (1 - share**2)
        jacobian = self.jacobian()
        precision = (jacobian @ jacobian.T) * (stretch / self.task.widening.rows) * stretch[:, None]
        # The prior's curvature, plus that of the transform where the data press on the bound.
        precision.flat[:: len(share) + 1] += (1 + share**2) / 2
        pull = jacobian @ self.linearised[1] / self.task.widening.rows
        return stretch * pull - share, precision, stretch

    @cached_property
    def levels(self) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest levels of the task's structure, and each row's precision given those."""
        task, structure = self.task, self.task.structure
        if not structure:
            return np.empty(0), np.empty(0)
        modes = structure.modes(task.family, task.y, self.output, self.noise)
        output = self.output + structure.basis @ modes
        return modes, task.family.working(task.y, output, self.noise)[0]

    def evidence(self) -> float:
        """Return the log marginal likelihood by Laplace's method, up to a constant of the size."""
        cost = self.deviance + _prior_cost(self.task.unbounded(self.weights.flat))
        return -0.5 * (cost + np.linalg.slogdet(self.curvature()[1])[1])


def evaluate(task: Task, weights: Weights, noise: float | None = None) -> Optimum:
    output = task.output(weights)
    deviance, noise = task.deviance(output, noise)
    return Optimum(task, weights, output, noise, deviance)


def optimise(task: Task, start: Weights, iterations: int = 40) -> Optimum:
    """Climb from `start` until two steps in a row gain next to nothing."""
    free = task.unbounded(start.flat)
    best = evaluate(task, start.like(task.bounded(free)))
    cost = best.deviance + _prior_cost(free)
    damping, idle, enough = 1.0, 0, 0.1 + task.y.size / 5000
    identity = np.eye(free.size)
    for _ in range(iterations):
        gradient, precision, _ = best.curvature()
        for _ in range(10):
            _, step, failed = lapack.dposv(precision + damping * identity, gradient)
            moved = free + np.clip(step, -2, 2)
            trial = evaluate(task, start.like(task.bounded(moved)), best.noise)
            gain = cost - trial.deviance - _prior_cost(moved)
            if gain > 0 and not failed:
                break
            damping = max(damping * 5, 1.0)
        else:
            break
        promised = step @ (gradient + damping * step)
        damping *= 0.2 if gain > 0.6 * promised else 1.0 if gain > 0.25 * promised else 2.0
        free, best, cost = moved, trial, cost - gain
        idle = idle + 1 if gain < enough else 0
        if idle == 2:
            break
    return best if task.gaussian else evaluate(task, best.weights)


def _prior_cost(free: np.ndarray) -> float:
    """Return minus twice the log density of uniform weights, seen on the unbounded scale."""
    return 4 * float(np.log(np.cosh(free / 2)).sum())
