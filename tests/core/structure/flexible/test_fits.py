"""Each model of the flexible score beside the true likelihood, or a formula worked in full."""

import numpy as np
import pytest
from scipy import special, stats

from tests.support.structure import table_of
from webbamt.core.structure.flexible.family import fit_family
from webbamt.core.structure.flexible.features import Features
from webbamt.core.structure.flexible.misfit import misfit
from webbamt.core.structure.flexible.noise import noise_density
from webbamt.core.structure.flexible.regression import invert, regress

ROWS = 6000


def features_of(cells, sizes):
    table = table_of(cells, sizes)
    return Features.of(table.schema, table.cells)


def gain(cells, sizes):
    """Per row: the evidence for all other columns as parents of the last."""
    features, child = features_of(cells, sizes), len(sizes) - 1
    with_parents, alone = (fit_family(features, child, p).evidence for p in (range(child), ()))
    return (with_parents - alone) / ROWS


def information(likelihoods):
    """From each row's likelihood [row, x] under its own x, the first, and under random ones."""
    return np.mean(np.log(likelihoods[:, 0] / likelihoods[:, 1:].mean(axis=1)))


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def x(random):
    """Each row's own parent, then 300 others."""
    return random.normal(size=(ROWS, 301))


def test_the_inverse_and_determinant_are_numpys(random):
    root = random.normal(size=(9, 20))
    inverse, log_determinant = invert(root @ root.T)
    assert inverse == pytest.approx(np.linalg.inv(root @ root.T))
    assert log_determinant == pytest.approx(np.linalg.slogdet(root @ root.T)[1])


def test_the_marginal_likelihood_is_that_of_a_gaussian_process(random):
    design, blocks = random.normal(size=(60, 5)), np.array([0, 0, 1, 1, 1])
    y = design[:, :2].sum(axis=1) + random.normal(size=60)

    def exact(priors):
        return stats.multivariate_normal(cov=np.eye(60) + design * priors[blocks] @ design.T).logpdf(y)

    fit = regress(design.T @ design, (y @ design)[None], blocks, np.ones(2), 30, 0)
    likelihood = stats.norm.logpdf(y - design @ fit.coefficients[0]).sum()
    assert likelihood - fit.occam == pytest.approx(exact(fit.priors))
    assert all(exact(fit.priors) > exact(fit.priors * change) - 1e-6 for change in ([2, 1], [0.5, 1], [1, 9]))


@pytest.mark.parametrize("law", [stats.norm(), stats.gamma(4), stats.t(5), stats.laplace(), stats.uniform()])
def test_the_noise_density_is_near_the_true_one(law, random):
    values = law.rvs(ROWS, random_state=random)
    logs, evidence = noise_density((values - values.mean()) / values.std())
    true = law.logpdf(values).mean() + np.log(values.std())
    assert true - 0.06 < evidence / ROWS <= logs.mean() + 1e-9 < true + 0.005


def test_a_curve_with_varying_spread_gains_its_mutual_information(x, random):
    mean, sd = np.tanh(x) + x**2 / 4, np.exp(0.3 * np.tanh(x))
    y = random.normal(mean[:, 0], sd[:, 0])
    assert gain([x[:, 0], y], [0, 0]) == pytest.approx(
        information(stats.norm.pdf(y[:, None], mean, sd)), abs=0.02
    )


def test_a_label_gains_its_mutual_information(x, random):
    chances = special.softmax(np.stack([x, np.abs(x), 0 * x], axis=-1), axis=-1)
    y = (random.random((ROWS, 1)) > chances[:, 0].cumsum(axis=1)).sum(axis=1)
    assert gain([x[:, 0], y], [0, 3]) == pytest.approx(information(chances[np.arange(ROWS), :, y]), abs=0.01)


def test_a_rating_gains_its_mutual_information(x, random):
    cuts = np.array([-np.inf, -1, 0, 1.5, np.inf])
    y = np.searchsorted(cuts, 1.5 * x[:, 0] + random.normal(size=ROWS))
    chances = stats.norm.cdf(cuts[y, None] - 1.5 * x) - stats.norm.cdf(cuts[y - 1, None] - 1.5 * x)
    assert gain([x[:, 0], y], [0, 0]) == pytest.approx(information(chances), abs=0.02)


@pytest.mark.parametrize("size", [2, 1e6], ids=["overdispersed", "Poisson"])
def test_a_count_reaches_its_true_likelihood(size, random):
    x = random.normal(size=ROWS)
    law = stats.nbinom(size, size / (size + np.exp(0.8 * x)))
    y = law.rvs(random_state=random)
    fit = fit_family(features_of([x, y], [0, 0]), 1, [0])
    assert fit.rows.sum() == pytest.approx(np.sum(law.logpmf(y) - np.log(np.bincount(y)[y] / ROWS)), abs=6)
    assert stats.kstest(fit.residuals[0], "norm").pvalue > 0.01


def test_an_amount_that_is_often_zero_gains_its_mutual_information(x, random):
    spends = special.expit(2 * x)
    y = (random.random(ROWS) < spends[:, 0]) * random.normal(10 - x[:, 0])
    likelihoods = np.where(y[:, None] == 0, 1 - spends, spends * stats.norm.pdf(y[:, None], 10 - x))
    assert gain([x[:, 0], y], [0, 0]) == pytest.approx(information(likelihoods), abs=0.02)


@pytest.mark.parametrize("size", [0, 2, 5])
def test_idle_parents_gain_less_than_their_arcs_cost(size, random):
    child = random.integers(size, size=ROWS) if size else random.exponential(size=ROWS)
    assert gain([random.normal(size=ROWS), random.integers(6, size=ROWS), child], [0, 6, size]) * ROWS < 4


def test_misfit_shows_only_where_the_model_cannot_follow(random):
    x, noise = random.normal(size=(2, ROWS))

    def missed(y):
        features = features_of([x, y], [0, 0])
        return misfit(fit_family(features, 1, [0]), features.variables[1], features.variables[:1])

    assert missed(x + noise) < 10
    assert missed(x * random.choice([-2, 2], ROWS) + noise / 2) > 100


def test_a_logit_is_fitted_where_nearly_all_rows_are_one_row(random):
    cells = random.normal(size=(5, 25_000))
    cells[4] = cells[:4].sum(axis=0) + random.normal(size=25_000) > 0
    cells[:, 75:] = cells[:, :1]
    share = cells[4].mean()
    entropy = 25_000 * stats.entropy([share, 1 - share])
    assert entropy / 2 < fit_family(features_of(cells, [0, 0, 0, 0, 2]), 4, range(4)).evidence < entropy
