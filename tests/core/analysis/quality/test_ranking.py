import numpy as np
import pytest
from scipy.stats import ttest_rel

from webbamt.core.analysis.quality.ranking import batch_means, rank
from webbamt.core.analysis.quality.results import Likelihood


def likelihood(scores, people=None):
    possible = np.isfinite(scores)
    return Likelihood(
        per_row=scores[possible].mean(),
        rows=len(scores),
        impossible_rows=(~possible).sum(),
        batches=batch_means(scores, np.arange(len(scores)) if people is None else people),
    )


def test_few_rows_get_the_interval_of_the_paired_t_test():
    random = np.random.default_rng(0)
    first = random.normal(-5, 3, 40)
    second = first + random.normal(0.5, 0.5, 40)
    ranking = rank(likelihood(first), likelihood(second))
    assert (ranking.low, ranking.high) == pytest.approx(ttest_rel(second, first).confidence_interval())
    assert (ranking.better, rank(likelihood(second), likelihood(first)).better) == ("second", "first")


@pytest.mark.parametrize("rows_each", [1, 10])
def test_one_of_two_equal_networks_wins_one_time_in_twenty(rows_each):
    random = np.random.default_rng(1)
    people = random.permutation(np.arange(1003) // rows_each)
    pairs = random.normal(size=(400, 2, 1003))[:, :, people]
    wins = [rank(*(likelihood(scores, people) for scores in pair)).better is not None for pair in pairs]
    assert 0.02 < np.mean(wins) < 0.08


def test_ruling_out_a_real_row_is_not_made_up_for_by_the_others():
    ranking = rank(likelihood(np.array([-1, -1, -np.inf])), likelihood(np.array([-2.0, -2, -9])))
    assert (ranking.better, ranking.gain) == ("second", None)


def test_rounding_errors_make_no_winner():
    scores = np.linspace(-3, -1, 100)
    assert rank(likelihood(scores), likelihood(scores + 1e-12)).better is None
