import numpy as np
import pytest

from benchmarks.problems.parts import red
from ocwprune.model.errors import ErrorModel, detect_errors
from ocwprune.model.rows import Grouping, Rows

ROWS = 2000
UNBROKEN = Rows(np.arange(ROWS), np.zeros(ROWS, int))


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def detect(residual, output, rows=UNBROKEN, **options):
    return detect_errors(residual, output, rows, **{"serial": True} | options)


def test_clean_errors_are_left_alone(rng):
    found = [detect(*rng.normal(size=(2, ROWS)))[0] == ErrorModel() for _ in range(50)]
    assert np.mean(found) > 0.8


def test_red_errors_come_out_white(rng):
    residual = red(rng, ROWS, 0.8)
    errors, whitening = detect(residual, rng.normal(size=ROWS))
    assert errors.partial_autocorrelations[0] == pytest.approx(0.8, abs=0.04)
    white = whitening.apply(residual)
    assert abs(np.corrcoef(white[1:], white[:-1])[0, 1]) < 0.05


def test_autocorrelation_stops_at_gaps_and_sites(rng):
    site = np.repeat([0, 1], 1000)
    rows = Rows(np.r_[0:500, 501:1001, 1001:2001], site, (Grouping("site", site),))
    _, whitening = detect(red(rng, ROWS, 0.8) + site, np.zeros(ROWS), rows)
    matrix = whitening._replace(groups=whitening.groups[:0]).apply(np.eye(ROWS)).T
    assert matrix[499, 498] != 0
    assert not matrix[500:, :500].any() and not matrix[1000:, :1000].any()
    assert whitening.log_jacobians().sum() == pytest.approx(
        np.linalg.slogdet(whitening.apply(np.eye(ROWS)))[1]
    )


def test_spread_that_grows_with_the_level_is_evened_out(rng):
    output = rng.uniform(1, 4, ROWS)
    residual = output * rng.normal(size=ROWS)
    errors, whitening = detect(residual, output)
    white = whitening.apply(residual)
    assert "spread" in errors.describe()[0]
    assert white[output > 3].std() / white[output < 2].std() == pytest.approx(1, abs=0.15)


def test_outliers_lose_weight_but_floods_do_not(rng):
    residual, output = rng.normal(size=ROWS), np.linspace(0, 1, ROWS)
    residual[[5, -5]] = 25
    weights = detect(residual, output, serial=False, floods=True)[1].after
    assert weights[5] < 0.5 * weights[6]
    assert weights[-5] == pytest.approx(weights[-6], rel=0.1)


def test_the_effects_of_sites_and_of_dates_are_sized_and_removed(rng):
    step, site = np.tile(np.arange(50), 40), np.repeat(np.arange(40), 50)
    rows = Rows(step, site, (Grouping("site", site), Grouping("date", step)))
    by_site, by_date = 2 * rng.normal(size=40), rng.normal(size=50)
    residual = rng.normal(size=ROWS) + by_site[site] + by_date[step]
    errors, whitening = detect(residual, np.zeros(ROWS), rows, serial=False)
    assert errors.site_variance == pytest.approx(by_site.var(), rel=0.2)
    assert errors.date_variance == pytest.approx(by_date.var(), rel=0.2)
    assert whitening.apply(residual).std() == pytest.approx(1, abs=0.06)
