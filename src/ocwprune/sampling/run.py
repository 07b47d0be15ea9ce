"""How long a round's chains run, and the draws that are kept of them."""

from collections.abc import Sequence

import numpy as np
import pymc as pm

from ocwprune.errors import SettingsError
from ocwprune.sampling.chains import Chains, Draws, iteration_cost, trajectory_steps
from ocwprune.sampling.optimiser import Optimum, Task
from ocwprune.threads import Map

STORED_DRAWS = 1000  # over all chains
_MOST_DRAWS = 100_000  # that the paper's intervals rest on
_WALK_WORK = 1e10  # multiplications, a second or two, past which a walk starts out shorter
_GUIDED_WORK = 2e10
_MOST_WALK_WORK, _MOST_GUIDED_WORK = 3e10, 2e11  # past which no run is doubled again
_MOST_DOUBLINGS = 5
_FEWEST_TRAJECTORIES = 40


def is_guided(task: Task, hidden: int) -> bool:
    """Whether the posterior has too many dimensions for a random walk."""
    return task.structure is not None or (task.scales is not None and hidden > 1)


class Run:
    """`iterations` counts each chain's evaluations of the density or its gradient after warm-up."""

    def __init__(
        self,
        model: pm.Model,
        starts: Sequence[Optimum],
        rngs: Sequence[np.random.Generator],
        map_: Map,
        *,
        iterations: int | None,
        warmup: int | None,
        as_paper: bool,
    ) -> None:
        task, like = starts[0].task, starts[0].weights
        guided, size = is_guided(task, like.hidden), like.flat.size + 1
        self._steps = trajectory_steps(like.hidden) if guided else 1  # evaluations a proposal
        self._cost = iteration_cost(task, like) * len(rngs)
        work = _GUIDED_WORK if guided else _WALK_WORK
        self._most_work = _MOST_GUIDED_WORK if guided else _MOST_WALK_WORK
        self._doublings = _MOST_DOUBLINGS if iterations is None else 0
        stored = (_MOST_DRAWS if as_paper else STORED_DRAWS) // len(rngs)
        # A random walk needs about 3 iterations per weight for each independent draw.
        fewest, usual = (_FEWEST_TRAJECTORIES, stored) if guided else (25 * size, 100 * size + 1000)
        wanted = int(np.clip(work / self._cost / self._steps, fewest, max(usual, fewest)))
        if iterations is not None:
            wanted = max(iterations // self._steps, _FEWEST_TRAJECTORIES)
        settling = wanted // 2 if warmup is None else warmup // self._steps
        if warmup is None and iterations is None:
            settling = max(settling, _FEWEST_TRAJECTORIES)
        count = min(wanted, stored)
        self._stored, self._thin = stored, -(-wanted // count)
        self._chains = Chains(
            model, task, starts, rngs, as_paper, map_, settling if guided else None
        )
        if settling:
            self._chains.run(-(-settling // (batch := 1 if guided else 100)), batch)
        self.draws = self._chains.run(count, self._thin)
        if not np.ptp(self.draws.weights.output_bias, axis=1).all():
            raise SettingsError(
                f"A chain never moved in {self.iterations:,} iterations, so nothing can be decided "
                "from it. Raise warmup= and iterations=."
            )

    @property
    def iterations(self) -> int:
        return self.draws.noise.shape[1] * self._thin * self._steps

    def extend(self) -> bool:
        """Double the chains' length, unless the user fixed it or the work would be too much."""
        if not self._doublings or 2 * self.iterations * self._cost > self._most_work:
            return False
        self._doublings, count = self._doublings - 1, self.draws.noise.shape[1]
        kept = slice(None)
        if 2 * count > self._stored:
            kept, count, self._thin = slice(1, None, 2), count - count // 2, 2 * self._thin
        both = self.draws, self._chains.run(count, self._thin)
        parts = zip(*((each.weights.flat, *each[1:]) for each in both), strict=True)
        flat, *rest = (np.concatenate([old[:, kept], new], axis=1) for old, new in parts)
        self.draws = Draws(self.draws.weights.like(flat), *rest)
        return True
