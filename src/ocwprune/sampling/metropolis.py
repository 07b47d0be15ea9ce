"""Haario, Saksman and Tamminen's (2001) adaptive Metropolis, many iterations per compiled call."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numba
import numpy as np

from ocwprune.compiled import compiled
from ocwprune.sampling.density import BoundDensity

OPTIMAL_SCALE = 2.38**2  # over the dimension (Gelman, Roberts and Gilks, 1996)
OPTIMAL_ACCEPTANCE = 0.234
_TAILS = 5.0  # degrees of freedom of the Student t that steered proposals leave unchanged
_JITTER = 1e-10  # Haario's epsilon, which keeps the proposal from collapsing
_FORGETTING = 0.75  # the share of new history that replaces old, while the chain settles

_COUNTERS = np.dtype(
    [
        ("iteration", "i8"),
        ("refresh", "i8"),  # iterations between updates of the proposal's Cholesky factor
        ("adapt_from", "i8"),
        ("forget_until", "i8"),
        ("weight", "f8"),  # of the history in `mean` and `scatter`
        ("log_scale", "f8"),
        ("scale_gain", "f8"),
        ("logp", "f8"),
    ],
    align=True,
)


@dataclass
class Chain:
    """Everything that one chain has learned. Nothing is shared between chains."""

    position: np.ndarray
    centre: np.ndarray  # the running mean when `factor` was last refreshed
    mean: np.ndarray
    scatter: np.ndarray  # lower triangle of the history's summed squared deviations
    factor: np.ndarray  # upper Cholesky factor of the covariance at the last refresh
    counters: np.ndarray

    @classmethod
    def start(
        cls,
        position: np.ndarray,
        covariance: np.ndarray,
        *,
        trust: float | None = None,
        forget_until: int = 0,
    ) -> Self:
        """Start at `position`, with `covariance` as the first guess of the target's.

        With no `trust` this is Haario's algorithm: the guess serves for an opening stretch, then
        the covariance of the whole history does. Otherwise the chain is steered. The guess counts
        as `trust` iterations of history, and old history fades until `forget_until`. The step's
        size seeks the optimal acceptance rate (Andrieu and Thoms, 2008), and each proposal leans
        towards the running mean just enough to leave a Student t unchanged (Grumitt, Karamanis and
        Seljak, 2024). Small steps are then Haario's, and on a near-Gaussian target they can grow
        into independent draws.
        """
        size = position.size
        counters = np.zeros(1, _COUNTERS)
        counters["refresh"] = max(100, 4 * size)  # keeps the cubic cost below the quadratic ones
        counters["forget_until"] = forget_until
        if trust is None:
            counters["adapt_from"] = max(1000, 20 * size)
        else:
            counters["weight"], counters["scale_gain"] = trust, 1.0
        factor = np.linalg.cholesky(covariance).T.copy()
        scatter = np.tril(covariance) * (trust or 0.0)
        position, centre, mean = (position.astype(float) for _ in range(3))
        return cls(position, centre, mean, scatter, factor, counters)

    @property
    def covariance(self) -> np.ndarray:
        """The running covariance of the history."""
        return (self.scatter + np.tril(self.scatter, -1).T) / (self.counters["weight"][0] - 1)

    @property
    def log_scale(self) -> float:
        return float(self.counters["log_scale"][0])

    @property
    def logp(self) -> float:
        return float(self.counters["logp"][0])

    def advance(
        self, density: BoundDensity, rng: np.random.Generator, draws: int, thin: int
    ) -> tuple[np.ndarray, int]:
        """Run `draws * thin` iterations. Return every `thin`-th state and the number accepted."""
        out = np.empty((draws, self.position.size))
        state = self.position, self.centre, self.mean, self.scatter, self.factor, self.counters
        accepted = _loop_for(density.function)(
            density.function, density.arguments, density.position, *state, rng, thin, out
        )
        return out, accepted


@lru_cache(32)
def _loop_for(function: Any) -> Any:
    """Compile the loop for the function's *type*; for the function Numba could not cache it."""
    signature = function.signature()
    vector, matrix = numba.float64[::1], numba.float64[:, ::1]
    density = numba.types.FunctionType(signature), signature.args[0], vector
    state = vector, vector, vector, matrix, matrix, numba.from_dtype(_COUNTERS)[::1]
    rng = numba.typeof(np.random.default_rng(0))
    return _loop.compile((*density, *state, rng, numba.int64, matrix))


@compiled
def _remember(
    position: np.ndarray, repeats: int, mean: np.ndarray, scatter: np.ndarray, counters: Any
) -> None:
    """Add `repeats` copies of a state to the running mean and scatter, in one rank-1 update."""
    if repeats == 0:
        return
    share = repeats / (counters.weight + repeats)
    for i in range(position.size):
        gain = counters.weight * share * (position[i] - mean[i])
        for j in range(i + 1):
            scatter[i, j] += gain * (position[j] - mean[j])
    for i in range(position.size):
        mean[i] += share * (position[i] - mean[i])
    counters.weight += repeats


@compiled
def _refresh(scatter: np.ndarray, factor: np.ndarray, counters: Any) -> None:
    """Refactor the proposal from the history; keep the old factor if rounding spoils the new."""
    size = len(factor)
    if counters.iteration <= counters.forget_until:
        fade = 1 - _FORGETTING * counters.refresh / counters.weight
        counters.weight *= fade
        for i in range(size):
            for j in range(i + 1):
                scatter[i, j] *= fade
    lower = np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            rest = scatter[i, j] / (counters.weight - 1)
            if i == j:
                rest += _JITTER * (rest if counters.scale_gain else 1.0)
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            if i == j and not 0 < rest < np.inf:
                return
            lower[i, j] = np.sqrt(rest) if i == j else rest / lower[j, j]
    for i in range(size):
        for j in range(i + 1):
            factor[j, i] = lower[i, j]


@compiled
def _standardise(
    position: np.ndarray, centre: np.ndarray, factor: np.ndarray, offset: np.ndarray
) -> float:
    """Solve `centre + offset @ factor = position`, and return the offset's squared length."""
    distance = 0.0
    for i in range(offset.size):
        rest = position[i] - centre[i]
        for j in range(i):
            rest -= offset[j] * factor[j, i]
        offset[i] = rest / factor[i, i]
        distance += offset[i] ** 2
    return distance


@compiled
def _loop(
    log_density: Any,
    arguments: tuple,
    proposal: np.ndarray,
    position: np.ndarray,
    centre: np.ndarray,
    mean: np.ndarray,
    scatter: np.ndarray,
    factor: np.ndarray,
    counter_array: np.ndarray,
    rng: np.random.Generator,
    thin: int,
    out: np.ndarray,
) -> int:
    counters, size = counter_array[0], position.size
    for i in range(size):
        proposal[i] = position[i]
    # Not carried over from the last call: in a compound step the other variables have moved.
    logp = log_density(arguments)[0].item()
    accepted = repeats = 0
    widest = 0.5 * np.log(size / OPTIMAL_SCALE)  # the log scale of an independent draw
    offset, trial = np.zeros(size), np.zeros(size)
    steered = counters.scale_gain > 0
    distance = _standardise(position, centre, factor, offset)
    for step in range(len(out) * thin):
        if steered:
            counters.log_scale = min(counters.log_scale, widest)
        pull, reach, asymmetry = 1.0, np.exp(counters.log_scale - widest), 0.0
        if steered:
            pull = np.sqrt(1 - reach * reach)
            reach *= np.sqrt((_TAILS + distance) / rng.chisquare(_TAILS + size))
        moved = 0.0
        for i in range(size):
            trial[i] = pull * offset[i] + reach * rng.standard_normal()
            moved += trial[i] * trial[i]
            proposal[i] = centre[i]
        for j in range(size):
            along = trial[j]
            for k in range(np.uint64(j), np.uint64(size)):
                proposal[k] += along * factor[j, k]
        if steered:
            asymmetry = (_TAILS + size) / 2 * np.log((_TAILS + moved) / (_TAILS + distance))
        proposed = log_density(arguments)[0].item()
        moves = np.log(rng.random()) < proposed - logp + asymmetry and proposed < np.inf
        if moves:
            _remember(position, repeats, mean, scatter, counters)
            for i in range(size):
                position[i], offset[i] = proposal[i], trial[i]
            distance = moved
            logp, repeats, accepted = proposed, 0, accepted + 1
        repeats += 1
        counters.iteration += 1
        gain = counters.scale_gain / np.sqrt(counters.iteration + 10.0)
        counters.log_scale += 0.5 * gain * (moves - OPTIMAL_ACCEPTANCE)
        if counters.iteration % counters.refresh == 0 and counters.iteration >= counters.adapt_from:
            _remember(position, repeats, mean, scatter, counters)
            repeats = 0
            _refresh(scatter, factor, counters)
            for i in range(size):
                centre[i] = mean[i]
            distance = _standardise(position, centre, factor, offset)
        if (step + 1) % thin == 0:
            for i in range(size):
                out[step // thin, i] = position[i]
    _remember(position, repeats, mean, scatter, counters)
    counters.logp = logp
    return accepted
