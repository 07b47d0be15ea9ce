"""`select`: from a table to a result."""

import secrets
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.errors import SettingsError, require_whole, suggest
from ocwprune.selection.settings import OPTIONS, Settings

if TYPE_CHECKING:
    from ocwprune.result import Result

DATA_OPTIONS = tuple(each.name for each in fields(DataOptions))


def select(
    data: Any,
    target: Any = None,
    *,
    method: str = "effects",
    lags: Any = None,
    seed: int | None = None,
    progress: bool = True,
    cores: int | None = None,
    checkpoint: str | Path | None = None,
    **options: Any,
) -> Result:
    """Find which inputs and lags drive a target.

    Parameters
    ----------
    data
        A DataFrame, an xarray Dataset, or an array of (rows, inputs) named x0, x1, ...
    target
        A column's name, or the target's values.
    method
        "effects", "kingston", "olden", "hinton" or "backward".
    lags
        A mapping such as `{"Q": range(1, 4), "rain": range(8)}`, or one number n for lags 0..n of
        every input and 1..n of the target.
    seed
        The same seed gives the same result. Without one, `result.settings.seed` has the one drawn.
    progress
        Show what is being done.
    cores
        Threads to use; all by default. The result does not depend on it.
    checkpoint
        A file that is written after each round, and from which an interrupted run resumes.
    **options
        About the data: `inputs`, `keep`, `site`, `coordinates`, `time`, `horizon`, `known`, `sums`,
        `means`, `circular`, `categorical`, `missing`, `ordered`, `calendar`. About the method:
        `alpha`, `groups`, `family`, `transform`, `hidden`, `activation`, `bound`, `sampler`,
        `chains`, `warmup`, `iterations`, `schedule`, `steps`, `subsample`, `permutations`.
        `docs/reference.md` explains each.
    """
    data_options, settings = check_options(method=method, lags=lags, seed=seed, **options)
    if cores is not None:
        require_whole("cores", cores, 1, 1024)
    design = prepare(data, target, data_options)

    from ocwprune.run import run  # late, so that mistakes are refused before PyMC loads

    return run(design, settings, data_options.keep, progress, cores, checkpoint, seed is not None)


def check_options(**options: Any) -> tuple[DataOptions, Settings]:
    """Split and check the options of `select`, before any data is read or PyMC is imported."""
    for name in options.keys() - {*DATA_OPTIONS, *OPTIONS}:
        raise SettingsError(f"There is no option {name!r}. {suggest(name, DATA_OPTIONS + OPTIONS)}")
    given: dict[str, Any] = {"seed": secrets.randbits(32)}
    given |= {name: value for name, value in options.items() if value is not None}
    settings = Settings(**{name: given[name] for name in OPTIONS if name in given})
    given.setdefault("calendar", not settings.as_published)
    return DataOptions(**{name: given[name] for name in DATA_OPTIONS if name in given}), settings
