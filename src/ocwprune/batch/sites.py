"""From whatever holds many sites to a name and a source for each."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ocwprune.batch.reading import File, check_reading, read_files
from ocwprune.data.columns import label, read_labels
from ocwprune.data.names import as_named
from ocwprune.data.table import as_frame
from ocwprune.errors import DataError, SettingsError, suggest

Files = tuple[Path, ...]  # joined on time
type Source = Files | pd.DataFrame | xr.Dataset

_SITE = "{site}"


def find_sites(data: Any, by: str | None, reading: Mapping[str, Any]) -> dict[str, Source]:
    """Name each site's source. One record that is not split has the name ""."""
    sites: dict[str, Source]
    if isinstance(data, pd.DataFrame | xr.Dataset):
        sites = {"": data}
    elif isinstance(data, Mapping):
        sites = _named([(label(name), _source(each)) for name, each in data.items()])
    elif isinstance(data, str | os.PathLike | tuple):
        files = data if isinstance(data, tuple) else (data,)
        is_pattern = any(_is_pattern(each) for each in files)
        sites = dict(files_by_site(files)) if is_pattern else {"": _source(files)}
    elif isinstance(data, Iterable):
        sites = dict(files_by_site(list(data)))
    else:
        raise SettingsError(f"Pass files, a table or a mapping of tables, not {data!r}.")
    if not sites:
        raise DataError("There are no sites. Pass at least one file or table.")
    paths = [path for each in sites.values() if isinstance(each, tuple) for path in each]
    check_reading(reading, paths)
    if by is None:
        return sites
    record, *others = sites.values()
    if others:
        raise SettingsError("by= splits one table into sites. Drop it, or pass one table.")
    if isinstance(record, tuple):
        record = read_files(record, {**reading, "site": by})
    return _split(record, str(by))


def files_by_site(entries: Sequence[Any]) -> dict[str, Files]:
    """Name files, tuples of files, and the files that patterns with * or {site} find."""
    if any(_SITE in str(each) for each in entries):
        return _by_pattern([str(each) for each in entries])
    groups = [_files(file) for each in entries for file in _expanded(each)]
    firsts = [str(group[0]) for group in groups]
    names = [Path(first).stem for first in firsts]
    if len(set(names)) < len(names):  # as in a/flow.csv and b/flow.csv
        root = Path(os.path.commonpath([os.path.dirname(first) for first in firsts]))
        names = [Path(first).relative_to(root).as_posix() for first in firsts]
    return _named(list(zip(names, groups, strict=True)))


def _is_pattern(entry: Any) -> bool:
    return isinstance(entry, str) and (_SITE in entry or "*" in entry) and not os.path.exists(entry)


def _expanded(entry: Any) -> list[Any]:
    if not _is_pattern(entry):
        return [entry]
    parts = os.path.expanduser(entry).replace(_SITE, "*").split("*")
    if found := sorted(glob.glob("*".join(map(glob.escape, parts)))):
        return found
    raise DataError(f"No file matches {entry}. Check the pattern and the current folder.")


def _by_pattern(patterns: list[str]) -> dict[str, Files]:
    """A site that lacks one of its files is kept, so that it fails with that file's name."""
    found = {pattern: _matches(pattern) for pattern in patterns if _SITE in pattern}
    return {
        site: _files(
            [found.get(each, {}).get(site, each.replace(_SITE, site)) for each in patterns]
        )
        for site in sorted(set().union(*found.values()))
    }


def _matches(pattern: str) -> dict[str, str]:
    escaped = re.escape(Path(pattern).expanduser().as_posix()).replace(r"\*", "[^/]*")
    mark = re.escape(_SITE)
    shape = escaped.replace(mark, "(?P<site>[^/]+?)", 1).replace(mark, "(?P=site)")
    matches = ((re.fullmatch(shape, Path(path).as_posix()), path) for path in _expanded(pattern))
    return _named([(match["site"], path) for match, path in matches if match])


def _files(entry: File | Sequence[File]) -> Files:
    paths: Sequence[Any] = entry if isinstance(entry, tuple | list) else [entry]
    if not paths or not all(isinstance(each, str | os.PathLike) for each in paths):
        raise SettingsError(
            "A site must be a file or a tuple of files. Give tables names, as in {'Fulda': table}."
        )
    # Workers need not share our current folder.
    return tuple(Path(each).expanduser().absolute() for each in paths)


def _source(data: Any) -> Source:
    if isinstance(data, pd.DataFrame | xr.Dataset):
        return data
    is_table = isinstance(data, pd.Series | xr.DataArray | np.ndarray)
    return as_frame(data, None) if is_table else _files(data)


def _named[T](pairs: list[tuple[str, T]]) -> dict[str, T]:
    if len(named := dict(pairs)) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise SettingsError(f"Two sites would be named {name!r}. Rename one, or leave it out.")
    return named


def _split(record: pd.DataFrame | xr.Dataset, by: str) -> dict[str, Source]:
    if isinstance(record, xr.Dataset) and by in record.dims:
        names = (each.decode() if isinstance(each, bytes) else each for each in record[by].values)
        parts = (record.isel({by: at}, drop=True) for at in range(record.sizes[by]))
        return _named(list(zip(map(label, names), parts, strict=True)))
    table = as_named(as_frame(record, by), [by]).rename(columns=str)
    if by in table.index.names:
        table = table.reset_index(by)
    if by not in table.columns:
        raise SettingsError(f"by={by!r} is not a column. {suggest(by, table.columns)}")
    codes, labels = read_labels(table[by])
    if blank := np.count_nonzero(codes < 0):
        raise DataError(f"{by!r} is blank in {blank:,} rows. Name their site, or remove them.")
    return {labels[code]: rows for code, rows in table.drop(columns=by).groupby(codes)}
