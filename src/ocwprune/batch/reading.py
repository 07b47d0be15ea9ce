"""Read one site's files, each with the reading options that apply to it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ocwprune.data.files import ReadOptions, read_table
from ocwprune.data.files.joining import join_tables
from ocwprune.data.files.reader import read_file
from ocwprune.errors import SettingsError

File = str | os.PathLike[str]


def check_reading(reading: Mapping[str, Any], paths: Sequence[File]) -> None:
    """Refuse impossible options, and a `for_file` pattern that none of the files matches."""
    for pattern in reading.get("for_file") or ():
        if not any(_matches(path, pattern) for path in paths):
            raise SettingsError(
                f"No file matches {pattern!r}, which has reading options of its own. Correct the "
                "name, or use * for any characters."
            )
    for path in paths:
        ReadOptions.from_keywords(_options_of(path, reading))


def read_files(paths: Sequence[File], reading: Mapping[str, Any]) -> pd.DataFrame:
    """Read and join files. `reading["for_file"]` maps name patterns to options of their own."""
    options = {str(path): _options_of(path, reading) for path in paths}
    if len(paths) == 1:
        return read_table(paths[0], **options[str(paths[0])])
    tables = {
        # Names given for one file replace its header; shared names are for headerless files.
        path: read_file(
            path, ReadOptions.from_keywords(own), own.get("names") != reading.get("names")
        )
        for path, own in options.items()
    }
    return join_tables(tables, reading.get("site"))


def _options_of(path: File, reading: Mapping[str, Any]) -> dict[str, Any]:
    options = dict(reading)
    for pattern, own in (options.pop("for_file", None) or {}).items():
        if _matches(path, pattern):
            options |= own
    return options


def _matches(path: File, pattern: str) -> bool:
    whole, wanted = Path(path).expanduser().absolute(), Path(pattern).expanduser()
    return whole.name == pattern or (bool(wanted.name) and whole.match(str(wanted)))
