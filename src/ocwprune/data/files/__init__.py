"""From the files that agencies publish to one table, indexed by time where it has dates."""

from ocwprune.data.files.joining import read_tables
from ocwprune.data.files.netcdf import dataset_to_table
from ocwprune.data.files.options import ReadOptions
from ocwprune.data.files.reader import read_table

__all__ = ["ReadOptions", "dataset_to_table", "read_table", "read_tables"]
