"""Real records, each with a fixed split."""

from benchmarks.records import blind, packaged, shared


def readers(folder=None):
    """Return a function that reads each record. Without a folder, only those from packages."""
    return (shared.in_folder(folder) if folder else {}) | packaged.RECORDS | blind.RECORDS
