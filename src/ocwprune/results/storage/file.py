"""The file itself: its format number, its checksum, and what is said of a bad one."""

import zlib
from pathlib import Path

import numpy as np
import xarray as xr

from ocwprune.errors import DataError
from ocwprune.results.atomic import replacing
from ocwprune.results.storage.decoding import from_tree
from ocwprune.results.storage.encoding import to_tree
from ocwprune.results.storage.migration import from_format_1
from ocwprune.results.storage.record import Record

FORMAT = 2


def write_record(record: Record, path: str | Path) -> None:
    tree = to_tree(record)
    tree.attrs |= {"ocwprune_format": FORMAT, "checksum": _checksum(tree)}
    with replacing(path) as scratch:
        tree.to_netcdf(scratch, engine="netcdf4")


def read_record(path: str | Path) -> Record:
    if not Path(path).is_file():
        raise DataError(f"There is no file {path}. Check the path.")
    unreadable = f"{path} is damaged or is not a result saved by ocwprune. Save the result again."
    try:
        with xr.open_datatree(path, engine="netcdf4", decode_cf=False) as tree:
            version = tree.attrs["ocwprune_format"]
            if version > FORMAT:
                raise DataError(
                    f"{path} has format {version}, from a newer ocwprune; this one reads format "
                    f"{FORMAT}. Upgrade ocwprune."
                )
            if _checksum(tree.load()) != tree.attrs["checksum"]:
                raise DataError(unreadable)
        return from_format_1(from_tree(tree)) if version == 1 else from_tree(tree)
    except DataError:
        raise
    except Exception as error:  # HDF5 reports damage in many ways
        raise DataError(unreadable) from error


def _checksum(tree: xr.DataTree) -> str:
    """HDF5 does not check its arrays, so a flipped bit would otherwise change predictions."""
    total = zlib.crc32(tree.attrs["run"].encode())
    for _, group in sorted(tree.to_dict().items()):
        for name in sorted(map(str, group.data_vars)):
            total = zlib.crc32(np.ascontiguousarray(group[name]), total)
    return f"{total:08x}"
