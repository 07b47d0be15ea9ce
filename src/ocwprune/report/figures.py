"""The report's pictures, each as an image within the page."""

import base64
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import matplotlib.style
from matplotlib.figure import Figure

from ocwprune.errors import SettingsError
from ocwprune.plots import Plots
from ocwprune.plots.candidates import standings
from ocwprune.report import svg
from ocwprune.results.selection import Selection

_MOST_CURVES = 12
_FEWEST_ROUNDS = 4
_PIXELS_PER_INCH = 112
_CAPTIONS = {
    "forest": "The average effect of each candidate, per standard deviation (SD) of the input or, "
    "for a category, against its commonest level. A dropped candidate's interval comes from the "
    "last round that held it.",
    "lag_map": "The lags that were kept, by variable.",
    "response": "The prediction as one input changes, averaged over the others, with 95% HDIs. "
    "Ticks along the bottom show where the rows lie.",
    "surface": "The strongest interaction. Far from any row, the surface is a guess.",
    "elbow": "Loss on held-out blocks against the number of inputs.",
    "path": "The rounds in which each candidate was in the network.",
    "fit": "Observed against predicted, on the rows that were fitted. "
    "Expect lower scores on new data.",
    "residuals": "The residuals after the error model. They should show no pattern, and any "
    "autocorrelation should lie mostly within the grey band.",
}


class Image(NamedTuple):
    source: str
    width: int
    height: int
    caption: str


def figures(result: Selection) -> dict[str, Image]:
    """Return the plots that apply to this result, by name."""
    plots = Plots(result, pyplot=False)
    draw: dict[str, Callable[[], Figure]] = {name: getattr(plots, name) for name in _CAPTIONS}
    captions, images = dict(_CAPTIONS), {}
    if len(result.selected) > _MOST_CURVES:
        found = standings(result)
        largest = sorted(result.selected, key=lambda name: -abs(found[name].effect.estimate))
        draw["response"] = lambda: plots.response(largest[:_MOST_CURVES])
        captions["response"] += f" These are the {_MOST_CURVES} with the largest average effects."
    candidates = result.record.problem.design.candidates
    if any(candidates[name].source == result.target for name in result.selected):
        captions["fit"] += (
            f" Each prediction uses observed earlier values of {result.target}, so these are the "
            "scores of a forecast, not of a simulation."
        )
    # These would only repeat the forest and the table of rounds.
    if len({each.source for each in candidates.values()} - {None}) < 2:
        del draw["lag_map"]
    if len(result.rounds) < _FEWEST_ROUNDS:
        del draw["path"]
    # The page is white, whatever style the user's own figures have.
    with matplotlib.style.context(["default", svg.STYLE]):
        for name, plot in draw.items():
            with suppress(SettingsError):
                images[name] = _image(plot(), captions[name])
    return images


def _image(figure: Figure, caption: str) -> Image:
    width, height = (figure.get_size_inches() * _PIXELS_PER_INCH).round().astype(int)
    source = "data:image/svg+xml;base64," + base64.b64encode(svg.as_svg(figure)).decode()
    return Image(source, width, height, caption)
