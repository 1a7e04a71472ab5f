import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from webbamt.core.base.randomness import uniforms
from webbamt.core.distributions import normal
from webbamt.core.distributions.prediction import Categorical, Mixture
from webbamt.core.distributions.scale import Scale


def repeated(rows, weights, means, sds, **scale):
    return Mixture(
        *(np.tile(np.array(part, float), (rows, 1)) for part in (weights, means, sds)), Scale(**scale)
    )


@given(st.floats(1e-250, 1 - 1e-12))
def test_normal_quantile_matches_scipy(p):
    assert normal.quantile(p) == pytest.approx(stats.norm.ppf(p), abs=1e-8)


@given(st.floats(-60, 60), st.floats(1e-3, 20))
def test_interval_mass_matches_scipy_far_into_the_tails(a, width):
    middle = a + width / 2
    expected = stats.norm.logpdf(middle) - stats.truncnorm.logpdf(middle, a, a + width)
    assert normal.log_mass(a, a + width) == pytest.approx(expected, abs=1e-6)


def test_a_truncated_gaussian_matches_scipy():
    oracle = stats.truncnorm(-0.5, 2, loc=1, scale=2)
    ours = repeated(3, [1], [1], [2], lower=0, upper=5)
    x, u = np.array([0.1, 2, 4.9]), np.array([0.01, 0.5, 0.97])
    np.testing.assert_allclose(ours.log_probability(x), oracle.logpdf(x))
    np.testing.assert_allclose(ours.log_between(-np.inf, x), oracle.logcdf(x))
    np.testing.assert_allclose(ours.draw(u), oracle.ppf(u), atol=1e-8)
    np.testing.assert_allclose(ours.mean(), oracle.mean())
    np.testing.assert_allclose(ours.quantile(0.3), oracle.ppf(0.3), atol=1e-8)
    assert (ours.log_probability(np.array([-0.1, 5.1, 1e300])) == -np.inf).all()


@given(st.integers(0, 1000))
def test_draws_and_probabilities_describe_one_distribution(seed):
    random = np.random.default_rng(seed)
    parts = random.dirichlet(np.ones(3)), [*random.normal(size=2), 7], [*random.uniform(0.2, 2, 2), 0]
    scale = {
        "values": [0, 0, 2, 2, 5, 12],
        "scores": [-2, -1, 0, 0.5, 1, 3],
        "step": 0.5,
        "lower": 0,
        "upper": 15,
    }
    grid = np.arange(31) / 2
    probabilities = np.exp(repeated(31, *parts, **scale).log_probability(grid))
    assert probabilities.sum() == pytest.approx(1)
    levels = (np.arange(4000) + 0.5) / 4000
    many = repeated(4000, *parts, **scale)
    np.testing.assert_allclose(
        np.bincount((2 * many.draw(levels)).astype(int), minlength=31) / 4000, probabilities, atol=1e-3
    )
    inside = probabilities * (grid >= 1.2) * (grid <= 8)
    between = np.bincount((2 * many.draw_between(levels, 1.2, 8)).astype(int), minlength=31) / 4000
    np.testing.assert_allclose(between, inside / inside.sum(), atol=1e-3)
    one = repeated(1, *parts, **scale)
    assert np.exp(one.log_between(1.2, 8)) == pytest.approx(inside.sum())
    assert one.mean() == pytest.approx(probabilities @ grid, abs=0.05)
    assert one.quantile(0.6) == grid[np.searchsorted(probabilities.cumsum(), 0.6)]


def test_not_applicable_is_in_no_range_mean_or_quantile():
    ours = repeated(1, [0.7, 0.3], [-50, 10], [0, 1], absent=-50)
    assert np.exp(ours.log_probability(np.array([-50.0]))) == pytest.approx(0.7)
    assert np.exp(ours.log_between(-np.inf, np.inf)) == pytest.approx(0.3)
    assert ours.mean() == pytest.approx(10)
    assert ours.quantile(0.5) == pytest.approx(10)


def test_a_gaussian_far_outside_its_bounds_still_draws_inside_them():
    values = repeated(1000, [1], [-500], [1], lower=0).draw(uniforms(0, 0, 0, 1000))
    assert values.min() >= 0
    assert values.mean() == pytest.approx(1 / 500, rel=0.15)


def test_states_are_drawn_in_proportion_and_never_at_probability_zero():
    states = Categorical(np.array([[0.25, 0, 0.75, 0]]), np.zeros(1000, np.int64)).draw(
        (np.arange(1000) + 0.5) / 1000
    )
    assert np.bincount(states.astype(int), minlength=4).tolist() == [250, 0, 750, 0]
