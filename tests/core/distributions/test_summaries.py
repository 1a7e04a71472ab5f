import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import truncnorm

from webbamt.core.distributions.prediction import Mixture
from webbamt.core.distributions.scale import Scale

GRID = np.arange(401) / 2
LEVELS = np.array([1e-9, 1e-4, 0.1, 0.37, 0.5, 0.8, 0.999])


def random_mixture(seed, rows):
    """Two point masses and three Gaussians, on a bounded, rounded scale of many knots, some of them flat."""
    random = np.random.default_rng(seed)
    values = np.sort(np.append(random.gamma(3, 15, 150), [20, 20, 55, 55]))
    scale = Scale(values=values, scores=np.linspace(-3, 3, len(values)), step=0.5, lower=0, upper=200)
    means, sds = [0, 40, *random.normal(0, 1, 3)], [0, 0, *random.uniform(0.05, 1, 3)]
    return Mixture(*(np.tile(part, (rows, 1)) for part in (random.dirichlet(np.ones(5)), means, sds)), scale)


@pytest.mark.parametrize("seed", range(12))
def test_mean_and_quantiles_match_a_sum_over_the_grid(seed):
    probabilities = np.exp(random_mixture(seed, len(GRID)).log_probability(GRID))
    one = random_mixture(seed, 1)
    assert probabilities.sum() == pytest.approx(1, abs=1e-8)
    assert one.mean()[0] == pytest.approx(probabilities @ GRID, abs=0.15)
    for level in (0.01, 0.2, 0.5, 0.7, 0.95):
        assert one.quantile(level)[0] == GRID[np.searchsorted(probabilities.cumsum(), level)]


@given(seed=st.integers(0, 10**6), lower=st.sampled_from([None, -1.0]))
def test_each_draw_is_the_quantile_of_its_uniform(seed, lower):
    rng = np.random.default_rng(seed)
    parts = rng.dirichlet(np.ones(4)), rng.uniform(-1, 20, 4), np.exp(rng.uniform(-4, 1, 4))
    mixture = Mixture(*(np.tile(part, (len(LEVELS), 1)) for part in parts), Scale(lower=lower))
    below = np.exp(mixture.log_between(-np.inf, mixture.draw_by_inverse_cdf(LEVELS)))
    assert below == pytest.approx(LEVELS, rel=1e-3, abs=1e-4 * bool(lower))


@pytest.mark.parametrize(
    ("mean", "level"), [(0, 1e-12), (0, 1 - 1e-12), (-30, 0.5), (-30, 0.999), (-3, 1e-6)]
)
def test_far_quantiles_of_a_truncated_gaussian_match_scipy(mean, level):
    mixture = Mixture(
        np.ones((1, 1)), np.full((1, 1), float(mean)), np.ones((1, 1)), Scale(lower=-8 * (mean == 0))
    )
    expected = truncnorm(mixture.scale.lower - mean, np.inf, loc=mean).isf(1 - level)
    assert mixture.quantile(level)[0] == pytest.approx(expected, rel=1e-4)
