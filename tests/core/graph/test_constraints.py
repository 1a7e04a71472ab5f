import pytest
from hypothesis import given
from hypothesis import strategies as st

from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column
from webbamt.core.graph.constraints import ArcConstraints

SCHEMA = (
    Column(name="age", kind="numeric"),
    Column(name="income", kind="numeric"),
    Column(name="owner", kind="categorical", states=("no", "yes")),
)
ARC = [["age", "income"]]


def compiled(closed=(), logit=True, max_parents=None, **constraints):
    return ArcConstraints.of(
        SCHEMA, LearnOptions(constraints=constraints, logit=logit, max_parents=max_parents), closed
    )


@pytest.mark.parametrize("role", ["required", "start"])
@pytest.mark.parametrize(
    ("other", "reason"),
    [
        ({"forbidden": ARC}, "forbidden"),
        ({"roots": ["income"]}, "root"),
        ({"leaves": ["age"]}, "leaf"),
        ({"tiers": [["income"], ["age"]]}, "earlier tier"),
        ({"max_parents": 0}, "`max_parents` is 0"),
    ],
)
def test_a_contradiction_names_the_arc_and_the_reason(role, other, reason):
    with pytest.raises(InputError, match=f"{role} arcs include age → income, but .*{reason}"):
        compiled(**{role: ARC}, **other)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"required": [*ARC, ["income", "owner"], ["owner", "age"]]}, "cycle: age → income → owner → age"),
        ({"required": ARC, "start": [["income", "age"]]}, "required and start arcs form a cycle"),
        ({"required": [["age", "age"]]}, "age → age, but a node cannot be its own parent"),
        ({"start": ARC, "allowed": []}, "age → income, but only allowed"),
        ({"start": ARC, "closed": [1]}, "age → income, but a node with a fixed table"),
        ({"tiers": [["age"], ["age", "owner"]]}, "'age' is in two tiers"),
    ],
)
def test_other_contradictions(constraints, message):
    with pytest.raises(InputError, match=message):
        compiled(**constraints)


@pytest.mark.parametrize("role", ["required", "forbidden", "start", "allowed", "tiers", "roots", "leaves"])
def test_a_misspelt_name_gets_the_nearest(role):
    names = ["age", "incom"]
    with pytest.raises(InputError, match="Did you mean 'income'"):
        compiled(**{role: names if role in ("roots", "leaves") else [names]})


def test_a_required_arc_outranks_what_limits_only_the_search():
    made = compiled(logit=False, closed=[2], allowed=[], required=[["age", "owner"]])
    assert made.permitted.sum() == 1
    assert made.required == made.start == ((), (), (0,))


def test_without_logit_no_number_points_to_a_label():
    assert compiled(logit=False).permitted.astype(int).tolist() == [[0, 1, 0], [1, 0, 0], [1, 1, 0]]


def test_a_node_outside_the_tiers_is_free():
    assert compiled(tiers=[["income"], ["age"]]).permitted.astype(int).tolist() == [
        [0, 0, 1],
        [1, 0, 1],
        [1, 1, 0],
    ]


def test_may_add_refuses_cycles_repeats_and_excess_parents():
    chain = ((), (0,), (1,))
    assert compiled().may_add(chain, 0, 2)
    assert not compiled().may_add(chain, 2, 0)
    assert not compiled().may_add(chain, 0, 1)
    assert not compiled(max_parents=1).may_add(chain, 0, 2)
    assert not compiled(leaves=["age"]).may_add(chain, 0, 2)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), max_size=40), st.integers(1, 5))
def test_adding_many_arcs_at_once_is_as_adding_each(arcs, max_parents):
    schema = tuple(Column(name=name, kind="numeric") for name in "abcdef")
    known = {"start": [["a", "b"], ["b", "c"]], "forbidden": [["d", "e"]]}
    constraints = ArcConstraints.of(schema, LearnOptions(constraints=known, max_parents=max_parents))
    graph, expected = [list(parents) for parents in constraints.start], []
    for parent, child in arcs:
        if constraints.may_add(graph, parent, child):
            graph[child].append(parent)
            expected.append((parent, child))
    assert list(constraints.addable(arcs)) == expected
