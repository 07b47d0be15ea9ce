"""The result as users get it: a selection that can also draw and report itself."""

from pathlib import Path
from typing import TYPE_CHECKING

from ocwprune.errors import DataError
from ocwprune.results.selection import Selection
from ocwprune.results.storage import read_record

if TYPE_CHECKING:
    from ocwprune.plots import Plots


class Result(Selection):
    """Which inputs were selected, the evidence, and the final network."""

    # Matplotlib and Jinja load only when they are needed.
    @property
    def plot(self) -> Plots:
        """The pictures, as in `result.plot.forest()`."""
        from ocwprune.plots import Plots

        return Plots(self)

    def report(self, path: str | Path) -> Path:
        """Write one self-contained HTML page."""
        from ocwprune.report import write_report

        return write_report(self, path)

    def _repr_html_(self) -> str:
        from ocwprune.report import notebook_html

        return notebook_html(self)


def load(path: str | Path) -> Result:
    """Open a result that `Result.save` wrote. Nothing in the file is run."""
    record = read_record(path)
    if not record.finished:
        raise DataError(
            f"{path} is the checkpoint of an unfinished run. Run the same selection again with it "
            "as the checkpoint to finish it."
        )
    return Result(record)
