from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from tests.support.structure import acyclic, drawn, random_graph, table_of
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import from_arcs
from webbamt.core.graph.report import Arc
from webbamt.core.learning import learn, resampled_graphs
from webbamt.core.structure import summarise_bootstrap
from webbamt.core.structure.arcs.bootstrap import resample


def constraints_of(table, **settings):
    return ArcConstraints.of(table.schema, LearnOptions(**settings))


def test_a_resample_keeps_the_size_and_draws_completions_together():
    table = table_of([np.arange(200)], [0], np.tile([0.25, 0.75], 100))
    again = resample(replace(table, origins=np.arange(200) // 2, people=np.arange(200) // 2), 0, 0)
    assert again.total == pytest.approx(100)
    assert again.weights[1::2] == pytest.approx(3 * again.weights[::2])
    assert 50 < again.rows / 2 < 75


def test_merged_rows_are_drawn_as_often_as_they_count():
    table = table_of([[0, 1]], [2], [9000, 1000])
    rare = [resample(table, 0, number).weights[1] for number in range(200)]
    assert (np.mean(rare), np.std(rare)) == pytest.approx((1000, 30), abs=6)


def test_resamples_can_be_shared_out():
    table = drawn(random_graph(6, 1), [2, 0, 3, 0, 0, 2], 80)
    network = learn(table, LearnOptions(seed=5))
    whole = resampled_graphs(table, network, range(6))
    assert resampled_graphs(table, network, [4, 1]) == [whole[4], whole[1]]
    assert len(set(whole)) > 1


def test_presence_and_direction_are_told_apart():
    table = drawn(((),) * 3, [0] * 3, 50)
    collider, constraints = ((), (), (0, 1)), constraints_of(table)
    graphs = [collider, ((2,), (), ()), ((), (), (0,)), ((), (), ())]
    learned = [Arc(parent="A", child="C"), Arc(parent="B", child="C")]
    rated, report = summarise_bootstrap(table.schema, learned, graphs, constraints, bounded=False)
    assert [(arc.presence, arc.direction) for arc in rated] == [(0.75, 0.6667), (0.25, 1)]
    assert [(arc.parent, arc.child) for arc in report.averaged] == [("A", "C")]


def test_resamples_that_err_alike_do_not_settle_an_open_direction():
    table = drawn(((),) * 2, [0] * 2, 50)
    learned, graphs = [Arc(parent="A", child="B", direction=0.6)], [((), (0,))] * 20
    (arc,), _ = summarise_bootstrap(table.schema, learned, graphs, constraints_of(table), bounded=True)
    assert (arc.presence, arc.direction, arc.settled) == (1, 0.6, False)


def test_the_averaged_network_has_no_cycle():
    table, ring = drawn(((),) * 3, [0] * 3, 50), [(0, 1), (1, 2), (2, 0)]
    constraints = constraints_of(table, constraints={"allowed": [["A", "B"], ["B", "C"], ["C", "A"]]})
    report = summarise_bootstrap(
        table.schema, (), [from_arcs(3, pair) for pair in combinations(ring, 2)], constraints, bounded=False
    )[1]
    assert len(report.averaged) == 2
    assert acyclic(from_arcs(3, [(ord(arc.parent) - 65, ord(arc.child) - 65) for arc in report.averaged]))
