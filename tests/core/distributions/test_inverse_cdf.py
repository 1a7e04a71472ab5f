import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from webbamt.core.distributions.inverse_cdf import draw_rising
from webbamt.core.distributions.prediction import Mixture
from webbamt.core.distributions.scale import Scale

LEVELS = np.array([1e-9, 1e-4, 0.1, 0.37, 0.5, 0.8, 0.999])


@given(seed=st.integers(0, 10**6), lower=st.sampled_from([None, -1.0]))
def test_each_draw_is_the_quantile_of_its_uniform(seed, lower):
    rng = np.random.default_rng(seed)
    parts = rng.dirichlet(np.ones(4)), rng.uniform(-1, 20, 4), np.exp(rng.uniform(-4, 1, 4))
    mixture = Mixture(*(np.tile(part, (len(LEVELS), 1)) for part in parts), Scale(lower=lower))
    below = np.exp(mixture.log_between(-np.inf, draw_rising(mixture, LEVELS)))
    assert below == pytest.approx(LEVELS, rel=1e-3, abs=1e-4 * bool(lower))
