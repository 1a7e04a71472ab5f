import math
import os
import subprocess
import sys
from functools import cache
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.support.structure import acyclic, count_score, drawn, learned, neighbours, random_graph, table_of
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import arcs
from webbamt.core.graph.equivalence import distance
from webbamt.core.structure import find_graph, score_report

SCORES = ["auto", "k2", "bic", "mi", "aic", "bdeu", "qnml"]
SEARCHES = ["hill_climbing", "tabu", "order"]
KINDS = {"labels": [2, 3, 2, 4, 2, 3], "numbers": [0] * 6, "mixed": [2, 0, 3, 0, 0, 2]}
GRAPH = ((), (), (0, 1), (1, 2), (3,), (0, 4))


def value(table, graph, name):
    return score_report(table, graph, LearnOptions(score=name)).value


@pytest.mark.parametrize("related", [False, True])
@pytest.mark.parametrize("name", ["k2", "bdeu", "bic", "aic"])
def test_hill_climbing_takes_the_steps_of_a_plain_reference(name, related):
    table = drawn(GRAPH if related else ((),) * 6, KINDS["labels"], 500)
    family = cache(lambda child, parents: count_score(table, child, parents, name))

    def total(graph):
        return sum(family(*pair) for pair in enumerate(graph))

    # Tied moves lead to different summits, so the reference follows every one of them.
    summits, front = set(), {((),) * 6}
    while front:
        graph = front.pop()
        totals = {other: total(other) for other in neighbours(graph)}
        if max(totals.values()) <= total(graph) + 1e-7:
            summits.add(graph)
        else:
            front |= {other for other in totals if totals[other] > max(totals.values()) - 1e-7}
    assert learned(table, score=name, search="hill_climbing") in summits


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_order_search_finds_the_best_of_all_graphs(kind, seed):
    table = drawn(random_graph(5, seed, most=3), KINDS[kind][:5], 400, seed)

    @cache
    def best(child, earlier):
        sets = (
            parents for size in range(len(earlier) + 1) for parents in combinations(sorted(earlier), size)
        )
        graphs = (tuple(parents if node == child else () for node in range(5)) for parents in sets)
        return max(
            score_report(table, graph, LearnOptions(score="bic")).nodes[chr(65 + child)] for graph in graphs
        )

    optimum = max(
        sum(best(node, frozenset(order[:i])) for i, node in enumerate(order))
        for order in permutations(range(5))
    )
    assert value(table, learned(table, score="bic", search="order"), "bic") == pytest.approx(
        optimum, abs=1e-6
    )


def test_each_search_passes_the_summit_of_the_simpler_one():
    table = drawn(random_graph(25, 1, most=4), [0] * 25, 2000)
    climbed, wandered, ordered = (
        value(table, learned(table, score="bic", search=s), "bic") for s in SEARCHES
    )
    assert climbed < wandered < ordered


@pytest.mark.parametrize("size", [0, 2])
def test_the_default_recovers_a_known_graph(size):
    graph = random_graph(40, 2, most=3)
    assert distance(learned(drawn(graph, [size] * 40, 10_000)), graph) == 0


def test_the_default_sees_a_slope_that_depends_on_a_label():
    random = np.random.default_rng(0)
    label, x, noise = random.integers(2, size=2000), random.normal(size=2000), random.normal(size=2000)
    graph = learned(table_of([label, x, (label - 0.5) * x + noise], [2, 0, 0]))
    assert graph in [((), (), (0, 1)), ((), (0, 2), ())]  # the two numbers play the same part


def test_the_default_lets_numbers_cause_a_label():
    graph = ((), (), (0, 1))
    assert learned(drawn(graph, [0, 0, 2], 3000)) == graph


@pytest.mark.parametrize("sizes", [*KINDS.values(), [2] * 6, [5] * 6, [40] * 6])
@pytest.mark.parametrize("name", ["auto", "bic", "qnml", "mi"])
def test_independent_columns_rarely_get_an_arc(name, sizes):
    counts = [len(arcs(learned(drawn(((),) * 6, sizes, 500, seed), score=name))) for seed in range(20)]
    # Plain BIC joins one pair of numbers in eighty by chance, and there are fifteen pairs.
    assert np.mean(counts) <= (0.4 if name == "bic" else 0.15)


@pytest.mark.parametrize(("columns", "rows"), [(150, 40), (8, 6)])
@pytest.mark.parametrize("size", [0, 2])
def test_more_columns_than_rows_give_no_thicket(size, columns, rows):
    assert len(arcs(learned(drawn(((),) * columns, [size] * columns, rows)))) <= 2


NAMES = st.sampled_from("ABCDEF")
ARCS = st.lists(st.permutations("ABCDEF").map(lambda names: tuple(names[:2])), max_size=2)


@pytest.mark.parametrize("search", SEARCHES)
@given(
    name=st.sampled_from(SCORES),
    constraints=st.fixed_dictionaries(
        {},
        optional={
            "required": ARCS,
            "start": ARCS,
            "forbidden": ARCS,
            "allowed": st.permutations(list(permutations("ABCDEF", 2))).map(lambda pairs: pairs[:20]),
            "roots": st.lists(NAMES, max_size=1),
            "leaves": st.lists(NAMES, max_size=1),
            "tiers": st.permutations("ABCDEF").map(lambda names: [names[:2], names[2:4]]),
        },
    ),
    limit=st.sampled_from([None, 1, 2]),
    logit=st.booleans(),
)
def test_constraints_always_hold(search, name, constraints, limit, logit):
    table = drawn(GRAPH, KINDS["mixed"], 400)
    try:
        graph = learned(
            table, score=name, search=search, constraints=constraints, max_parents=limit, logit=logit
        )
    except InputError:
        assume(False)
    given = LearnOptions(constraints=constraints).constraints
    found = {(chr(65 + parent), chr(65 + child)) for parent, child in arcs(graph)}
    assert acyclic(graph)
    assert set(given.required) <= found
    assert max(map(len, graph)) <= (limit or 5)
    for parent, child in found:
        assert (parent, child) not in given.forbidden
        assert given.allowed is None or (parent, child) in given.allowed + given.required
        assert child not in given.roots
        assert parent not in given.leaves
        assert not (given.tiers and parent in given.tiers[1] and child in given.tiers[0])
        assert logit or parent in "ACF" or child in "BDE" or (parent, child) in given.required + given.start


@pytest.mark.parametrize("search", SEARCHES)
def test_no_reversal_makes_a_forbidden_arc(search):
    table, start = drawn(((), (), (0, 1)), [0, 0, 0], 1000), [["C", "A"]]
    assert 0 in learned(table, search=search, constraints={"start": [*start, ["B", "C"]]})[2]
    assert 0 not in learned(table, search=search, constraints={"start": start, "forbidden": [["A", "C"]]})[2]


@pytest.mark.parametrize("search", [*SEARCHES, "none"])
def test_required_equal_to_allowed_gives_exactly_those_arcs(search):
    pairs = [["F", "B"], ["A", "B"]]
    graph = learned(
        drawn(GRAPH, KINDS["mixed"], 300), search=search, constraints={"required": pairs, "allowed": pairs}
    )
    assert arcs(graph) == [(0, 1), (5, 1)]


def test_a_start_arc_may_go_unless_the_threshold_stops_the_climb():
    table = drawn(((), (), (0,)), [2, 2, 2], 500)
    settings = {"score": "bic", "search": "hill_climbing", "constraints": {"start": [["A", "B"]]}}
    assert learned(table, **settings) == ((), (), (0,))
    assert learned(table, **settings, threshold=1e6) == ((), (0,), ())
    assert learned(table, threshold=1e6) == ((), (), ())


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("label", [False, True])
def test_awkward_columns_give_finite_scores_and_one_graph_in_any_units(name, label):
    x, y, wild = drawn(((), (0,), (1,)), [0, 0, 0], 400).cells
    wild[0] = 1e9
    numbers = np.array([x, 2 * x, y, wild, np.full(400, 0.1)])
    graphs = set()
    for scale, shift in [(1, 0), (1e12, 0), (1e-12, 0), (1e6, 1e12), (1e200, 0)]:
        table = table_of([*(numbers * scale + shift), *[y > 0] * label], [0] * 5 + [2] * label)
        graph = learned(table, score=name, search="order")
        assert math.isfinite(value(table, graph, name))
        graphs.add(graph)
    (graph,) = graphs
    assert {(0, 1), (1, 0)} & set(arcs(graph))
    assert not any(4 in arc for arc in arcs(graph))


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize(
    ("rows", "sizes"), [(1, [2, 0]), (2, [0, 0, 0]), (30, [0]), (30, [3]), (30, [1, 1, 0])]
)
def test_the_smallest_tables(name, rows, sizes):
    table = drawn(((),) * len(sizes), sizes, rows)
    for search in SEARCHES:
        assert math.isfinite(value(table, learned(table, score=name, search=search), name))


@pytest.mark.slow
def test_ties_fall_alike_with_any_threads_and_hash_seed():
    script = (
        "from tests.support.structure import *\n"
        "table = drawn(random_graph(12, 0), [3] * 10 + [0] * 2, 30_000)\n"
        "for columns in ([*range(10), 0, 1, 1], [*range(12), 11, 11]):\n"
        "    tied = table_of(table.cells[columns], [table.schema[j].size for j in columns])\n"
        "    print(learned(tied), learned(tied, preset='classic'))"
    )
    runs = [
        subprocess.run(
            [sys.executable, "-c", script],
            env=os.environ | {"WEBBAMT_THREADS": setting, "PYTHONHASHSEED": setting},
            cwd=Path(__file__).parents[4],
            capture_output=True,
            check=True,
        ).stdout
        for setting in ("1", "3")
    ]
    assert runs[0] == runs[1] != b""


@pytest.mark.parametrize("search", SEARCHES)
def test_progress_and_the_score_only_rise(search):
    table, options, seen = drawn(GRAPH, KINDS["mixed"], 500), LearnOptions(search=search), []
    find_graph(
        table,
        options,
        ArcConstraints.of(table.schema, options),
        lambda _, done, score=None: seen.append((done, score)),
    )
    fractions, scores = [done for done, _ in seen], [score for _, score in seen if score is not None]
    assert [0, *fractions, 1] == sorted([0, *fractions, 1])
    assert len(scores) > 3
    assert np.diff(scores).min() > -1e-6


def test_a_search_goes_on_from_an_earlier_graph():
    table, options = drawn(((), (0,)), [2, 2], 300), LearnOptions(score="bic", search="hill_climbing")
    for start in [((), (0,)), ((1,), ())]:
        assert (
            find_graph(table, options, ArcConstraints.of(table.schema, options), start=start).graph == start
        )
