import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.tables import label, number, table
from webbamt.core.base.options import LearnOptions
from webbamt.core.nodes.gaussian import Gaussian

PLAIN = LearnOptions(smoothing=0)


@given(st.integers(0, 1000))
def test_gaussians_are_weighted_least_squares_in_each_configuration(seed):
    random = np.random.default_rng(seed)
    group, x, weights = random.integers(2, size=80), random.normal(size=(2, 80)), random.uniform(1, 3, 80)
    y = 3 * group * x[0] - x[1] + random.normal(size=80)
    family = table((number("y"), y), (number("u"), x[0]), (label("g"), group), (number("v"), x[1]))
    model = Gaussian.fit(family.reweighted(weights), PLAIN)
    for state in (0, 1):
        root = np.sqrt(weights * (group == state))
        line, rss, *_ = np.linalg.lstsq((np.vstack([np.ones(80), x]) * root).T, y * root)
        np.testing.assert_allclose(model.coefficients[state], line, atol=1e-8)
        assert model.sds[state] == pytest.approx(np.sqrt(rss[0] / (root**2).sum()))


@pytest.mark.parametrize("smoothing", [0, 1])
def test_a_configuration_of_one_or_two_rows_keeps_a_real_spread(smoothing):
    random = np.random.default_rng(0)
    x = random.normal(size=100)
    family = table(
        (number("y"), x + random.normal(size=100)), (number("x"), x), (label("g", 4), [0] * 97 + [1, 2, 2])
    )
    assert Gaussian.fit(family, LearnOptions(smoothing=smoothing)).sds.min() > 0.5
