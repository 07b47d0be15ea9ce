"""What a batch found, without the draws of any site."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import pandas as pd
import xarray as xr

from ocwprune.batch.folder import site_path
from ocwprune.batch.job import Reply
from ocwprune.errors import DataError, SettingsError, require_choice

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ocwprune.result import Result

_KEYS = ["site", "target", "input"]
_LAST_BY_INPUT = "signed"  # the columns after it describe a site as a whole


@dataclass(frozen=True, repr=False, eq=False)
class BatchResult:
    """The outcome of `select_many`, with the sites in the order given."""

    table: pd.DataFrame  # a row per site and candidate, with `Result.summary` and the skill
    failures: dict[str, str]  # the cause, by site
    skipped: list[str]  # the sites that an earlier run had finished
    seed: int
    folder: Path | None

    @classmethod
    def of(cls, replies: Sequence[Reply], seed: int, folder: Path | None) -> Self:
        summaries = {each.name: each.summary for each in replies if each.summary is not None}
        table = pd.DataFrame(
            columns=[
                *_KEYS,
                "verdict",
                "selected",
                "borderline",
                "signed",
                "outcome",
                "worse_than_mean",
            ]
        )
        if summaries:
            table = pd.concat(summaries, names=["site"]).reset_index()
        return cls(
            table[[*_KEYS, *table.columns.drop(_KEYS)]],
            {each.name: each.cause for each in replies if each.summary is None},
            [each.name for each in replies if each.skipped],
            seed,
            folder,
        )

    @property
    def selected(self) -> dict[str, list[str]]:
        """The selected inputs of each finished site."""
        by_site = self.table.groupby("site", sort=False)
        return {str(site): list(rows["input"][rows["selected"]]) for site, rows in by_site}

    @property
    def skill(self) -> pd.DataFrame:
        """A row per site: the network's held-out scores, and the NSE of each simple model."""
        by_site = self.table.drop_duplicates("site").set_index("site")
        return by_site[["target", *by_site.loc[:, _LAST_BY_INPUT:].columns[1:]]]

    @cached_property
    def dataset(self) -> xr.Dataset:
        """The table's flags and numbers by `site` and `input`; `candidate` says what was tried."""
        table = self.table.loc[:, :_LAST_BY_INPUT].assign(
            candidate=self.table["verdict"] != "left out"
        )
        labels = {name: table[name].unique().tolist() for name in ("site", "input")}
        grid = pd.MultiIndex.from_product(list(labels.values()), names=list(labels))
        table = table.set_index(list(labels))
        flags = table[["candidate", "selected", "borderline", "signed"]].astype(bool)
        numbers = table.select_dtypes("number").astype(float)
        full = flags.reindex(grid, fill_value=False).join(numbers)
        shape = tuple(map(len, labels.values()))
        variables = {n: (tuple(labels), each.to_numpy().reshape(shape)) for n, each in full.items()}
        scores = self.skill.select_dtypes(["number", "bool"]).items()
        variables |= {name: (("site",), each.to_numpy()) for name, each in scores}
        return xr.Dataset(variables, labels, {"seed": str(self.seed)})

    def heatmap(self, grouped: bool = True) -> Figure:
        """Draw which inputs matter where. Sites that agree lie together if `grouped`."""
        if self.table.empty:
            raise DataError("No site finished, so there is nothing to draw. See `failures`.")
        from ocwprune.batch.heatmap import draw

        return draw(self.dataset, grouped)

    def load(self, site: str) -> Result:
        """Open one site's whole result."""
        if self.folder is None:
            raise SettingsError("The sites' results were not saved. Run the batch with out=.")
        require_choice("finished site", site, self.selected)
        from ocwprune.result import load

        return load(site_path(self.folder, site))

    def __repr__(self) -> str:
        return (
            f"{self.table['site'].nunique():,} finished ({len(self.skipped):,} in an earlier run), "
            f"{len(self.failures):,} failed, with seed {self.seed}."
        )
