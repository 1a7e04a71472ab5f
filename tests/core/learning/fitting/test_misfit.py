import numpy as np
import pytest
from scipy import stats

from webbamt.core.distributions.prediction import Categorical
from webbamt.core.learning.fitting import misfit


@pytest.mark.parametrize("shift", [True, False])
def test_the_dependence_score_is_the_stronger_of_pearsons_and_kruskal_wallis(shift):
    random = np.random.default_rng(0)
    classes = random.integers(5, size=(1, 900))
    shape = 1 + 0.15 * classes[0]
    residuals = (
        stats.norm.cdf(random.normal(0.7 * (shape - 1.3))) if shift else random.beta(shape**2, shape**2)
    )
    bins = (residuals * misfit.BINS).astype(int)
    pearson = stats.chi2_contingency(stats.contingency.crosstab(classes[0], bins).count).pvalue
    kruskal = stats.kruskal(*(bins[classes[0] == label] for label in range(5))).pvalue
    assert (kruskal < pearson) == shift
    (ours,) = misfit.dependence_scores(residuals, classes)
    assert ours == pytest.approx(stats.norm.isf(min(pearson, kruskal)), abs=0.1)


def test_the_shape_score_is_standard_normal_for_the_right_model_and_large_for_a_wrong_one():
    random = np.random.default_rng(0)
    prediction = Categorical.by_row(random.dirichlet(np.ones(3), 300))

    def score(cells):
        return misfit.shape_score(misfit.residuals(prediction, cells, random.random(300)))

    scores = [score(prediction.draw(random.random(300))) for _ in range(400)]
    assert stats.kstest(scores, "norm").pvalue > 0.01
    assert score(random.integers(3, size=300).astype(float)) > 4
