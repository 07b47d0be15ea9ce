"""The output folder of a batch: a result for each site, and the seed that they came from."""

import hashlib
import json
import re
import tempfile
from pathlib import Path

from ocwprune.errors import DataError, SettingsError

_SEED_FILE = "ocwprune-batch.json"


def site_path(folder: Path, name: str) -> Path:
    """The digest keeps apart names that differ only in case or in characters no file may hold."""
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", name).strip("-")[:60] or "site"
    digest = hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:10]
    return folder / f"{readable}-{digest}.nc"


def open_folder(folder: Path, seed: int, seeded: bool, overwrite: bool) -> int:
    """Make sure that the folder can be written. Return the seed: its own, unless `seeded`."""
    note = folder / _SEED_FILE
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            # A folder with no result yet is bound to no seed.
            if note.exists() and any(folder.glob("*.nc")):
                earlier = _read_seed(note)
                if not seeded or earlier == seed:
                    return earlier
                if not overwrite:
                    raise SettingsError(
                        f"{folder} holds results of seed={earlier}, not {seed}. Use that seed or "
                        "another folder, or pass overwrite=True to redo them."
                    )
            Path(scratch, _SEED_FILE).write_text(json.dumps({"seed": seed}))
            Path(scratch, _SEED_FILE).replace(note)
    except OSError as error:
        raise SettingsError(
            f"The folder {folder} cannot be written: {error.strerror}. Choose another."
        ) from None
    return seed


def _read_seed(note: Path) -> int:
    try:
        return int(json.loads(note.read_text())["seed"])
    except ValueError, KeyError, TypeError:
        raise DataError(f"{note} is damaged. Delete it, and pass the seed of the run.") from None
