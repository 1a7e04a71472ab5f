from dataclasses import replace

from tests.support.exchange import random_tables
from webbamt.core.analysis import compare
from webbamt.core.graph.report import Arc, LearningReport


def network(**parents):
    return random_tables(dict.fromkeys(parents, "xy"), parents)


def pairs(arcs):
    return [arc.parent + arc.child for arc in arcs]


def test_arcs_are_matched_by_name():
    result = compare(network(a="", b="a", c="b", d="c"), network(e="a", c="", b="ac", a=""))
    assert (pairs(result.shared), pairs(result.reversed)) == (["ab"], ["bc"])
    assert (pairs(result.only_first), pairs(result.only_second)) == (["cd"], ["ae"])
    assert (result.nodes_only_first, result.nodes_only_second, result.distance) == (("d",), ("e",), 3)


def test_arcs_keep_their_findings():
    arc = Arc(parent="a", child="b", strength=0.5, settled=False)
    first = replace(network(a="", b="a"), learning_report=LearningReport(arcs=(arc,)))
    assert compare(first, network(a="b", b="")).reversed == (arc,)
