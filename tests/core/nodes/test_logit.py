import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tests.support.tables import label, number, table
from webbamt.core.base.options import LearnOptions
from webbamt.core.nodes.logit import MIN_RIDGE, Logit

PLAIN = LearnOptions(smoothing=0)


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


@pytest.mark.parametrize("smoothing", [0, 1])
def test_logit_reaches_the_optimum_when_a_number_separates_many_states(smoothing):
    y = np.random.default_rng(0).choice(16, 3000, p=np.arange(1, 17) / 136)
    family = table((label("y", 16), y), (number("x"), y.astype(float)))
    fitted = Logit.fit(family, LearnOptions(smoothing=smoothing))
    # scikit-learn has one ridge for all, so the intercept is a feature, scaled to get its own.
    ridge, intercept_ridge = MIN_RIDGE + smoothing / 4, MIN_RIDGE + smoothing / 100
    design = np.column_stack([np.full(len(y), (ridge / intercept_ridge) ** 0.5), (y - y.mean()) / y.std()])
    oracle = LogisticRegression(C=1 / ridge, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    expected = np.log(oracle.fit(design, y).predict_proba(design)[np.arange(len(y)), y])
    assert fitted.log_probability(family.cells).sum() == pytest.approx(expected.sum(), abs=3)
