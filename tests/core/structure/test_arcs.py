from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.structure import acyclic, drawn, orientations, random_graph, table_of
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import arcs, from_arcs
from webbamt.core.graph.equivalence import distance, settled_arcs
from webbamt.core.structure import assess_arcs, resample_graphs, summarise_bootstrap
from webbamt.core.structure.arcs.bootstrap import resample


def rules_of(table, **settings):
    return ArcConstraints.of(table.schema, LearnOptions(**settings))


def strengths(table, graph):
    return [arc.strength for arc in assess_arcs(table, graph, rules_of(table))]


def colliders(graph):
    pairs = ((a, b, child) for child, parents in enumerate(graph) for a, b in combinations(parents, 2))
    return {(a, b, child) for a, b, child in pairs if a not in graph[b] and b not in graph[a]}


@settings(max_examples=150)
@given(seed=st.integers(0, 10_000), picks=st.lists(st.integers(0, 20), max_size=2))
def test_settled_arcs_are_those_of_every_equivalent_graph(seed, picks):
    graph = random_graph(5, seed, most=4)
    known = {arcs(graph)[pick % len(arcs(graph))] for pick in picks if any(graph)}
    forbidden = [[chr(65 + b), chr(65 + a)] for a, b in known]
    constraints = rules_of(table_of(np.zeros((5, 1)), [0] * 5), constraints={"forbidden": forbidden})
    alike = [set(arcs(other)) for other in orientations(graph) if colliders(other) == colliders(graph)]
    assert settled_arcs(graph, constraints) == set.intersection(*(pairs for pairs in alike if known <= pairs))


def test_distance_counts_pairs_between_classes():
    chain, fork, collider = ((), (0,), (1,)), ((1,), (), (1,)), ((), (0, 2), ())
    assert [distance(chain, other) for other in (fork, collider, ((), (0,), ()))] == [0, 2, 1]


def test_an_expert_settles_what_the_data_cannot():
    chain = ((), (0,), (1,))
    table = drawn(chain, [0, 0, 0], 200)
    assert [arc.settled for arc in assess_arcs(table, chain, rules_of(table))] == [False, False]
    for constraints in ({"roots": ["A"]}, {"required": [["A", "B"]]}):
        assert all(arc.settled for arc in assess_arcs(table, chain, rules_of(table, constraints=constraints)))


def test_strength_among_normal_numbers_is_the_partial_correlation():
    graph = ((), (), (0, 1))
    table = drawn(graph, [0, 0, 0], 5000)
    precision = np.linalg.inv(np.cov(table.cells))
    partial = abs(precision[:2, 2]) / np.sqrt(precision.diagonal()[:2] * precision[2, 2])
    assert strengths(table, graph) == pytest.approx(partial, abs=1e-3)


def test_strength_runs_from_independence_to_determination():
    a, b, c = np.random.default_rng(0).integers(2, size=(3, 5000))
    table = table_of([a, b, c, a ^ b], [2] * 4)
    assert strengths(table, ((), (), (), (0, 1, 2))) == pytest.approx([1, 1, 0], abs=0.02)


def test_strength_sees_a_curve_that_no_line_fits():
    x = np.random.default_rng(0).normal(size=2000)
    assert strengths(table_of([x, x**2], [0, 0]), ((), (0,)))[0] > 0.8


def test_many_idle_parents_do_not_drown_the_one_that_matters():
    table = drawn(((),) * 12 + ((0,),), [4] * 13, 500)
    found = strengths(table, ((),) * 12 + (tuple(range(12)),))
    assert found[0] > 0.5 > 0.2 > max(found[1:])


def test_a_resample_keeps_the_size_and_draws_completions_together():
    table = table_of([np.arange(200)], [0], np.tile([0.25, 0.75], 100))
    again = resample(replace(table, origins=np.arange(200) // 2), 0, 0)
    assert again.total == pytest.approx(100)
    assert again.weights[1::2] == pytest.approx(3 * again.weights[::2])
    assert 50 < again.rows / 2 < 75


def test_merged_rows_are_drawn_as_often_as_they_count():
    table = table_of([[0, 1]], [2], [9000, 1000])
    rare = [resample(table, 0, number).weights[1] for number in range(200)]
    assert (np.mean(rare), np.std(rare)) == pytest.approx((1000, 30), abs=6)


def test_resamples_can_be_shared_out():
    table, options = drawn(random_graph(6, 1), [2, 0, 3, 0, 0, 2], 80), LearnOptions(seed=5)
    whole = resample_graphs(table, options, rules_of(table), range(6))
    assert resample_graphs(table, options, rules_of(table), [4, 1]) == [whole[4], whole[1]]
    assert len(set(whole)) > 1


def test_presence_and_direction_are_told_apart():
    table = drawn(((),) * 3, [0] * 3, 50)
    collider, constraints = ((), (), (0, 1)), rules_of(table)
    graphs = [collider, ((2,), (), ()), ((), (), (0,)), ((), (), ())]
    rated, report = summarise_bootstrap(
        table.schema, assess_arcs(table, collider, constraints), graphs, constraints
    )
    assert [(arc.presence, arc.direction) for arc in rated] == [(0.75, 2 / 3), (0.25, 1)]
    assert [(arc.parent, arc.child) for arc in report.averaged] == [("A", "C")]


def test_the_averaged_network_has_no_cycle():
    table, ring = drawn(((),) * 3, [0] * 3, 50), [(0, 1), (1, 2), (2, 0)]
    constraints = rules_of(table, constraints={"allowed": [["A", "B"], ["B", "C"], ["C", "A"]]})
    report = summarise_bootstrap(
        table.schema, (), [from_arcs(3, pair) for pair in combinations(ring, 2)], constraints
    )[1]
    assert len(report.averaged) == 2
    assert acyclic(from_arcs(3, [(ord(arc.parent) - 65, ord(arc.child) - 65) for arc in report.averaged]))
