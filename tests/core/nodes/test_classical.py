import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture as Oracle

from tests.support.tables import label, number, table
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.configurations import Configurations
from webbamt.core.nodes import Tabular
from webbamt.core.nodes.gaussian import Gaussian
from webbamt.core.nodes.logit import Logit
from webbamt.core.nodes.mixture import GaussianMixture
from webbamt.core.nodes.mixture_em import mixture_em

PLAIN = LearnOptions(smoothing=0)


def test_a_table_is_the_observed_shares_and_an_unseen_configuration_gets_the_pooled_ones():
    family = table((label("c"), [0, 0, 1, 1]), (label("a", 3), [0, 0, 0, 1]))
    predicted = Tabular.fit(family, PLAIN).predict(np.array([[0.0, 1, 2]])).probabilities
    np.testing.assert_allclose(predicted, [[2 / 3, 1 / 3], [0, 1], [0.5, 0.5]])


@given(st.integers(0, 1000), st.lists(st.integers(2, 40), min_size=1, max_size=6))
def test_configurations_find_the_seen_and_only_the_seen(seed, sizes):
    random = np.random.default_rng(seed)
    cells = np.array([random.integers(size, size=200) for size in sizes], float)
    known, index = Configurations.observe(tuple(label("p", size) for size in sizes), cells[:, :100].copy())
    numbers = {tuple(row): number for number, row in enumerate(known.states.tolist())}
    assert known.locate(cells).tolist() == [numbers.get(tuple(row), known.count) for row in cells.T.tolist()]
    assert index.tolist() == known.locate(cells)[:100].tolist()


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


@pytest.mark.parametrize("states", [2, 6])
def test_logit_matches_unpenalised_scikit_learn(states):
    random = np.random.default_rng(states)
    x, group, weights = (
        1000 + 50 * random.normal(size=1500),
        random.integers(3, size=1500),
        random.uniform(1, 2, 1500),
    )
    design = np.column_stack([(x - 1000) / 50, group == 1, group == 2])
    y = (design @ random.normal(size=(3, states)) + random.gumbel(size=(1500, states))).argmax(axis=1)
    family = table((label("y", states), y), (number("x"), x), (label("g", 3), group)).reweighted(weights)
    oracle = LogisticRegression(C=np.inf, tol=1e-10, max_iter=2000).fit(design, y, weights)
    predicted = Logit.fit(family, PLAIN).predict(family.cells[1:]).probabilities
    np.testing.assert_allclose(predicted, oracle.predict_proba(design), atol=1e-3)


def test_logit_stays_finite_when_the_states_separate():
    x = np.arange(50.0)
    family = table((label("y", 3), x > 20), (number("x"), x))
    assert np.exp(Logit.fit(family, PLAIN).log_probability(family.cells)).min() > 0.9
