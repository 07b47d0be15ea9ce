"""How far a selection depends on the method, and on the part of the record."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ocwprune.api import check_options, select
from ocwprune.data.candidates import resolve
from ocwprune.data.design import Design, LeftOut
from ocwprune.data.limits import MIN_ROWS
from ocwprune.data.options import as_names
from ocwprune.data.prepare import prepare
from ocwprune.data.screening import emptiness
from ocwprune.errors import DataError, OcwpruneError, SettingsError, require_whole
from ocwprune.progress import status_line
from ocwprune.selection.settings import METHODS, ONLY_FOR, Settings


def compare_methods(
    data: Any,
    target: Any = None,
    *,
    methods: Iterable[str] = METHODS,
    seed: int | None = None,
    progress: bool = True,
    cores: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Return whether each method (a column) selects each candidate (a row).

    `options` are those of `select`; one that belongs to some methods goes to those alone. A cell is
    <NA> where a method had no such candidate. `attrs["seed"]` is the seed that all of them used.
    """
    if not (methods := as_names(methods)) or "method" in options:
        raise SettingsError(f"List what to compare in methods=, from {', '.join(METHODS)}.")
    seed = check_options(seed=seed)[1].seed
    recipes = {method: _options_for(method, methods, options) for method in methods}
    for recipe in recipes.values():
        check_options(**recipe)  # before the first method has taken its time
    columns: dict[str, pd.Series] = {}
    with status_line(progress) as say:
        for method, recipe in recipes.items():
            say(f"Method {len(columns) + 1} of {len(methods)}: {method}")
            result = select(data, target, seed=seed, progress=False, cores=cores, **recipe)
            names = pd.Index(list(result.record.problem.design.candidates), name="input")
            columns[method] = pd.Series(names.isin(result.selected), names, dtype="boolean")
    table = pd.concat(columns, axis=1, sort=False)
    table.attrs["seed"] = seed
    return table


def _options_for(method: str, methods: tuple[str, ...], options: dict[str, Any]) -> dict[str, Any]:
    """An option that none of the methods takes stays, to be refused."""
    for_others = {
        option
        for option, takers in ONLY_FOR.items()
        if method not in takers and not set(takers).isdisjoint(methods)
    }
    return {name: options[name] for name in options.keys() - for_others} | {"method": method}


def stability(
    data: Any,
    target: Any = None,
    *,
    blocks: int = 5,
    alone: bool = False,
    progress: bool = True,
    cores: int | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Select again with each of `blocks` stretches of the record left out, or on each `alone`.

    Leaving out shows whether one period carries an input. Blocks alone show whether the drivers
    change, but each has less power. With sites, a block takes the same share of every site.
    `options` are those of `select`.

    Returns
    -------
    A row per candidate: the whole record's `verdict` and `effect`; the share of reruns that `kept`
    it; the share of those whose effect had the `same_sign` as the whole record's; and whether each
    rerun kept it. `attrs["blocks"]` has each block's first and last row label.
    """
    data_options, settings = check_options(**options)
    require_whole("blocks", blocks, 2, 1000)
    if cores is not None:
        require_whole("cores", cores, 1, 1024)
    design = prepare(data, target, data_options)
    block = _block_numbers(design.site, blocks)
    parts = {"the whole record": np.ones(block.size, bool)} | {
        f"{'' if alone else 'without '}block {k + 1}": (block == k) == alone for k in range(blocks)
    }
    if (
        fewest := min(map(np.count_nonzero, parts.values()))
    ) < MIN_ROWS or block.max() < blocks - 1:
        raise SettingsError(
            f"blocks={blocks} does not fit {block.size:,} rows: no block may be empty, and a run "
            f"needs {MIN_ROWS} rows (one has {fewest}). Change it, or use a longer record."
        )

    from ocwprune.run import run

    named = resolve(design, [*data_options.keep, *chain(*settings.groups)])
    summaries: dict[str, pd.DataFrame] = {}
    with status_line(progress) as say:
        for name, rows in parts.items():
            say(f"Run {len(summaries) + 1} of {len(parts)}: {name}")
            try:
                part = _without_idle(_rows_of(design, rows), named, settings)
                result = run(part, settings, data_options.keep, cores=cores)
            except OcwpruneError as error:
                raise type(error)(f"In the run on {name!r}: {error}") from None
            summaries[name] = result.summary().loc[list(design.candidates)]
    table = _tally(summaries.pop("the whole record"), summaries)
    spans = [tuple(design.index[block == k][[0, -1]]) for k in range(blocks)]
    table.attrs = {"seed": settings.seed, "blocks": spans}
    return table


def _block_numbers(site: np.ndarray, blocks: int) -> np.ndarray:
    """Number the rows, which run by site and then by time, from 0 to `blocks` - 1 in each site."""
    sizes = np.bincount(site)
    position = pd.Series(site).groupby(site).cumcount().to_numpy()
    return position * blocks // sizes[site]


def _rows_of(design: Design, rows: np.ndarray) -> Design:
    """Lags were taken on the whole record and `step` keeps the gap, so nothing bridges it."""
    if np.ptp(design.y[rows]) == 0:
        raise DataError("The target is constant there. Use another number of blocks.")
    return design.take(rows)


def _without_idle(design: Design, named: tuple[str, ...], settings: Settings) -> Design:
    """Leave out what is constant or missing in these rows, unless an option depends on it."""
    transformed = settings.transform if isinstance(settings.transform, dict) else {}
    idle = {
        name: reason
        for name, each in design.candidates.items()
        if name not in named and each.source not in transformed
        if (reason := emptiness(design.x[design.positions_of([name])]))
    }
    if not (rest := {name: each for name, each in design.candidates.items() if name not in idle}):
        raise DataError("Every candidate is constant or missing there. Use fewer blocks.")
    return replace(
        design,
        recipe=replace(design.recipe, candidates=tuple(rest.values())),
        x=design.x[design.positions_of(rest)],
        left_out=tuple(LeftOut(*each) for each in idle.items()),
    )


def _tally(whole: pd.DataFrame, reruns: dict[str, pd.DataFrame]) -> pd.DataFrame:
    kept = pd.DataFrame({name: each["selected"] for name, each in reruns.items()})
    effects = pd.DataFrame({name: each["effect"] for name, each in reruns.items()})
    agrees = effects.mul(whole["effect"], axis=0).gt(0) & kept
    same_sign = (agrees.sum(axis=1) / kept.sum(axis=1)).where(whole["effect"].notna())
    table = whole[["verdict", "effect"]].assign(kept=kept.mean(axis=1), same_sign=same_sign)
    return table.join(kept)
