"""Refuse, before any work, an output that could not or should not be written."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ocwprune.cli.options import flag
from ocwprune.errors import SettingsError


def check_outputs(
    given: Mapping[str, Any], options: Iterable[str], inputs: Iterable[str | Path] = ()
) -> dict[str, Path]:
    """Return the path of each of these options that the user gave."""
    named = [*inputs, *(given[name] for name in ("config", "result") if name in given)]
    sources = [Path(each).expanduser() for each in named]
    outputs = {name: Path(given[name]).expanduser() for name in options if name in given}
    owners: dict[Path, str] = {}
    for name, path in outputs.items():
        if (first := owners.setdefault(path.resolve(), name)) != name:
            raise SettingsError(f"{flag(first)} and {flag(name)} are both {path}. Change one.")
        # A checkpoint is there to be reused, and the run refuses one that is not its own.
        replaceable = name == "checkpoint" or given.get("overwrite", False)
        if problem := _obstacle(path, sources, replaceable):
            raise SettingsError(f"{flag(name)} {path} {problem}")
    return outputs


def _obstacle(path: Path, sources: list[Path], replaceable: bool) -> str | None:
    try:
        if path.exists():
            if any(os.path.exists(source) and path.samefile(source) for source in sources):
                return "is one of the inputs. Choose another path."
            if not path.is_file():
                return "is a folder or a device. Name a file."
            if not replaceable:
                return "exists. Choose another path, or pass --overwrite."
            if not os.access(path, os.W_OK):
                return "is read-only. Choose another path."
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}."):
            return None
    except OSError as error:
        return f"cannot be written: {error.strerror}. Check its folder, or choose another path."
