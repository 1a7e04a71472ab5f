"""The linear and the conditional Gaussian scores, against regressions fitted one by one."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.structure import count_score, drawn, penalty, random_graph, table_of
from webbamt.core.base.options import LearnOptions
from webbamt.core.structure import score_report
from webbamt.core.structure.scores.base import padded
from webbamt.core.structure.scores.named import choose_score


def regression(table, child, labels, numbers, name):
    groups = (
        np.unique(table.cells[labels], axis=1, return_inverse=True)[1] if labels else np.zeros(table.rows)
    )
    fit = 0
    for group in np.unique(groups):
        part = table.take(groups == group)
        root = np.sqrt(part.weights)
        design = np.vstack([np.ones(part.rows), part.cells[numbers]]) * root
        squares = np.linalg.lstsq(design.T, part.cells[child] * root)[1][0]
        fit -= part.total / 2 * (math.log(math.tau * squares / part.total) + 1)
    return fit - penalty(table, name) * math.prod(table.schema[j].size for j in labels) * (len(numbers) + 2)


def reference(table, child, parents, name):
    labels = [parent for parent in parents if table.schema[parent].categorical]
    numbers = [parent for parent in parents if parent not in labels]
    if not table.schema[child].categorical:
        return regression(table, child, labels, numbers, name)

    def joint(labels):
        return sum(regression(table, x, labels, numbers[:i], name) for i, x in enumerate(numbers))

    return count_score(table, child, labels, name) + joint([*labels, child]) - joint(labels)


@given(
    name=st.sampled_from(["bic", "aic", "mi"]),
    sizes=st.sampled_from([[0, 0, 0, 0, 0], [2, 0, 3, 0, 0], [0, 0, 0, 2, 0]]),
    child=st.integers(0, 4),
    parents=st.lists(st.integers(0, 4), unique=True),
    weighted=st.booleans(),
)
def test_every_toggle_matches_separate_regressions(name, sizes, child, parents, weighted):
    table, parents = drawn(random_graph(5, 3), sizes, 900), [parent for parent in parents if parent != child]
    if weighted:
        table = table.reweighted(np.random.default_rng(0).uniform(0.5, 2, table.rows))
    score = choose_score(table, LearnOptions(score=name)).score
    found = score.neighbour_scores(np.array([child]), padded([parents]), np.arange(5)[None])[0]
    expected = [reference(table, child, (set(parents) ^ {other}) - {child}, name) for other in range(5)]
    assert found.tolist() == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("name", ["auto", "bic", "k2", "qnml"])
@pytest.mark.parametrize("sizes", [[0, 0, 0], [3, 0, 2], [2, 3, 2]])
def test_a_weight_counts_as_that_many_rows(name, sizes):
    graph, options = ((), (0,), (0, 1)), LearnOptions(score=name)
    table, times = drawn(graph, sizes, 600), np.random.default_rng(1).integers(4, size=600)
    weighted = score_report(table.reweighted(times.astype(float)), graph, options)
    repeated = score_report(table.take(np.repeat(np.arange(600), times)), graph, options)
    assert weighted.nodes == pytest.approx(repeated.nodes, rel=1e-10)


@pytest.mark.parametrize("name", ["auto", "bic"])
def test_equivalent_graphs_score_alike(name):
    table, options = drawn(((), (0,), (0, 1)), [3, 0, 0], 500), LearnOptions(score=name)
    forward, backward = ((), (0,), (0, 1)), ((1, 2), (2,), ())
    assert score_report(table, forward, options).value == pytest.approx(
        score_report(table, backward, options).value
    )


def test_labels_of_single_rows_earn_nothing():
    table = table_of([np.arange(40), np.random.default_rng(0).normal(size=40)], [40, 0])
    assert score_report(table, ((), (0,)), LearnOptions(score="mi")).nodes["B"] == pytest.approx(0, abs=1e-9)


def test_the_additive_score_ignores_a_skewing_transform():
    graph = ((), (0,), (1,))
    table = drawn(graph, [2, 0, 0], 500)
    skewed = [table_of([*table.cells[:2], np.exp(power * table.cells[2])], [2, 0, 0]) for power in (1, 9)]
    first, second = (score_report(one, graph, LearnOptions()) for one in skewed)
    assert first.name == "additive_bic"
    assert first.nodes == pytest.approx(second.nodes)


@pytest.mark.parametrize("child", [0, 20])
@pytest.mark.parametrize("parents", [[], [1], [21], [2, 21, 22]])
def test_many_labels_at_once_match_too(child, parents):
    table = drawn(random_graph(23, 3), [2, 3] * 10 + [0] * 3, 1500)
    score = choose_score(table, LearnOptions(score="bic")).score
    found = score.neighbour_scores(np.array([child]), padded([parents]), np.arange(23)[None])[0]
    for other in (1, 2, 7, 20, 21):
        expected = reference(table, child, (set(parents) ^ {other}) - {child}, "bic")
        assert found[other] == pytest.approx(expected, rel=1e-9)
