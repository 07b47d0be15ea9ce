"""Adaptive Metropolis whose proposals follow the gradient, along leapfrog trajectories.

Haario's walk learns the covariance of its states. This learns that of its gradients, which
estimates the posterior's precision, and does so before the chain has crossed the posterior.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from scipy import linalg

from ocwprune.compiled import compiled
from ocwprune.sampling.density import BoundDensity

ACCEPTANCE = 0.85

MOST_STEPS = 64  # of an average trajectory; longer ones gained no draws a second on networks
_GRADIENTS = 16  # kept from a trajectory; more would only repeat their neighbours
_FIRST_WINDOW, _GROWTH = 8, 1.15  # iterations between updates of the metric


@dataclass
class GuidedChain:
    """Everything that one chain has learned. It keeps adapting, by ever smaller changes.

    The first half of the `warm_up` iterations is forgotten.
    """

    position: np.ndarray
    precision: np.ndarray  # the metric
    warm_up: int
    # The metric of any trailing variables that are too many for a matrix.
    diagonal: np.ndarray = field(default_factory=lambda: np.empty(0))
    most_steps: int = MOST_STEPS
    iteration: int = 0
    log_scale: float = -1.0  # of a leapfrog step, in the metric's standard deviations
    duration: float = np.pi / 2  # of a trajectory: a quarter turn makes a Gaussian draw independent
    logp: float = np.nan
    weight: float = 0.0  # of the gradients behind the metric
    window_end: int = _FIRST_WINDOW
    states: list[np.ndarray] = field(default_factory=list)  # since the last update
    gradients: list[np.ndarray] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._factorise()

    def _factorise(self) -> None:
        lower = linalg.cholesky(self.precision, lower=True)
        self._root = linalg.solve_triangular(lower, np.eye(len(lower)), lower=True).T
        self._covariance = np.ascontiguousarray(self._root @ self._root.T)

    def advance(
        self, density: BoundDensity, rng: np.random.Generator, draws: int, thin: int
    ) -> tuple[np.ndarray, float]:
        """Run `draws * thin` iterations. Return every `thin`-th state and the number accepted."""
        out, accepted = np.empty((draws, self.position.size)), 0.0
        # Not carried over from the last call: in a compound step the other variables have moved.
        self.logp = self._follow(density, np.zeros_like(self.position), 0.0, 0)[0]
        for at in range(draws * thin):
            accepted += self._iterate(density, rng)
            out[at // thin] = self.position
        return out, accepted

    def _iterate(self, density: BoundDensity, rng: np.random.Generator) -> bool:
        # Steps of varied size get out of narrow places, and varied counts avoid resonance.
        usual = np.exp(self.log_scale)
        steps = min(self.duration / usual, self.most_steps) * rng.uniform(0.5, 1.5)
        noise = rng.standard_normal(self.position.size)
        size = len(self._root)
        velocity = np.r_[self._root @ noise[:size], noise[size:] / np.sqrt(self.diagonal)]
        logp, gradients = self._follow(
            density, velocity, usual * rng.uniform(0.5, 1.5), int(steps) + 1
        )
        with np.errstate(all="ignore"):
            energy = velocity[:size] @ self.precision @ velocity[:size]
            energy += velocity[size:] ** 2 @ self.diagonal
            gain = logp - self.logp + (noise @ noise - energy) / 2
        chance = float(np.exp(min(gain, 0.0))) if np.isfinite(gain) else 0.0
        if moves := rng.random() < chance:
            self.position[:], self.logp = density.position, logp
        self.iteration += 1
        self._adapt(chance, gradients[1:] if moves else gradients[:1])
        return moves

    def _follow(
        self, density: BoundDensity, velocity: np.ndarray, step: float, count: int
    ) -> tuple[float, np.ndarray]:
        density.position[:] = self.position
        gradients = np.empty((min(count, _GRADIENTS) + 1, velocity.size))
        functions = density.function, density.gradient
        state = density.position, velocity, self._covariance, self.diagonal, gradients
        return _loop_for(*functions)(*functions, density.arguments, *state, step, count), gradients

    def _adapt(self, chance: float, gradients: np.ndarray) -> None:
        # Robbins and Monro's gain, which at first can shrink the step by half in one iteration.
        self.log_scale += (chance - ACCEPTANCE) * 12 / (self.iteration + 15)
        self.log_scale = min(self.log_scale, 0.0)  # a Gaussian's leapfrog is unstable from 2
        self.states.append(self.position.copy())
        self.gradients.append(gradients)
        if self.iteration < self.window_end:
            return
        self.window_end = max(int(_GROWTH * self.iteration), self.iteration + _FIRST_WINDOW)
        seen, size = np.concatenate(self.gradients), len(self.precision)
        seen, trailing = np.split(seen, [size], axis=1)
        # The old metric fills in the directions not yet seen. Early history is forgotten.
        old = size + (self.weight if 2 * self.iteration > self.warm_up else 0.0)
        self.weight = old - size + len(seen)
        precision = (old * self.precision + seen.T @ seen) / (old + len(seen))
        diagonal = (old * self.diagonal + np.sum(trailing**2, axis=0)) / (old + len(seen))
        if np.isfinite(precision.sum() + diagonal.sum()) and not linalg.lapack.dpotrf(precision)[1]:
            self.precision, self.diagonal = precision, diagonal
            self._factorise()
        # On a curved posterior the states spread further than any one gradient suggests.
        spread = np.max(np.var(self.states, axis=0)[:size] / np.diag(self._covariance))
        self.duration = np.pi / 2 * np.sqrt(max(spread, 1.0))
        self.states, self.gradients = [], []


@lru_cache(32)
def _loop_for(function: Any, gradient: Any) -> Any:
    """Compile the loop for the functions' *types*; for the functions Numba could not cache it."""
    types = [numba.types.FunctionType(each.signature()) for each in (function, gradient)]
    vector, matrix = numba.float64[::1], numba.float64[:, ::1]
    state = vector, vector, matrix, vector, matrix, numba.float64, numba.int64
    return _leapfrog.compile((*types, function.signature().args[0], *state))


@compiled
def _leapfrog(
    log_density: Any,
    gradient: Any,
    arguments: tuple,
    position: np.ndarray,
    velocity: np.ndarray,
    covariance: np.ndarray,
    diagonal: np.ndarray,
    gradients: np.ndarray,
    step: float,
    count: int,
) -> float:
    """Move `position` and `velocity` in place, and return the log density where they end."""
    size, push = len(covariance), np.empty(position.size)
    for k in range(count + 1 if count else 0):
        slope = gradient(arguments)[0]
        kept = gradients[(k * (len(gradients) - 1) + count - 1) // count]
        for i in range(position.size):
            kept[i] = slope[i]
        np.dot(covariance, kept[:size], push[:size])
        for i in range(diagonal.size):
            push[size + i] = kept[size + i] / diagonal[i]
        kick = step if 0 < k < count else step / 2
        for i in range(position.size):
            velocity[i] += kick * push[i]
            if k < count:
                position[i] += step * velocity[i]
        if not np.isfinite(push[0]):
            return -np.inf
    return log_density(arguments)[0].item()
