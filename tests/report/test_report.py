import base64
import re
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import ocwprune as op
from ocwprune.report.findings import doubts, findings
from ocwprune.results.storage import data_hash
from ocwprune.results.tables import CONDITIONAL
from ocwprune.results.words import number
from tests.plots.records import KINDS, selection, with_borderline


def page_of(result, folder):
    return result.report(folder / "report.html").read_text(encoding="utf-8")


def words(page):
    return re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.S)


@pytest.fixture(scope="module")
def river(tmp_path_factory):
    return page_of(selection("river"), tmp_path_factory.mktemp("report"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", [*KINDS[1:], "wide"])
def test_every_kind_of_result_has_a_report(kind, tmp_path):
    result, before = selection(kind), matplotlib.rcParams.copy()
    for text in map(words, (page_of(result, tmp_path), result._repr_html_())):
        assert not re.search(r"\b(nan|None|NA)\b", text)
        if result.selected:
            assert CONDITIONAL in text
            assert number(result.summary()["ocw_lower"][result.selected[0]]) in text
    assert not pyplot.get_fignums()
    assert matplotlib.rcParams == before
    assert [each.name for each in tmp_path.iterdir()] == ["report.html"]


def test_it_opens_with_the_answer_in_words(river):
    opening = river[: river.index("<h2>")]
    assert re.search(r"rain\[t-1\]</dt>\s*<dd>For each unit more, Q m3/s .* by 0\.(19|2)", opening)
    assert re.search(r"lower by [12]\.\d+ .* for \$s_\$ than for clay", opening)
    assert re.search("highest around (December|January)", opening)
    assert "depends on $x^$" in opening
    assert "dependence, not cause" in opening


def test_a_trough_is_not_called_a_trend(tmp_path):
    assert re.search(r"<dt>b</dt>\s*<dd>Over its range", page_of(selection("everything"), tmp_path))


def test_a_slope_that_only_an_interaction_reverses_is_not_called_a_hump():
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, 600))
    result = op.select(np.c_[a, b], a * (b + 0.3) + 0.1 * noise, seed=1, cores=1, progress=False)
    (text,) = [each.text for each in findings(result) if each.name == "x0"]
    assert text.startswith("For each unit more") and "depends on x1" in text


def test_it_gives_the_period_and_the_step(river):
    opening = " ".join(words(river[: river.index("<h2>")]).split())
    assert re.search(r"rows from 2001-01-0\d to 2002-08-23\. \[t-1\] is the value 1 day", opening)


def test_scores_that_lean_on_the_observed_past_say_so(river, tmp_path):
    assert "not of a simulation" in page_of(selection("backward"), tmp_path)
    assert "not of a simulation" not in river


def with_final(result, **changes):
    rounds = list(result.rounds)
    rounds[result.record.final] = replace(result.final, **changes)
    return op.Result(replace(result.record, rounds=tuple(rounds)))


def test_chains_that_differ_are_in_the_opening(tmp_path):
    result = selection("sites")
    apart = result.final.effect + np.arange(len(result.final.effect))[:, None, None]
    page = page_of(with_final(result, effect=apart), tmp_path)
    assert "The chains differ" in page[: page.index("<h2>")]


def test_a_dropped_input_with_a_small_p_is_not_said_to_have_failed_that_test():
    result = selection("sites")
    evidence = replace(result.final.outcome.evidence, borderline=("b",), p_values={"b": 0.01})
    (doubt,) = doubts(with_final(result, outcome=replace(result.final.outcome, evidence=evidence)))
    assert doubt.text.startswith("It passed one test (adjusted p = 0.01), but")


def test_it_says_what_was_left_out_and_how_to_repeat_it(river):
    result = selection("river")
    assert re.search(r">fixed</th><td[^>]*>constant", river)
    assert "seed=1" in river
    assert f"pymc {result.record.versions['pymc']}" in river
    assert data_hash(result.record.problem.design) in river


def test_it_needs_nothing_else_and_names_stay_text(river):
    assert not re.search(r"<script|<link|<b>|https?:|url\(", river)
    assert "&lt;b&gt;" in river
    assert "<b>" not in selection("river")._repr_html_()
    images = dict(re.findall(r'<img id="(\w+)" src="data:image/svg\+xml;base64,([^"]+)"', river))
    assert {"forest", "lag_map", "response", "surface", "fit", "residuals"} <= images.keys()
    assert "<b>" in ElementTree.fromstring(base64.b64decode(images["forest"])).itertext()


def test_the_users_style_does_not_reach_the_page(river, tmp_path):
    with matplotlib.style.context("dark_background"):
        assert page_of(selection("river"), tmp_path) == river


def test_borderline_inputs_are_in_the_opening(tmp_path):
    page = page_of(with_borderline(selection("sites"), "a", "b"), tmp_path)
    opening = page[: page.index("<h2>")]
    assert opening.count(">borderline<") == 2
    assert "only just passed" in opening


def test_kingston_shows_the_mass_and_the_papers_level(tmp_path):
    result = selection("kingston")
    for page in (page_of(result, tmp_path), result._repr_html_()):
        assert re.search("HDI mass of 95%.* significance level of 5%", page)


def test_the_notebook_view_sets_no_colour_and_has_no_plots():
    assert not re.search("color|background|<img", selection("river")._repr_html_())


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(op.DataError, match="Cannot write"):
        selection("nothing").report(tmp_path / "absent" / "report.html")
