"""`result.plot`: a method for each picture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ocwprune.plots.canvas import Canvas
from ocwprune.plots.fit import draw_fit
from ocwprune.plots.forest import draw_forest
from ocwprune.plots.lag_map import draw_lag_map
from ocwprune.plots.residuals import draw_residuals
from ocwprune.plots.response import draw_response, draw_surface
from ocwprune.plots.rounds import draw_elbow, draw_ocw_density, draw_path
from ocwprune.plots.weights import draw_hinton, draw_network
from ocwprune.results.selection import Selection

Names = Iterable[str] | str | None


@dataclass(frozen=True, repr=False)
class Plots:
    """Each method returns a Matplotlib figure. With `pyplot=False`, pyplot never holds it."""

    result: Selection
    pyplot: bool = True

    def forest(
        self, measure: str = "effect", inputs: Names = None, *, ax: Axes | None = None
    ) -> Figure:
        """Each candidate's "effect" per standard deviation, or its "ocw", with 95% HDIs."""
        return draw_forest(self.result, self._on(ax), measure, inputs)

    def lag_map(self, *, ax: Axes | None = None) -> Figure:
        """Variables by lags, with the direction and size of each kept one."""
        return draw_lag_map(self.result, self._on(ax))

    def response(self, inputs: Names = None, *, ax: Axes | None = None) -> Figure:
        """The target against each kept input, averaged over the others, with 95% HDIs."""
        return draw_response(self.result, self._on(ax), inputs)

    def surface(
        self, a: str | None = None, b: str | None = None, *, ax: Axes | None = None
    ) -> Figure:
        """The target against two kept inputs: by default, those that interact most."""
        return draw_surface(self.result, self._on(ax), a, b)

    def path(self, inputs: Names = None, *, ax: Axes | None = None) -> Figure:
        """Which candidate was in which round."""
        return draw_path(self.result, self._on(ax), inputs)

    def ocw_density(
        self, input: str, rounds: Iterable[int] | int | None = None, *, ax: Axes | None = None
    ) -> Figure:
        """One input's OCW in some rounds: by default, its first and its last."""
        return draw_ocw_density(self.result, self._on(ax), input, rounds)

    def elbow(self, *, ax: Axes | None = None) -> Figure:
        """Held-out loss against the number of inputs, for "backward" and "hinton"."""
        return draw_elbow(self.result, self._on(ax))

    def hinton(self, round: int | None = None, *, ax: Axes | None = None) -> Figure:
        """A round's best weights as squares: by default, the final round's."""
        return draw_hinton(self.result, self._on(ax), round)

    def network(self, round: int | None = None, *, ax: Axes | None = None) -> Figure:
        """A round's best weights as lines between nodes."""
        return draw_network(self.result, self._on(ax), round)

    def fit(self, data: Any = None) -> Figure:
        """Observed against predicted, on the fitted rows or on `data`, with scores."""
        return draw_fit(self.result, self._on(None), data)

    def residuals(self) -> Figure:
        """The residuals against the level, their autocorrelation and their Q-Q plot."""
        return draw_residuals(self.result, self._on(None))

    def _on(self, ax: Axes | None) -> Canvas:
        return Canvas(ax, self.pyplot)

    def __repr__(self) -> str:
        methods = [name for name in vars(Plots) if name[0] != "_" and callable(getattr(self, name))]
        return f"<Plots: call one of {', '.join(methods)}>"
