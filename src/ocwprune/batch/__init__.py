"""One recipe over many sites or targets."""

from ocwprune.batch.many import select_many
from ocwprune.batch.outcome import BatchResult

__all__ = ["BatchResult", "select_many"]
