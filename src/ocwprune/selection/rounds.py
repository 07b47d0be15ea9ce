"""What passes between the controller, the fitting function and a method's rule."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from ocwprune.model.errors import ErrorModel
from ocwprune.model.network import UNWIDENED, Widening
from ocwprune.model.structure import Structure
from ocwprune.model.weights import WEIGHT_DIMS, Scales, Weights
from ocwprune.model.whitening import Whitening


@dataclass(frozen=True)
class Evidence:
    """What is known of each candidate. P-values allow for the number of candidates."""

    reasons: dict[str, str] = field(default_factory=dict)
    p_values: dict[str, float] = field(default_factory=dict)
    stand_ins: dict[str, str] = field(default_factory=dict)
    borderline: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    """The next round's network. With the earlier rounds, it is all that resuming needs."""

    inputs: tuple[str, ...]
    starts: tuple[Weights, ...] = ()  # for the whole record, then for each held-out block
    evidence: Evidence | None = None  # from the screen that proposed these inputs
    unproposed: tuple[str, ...] = ()  # inputs that the screen does not vouch for
    waved: tuple[str, ...] = ()  # inputs whose fine waves are terms of the model


@dataclass(frozen=True)
class Decision:
    pruned: tuple[str, ...] = ()
    readmitted: tuple[str, ...] = ()
    level: float | None = None  # the mass of the HDIs that decided
    evidence: Evidence = field(default_factory=Evidence)
    loss_batches: tuple[float, ...] = ()  # the mean held-out loss in stretches of the record
    next: Plan | None = None
    stop: str = ""  # why there is no next round

    @classmethod
    def to(cls, plan: Plan, inputs: tuple[str, ...], **details: Any) -> Self:
        """Return the decision to move from `inputs` to `plan`."""
        pruned = tuple(name for name in inputs if name not in plan.inputs)
        readmitted = tuple(name for name in plan.inputs if name not in inputs)
        return cls(pruned, readmitted, next=plan, **details)

    @property
    def summary(self) -> str:
        moves = {"prune": self.pruned, "readmit": self.readmitted}
        done = "; ".join(f"{verb} {', '.join(names)}" for verb, names in moves.items() if names)
        return f"stop: {self.stop}" if self.stop else done or "resize the network"


@dataclass(frozen=True)
class Tested:
    """The terms whose HDIs are compared with 0, widened for what the likelihood leaves out."""

    draws: np.ndarray  # (chain, draw, term)
    labels: dict[str, np.ndarray]  # by term: its name, input, share of alpha and freedom


@dataclass(frozen=True, repr=False)
class Round:
    """One network: its inputs, its draws and what was decided from them."""

    number: int
    inputs: tuple[str, ...]
    columns: tuple[str, ...]  # of the network; a category or a season takes several
    rows: int
    iterations: int  # of each chain, after warm-up
    best: Weights  # one coherent set of weights: the best optimum or draw
    sampled: Weights  # (chain, draw, weight), before the scales
    noise: np.ndarray  # (chain, draw)
    noise_name: str | None
    ecw: np.ndarray  # (chain, draw, column)
    effect: np.ndarray  # the same in the user's units
    terms: pd.DataFrame  # a row per column and term, with 95% HDIs; the OCW is one of the terms
    errors: ErrorModel
    whitening: Whitening | None
    outcome: Decision
    scales: Scales | None = None
    widening: Widening = UNWIDENED
    tested: Tested | None = None
    structure: Structure | None = None
    levels: np.ndarray | None = None  # (chain, draw, level) of the structure

    @cached_property
    def weights(self) -> Weights:
        """The draws with the scales folded in."""
        flat = self.sampled.flat
        return (
            self.sampled.like(flat * self.scales.flat(flat.shape[-1]))
            if self.scales
            else self.sampled
        )

    @property
    def hidden(self) -> int:
        return self.best.hidden

    @property
    def level(self) -> float | None:
        return self.outcome.level

    @property
    def decision(self) -> str:
        return self.outcome.summary

    @property
    def pruned(self) -> tuple[str, ...]:
        return self.outcome.pruned

    @property
    def readmitted(self) -> tuple[str, ...]:
        return self.outcome.readmitted

    @cached_property
    def draws(self) -> xr.Dataset:
        """The posterior, under the names of the PyMC model, and `effect` in the user's units."""
        values = {name: (dims, getattr(self.sampled, name)) for name, dims in WEIGHT_DIMS.items()}
        if self.noise_name:
            values[self.noise_name] = ((), self.noise)
        by_input = {"ocw": self.weights.ocw, "ecw": self.ecw, "effect": self.effect}
        values |= {name: (("input",), each) for name, each in by_input.items()}
        terms = {"term": self.tested.labels["term"]} if self.tested else {}
        if self.tested:
            values["tested"] = (("term",), self.tested.draws)
        if self.structure and self.levels is not None:
            terms["level"], values["levels"] = self.structure.names, (("level",), self.levels)
        chains, draws = self.noise.shape
        return xr.Dataset(
            {name: (("chain", "draw", *dims), each) for name, (dims, each) in values.items()},
            coords={
                "chain": np.arange(chains),
                "draw": np.arange(draws),
                "input": np.array(self.columns, str),
                "hidden": np.arange(self.hidden),
                **terms,
            },
        )

    def __repr__(self) -> str:
        size = f"{len(self.inputs)} inputs, {self.hidden} hidden"
        return f"<Round {self.number}: {size}; {self.decision}>"
