"""Every exact engine against enumeration in log space, on probabilities whose products no float holds."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from tests.support.posteriors import agreeing, line, network, random_graph
from tests.support.tables import label, number
from webbamt.core.base.errors import InputError
from webbamt.core.data.table import Table
from webbamt.core.inference import (
    Evidence,
    Question,
    answer,
    complete,
    log_likelihoods,
    predict_cells,
    sample_given,
)
from webbamt.core.inference.exact import discrete, expected_counts
from webbamt.core.inference.exact.gaussian import solve_gaussian
from webbamt.core.inference.rows import batches as rows

SIZE = 9
cases = given(st.integers(0, 10**6))
seeded = settings(max_examples=40, derandomize=True, deadline=None)


def extreme(seed):
    """Nodes with probabilities down to 1e-300, and a row of them in which the first three are unknown."""
    rng = np.random.default_rng(seed)
    sizes, nodes = rng.integers(2, 4, SIZE).tolist(), []
    for node, parents in enumerate(random_graph(rng, SIZE, most=2)):
        shape = [*(sizes[p] for p in parents), sizes[node]]
        table = softmax(-230 * rng.integers(4, size=shape) - rng.random(shape), axis=-1)
        nodes.append((label(f"n{node}", sizes[node]), [f"n{p}" for p in parents], table))
    row = rng.integers(sizes).astype(float)
    row[:3] = np.nan
    return nodes, row


def enumerated(net, row):
    """The row's completions, their posterior, and the log probability of its observed cells."""
    cells = np.array(list(itertools.product(*(range(column.size) for column in net.schema)))).T
    cells = cells[:, agreeing(cells, row)]
    logs = np.zeros(cells.shape[1])
    for node, parents in enumerate(net.graph):
        family = [*parents, node]
        table = net.conditionals[node].probabilities.reshape([net.schema[m].size for m in family])
        logs += np.log(table[tuple(cells[family])])
    return cells, softmax(logs), logsumexp(logs)


def question(net, row):
    seen = [(column, cell) for column, cell in zip(net.schema, row, strict=False) if not np.isnan(cell)]
    return Question(evidence={column.name: column.states[int(cell)] for column, cell in seen})


@cases
@seeded
def test_the_engines_of_queries(seed):
    nodes, row = extreme(seed)
    net, mixed = network(*nodes), network(*nodes, (number("x"), [], line([0], 1)))
    cells, posterior, log_evidence = enumerated(net, row)
    evidence = Evidence.of(net, question(net, row))
    for solution in (
        discrete.solve_compiled(evidence),
        discrete.solve_discrete(evidence, range(SIZE)),
        solve_gaussian(Evidence.of(mixed, question(net, row)), range(SIZE + 1)),
    ):
        assert solution.log_evidence == pytest.approx(log_evidence, abs=1e-9)
        for node in range(3):
            expected = np.bincount(cells[node], posterior)
            found = list(solution.marginals([node])[node].probabilities.values())
            np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize("by_tree", [False, True])
@cases
@seeded
def test_the_engines_of_rows(by_tree, seed):
    nodes, row = extreme(seed)
    net = network(*nodes)
    cells, posterior, log_evidence = enumerated(net, row)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "ROW_BUDGET", rows.Budget(1 if by_tree else 512, 40, 128))
        assert log_likelihoods(net, row[:, None])[0] == pytest.approx(log_evidence, abs=1e-9)
        for node in range(3):
            forecast = predict_cells(net, row[:, None], node)
            expected = np.bincount(cells[node], posterior)
            np.testing.assert_allclose(forecast.probabilities[0], expected, rtol=1e-9, atol=1e-300)
            assert not forecast.impossible.any()


@cases
@seeded
def test_the_engines_of_em(seed):
    nodes, row = extreme(seed)
    net = network(*nodes)
    cells, posterior, log_evidence = enumerated(net, row)
    table = Table.of(net.schema, row[:, None])
    by_group = expected_counts.ExpectedCounts.of(net, table)
    by_tree = expected_counts.ExpectedCounts(
        by_group.families, 0 * by_group.observed_counts, [], by_group.tree, [table], by_group.grids
    )
    for plan in (by_group, by_tree):
        found, log_likelihood = plan.expected_counts(net)
        assert log_likelihood == pytest.approx(log_evidence, abs=1e-9)
        for node in range(SIZE):
            expected = np.bincount(cells[node], posterior, net.schema[node].size)
            np.testing.assert_allclose(found[node].sum(axis=0), expected, rtol=1e-9, atol=1e-300)
    completions = complete(net, table, 27, seed=0)
    assert completions.log_likelihood == pytest.approx(log_evidence, abs=1e-9)
    first = np.bincount(completions.table.cells[0].astype(int), completions.table.weights, net.schema[0].size)
    np.testing.assert_allclose(first, np.bincount(cells[0], posterior), rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize("order", [1, -1])
def test_later_findings_revive_a_state_that_earlier_ones_all_but_ruled_out(order):
    readings = (["off"] * 120 + ["on"] * 125)[::order]
    sensors = [
        (label(f"s{i}", ["off", "on"]), ["pump"], [[0.999, 0.001], [0.001, 0.999]]) for i in range(245)
    ]
    net = network((label("pump", ["off", "on"]), [], [0.5, 0.5]), *sensors)
    asked = Question(evidence={f"s{i}": reading for i, reading in enumerate(readings)})
    assert answer(net, asked).marginals["pump"].probabilities["off"] == pytest.approx(999.0**-5, rel=1e-6)
    assert next(sample_given(net, asked, 100, 0))[0].all()


def test_numbers_far_in_opposite_tails_cancel():
    net = network(
        (label("kind", ["a", "b"]), [], [0.3, 0.7]),
        *((number(name), ["kind"], lambda kind: [(1, 100 * kind, 1)]) for name in "xy"),
    )
    found = answer(net, Question(evidence={"x": 0, "y": 100}))
    assert found.method == "exact"
    assert found.marginals["kind"].probabilities["b"] == pytest.approx(0.7)


def test_a_true_zero_is_still_refused():
    net = network((label("a", ["u", "v"]), [], [1, 0]), (label("b", ["u", "v"]), ["a"], [[1, 0], [0, 1]]))
    with pytest.raises(InputError, match="probability zero"):
        answer(net, Question(evidence={"b": "v"}))
