"""The quick SVG shows what Matplotlib's own does."""

import io
import re
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from ocwprune.plots import Plots, style
from ocwprune.plots.canvas import Canvas, figure_of
from ocwprune.report.svg import STYLE, as_svg
from tests.plots.records import selection


@pytest.fixture(autouse=True)
def report_style():
    with matplotlib.style.context(["default", STYLE]):
        yield


def both(draw):
    draw().savefig(own := io.BytesIO(), format="svg")
    return ElementTree.fromstring(own.getvalue()), ElementTree.fromstring(as_svg(draw()))


def texts(picture):
    return sorted(
        (each.text, each.get("x"), each.get("y"), each.get("style"))
        for each in picture.findall(".//{*}text")
    )


def scatter(scale):
    ax = Canvas(pyplot=False).panel()
    style.cloud(ax, *np.random.default_rng(0).normal(0, scale, (2, 400)))
    return figure_of(ax)


@pytest.mark.parametrize("name", ["forest", "response", "surface", "path", "fit", "residuals"])
def test_every_label_stays_in_its_place(name):
    own, quick = both(getattr(Plots(selection("river"), pyplot=False), name))
    assert texts(quick) == texts(own)


@pytest.mark.parametrize("scale", [1, 1e8])
def test_every_dot_and_the_axis_multiplier_stay(scale):
    own, quick = both(lambda: scatter(scale))
    assert texts(quick) == texts(own)
    dots = [each for each in own.findall(".//{*}use") if "opacity" in each.get("style")]
    paths = [each for each in quick.findall(".//{*}path") if "opacity" in each.get("style", "")]
    found = re.findall(r"M (\S+) (\S+)", " ".join(each.get("d") for each in paths))
    assert sorted(found) == sorted((each.get("x"), each.get("y")) for each in dots)
    assert len(found) == 400
