import numpy as np
import pytest
from scipy import special, stats

from webbamt.core.base.singles import exp
from webbamt.core.nodes.neural.likelihood import MIN_SD
from webbamt.core.nodes.neural.sgd import BATCH, MOMENTUM, TrainingData, row_log_likelihoods, train_steps

POINTS, COMPONENTS = 2, 3
EDGES = np.array([16, 32, 48, 64])
ROWS = np.arange(BATCH)


@pytest.fixture(scope="module")
def case():
    random = np.random.default_rng(0)
    lows = random.normal(size=BATCH)
    targets = np.column_stack(
        [random.integers(-1, POINTS, BATCH), lows, lows + random.uniform(0.1, 1, BATCH)]
    )
    inputs = random.normal(size=(BATCH, 16))
    data = TrainingData(inputs.astype(np.float32), targets.astype(np.float32), EDGES, POINTS, COMPONENTS)
    return data, random.normal(0, 0.06, (48, 48)).astype(np.float32)


def reference(data, weights):
    units = data.inputs.astype(float)
    for start in (16, 32):
        units = np.hstack([units, np.maximum(units @ weights[:start, start - 16 : start], 0)])
    logits, means, spreads, _ = np.split(units @ weights[:, 32:], [5, 8, 11], axis=1)
    shares, gaussians = special.softmax(logits, axis=1), stats.norm(means, MIN_SD + np.exp(spreads))
    point, low, high = np.hsplit(data.targets.astype(float), 3)
    smooth = (shares[:, POINTS:] * (gaussians.cdf(high) - gaussians.cdf(low))).sum(axis=1)
    return np.log(np.where(point[:, 0] < 0, smooth, shares[ROWS, point[:, 0].astype(int)]))


def test_the_exponential_is_accurate_in_single_precision():
    numbers = np.linspace(-70, 70, 301, dtype=np.float32)
    np.testing.assert_allclose([exp(x) for x in numbers], np.exp(numbers.astype(float)), rtol=1e-5)


def test_the_likelihood_matches_a_plain_network(case):
    np.testing.assert_allclose(row_log_likelihoods(*case, ROWS), reference(*case), atol=1e-3)


def test_the_gradient_matches_finite_differences(case):
    data, weights = case
    state = np.zeros((5, 48, 48), np.float32)
    state[0] = weights
    train_steps(data, state, np.zeros(48, np.float32), ROWS, np.zeros(1), 0, 1.0)
    gradient, random = state[MOMENTUM] / 0.1, np.random.default_rng(1)
    for _ in range(10):
        move = random.normal(0, 1e-6, weights.shape)
        change = reference(data, weights - move).sum() - reference(data, weights + move).sum()
        assert (gradient * move).sum() == pytest.approx(change / 2, rel=0.01, abs=1e-8)
