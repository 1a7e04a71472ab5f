import pytest

from tests.support.tables import label
from webbamt.core.analysis.effects.order import CausalOrder
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.dag import from_arcs
from webbamt.core.graph.report import Arc, LearningReport
from webbamt.core.network import Network

NAMES = "abty"


def order(arcs, direction=1.0, outcome=None, **constraints):
    """`a>t` is a settled arc, and `a-t` the same arc with an open direction."""
    found = [
        Arc(parent=parent, child=child, settled=sign == ">", direction=direction)
        for parent, sign, child in arcs.split()
    ]
    graph = from_arcs(len(NAMES), [(NAMES.index(arc.parent), NAMES.index(arc.child)) for arc in found])
    report = LearningReport(arcs=found, options=LearnOptions(outcome=outcome, constraints=constraints))
    return CausalOrder.of(Network(tuple(map(label, NAMES)), graph, (), (), report), "t", "y")


def parts(found):
    return "|".join(map("".join, (found.before, found.open, found.after)))


@pytest.mark.parametrize(
    ("arcs", "constraints", "expected"),
    [
        ("", {}, "|ab|"),
        ("a>t a>y t>b b>y", {}, "a||b"),
        ("a-b b>t", {}, "b|a|"),
        ("a>y", {}, "|ab|"),
        ("a>y y>b", {}, "|a|b"),
        ("t>a a-b", {}, "|b|a"),
        ("t-a a>b", {}, "|ab|"),
        ("t-a y-b", {"tiers": [["a"], ["t"], ["b"]]}, "a||b"),
        ("t-a", {"tiers": [["a", "t"], ["y"], ["b"]]}, "|a|b"),
        ("a-y b-y", {"tiers": [["y"], ["b"]]}, "|a|b"),
        ("a-t b-t", {"roots": ["a"]}, "a|b|"),
        ("t-a", {"leaves": ["a"]}, "|b|a"),
        ("t-a", {"outcome": "a"}, "|b|a"),
        ("t-a a-y", {"roots": ["t"]}, "|b|a"),
        ("a-t t-b", {"required": [["a", "t"], ["t", "b"]]}, "a||b"),
    ],
)
def test_stated_order_and_settled_arcs_are_relied_on(arcs, constraints, expected):
    assert parts(order(arcs, **constraints)) == expected


@pytest.mark.parametrize("arcs", ["a-t a-y", "t-a a-y", "t-a y-a", "y-a", "a-y"])
def test_the_way_that_an_open_arc_happens_to_point_decides_nothing(arcs):
    assert parts(order(arcs)) == "|ab|"


def test_the_settled_arcs_of_an_old_model_file_are_not_relied_on():
    assert parts(order("t>a", direction=None)) == "|ab|"


def test_an_outcome_before_the_treatment_is_noticed():
    assert order("y>a a>t").backwards
    assert not order("y-t").backwards
