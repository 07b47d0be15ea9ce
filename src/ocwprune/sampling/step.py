"""The adaptive Metropolis kernel as a PyMC step method."""

from dataclasses import field
from typing import Any, ClassVar

import numpy as np
import pymc as pm
from pymc.step_methods.compound import BlockedStep, StepMethodState
from pymc.step_methods.state import dataclass_state
from pymc.util import get_random_generator, get_value_vars_from_user_vars
from pytensor.gradient import NullTypeGradError

from ocwprune.errors import SettingsError, require_choice, require_whole
from ocwprune.sampling.density import BoundDensity, LogDensity, unravelled
from ocwprune.sampling.leapfrog import GuidedChain
from ocwprune.sampling.metropolis import Chain


@dataclass_state
class _State(StepMethodState):
    chain: Chain | GuidedChain | None
    warm_up: int
    tune: bool
    steps_per_draw: int = field(metadata={"frozen": True})


class AdaptiveMetropolis(BlockedStep):
    """Haario's adaptive Metropolis, for the continuous variables of any PyMC model.

    The proposal keeps adapting after warm-up, with diminishing changes, as Haario's does.


    Parameters
    ----------
    vars
        The variables to sample. By default, all the continuous ones.
    proposal
        "walk" is Haario's, and needs no gradient. "gradient" follows leapfrog trajectories.
    steps_per_draw
        Iterations per stored draw: by default 50 of the walk, or one trajectory.
    initial_covariance
        A first guess of the posterior covariance of the transformed variables, in the model's
        order: a matrix, a vector of variances or one variance.
    accelerate
        Make the walk forget early history during the first half of warm-up, steer its size to 23%
        acceptance, and lean towards the running mean. With False it is Haario's as published.
    """

    name = "adaptive_metropolis"
    stats_dtypes_shapes: ClassVar[dict] = {
        "acceptance_rate": (np.float64, []),
        "scaling": (np.float64, []),
        "model_logp": (np.float64, []),
    }
    _state_class = _State

    def __init__(
        self,
        vars: Any = None,
        *,
        proposal: str = "walk",
        steps_per_draw: int | None = None,
        initial_covariance: Any = 1e-3,
        accelerate: bool = True,
        model: pm.Model | None = None,
        rng: Any = None,
        blocked: bool = True,
        initial_point: Any = None,  # PyMC passes these two to the steps that it builds
        compile_kwargs: Any = None,
    ) -> None:
        require_choice("proposal", proposal, ("walk", "gradient"))
        self.guided = proposal == "gradient"
        if steps_per_draw is None:
            steps_per_draw = 1 if self.guided else 50
        require_whole("steps_per_draw", steps_per_draw, 1, 10**7)
        self.model = model = pm.modelcontext(model)
        chosen = model.continuous_value_vars
        if vars is not None:
            chosen = get_value_vars_from_user_vars(vars, model)
        if unfit := [each.name for each in chosen if each.dtype != "float64"]:
            raise SettingsError(
                f"AdaptiveMetropolis samples continuous float64 variables, which {unfit} are not. "
                "Give those to another step method."
            )
        self.vars = [each for each in model.value_vars if each in chosen]
        self.var_names = tuple(each.name for each in self.vars)
        self.steps_per_draw, self.accelerate, self.blocked = steps_per_draw, accelerate, blocked
        self.initial_covariance = np.asarray(initial_covariance, float)
        self._density: LogDensity | None = self._compiled()
        self.setup_chain(get_random_generator(rng), 0, 0)

    def _compiled(self) -> LogDensity:
        try:
            return LogDensity(self.model, self.vars if self.guided else ())
        except (NotImplementedError, NullTypeGradError) as error:
            if not self.guided:
                raise
            raise SettingsError(
                f'The model has no gradient ({error}). Use proposal="walk".'
            ) from None

    def __getstate__(self) -> dict[str, Any]:
        # Compiled code does not travel to spawned workers; they load it from the disk cache.
        return self.__dict__ | {"_density": None, "_bound": None}

    def setup_chain(self, rng: np.random.Generator, tune: int, draws: int) -> None:
        super().setup_chain(rng, tune, draws)
        self.chain: Chain | GuidedChain | None = None
        self._bound: BoundDensity | None = None
        self.warm_up, self.tune = tune * self.steps_per_draw, True

    def step(self, point: dict[str, np.ndarray]) -> tuple[dict[str, np.ndarray], list[dict]]:
        if self._bound is None or len(point) > len(self.var_names):  # others may have moved
            self._density = self._density or self._compiled()
            self._bound = self._density.bind(point, self.var_names)
        position = np.concatenate([point[name] for name in self.var_names], axis=None)
        chain = self.chain = self.chain or self._start_chain(position)
        chain.position = position
        _, accepted = chain.advance(self._bound, self.rng, 1, self.steps_per_draw)
        stats = {
            "acceptance_rate": accepted / self.steps_per_draw,
            "scaling": np.exp(chain.log_scale),
            "model_logp": chain.logp,
        }
        return point | unravelled(position.copy(), point, self.var_names), [stats]

    def _start_chain(self, position: np.ndarray) -> Chain | GuidedChain:
        guess, size = self.initial_covariance, position.size
        try:
            covariance = guess.reshape(size, size) if guess.ndim == 2 else np.eye(size) * guess
            if self.guided:
                return GuidedChain(position, np.linalg.inv(covariance), self.warm_up)
            trust = 10.0 * size if self.accelerate else None
            settled = self.warm_up // 2 if self.accelerate else 0
            return Chain.start(position, covariance, trust=trust, forget_until=settled)
        except ValueError as error:
            raise SettingsError(
                f"initial_covariance must be positive definite and fit {size} values: {error}"
            ) from None
