from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.structure import orientations, random_graph, table_of
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import arcs
from webbamt.core.graph.equivalence import distance, settled_arcs


def colliders(graph):
    pairs = ((a, b, child) for child, parents in enumerate(graph) for a, b in combinations(parents, 2))
    return {(a, b, child) for a, b, child in pairs if a not in graph[b] and b not in graph[a]}


@settings(max_examples=150)
@given(seed=st.integers(0, 10_000), picks=st.lists(st.integers(0, 20), max_size=2))
def test_settled_arcs_are_those_of_every_equivalent_graph(seed, picks):
    graph = random_graph(5, seed, most=4)
    known = {arcs(graph)[pick % len(arcs(graph))] for pick in picks if any(graph)}
    forbidden = [[chr(65 + b), chr(65 + a)] for a, b in known]
    schema = table_of(np.zeros((5, 1)), [0] * 5).schema
    constraints = ArcConstraints.of(schema, LearnOptions(constraints={"forbidden": forbidden}))
    alike = [set(arcs(other)) for other in orientations(graph) if colliders(other) == colliders(graph)]
    assert settled_arcs(graph, constraints) == set.intersection(*(pairs for pairs in alike if known <= pairs))


def test_distance_counts_pairs_between_classes():
    chain, fork, collider = ((), (0,), (1,)), ((1,), (), (1,)), ((), (0, 2), ())
    assert [distance(chain, other) for other in (fork, collider, ((), (0,), ()))] == [0, 2, 1]
