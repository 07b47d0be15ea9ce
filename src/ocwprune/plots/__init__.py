"""The pictures of a result. `docs/plots.md` explains each."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ocwprune.plots.accessor import Plots

__all__ = ["Plots"]


def __getattr__(name: str) -> Any:
    # `Plots` loads PyMC, which the heat map of a batch does not need along with `style`.
    if name != "Plots":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ocwprune.plots.accessor import Plots

    return Plots
