"""Turn a NetCDF file or an xarray Dataset into a table."""

from math import prod
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ocwprune.data.dates import is_cftime
from ocwprune.data.files.options import ReadOptions
from ocwprune.data.limits import MAX_CELLS, MAX_WIDE_COLUMNS
from ocwprune.errors import DataError, OcwpruneError, SettingsError, suggest

if TYPE_CHECKING:
    import xarray as xr


def read_netcdf(path: Path, options: ReadOptions) -> pd.DataFrame:
    import xarray as xr  # slow to import, and text files do not need it

    try:
        with xr.open_dataset(path, engine="netcdf4", decode_timedelta=False) as ds:
            if options.station is None:
                return dataset_to_table(ds, options.site)
            return dataset_to_table(_choose_station(ds, str(options.station)), options.site)
    except OcwpruneError:
        raise
    except (OSError, ValueError, TypeError, IndexError) as error:
        raise DataError(
            f"It cannot be read as NetCDF ({error}). Download it again, or open it with xarray "
            "and pass the Dataset to select."
        ) from error


def dataset_to_table(ds: xr.Dataset, site: str | None = None) -> pd.DataFrame:
    """Return a Dataset's series as columns, indexed by time.

    Several stations become columns such as `pr_Amos`, unless `site` names their dimension or a
    coordinate along it: then they are stacked, with their names in the column `site`.
    """
    if site is not None and site not in ds.dims and site not in ds.variables:
        choices = map(str, [*ds.dims, *ds.variables])
        raise SettingsError(
            f"site names no dimension or variable {site!r}. {suggest(site, choices)}"
        )
    time = _time_variable(ds)
    along = _row_dimension(ds, time, site)
    across = None if site is None else site if site in ds.dims else next(iter(ds[site].dims), None)
    rows = [along] if across in (None, along) else [str(across), along]
    bounds = {v.attrs.get("bounds", v.encoding.get("bounds")) for v in ds.variables.values()}
    series = [
        name
        for name, variable in ds.data_vars.items()
        if name not in (*bounds, time, site)
        and not _holds_times(variable.variable)
        and (along in variable.dims or variable.dims == (across,))
    ]
    if not series:
        raise DataError(f"No variable runs along {along!r}. Pass a dataset of time series.")
    height = prod(ds.sizes[dim] for dim in rows)
    width = sum(prod(n for dim, n in ds[name].sizes.items() if dim not in rows) for name in series)
    if width > MAX_WIDE_COLUMNS or width * height > MAX_CELLS:
        raise DataError(
            f"Dimensions {dict(ds.sizes)} give {height:,} rows of {width:,} columns; limits are "
            f"{MAX_WIDE_COLUMNS:,} columns and {MAX_CELLS:,} values. Pass station= to choose one "
            "station, or cut the dataset down with xarray."
        )
    sizes = {dim: ds.sizes[dim] for dim in rows}
    columns: dict[str, np.ndarray] = {}
    if site is not None:
        labels = ds[site].variable if site in ds.variables else _labels(ds, site)
        columns[site] = _values(labels.set_dims(sizes).transpose(*rows)).ravel()
    for name in series:
        others = {str(dim): n for dim, n in ds[name].sizes.items() if dim not in rows}
        block = _values(ds[name].variable.set_dims(sizes | others).transpose(*rows, *others))
        suffixes = [_values(_labels(ds, dim)) for dim, n in others.items() if n > 1]
        keys = pd.MultiIndex.from_product([[name], *suffixes])
        for key, values in zip(keys, block.reshape(height, len(keys)).T, strict=True):
            columns["_".join(map(str, key))] = values
    table = pd.DataFrame(columns)
    left_out = [repr(name) for name in ds.data_vars if name not in (*series, time, site)]
    table.attrs["notes"] = [f"Left out {', '.join(left_out)}: not series."] if left_out else []
    if time is not None:
        times = _to_index(ds[time].to_numpy(), table.attrs)
        table.index = times[np.arange(height) % len(times)].rename(time)
    return table


def _holds_times(variable: xr.Variable) -> bool:
    if variable.dtype.kind != "O" or not variable.size:
        return variable.dtype.kind == "M"
    return is_cftime(variable[(0,) * variable.ndim].to_numpy().item())


def _time_variable(ds: xr.Dataset) -> str | None:
    times = [name for name, v in ds.variables.items() if v.ndim == 1 and _holds_times(v)]
    best = max(times, key=lambda name: (name in ds.dims, ds[name].size), default=None)
    return None if best is None else str(best)


def _row_dimension(ds: xr.Dataset, time: str | None, site: str | None) -> str:
    if time is not None:
        return str(ds[time].dims[0])
    dims = [str(dim) for dim, size in ds.sizes.items() if size > 1]
    dims = [dim for dim in dims if dim != site] or dims
    if "time" not in dims and len(dims) != 1:
        raise DataError(
            f"None of the dimensions {dict(ds.sizes)} holds dates. Give one a time coordinate, "
            "or name it 'time'."
        )
    return "time" if "time" in dims else dims[0]


def _values(variable: xr.Variable) -> np.ndarray:
    values = variable.to_numpy()
    if values.dtype.kind == "S":
        return np.strings.strip(np.strings.decode(values, "utf-8", "replace"))
    return values.astype(float) if values.dtype.kind == "f" else values


def _labels(ds: xr.Dataset, dim: str) -> xr.Variable:
    """Return what names the entries of a dimension: its coordinate, else text along it."""
    if dim not in ds.variables:
        for variable in ds.variables.values():
            is_text = variable.dims == (dim,) and variable.dtype.kind in "OSUT"
            if is_text and pd.Index(_values(variable)).is_unique:
                return variable
    return ds[dim].variable


def _choose_station(ds: xr.Dataset, station: str) -> xr.Dataset:
    along, known = _row_dimension(ds, _time_variable(ds), None), []
    for dim in map(str, ds.dims):
        labels = [] if dim == along else list(map(str, _values(_labels(ds, dim))))
        if station in labels:
            return ds.isel({dim: [labels.index(station)]})
        known += labels
    raise SettingsError(f"There is no station {station!r}. {suggest(station, known)}")


def _to_index(times: np.ndarray, attrs: dict[Any, Any]) -> pd.Index:
    """Index by real dates wherever a model's calendar has them, and record the calendar."""
    import xarray as xr

    if times.dtype.kind == "M":
        return pd.DatetimeIndex(times)
    index = xr.CFTimeIndex(times)
    attrs["calendar"] = index.calendar
    if index.calendar in ("360_day", "all_leap", "julian"):  # no real year has a 30 February
        return index
    return index.to_datetimeindex(unsafe=True, time_unit="us")
