"""The tests of independence against SciPy and plain regressions, and their level when it is true."""

import numpy as np
import pytest
from scipy import stats

from tests.support.structure import drawn, table_of
from webbamt.core.structure.independence import LikelihoodRatioTest


def log_p(table, x, y, *given):
    return LikelihoodRatioTest(table).log_p(np.array([x]), np.array([y]), np.array([given], np.int64))[0]


@pytest.mark.parametrize(
    ("sizes", "rows"), [((2, 3, 2, 2), 400), ((4, 3, 5, 6), 150), ((40, 50, 30, 2), 300)]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_labels_get_the_g_test_without_the_states_that_a_stratum_lacks(sizes, rows, weighted):
    random = np.random.default_rng(rows)
    cells = np.array([random.integers(size, size=rows) for size in sizes])
    counts = random.integers(3, size=rows) if weighted else np.ones(rows, int)
    repeated, statistic, freedom = cells.repeat(counts, axis=1), 0, 0
    for stratum in np.unique(repeated[2:], axis=1).T:
        x, y = repeated[:2, (stratum == repeated[2:].T).all(axis=1)]
        crossed = stats.contingency.crosstab(x, y).count
        result = stats.chi2_contingency(crossed, correction=False, lambda_="log-likelihood")
        statistic, freedom = statistic + result.statistic, freedom + result.dof
    expected = stats.chi2.logsf(statistic, freedom)
    assert log_p(table_of(cells, sizes, counts), 0, 1, 2, 3) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_normal_numbers_get_the_test_of_their_partial_correlation(seed):
    table = drawn(((), (0,), (0,), (1,)), (0, 0, 0, 0), 500, seed)
    precision = np.linalg.inv(np.cov(table.cells))
    r, freedom = precision[1, 2] / np.sqrt(precision[1, 1] * precision[2, 2]), 500 - 4
    expected = 2 * stats.t.sf(abs(r) * np.sqrt(freedom / (1 - r * r)), freedom)
    assert np.exp(log_p(table, 1, 2, 0, 3)) == pytest.approx(expected, rel=1e-3)


def test_a_label_and_a_number_get_the_analysis_of_variance():
    random = np.random.default_rng(1)
    group = random.integers(4, size=400)
    value = random.normal(size=400) + 0.1 * group
    table, expected = table_of([group, value], (4, 0)), stats.f_oneway(*(value[group == k] for k in range(4)))
    assert np.exp([log_p(table, 0, 1), log_p(table, 1, 0)]) == pytest.approx([expected.pvalue] * 2, rel=0.01)


@pytest.mark.parametrize("sizes", [(3, 3, 2), (0, 0, 0), (3, 0, 0), (3, 0, 3), (0, 0, 3), (0, 2, 2)])
def test_effects_of_a_common_cause_are_dependent_until_it_is_given(sizes):
    tables = [drawn(((), (0,), (0,)), sizes, 300, seed) for seed in range(200)]
    assert np.median([log_p(table, 1, 2) for table in tables[:10]]) < np.log(0.01)
    assert 0.015 <= np.mean([log_p(table, 1, 2, 0) < np.log(0.05) for table in tables]) <= 0.1


def test_dependences_too_strong_for_a_p_value_keep_their_order():
    table = drawn(((), (0,), (1,)), (0, 0, 0), 50_000)
    assert -np.inf < log_p(table, 0, 1) < log_p(table, 0, 2) < -1000


@pytest.mark.parametrize("sizes", [(1, 2), (1, 0), (0, 0)])
def test_a_constant_is_independent_of_anything(sizes):
    assert log_p(table_of([[0] * 20, [0, 1] * 10], sizes), 0, 1) == 0
