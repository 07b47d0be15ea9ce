"""Pooled chains on one round's model, run in threads on a log density that is compiled once."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pymc as pm
from pymc.model.transform.conditioning import remove_value_transforms
from scipy import linalg

from ocwprune.model.centring import Centring
from ocwprune.model.weights import WEIGHT_DIMS, Weights
from ocwprune.sampling.density import LogDensity
from ocwprune.sampling.leapfrog import MOST_STEPS, GuidedChain
from ocwprune.sampling.metropolis import Chain
from ocwprune.sampling.optimiser import Optimum, Task
from ocwprune.threads import Map

_WORK_PER_CALL = 2e9  # multiplications between returns to Python, where Ctrl-C is heard
_DENSE_LEVELS = 40  # the coarsest, which move with the weights; the rest are nearly independent
_densities: dict[tuple, LogDensity] = {}
_compiling = threading.Lock()


class Draws(NamedTuple):
    """Each is by chain and draw."""

    weights: Weights
    noise: np.ndarray
    levels: np.ndarray


def trajectory_steps(hidden: int) -> int:
    """One node's effects are near Gaussian. Longer paths only follow the ridge of its weights."""
    return MOST_STEPS if hidden > 1 else MOST_STEPS // 4


def iteration_cost(task: Task, weights: Weights) -> float:
    """Return the rough number of multiplications in one iteration."""
    per_row = weights.hidden * (len(task.x) + 10) + (10 if task.gaussian else 200)
    return task.y.size * per_row + weights.flat.size**2 + 250 * weights.flat.size


class Chains:
    """Adaptive Metropolis chains whose state survives between calls, so they can be extended.

    With `in_box` they walk among the weights themselves, as the paper's do. Otherwise they walk on
    PyMC's unbounded scale, where a weight that rests against its bound does not stall them. With
    `guided_warm_up`, they follow the gradient, and an iteration is a whole trajectory.
    """

    def __init__(
        self,
        model: pm.Model,
        task: Task,
        starts: Sequence[Optimum],
        rngs: Sequence[np.random.Generator],
        in_box: bool,
        map_: Map,
        guided_warm_up: int | None = None,
    ) -> None:
        self.task, self.rngs, self.in_box, self.map = task, rngs, in_box, map_
        self.like, self.warm_up = starts[0].weights, guided_warm_up
        self.guided = guided_warm_up is not None
        self.steps = trajectory_steps(self.like.hidden) if self.guided else 1
        key = (task.architecture, tuple(model.named_vars), in_box, self.guided)
        with _compiling:
            if key not in _densities:
                _densities[key] = LogDensity(
                    remove_value_transforms(model) if in_box else model,
                    model.value_vars if self.guided else (),
                )
        density = _densities[key]
        data = density.data_of(model)
        self.centring = centring_for(starts)
        self.chains = list(map_(self._start, starts))
        parts = {name: getattr(self.like, name) for name in WEIGHT_DIMS}
        if task.structure:
            parts["levels"] = task.structure.start
        if task.family.noise_name:
            parts[task.family.noise_name] = np.zeros(())
        point = {density.value_of[name]: part for name, part in parts.items()}
        self.densities = [density.bind(point, list(point), data) for _ in starts]

    def _start(self, start: Optimum) -> Chain | GuidedChain:
        noise = [start.noise] if self.task.family.noise_name else []
        size = start.weights.flat.size
        if self.in_box:
            return Chain.start(np.r_[start.weights.flat, noise], 1e-3 * np.eye(size + len(noise)))
        noise_variance = (0.5 if self.task.gaussian else 4.0) / self.task.y.size
        levels, of_levels = _centred(start, self.centring)
        position = np.r_[self.task.unbounded(start.weights.flat), levels, np.log(noise)]
        diagonal = np.r_[of_levels, np.ones(len(noise)) / noise_variance]
        precision = linalg.block_diag(start.curvature()[1], np.diag(diagonal[:_DENSE_LEVELS]))
        if self.warm_up is not None:
            rest = diagonal[_DENSE_LEVELS:]
            return GuidedChain(position, precision, self.warm_up, rest, self.steps)
        covariance = np.linalg.inv(precision)
        # A random walk needs some size^2 iterations before its history beats this covariance.
        return Chain.start(position, (covariance + covariance.T) / 2, trust=size**2 + 100.0)

    def run(self, draws: int, thin: int) -> Draws:
        """Advance every chain."""
        cost = iteration_cost(self.task, self.like) * self.steps
        size = max(1, int(_WORK_PER_CALL / cost / thin))
        parts = []
        for start in range(0, draws, size):
            count = min(size, draws - start)
            moved = self.map(
                lambda k, count=count: self.chains[k].advance(  # type: ignore[misc]
                    self.densities[k], self.rngs[k], count, thin
                )[0],
                range(len(self.chains)),
            )
            parts.append(np.array(list(moved)))
        sizes = self.like.flat.size, self.task.structure.start.size if self.task.structure else 0
        flat, levels, noise = np.split(np.concatenate(parts, axis=1), np.cumsum(sizes), axis=-1)
        if not self.in_box:
            flat, noise = self.task.bounded(flat), np.exp(noise)
        noise = noise[..., 0] if noise.size else np.ones(flat.shape[:2])
        if (structure := self.task.structure) and self.centring:
            for at in np.ndindex(noise.shape):
                output = self.like.like(flat[at]).output(self.task.x)
                levels[at] -= self.centring.shift_in(structure, levels[at], output)
        return Draws(self.like.like(flat), noise, levels)


def centring_for(starts: Sequence[Optimum]) -> Centring | None:
    structure = starts[0].task.structure
    return Centring.of(structure, starts[0].levels[1]) if structure else None


def _centred(start: Optimum, centring: Centring | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the likeliest levels as the sampler sees them, and the precision of each."""
    task, (levels, weights) = start.task, start.levels
    if not (task.structure and centring):
        return levels, weights
    structure, output = task.structure, start.output - task.offset
    # An outer level only moves what the finer ones do not make up for.
    left = np.maximum(
        1 - structure.basis @ centring.shift_in(structure, 0 * levels, 1 + 0 * output), 0
    )
    within, between = np.array([weights, weights * left]) @ structure.basis.power(2)
    precision = np.where(centring.outer, between, within) + 1 / structure.variances
    return levels + centring.shift_in(structure, levels, output), precision / task.widening.rows


def sample_nuts(
    model: pm.Model, task: Task, starts: Sequence[Optimum], tune: int, draws: int, seed: int
) -> Draws:
    """Draw from the same model with PyMC's own NUTS, as a cross-check. It compiles each round."""
    factors = task.factors(starts[0].weights.flat.size)
    raw = (each.weights.like(each.weights.flat / factors) for each in starts)
    initial = [{name: getattr(each, name) for name in WEIGHT_DIMS} for each in raw]
    posterior = pm.sample(
        draws,
        tune=tune,
        chains=len(starts),
        cores=1,
        initvals=initial,
        nuts_sampler="pymc",
        random_seed=seed,
        model=model,
        quiet=True,
        compute_convergence_checks=False,
    ).posterior
    if (posterior.sizes["chain"], posterior.sizes["draw"]) != (len(starts), draws):
        raise KeyboardInterrupt  # pm.sample swallows Ctrl-C and returns what it has
    parts = {name: posterior[name].to_numpy() for name in WEIGHT_DIMS}
    name = task.family.noise_name
    noise = posterior[name].to_numpy() if name else np.ones((len(starts), draws))
    raw_draws = Weights.join(**parts, logistic=task.architecture.logistic)
    levels = posterior["levels"].to_numpy() if task.structure else np.empty((*noise.shape, 0))
    return Draws(raw_draws.like(raw_draws.flat * factors), noise, levels)
