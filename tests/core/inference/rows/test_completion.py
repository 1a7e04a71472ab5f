import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import posteriors as known
from tests.support.tables import drawn, label
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.table import Table
from webbamt.core.inference import ExpectedCounts, complete
from webbamt.core.nodes import Tabular

seeds = st.integers(0, 10**6)


def incomplete(network, rows, share, seed):
    table = Table.of(network.schema, known.blanked(drawn(network, rows, seed), share, seed))
    return table.reweighted(np.random.default_rng(seed).uniform(0.5, 2, rows))


def brute_force(network, table):
    """Every possible row, its expected count, and the log-likelihood."""
    cells, masses = known.joint(network)
    posteriors = np.array([masses * known.agreeing(cells, row) for row in table.cells.T])
    totals = posteriors.sum(axis=1)
    return cells, (table.weights / totals) @ posteriors, table.weights @ np.log(totals)


def family_counts(network, node, cells, weights):
    family = [*network.graph[node], node]
    counts = np.zeros([network.schema[member].size for member in family])
    np.add.at(counts, tuple(cells[family].astype(int)), weights)
    return counts.reshape(-1, counts.shape[-1])


@given(seed=seeds)
def test_enumerated_completions_match_brute_force(seed):
    network = known.random_discrete(seed, zeros=0.2)
    table = incomplete(network, 30, 0.4, seed)
    cells, expected, log_likelihood = brute_force(network, table)
    result = complete(network, table, draws=1, seed=0, enumerate_up_to=3**7)
    places = np.ravel_multi_index(result.table.cells.astype(int), cells.max(axis=1) + 1)
    assert result.exact
    assert result.log_likelihood == pytest.approx(log_likelihood, abs=1e-9)
    assert np.bincount(places, result.table.weights, len(expected)) == pytest.approx(expected, abs=1e-9)
    assert np.bincount(result.table.origins, result.table.weights) == pytest.approx(table.weights)


@given(seed=seeds, share=st.sampled_from([0, 0.2, 0.9]))
def test_expected_counts_match_brute_force(seed, share):
    network = known.random_discrete(seed, size=8, zeros=0.2)
    table = incomplete(network, 30, share, seed)
    cells, expected, log_likelihood = brute_force(network, table)
    counts, total = ExpectedCounts.of(network, table).expected_counts(network)
    assert total == pytest.approx(log_likelihood, abs=1e-9)
    for node, found in enumerate(counts):
        assert found == pytest.approx(family_counts(network, node, cells, expected), abs=1e-9)


def test_expected_counts_follow_a_table_that_stores_only_seen_configurations():
    schema = (label("a"), label("b"), label("c"))
    rows = Table.of(schema, np.array([[0, 1, 1], [0, 1, 1], [0, 1, 0]]))
    sparse = Tabular.fit(rows.select([2, 0, 1]), LearnOptions(smoothing=0))
    network = known.network(
        (schema[0], [], [0.5, 0.5]), (schema[1], ["a"], np.eye(2)), (schema[2], "ab", sparse)
    )
    table = Table.of(schema, np.array([[np.nan], [np.nan], [0]]))
    counts, _ = ExpectedCounts.of(network, table).expected_counts(network)
    assert counts[2] == pytest.approx(np.array([[2 / 3, 0], [1 / 3, 0]]))


def test_there_is_no_count_plan_for_other_models():
    assert ExpectedCounts.of(known.bent(), incomplete(known.bent(), 5, 0.2, 0)) is None


def test_drawn_completions_of_states_average_to_the_posterior():
    network = known.random_discrete(5, size=9)
    table = incomplete(network, 1500, 0.7, 1)
    cells, expected, log_likelihood = brute_force(network, table)
    result = complete(network, table, draws=4, seed=0)
    assert not result.exact
    assert result.log_likelihood == pytest.approx(log_likelihood, rel=0.02)
    for node in range(9):
        found = family_counts(network, node, result.table.cells, result.table.weights)
        assert found / table.total == pytest.approx(
            family_counts(network, node, cells, expected) / table.total, abs=0.02
        )


@pytest.mark.parametrize("share", [0.1, 0.4])
def test_drawn_completions_of_numbers_are_as_spread_as_the_posterior(share):
    network, mean, covariance = known.random_linear(3, size=8, noise=(0.3, 1.0))
    table = incomplete(network, 1000, share, 2)
    result = complete(network, table, draws=5, seed=0)
    standardised, log_likelihood = [], 0.0
    for origin, row in enumerate(table.cells.T):
        completions, blank = result.table.cells[:, result.table.origins == origin], np.isnan(row)
        centre, spread, log_density = known.condition(mean, covariance, row)
        assert (completions[~blank] == row[~blank, None]).all()
        assert completions.shape[1] == (5 if blank.any() else 1)
        standardised.append(
            np.linalg.solve(np.linalg.cholesky(spread), completions[blank] - centre[:, None]).ravel()
        )
        log_likelihood += table.weights[origin] * log_density
    assert np.concatenate(standardised).mean() == pytest.approx(0, abs=0.03)
    assert np.concatenate(standardised).std() == pytest.approx(1, abs=0.06)
    assert result.log_likelihood == pytest.approx(log_likelihood, rel=0.02)


def test_completions_keep_sums_and_what_does_not_apply():
    a, b, total, tip, gross = complete(
        known.ledger(1), incomplete(known.ledger(1), 300, 0.4, 0), 3, 0
    ).table.cells
    assert (a + b == total).all()
    assert (total + tip == gross).all()
    pool, area, fee, _ = complete(known.pools(), incomplete(known.pools(), 3000, 0.4, 0), 3, 0).table.cells
    assert ((area == -1) == (pool == 0)).all()
    assert (fee[pool == 0] == 0).mean() == pytest.approx(0.9, abs=0.02)


def test_an_impossible_row_is_completed_and_keeps_the_total_finite():
    network = known.network((label("a"), [], [1, 0]), (label("b"), ["a"], np.eye(2)))
    table = Table.of(network.schema, np.array([[np.nan, 1], [1, np.nan]]))
    result = complete(network, table, 2, 0)
    assert np.bincount(result.table.origins, result.table.weights) == pytest.approx([1, 1])
    assert -np.inf < result.log_likelihood < -1000
    assert ExpectedCounts.of(network, table).expected_counts(network)[1] == result.log_likelihood
