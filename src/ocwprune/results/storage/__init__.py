"""One NetCDF file for a run, finished or not. `docs/saved-results.md` describes the format."""

from ocwprune.results.storage.file import read_record, write_record
from ocwprune.results.storage.record import Record, data_hash, library_versions

__all__ = ["Record", "data_hash", "library_versions", "read_record", "write_record"]
