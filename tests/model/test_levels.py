"""Terms of shrunken levels, against dense algebra."""

import numpy as np
import pytest
from scipy import optimize

from ocwprune.model.families import FAMILIES
from ocwprune.model.rows import Grouping
from ocwprune.model.structure import Sized, Structure, fit_structure
from ocwprune.model.whitening import Whitening


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def structure(rng):
    plot = np.sort(rng.integers(0, 12, 90))
    curve = Grouping("cycle", 0 * plot, np.sin(np.arange(90)), np.array(["week 1"]))
    terms = Grouping.by("cluster", plot), Grouping.by("patch", plot // 4), curve
    return Structure.of(list(map(Sized, terms, (0.5, 2.0, 0.3), strict=True)), 0.4)


def test_integrating_nested_levels_out_is_exact(rng, structure):
    weights, basis = rng.uniform(0.5, 2, 90), structure.basis.toarray()
    whitening = structure.integrated_out(Whitening.scaling(weights))
    covariance = np.diag(weights**-2) + (basis * structure.variances) @ basis.T
    matrix = whitening.apply(np.eye(90)).T
    np.testing.assert_allclose(matrix @ covariance @ matrix.T, np.eye(90), atol=1e-9)
    values = rng.normal(size=90)
    np.testing.assert_allclose(whitening.unshrunk(matrix @ values), weights * values)


@pytest.mark.parametrize("name", FAMILIES)
def test_the_modes_are_those_of_an_optimiser(rng, structure, name):
    family, output = FAMILIES[name], rng.normal(size=90)
    truth = rng.normal(size=16) * np.sqrt(structure.variances)
    y = family.quantile(output + structure.basis @ truth, 0.4, rng.random(90))

    def cost(levels):
        deviance = family.deviance(y, output + structure.basis @ levels, 0.4).sum()
        return deviance + levels**2 @ (1 / structure.variances)

    assert cost(structure.modes(family, y, output)) < optimize.minimize(cost, truth).fun + 0.05


@pytest.mark.parametrize("name", FAMILIES)
def test_crossed_terms_are_sized_and_an_idle_one_is_left_out(rng, name):
    site, date = np.divmod(np.arange(80 * 60), 60)
    link = rng.normal(0, 1.0, 80)[site] + rng.normal(0, 0.6, 60)[date]
    family, idle = FAMILIES[name], rng.integers(0, 10, site.size)
    y = family.quantile(link, 0.5, rng.random(site.size))
    terms = [Grouping.by("cluster", idle), Grouping.by("date", date), Grouping.by("patch", site)]
    sized, _ = fit_structure(family, y, np.zeros(y.size), terms)
    spreads = {term.kind: np.sqrt(variance) for term, variance in sized}
    assert spreads == pytest.approx({"patch": 1.0, "date": 0.6}, rel=0.25)
