"""Markov equivalence classes: compelled arcs, and the distance between two classes."""

from collections.abc import Set
from itertools import combinations

from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph, arcs, children


def settled_arcs(
    graph: Graph, constraints: ArcConstraints | None = None, arbitrary: Set[tuple[int, int]] = frozenset()
) -> set[tuple[int, int]]:
    """The compelled arcs: those with one direction in all equivalent graphs within the constraints.

    V-structures and arcs that may not be reversed are fixed, and Meek's (1995) four rules orient the rest.
    The graph is itself in the class, so the rules can only confirm an arc as it stands.
    An `arbitrary` arc is never settled, and settles no other.
    """
    near = [set(parents) | set(offspring) for parents, offspring in zip(graph, children(graph), strict=True)]
    into: list[set[int]] = [set() for _ in graph]
    for parent, child in arcs(graph):
        if constraints and (
            parent in constraints.required[child] or not constraints.permitted[child, parent]
        ):
            into[child].add(parent)
    for child, parents in enumerate(graph):
        into[child] |= {parent for parent in parents if set(parents) - near[parent] != {parent}}
    for parent, child in arbitrary:
        into[child].discard(parent)

    def follows(a: int, b: int) -> bool:
        shared = into[b] & near[a]
        return (
            bool(into[a] - near[b])
            or any(a in into[c] for c in shared)
            or any(c not in near[d] and not {c, d} <= into[a] for c, d in combinations(shared, 2))
            or any((into[c] & near[a]) - near[b] for c in shared)
        )

    unsettled = {(a, b) for a, b in arcs(graph) if a not in into[b]}
    while found := {arc for arc in unsettled - arbitrary if follows(*arc)}:
        unsettled -= found
        for a, b in found:
            into[b].add(a)
    return set(arcs(graph)) - unsettled


def distance(first: Graph, second: Graph) -> int:
    """The structural Hamming distance between two equivalence classes: the pairs they join differently."""

    def marks(graph: Graph) -> set[tuple[int, int]]:
        pairs = set(arcs(graph))
        return pairs | {(b, a) for a, b in pairs - settled_arcs(graph)}

    return len({frozenset(arc) for arc in marks(first) ^ marks(second)})
