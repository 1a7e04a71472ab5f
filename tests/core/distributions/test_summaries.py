import numpy as np
import pytest

from webbamt.core.distributions.prediction import Mixture
from webbamt.core.distributions.scale import Scale

GRID = np.arange(401) / 2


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
