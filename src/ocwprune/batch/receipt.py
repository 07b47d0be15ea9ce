"""What lets a rerun skip a site without parsing its data, opening its result or loading PyMC.

A receipt holds the site's summary and a digest of all that it came from. It is only a shortcut:
without a matching one, a worker compares the data and settings with those in the result itself.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from ocwprune import __version__
from ocwprune.batch.sites import Source
from ocwprune.data.table import as_frame
from ocwprune.results.atomic import replacing


def fingerprint(source: Source, site: str | None, recipe: Iterable[object]) -> str:
    """Digest the contents of the data, since a copied or restored file can have any date."""
    if isinstance(source, tuple):
        contents = [(str(path), _digest(path)) for path in source]
    else:
        table = as_frame(source, site)
        rows = pd.util.hash_pandas_object(table).to_numpy()
        layout = [*table.dtypes.items(), *table.index.to_frame().dtypes.items()]
        contents = [(repr(layout), hashlib.sha256(rows.tobytes()).hexdigest())]
    return hashlib.sha256(ascii([__version__, *recipe, contents]).encode()).hexdigest()


def write_receipt(result: Path, made_from: str, summary: pd.DataFrame) -> None:
    receipt = {
        "made_from": made_from,
        "result": _digest(result),
        "columns": summary.reset_index().to_dict("list"),
        "types": summary.dtypes.astype(str).to_dict(),
        "attrs": summary.attrs,
    }
    path = receipt_path(result)
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(receipt))


def read_receipt(result: Path, made_from: str) -> pd.DataFrame | None:
    """Return the summary, unless anything has changed or cannot be read."""
    try:
        receipt = json.loads(receipt_path(result).read_text())
        if (receipt["made_from"], receipt["result"]) != (made_from, _digest(result)):
            return None
        columns = receipt["columns"]
        typed = {name: pd.array(columns[name], kind) for name, kind in receipt["types"].items()}
        summary = pd.DataFrame(typed, pd.Index(columns["input"], name="input"))
        summary.attrs = receipt["attrs"]
    except OSError, ValueError, KeyError, TypeError:
        return None
    return summary


def receipt_path(result: Path) -> Path:
    return result.parent / "receipts" / f"{result.stem}.json"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
