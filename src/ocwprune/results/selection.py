"""A finished selection: its tables, its predictions and its saved file."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pymc as pm
import xarray as xr

from ocwprune.errors import OcwpruneError, SettingsError
from ocwprune.results import description, tables
from ocwprune.results.importance import importance_table
from ocwprune.results.inference_data import final_model, inference_data
from ocwprune.results.network import FittedNetwork
from ocwprune.results.prediction import predict
from ocwprune.results.simulation import predict_draws
from ocwprune.results.storage import Record, write_record
from ocwprune.results.validation import skill_on_blocks, skill_on_new_rows
from ocwprune.results.words import outcome_name
from ocwprune.selection.rounds import Round
from ocwprune.selection.settings import Settings


@dataclass(frozen=True, repr=False, eq=False)
class Selection:
    record: Record

    @property
    def rounds(self) -> tuple[Round, ...]:
        """Each round's inputs, hidden nodes, level, decision and draws."""
        return self.record.rounds

    @property
    def final(self) -> Round:
        """The round whose network is the answer: the last, or the elbow for "backward"."""
        return self.network.round

    @property
    def selected(self) -> list[str]:
        """The inputs of the final network."""
        return list(self.final.inputs)

    @property
    def settings(self) -> Settings:
        return self.record.problem.settings

    @property
    def target(self) -> str:
        return self.record.problem.design.recipe.target

    @property
    def outcome(self) -> str:
        """What is predicted: the target or, for presence, the probability of one named level."""
        return outcome_name(self.record.problem)

    @cached_property
    def network(self) -> FittedNetwork:
        """The final network as a function in the user's units."""
        return FittedNetwork(self.record.problem, self.rounds[self.record.final])

    @property
    def notes(self) -> list[str]:
        """What was dropped, transformed, detected or left in doubt, in plain sentences."""
        return description.notes(self.network)

    @cached_property
    def model(self) -> pm.Model:
        """The final round's PyMC model."""
        return final_model(self.network)

    @cached_property
    def idata(self) -> xr.DataTree:
        """The final round for ArviZ, with log likelihood and posterior predictive draws."""
        return inference_data(self.network)

    def summary(self) -> pd.DataFrame:
        """Return a row per candidate. Final intervals are conditional on the selection."""
        return self._summary.copy()

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return tables.summary(self.record)

    def effects(self) -> pd.DataFrame:
        """Return each kept input's trend and every shape that it shows, in the user's units."""
        return tables.effects(self.network)

    def history(self) -> pd.DataFrame:
        """Return a row per round, like the paper's Table 1."""
        return tables.history(self.record)

    def importance(self, mass: float = 0.95) -> pd.DataFrame:
        """Return five classic measures of importance, in percent, with their HDIs."""
        return importance_table(self.network, mass)

    def predict(self, data: Any, interval: float = 0.9) -> pd.DataFrame:
        """Return the mean, median and predictive interval for each row of `data`.

        Lags are taken from the observed values in `data`, so rows without enough past are NaN.
        """
        return predict(self.network, data, interval)

    def predict_draws(self, data: Any, draws: int = 1000, seed: int | None = None) -> xr.DataArray:
        """Return (draw, row) of the target, with errors that persist as the fitted ones did."""
        return predict_draws(self.network, data, draws, seed)

    def skill(self, data: Any = None, interval: float = 0.9) -> pd.DataFrame:
        """Score the final network on rows that it was not fitted to, beside simple models.

        Without `data`, it is fitted again without each of five blocks of the record. With `data`,
        lags reach back into the fitted record where the new rows follow it.
        """
        if data is not None:
            return skill_on_new_rows(self.network, data, interval)
        if interval == 0.9 and isinstance(self.held_out, pd.DataFrame):
            return self.held_out.copy()
        return skill_on_blocks(self.network, interval)

    @cached_property
    def held_out(self) -> pd.DataFrame | str:
        """The table of `skill()`, or why there is none: an answer is still shown without it."""
        try:
            return skill_on_blocks(self.network, 0.9)
        except OcwpruneError as error:
            return str(error)

    @property
    def worse_than_mean(self) -> bool:
        """Whether the mean predicts the held-out blocks better than the network does."""
        return description.is_worse_than_mean(self.network, self.held_out)

    def with_size(self, size: int) -> Self:
        """Return the result whose final network is the round with `size` inputs, with no refit."""
        by_size = {len(each.inputs): k for k, each in enumerate(self.rounds)}
        if size not in by_size:
            raise SettingsError(f"No round had {size!r} inputs. Choose from {sorted(by_size)}.")
        return replace(self, record=replace(self.record, final=by_size[size]))

    def save(self, path: str | Path) -> None:
        """Write one NetCDF file, which `ocwprune.load`, xarray and ArviZ open."""
        write_record(self.record, path)

    def __repr__(self) -> str:
        return description.as_text(self.network, self._summary, self.held_out)
