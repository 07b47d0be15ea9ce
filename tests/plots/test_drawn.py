"""Each plot shows the right numbers."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import ocwprune as op
from ocwprune.results.skill import skill
from tests.plots.records import river_table, selection, with_borderline


def names(ax):
    return [each.get_text() for each in ax.get_yticklabels()]


def artist(ax, label):
    (found,) = [each for each in ax.get_children() if each.get_label() == label]
    return found


def marked(ax, label):
    """Return the x of each mark by the name of its row."""
    return {names(ax)[int(y)].removesuffix(" †"): x for x, y in artist(ax, label).get_xydata()}


def test_forest_puts_effects_on_one_scale():
    kept = marked(selection("river").plot.forest().axes[0], "kept")
    assert kept["rain[t-1]"] == pytest.approx(0.2 * 10, rel=0.15)
    assert kept["soil=$s_$ vs clay"] == pytest.approx(-2, rel=0.15)


def test_forest_of_the_ocw_matches_the_summary():
    result = selection("backward")
    ax = result.plot.forest("ocw").axes[0]
    assert marked(ax, "kept") | marked(ax, "dropped") == result.summary()["ocw"].to_dict()


def test_borderline_inputs_have_their_own_marks():
    ax = with_borderline(selection("sites"), "a", "b").plot.forest().axes[0]
    assert list(marked(ax, "kept (borderline)")) == ["a"]
    assert list(marked(ax, "dropped (borderline)")) == ["b"]


def test_candidates_that_were_never_fitted_are_counted_or_marked():
    result = selection("wide")
    unfitted = result.summary().index[result.summary()["effect"].isna()]
    assert f"{len(unfitted)} never fitted" in result.plot.forest().axes[0].texts[0].get_text()
    ax = result.plot.forest(inputs=result.summary().index).axes[0]
    assert list(marked(ax, "never fitted")) == list(unfitted)
    boxes = [each.get_window_extent() for each in ax.get_yticklabels()]
    assert len(boxes) == 100
    assert all(above.y0 >= below.y1 for above, below in pairwise(boxes))


def test_lag_map_shows_lag_and_direction():
    ax = selection("backward").plot.lag_map().axes[0]
    lags = [each.get_text() for each in ax.get_xticklabels()]
    assert "4" in [lags[int(x)] for x, _ in artist(ax, "lowers").get_offsets()]


def test_path_shows_pruning_and_readmission():
    result = selection("backward")
    first, second = result.rounds[:2]
    rounds = (first, second, replace(first, number=3))
    ax = op.Result(replace(result.record, rounds=rounds, final=2)).plot.path().axes[0]
    assert marked(ax, "pruned") == {first.pruned[0]: 1.5}
    assert marked(ax, "readmitted") == {first.pruned[0]: 2.5}


def test_elbow_marks_the_selected_size():
    result = selection("backward")
    ax, history = result.plot.elbow().axes[0], result.history()
    assert np.allclose(artist(ax, "mean ± 1 SE").get_xydata(), history[["inputs", "loss"]])
    size = len(result.selected)
    assert artist(ax, f"selected size: {size}").get_xdata() == [size]


def test_ocw_density_has_the_first_and_the_final_round():
    result = selection("backward")
    curves, labels = result.plot.ocw_density("x[t-4]").axes[0].get_legend_handles_labels()
    assert [each.split(",")[0] for each in labels] == ["round 1", f"round {result.final.number}"]
    x, density = curves[-1].get_data()
    assert np.average(x, weights=density) == pytest.approx(result.summary().ocw["x[t-4]"], abs=0.03)


def test_hinton_areas_and_network_widths_follow_the_best_weights():
    result = selection("backward")
    weights = result.rounds[0].best.input_weights
    negative = -weights[weights < 0] / np.abs(weights).max()
    squares = artist(result.plot.hinton(1).axes[0], "negative").get_paths()[: negative.size]
    assert np.allclose([(each.get_extents().height / 0.92) ** 2 for each in squares], negative)
    widths = result.plot.network(1).axes[0].collections[-1].get_linewidths()
    assert np.allclose(widths[: negative.size], 0.25 + 2.2 * negative)


def test_response_draws_each_input_once_in_the_users_units():
    result = selection("river")
    panels = dict(zip(result.selected, result.plot.response().axes, strict=True))
    assert np.polyfit(*panels["rain[t-1]"].lines[0].get_data(), 1) == pytest.approx(
        [0.2, 19.2], rel=0.2
    )
    degrees, flow = panels["wind"].lines[0].get_data()
    assert degrees[flow.argmax()] == pytest.approx(90, abs=25)
    assert [each.get_text() for each in panels["soil"].get_xticklabels()] == ["clay", "$s_$"]
    assert np.diff(panels["soil"].lines[0].get_ydata()) == pytest.approx(-2, rel=0.15)
    assert panels["season"].get_xticklabels()[0].get_text() == "Jan"


def test_one_strong_input_does_not_flatten_the_other_curves():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=list("abcy"))
    table["y"] = 20 * table["a"] + table["b"] + table["c"] + 0.3 * table["y"]
    plot = op.select(table, "y", seed=1, cores=1, progress=False).plot
    for ax in plot.response().axes:
        assert np.ptp(ax.lines[0].get_ydata()) > 0.5 * np.ptp(ax.get_ylim())
        assert len(ax.get_yticks())
    assert len({ax.get_ylim() for ax in plot.response(["b", "c"]).axes}) == 1


def test_a_curve_is_the_average_over_the_whole_record():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 1500))
    result = op.select(np.c_[a, b], a * (b + 0.1) + 0.1 * noise, seed=1, cores=1, progress=False)
    at, drawn = result.plot.response("x0").axes[0].lines[0].get_data()
    exact = [result.predict(np.c_[np.full(1500, each), b])["mean"].mean() for each in at]
    assert drawn == pytest.approx(exact, abs=0.12)


def test_a_column_stands_for_its_kept_lags():
    (ax,) = selection("river").plot.response("rain").axes
    assert ax.get_xlabel() == "rain[t-1]"


def test_surface_finds_the_interaction_and_keeps_the_users_order():
    plot = selection("river").plot
    ax = plot.surface().axes[0]
    assert {ax.get_xlabel(), ax.get_ylabel()} == {"rain[t-1]", "$x^$"}
    assert plot.surface("$x^$").axes[0].get_xlabel() == "$x^$"
    assert plot.surface(b="$x^$").axes[0].get_ylabel() == "$x^$"
    assert plot.surface("wind", "soil").axes[0].collections[0].get_array().shape[0] == 2


def test_fit_scores_new_data_and_breaks_the_line_at_a_gap():
    result, new = selection("river"), river_table().iloc[250:400]
    series, scatter = result.plot.fit(new).axes
    both = result.predict(new).assign(observed=new["Q m3/s"]).dropna()
    nse = skill(both["observed"].to_numpy(), both["mean"].to_numpy())["NSE"]
    assert f"NSE {nse:.2f}" in scatter.texts[0].get_text()
    assert np.isnan(artist(series, "predicted").get_ydata()).sum() == 1
    with pytest.raises(op.DataError, match="observed"):
        result.plot.fit(new.assign(**{"Q m3/s": np.nan}))


def test_a_long_series_is_thinned_but_keeps_its_peak():
    rng = np.random.default_rng(0)
    new = {"a": rng.normal(size=5000), "b": rng.normal(size=5000), "y": rng.normal(size=5000)}
    new["y"][1234] = 99
    table = pd.DataFrame(new)
    for ax in selection("everything").plot.fit(table).axes:
        assert (
            max(np.nanmax(line.get_ydata()) for line in ax.lines if line.get_marker() == "o") == 99
        )
        assert max(len(line.get_xdata()) for line in ax.lines) < 2000


def test_presence_gets_a_calibration():
    (ax,) = selection("presence").plot.fit().axes
    predicted, observed = ax.lines[-1].get_data()
    assert np.abs(predicted - observed).max() < 0.25
    assert "misclassified" in ax.texts[0].get_text()


def test_autocorrelation_stays_within_a_site():
    result = selection("sites")
    shocks = (result.network.shocks - result.network.shocks.mean()).reshape(2, -1)
    lag_one = result.plot.residuals().axes[1].lines[0].get_ydata()[1]
    assert lag_one == pytest.approx((shocks[:, 1:] * shocks[:, :-1]).mean() / shocks.var())


def test_skill():
    observed = np.array([4.0, 5.0, 6.0, 5.0])
    assert skill(observed, observed) == pytest.approx({"NSE": 1, "KGE": 1, "RMSE": 0})
    assert skill(observed, observed + 1) == pytest.approx({"NSE": -1, "KGE": 0.8, "RMSE": 1})
    assert np.isnan(skill(observed - 5, observed - 4)["KGE"])
    assert np.isnan(skill(observed, np.full(4, 5.0))["KGE"])
