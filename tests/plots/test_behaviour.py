"""Every plot works for every kind of result, or says why it does not apply."""

import io

import matplotlib
import nbformat
import pytest
from matplotlib import pyplot
from nbclient import NotebookClient

import ocwprune as op
from ocwprune.plots import Plots
from tests.plots.records import KINDS, selection

PLOTS = ("forest", "path", "hinton", "network", "fit", "residuals")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_loaded_result_is_drawn(kind, tmp_path):
    selection(kind).save(tmp_path / "run.nc")
    result, before = op.load(tmp_path / "run.nc"), matplotlib.rcParams.copy()
    plots = Plots(result, pyplot=False)
    figures = [getattr(plots, name)() for name in PLOTS + ("response",) * bool(result.selected)]
    figures.append(plots.ocw_density(result.rounds[0].inputs[-1]))
    for figure in figures if kind in ("river", "nothing") else ():
        figure.savefig(io.BytesIO(), dpi=30)  # "$x^$" would fail here if read as mathematics
    assert matplotlib.rcParams == before
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("name", ["forest", "path", "hinton", "network", "lag_map"])
def test_long_names_stay_inside_the_figure(name):
    figure = getattr(selection("river").plot, name)()
    box, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert min(box.x0, box.y0, width - box.x1, height - box.y1) >= 0


def test_ax_is_drawn_on():
    figure, axes = pyplot.subplots(3, 3, layout="constrained")
    plot = selection("backward").plot
    calls = dict.fromkeys(["forest", "path", "hinton", "network", "lag_map", "elbow"], ())
    calls |= {"response": ["x[t-4]"], "ocw_density": ["x[t-4]"]}
    for ax, (name, arguments) in zip(axes.flat, calls.items(), strict=False):
        assert getattr(plot, name)(*arguments, ax=ax) is figure
        assert ax.has_data()
    assert selection("river").plot.surface(ax=axes[2, 2]) is figure
    assert len(pyplot.get_fignums()) == 1


@pytest.mark.parametrize(
    ("kind", "name", "arguments", "message"),
    [
        ("river", "elbow", [], "backward"),
        ("river", "forest", ["size"], "no measure"),
        ("river", "hinton", [99], "no round 99"),
        ("river", "response", ["rian"], "Did you mean 'rain'"),
        ("river", "response", ["<b>"], "was dropped"),
        ("river", "response", [[]], "empty"),
        ("river", "ocw_density", ["rain"], "several"),
        ("river", "surface", ["wind", "wind"], "different"),
        ("nothing", "response", [], "No input was selected"),
        ("nothing", "lag_map", [], "lags="),
        ("sites", "surface", [], "two inputs"),
        ("backward", "network", [5], "no inputs"),
        ("backward", "ocw_density", ["x[t-4]", [5]], "only in rounds"),
    ],
)
def test_a_plot_that_does_not_apply_says_why(kind, name, arguments, message):
    with pytest.raises(op.SettingsError, match=message):
        getattr(selection(kind).plot, name)(*arguments)
    assert not pyplot.get_fignums()


def test_a_notebook_shows_each_figure_once(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    setup = (
        "from matplotlib import pyplot\n"
        "from ocwprune.plots.canvas import Canvas, figure_of\n"
        "def draw(): return figure_of(Canvas().panel())\n"
    )
    cells = [setup + "draw()", "draw()", "figure = draw()", "figure", "draw(); pyplot.show()"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(each) for each in cells])
    NotebookClient(notebook).execute()
    shown = [sum("image/png" in out.get("data", ()) for out in c.outputs) for c in notebook.cells]
    assert shown == [1] * len(cells)
