import numpy as np
import pytest
from scipy import stats
from sklearn.mixture import GaussianMixture as Oracle

from tests.support.tables import number, table
from webbamt.core.base.options import LearnOptions
from webbamt.core.nodes.gaussian import Gaussian
from webbamt.core.nodes.mixture import GaussianMixture
from webbamt.core.nodes.mixture_em import mixture_em

PLAIN = LearnOptions(smoothing=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("size", [1, 3])
def test_mixture_em_matches_scikit_learn_from_the_same_start(size):
    random = np.random.default_rng(size)
    points = random.normal(size=(size, 600)) + 3 * random.integers(3, size=600)
    counts = random.integers(1, 4, 600)
    priors, means, covariances = np.full(3, 1 / 3), points[:, :3].T.copy(), np.tile(np.eye(size), (3, 1, 1))
    start = {"weights_init": priors.copy(), "means_init": means.copy(), "precisions_init": covariances.copy()}
    oracle = Oracle(3, max_iter=15, tol=0, reg_covar=1e-6, **start).fit(np.repeat(points.T, counts, axis=0))
    likelihood = mixture_em(
        points, counts.astype(float), priors, means, covariances, np.full(size, 1e-6), 15, 0.0
    )
    assert likelihood / counts.sum() == pytest.approx(oracle.lower_bound_, abs=1e-9)
    for ours, theirs in (
        (priors, oracle.weights_),
        (means, oracle.means_),
        (covariances, oracle.covariances_),
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-8)


def crossing_lines(rows=900):
    random = np.random.default_rng(0)
    cluster = random.integers(3, size=rows)
    x = random.normal(size=rows) + 4 * cluster
    return table((number("y"), (cluster - 1) * x + 0.5 * random.normal(size=rows)), (number("x"), x))


def test_mixture_regression_is_the_joint_density_over_that_of_the_parents():
    family = crossing_lines()
    model = GaussianMixture.fit(family, PLAIN)
    assert len(model.weights) == 3
    points = (family.cells[::-1].T - model.centres) / model.spreads
    components = list(
        zip(model.weights, model.means.reshape(3, 2), model.covariances.reshape(3, 2, 2), strict=True)
    )
    joint = sum(w * stats.multivariate_normal(m, c).pdf(points) for w, m, c in components)
    margin = sum(w * stats.norm(m[0], c[0, 0] ** 0.5).pdf(points[:, 0]) for w, m, c in components)
    np.testing.assert_allclose(model.log_probability(family.cells), np.log(joint / margin / model.spreads[1]))


def test_a_mixture_keeps_the_zeros_of_a_column_that_also_has_huge_values():
    random = np.random.default_rng(0)
    gains = np.round(random.lognormal(9, 1, 2000)) * (random.random(2000) < 0.1)
    model = GaussianMixture.fit(table((number("y", step=1, lower=0), gains)), PLAIN)
    assert np.exp(model.log_probability(np.zeros((1, 1)))) == pytest.approx(0.9, abs=0.02)


def test_one_component_is_the_gaussian():
    family = crossing_lines()
    single = GaussianMixture.fit(family, LearnOptions(smoothing=0, mixture={"max_components": 1}))
    np.testing.assert_array_equal(
        single.log_probability(family.cells), Gaussian.fit(family, PLAIN).log_probability(family.cells)
    )


def test_the_mean_criterion_lies_between_bic_and_aic():
    family = table((number("y"), np.random.default_rng(1).lognormal(size=1500)))
    bic, mean, aic = (
        len(GaussianMixture.fit(family, LearnOptions(mixture={"criterion": name})).weights)
        for name in ("bic", "mean", "aic")
    )
    assert 2 <= bic <= aic
    assert mean == (bic + aic) // 2
