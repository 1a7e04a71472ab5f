import numpy as np
import pytest

from tests.support.structure import drawn, table_of
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.structure import assess_arcs


def constraints_of(table, **settings):
    return ArcConstraints.of(table.schema, LearnOptions(**settings))


def strengths(table, graph):
    return [arc.strength for arc in assess_arcs(table, graph, constraints_of(table))]


def test_an_expert_settles_what_the_data_cannot():
    chain = ((), (0,), (1,))
    table = drawn(chain, [0, 0, 0], 200)
    assert [arc.settled for arc in assess_arcs(table, chain, constraints_of(table))] == [False, False]
    for constraints in ({"roots": ["A"]}, {"required": [["A", "B"]]}):
        assert all(
            arc.settled for arc in assess_arcs(table, chain, constraints_of(table, constraints=constraints))
        )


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
