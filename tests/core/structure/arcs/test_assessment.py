import numpy as np
import pytest

from tests.support.structure import drawn, table_of
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.structure import Discovery, assess_arcs


def assessed(table, graph, observed=None, **settings):
    options = LearnOptions(**settings)
    constraints = ArcConstraints.of(table.schema, options)
    discovery = Discovery.as_found(table, graph, options, constraints)
    return assess_arcs(table, observed or table, discovery, constraints, np.ones(constraints.permitted.shape))


def strengths(table, graph):
    return [arc.strength for arc in assessed(table, graph)]


def test_an_expert_settles_what_the_data_cannot():
    chain = ((), (0,), (1,))
    table = drawn(chain, [0, 0, 0], 2000)
    assert [(arc.settled, arc.direction) for arc in assessed(table, chain)] == [(False, 0.5)] * 2
    for constraints in ({"roots": ["A"]}, {"required": [["A", "B"]]}):
        assert all(arc.settled for arc in assessed(table, chain, constraints=constraints))


@pytest.mark.parametrize("sizes", [[0] * 4, [3] * 4], ids=["numbers", "labels"])
def test_a_clear_collider_settles_its_arcs_and_those_below(sizes):
    graph = ((), (), (0, 1), (2,))
    assert [arc.settled for arc in assessed(drawn(graph, sizes, 5000), graph)] == [True] * 3


def test_an_idle_arc_is_not_settled_even_in_a_collider():
    table = drawn(((), (), (0,)), [0, 0, 0], 1000)
    real, idle = assessed(table, ((), (), (0, 1)))
    assert real.presence > 0.99 > 0.5 > idle.presence
    assert not real.settled
    assert not idle.settled


def test_presence_is_about_the_share_of_fresh_tables_that_keep_the_arc():
    def presence(seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, 400))
        return assessed(table_of([x, 0.15 * x + noise], [0, 0]), ((), (0,)), score="bic")[0].presence

    presences = np.array([presence(seed) for seed in range(100)])
    assert presences.mean() == pytest.approx((presences > 0.5).mean(), abs=0.12)


def test_guessed_cells_add_no_confidence():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    table = table_of([x, 0.4 * x + noise], [0, 0])
    observed = table_of([np.where(np.arange(400) < 40, x, np.nan), table.cells[1]], [0, 0])
    assert assessed(table, ((), (0,)))[0].presence > 0.95 > assessed(table, ((), (0,)), observed)[0].presence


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
