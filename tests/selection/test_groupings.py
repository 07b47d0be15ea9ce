"""Which rows are taken to share an error."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import ocwprune as op
from benchmarks import problems
from ocwprune.data.options import DataOptions
from ocwprune.data.prepare import prepare
from ocwprune.selection.groupings import find_groupings


def groupings(table, **options):
    found = find_groupings(prepare(table, "y", DataOptions(**options)))
    return {each.kind: each.count for each in found}


def test_stations_share_their_dates_however_the_dates_are_given():
    table = problems.make("regional_years", 0).table
    assert groupings(table, site="site") == {"site": 20, "date": 50}
    in_a_column = table.rename_axis("when").reset_index()
    assert groupings(in_a_column, site="site", time="when") == {"site": 20, "date": 50}
    assert groupings(table.reset_index(drop=True), site="site") == {"site": 20, "cluster": 50}


def test_plots_show_by_their_traits_in_any_order():
    table = problems.make("unnamed_plots", 0).table
    shuffled = table.sample(frac=1, random_state=0).reset_index(drop=True)
    assert groupings(table) == groupings(shuffled) == {"cluster": 30}


@pytest.mark.parametrize("names", [("lon", "lat"), ("Easting", "Northing"), ("UTM_X", "UTM_Y")])
def test_coordinates_cut_the_map_into_nested_patches(names):
    table = problems.make("mapped_survey", 0).table.rename(
        columns=dict(zip("XY", names, strict=True))
    )
    found = find_groupings(prepare(table, "y", DataOptions(ordered=False)))
    assert [each.count for each in found] == [4, 8, 16, 32, 64, 128]
    assert all(fine.fixes(coarse.labels) for coarse, fine in pairwise(found))
    assert table.groupby(found[-1].labels)[list(names)].std().mean().max() < 0.05


@pytest.mark.parametrize("kind", ["rounded", "function", "months", "factorial"])
def test_other_ties_are_no_clusters(kind):
    rng, rows = np.random.default_rng(0), np.arange(480)
    coarse = rng.normal(size=(2, 480)).round(1)
    a, b = {
        "rounded": coarse,
        "function": (coarse[0], np.exp(coarse[0])),
        "months": (rows % 12, np.sin(rows % 12 / 2)),
        "factorial": (rows % 10, rows // 48),
    }[kind]
    assert groupings(pd.DataFrame({"a": a, "b": b, "y": rng.normal(size=480)})) == {}


def test_shared_errors_are_reported_and_saved(tmp_path):
    case = problems.make("regional_years", 0)
    result = op.select(case.table, "y", seed=0, progress=False, **case.options)
    assert any("shared by the rows of each date" in note for note in result.notes)
    result.save(tmp_path / "run.nc")
    loaded = op.load(tmp_path / "run.nc")
    pd.testing.assert_frame_equal(loaded.predict(case.table), result.predict(case.table))
    assert loaded.idata["log_likelihood"].equals(result.idata["log_likelihood"])


def test_copied_records_count_once():
    table = problems.make("repeated_records", 0).table
    copied, once = (
        op.select(each, "y", seed=0, progress=False) for each in (table, table.drop_duplicates())
    )
    assert copied.final.rows == once.final.rows == 150
    assert f"Rows dropped as copies of an earlier row: {len(table) - 150}." in copied.notes
    assert copied.predict(table)["mean"].notna().all()
