"""PC-stable: a skeleton from tests of independence, its colliders, and a DAG that has just those."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.progress import Progress, silent
from webbamt.core.data.schema import Schema
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph, arcs, from_arcs
from webbamt.core.graph.equivalence import settled_arcs
from webbamt.core.graph.report import Arc
from webbamt.core.structure.independence import IndependenceTest, LikelihoodRatioTest
from webbamt.core.structure.search.skeleton import MAX_NEIGHBOURS, Skeleton, arc_matrix

BUDGET = 5e9
"""What the tests with sets of one size may cost, in the units of `IndependenceTest.cost`."""
_CUT_SHORT = (
    "PC had too many tests to run them all, so it tried each node's strongest neighbours first. Some arcs "
    "may be false and weak ones missing. A lower `alpha` or fewer columns need fewer tests."
)


class Pattern(NamedTuple):
    """A DAG, and those of its arcs that neither the tests nor the constraints direct."""

    graph: Graph
    undirected: Graph
    notes: tuple[str, ...]

    def unsettle(self, schema: Schema, reported: tuple[Arc, ...]) -> tuple[Arc, ...]:
        """The report on the arcs, with either direction of an undirected one as likely as the other."""
        names = {(schema[parent].name, schema[child].name) for parent, child in arcs(self.undirected)}
        even = {"direction": 0.5, "settled": False}
        return tuple(a.model_copy(update=even) if (a.parent, a.child) in names else a for a in reported)


def search_by_tests(
    table: Table, alpha: float, constraints: ArcConstraints, progress: Progress = silent, brief: bool = False
) -> Pattern:
    """Nodes are renumbered, labels first and then by name, so that no tie depends on the columns' order.

    A `brief` search, whose graph only serves to guess blanks, gets a smaller budget.
    """
    schema = table.schema
    order = sorted(range(len(schema)), key=lambda node: (not schema[node].categorical, schema[node].name))
    numbers = np.argsort(order).tolist()
    renumbered = replace(
        constraints,
        permitted=constraints.permitted[np.ix_(order, order)],
        required=_renumbered(constraints.required, numbers),
        start=_renumbered(constraints.start, numbers),
    )
    test, budget = LikelihoodRatioTest(table.select(order)), BUDGET / 20 if brief else BUDGET
    graph, undirected, notes = pc_stable(test, alpha, renumbered, budget, progress)
    return Pattern(_renumbered(graph, order), _renumbered(undirected, order), notes)


def pc_stable(
    test: IndependenceTest,
    alpha: float,
    constraints: ArcConstraints,
    budget: float = BUDGET,
    progress: Progress = silent,
) -> Pattern:
    """Where tests contradict each other or the constraints, the arc with the weaker evidence gives way."""
    skeleton = Skeleton(test, alpha, constraints)
    notes = () if skeleton.thin(budget, progress) else (_CUT_SHORT,)
    progress("Orienting the arcs", 0.9)
    adjacent, permitted, size = skeleton.adjacent, constraints.permitted, len(constraints.start)

    def with_required(proposed: list[tuple[int, int]], max_parents: int) -> Graph:
        rules = replace(constraints, start=constraints.required, max_parents=max_parents)
        return from_arcs(size, [*arcs(constraints.required), *rules.addable(proposed)])

    colliders = _collider_log_p(skeleton, permitted)
    one_way = _surest_first(adjacent & ~permitted.T, skeleton.log_p)
    directed = with_required(one_way + _surest_first(colliders <= skeleton.log_alpha, colliders), size)
    place = _extension_order(adjacent, arc_matrix(directed), arc_matrix(constraints.start))
    forward = adjacent & (place[:, None] < place)
    graph = with_required(_surest_first(forward, skeleton.log_p), constraints.max_parents)
    # A DAG may need colliders that no test found, as on a cycle without a chord.
    untested = _collider_arcs(graph) - {*arcs(directed)}
    undirected = {*arcs(graph)} - settled_arcs(graph, constraints, untested)
    return Pattern(graph, from_arcs(size, undirected), notes)


def _collider_arcs(graph: Graph) -> set[tuple[int, int]]:
    """Each a → c that meets some b → c with no arc between a and b."""
    return {
        (a, c)
        for a, c in arcs(graph)
        if any(b != a and b not in graph[a] and a not in graph[b] for b in graph[c])
    }


def _collider_log_p(skeleton: Skeleton, permitted: Bools) -> Floats:
    """[a, c]: the least log p-value for a collider a → c ← b, or 0.

    If c is not in the set that separates a and b, adding it must make them dependent, and that is tested.
    To bound the work, one of the two must be among the strongest neighbours of c.
    """
    parents = skeleton.adjacent & permitted.T
    strong = parents & (skeleton.ranks(parents) < MAX_NEIGHBOURS)
    separated, least = skeleton.log_p > skeleton.log_alpha, np.zeros(parents.shape)
    for c in np.flatnonzero(parents.sum(axis=1) > 1):
        near = np.flatnonzero(parents[c])
        wanted = separated[np.ix_(near, near)] & (strong[c, near, None] | strong[c, near])
        a, b = near[np.array(np.nonzero(np.triu(wanted)))]
        outside = (skeleton.separators[a, b] != c).all(axis=1)
        a, b = a[outside], b[outside]
        log_p = skeleton.test.log_p(a, b, np.column_stack([np.full(len(a), c), skeleton.separators[a, b]]))
        np.minimum.at(least[:, c], np.append(a, b), np.tile(log_p, 2))
    return least


def _extension_order(adjacent: Bools, directed: Bools, preferred: Bools) -> Ints:
    """Each node's place in an order that follows the `directed` arcs and, if any can, makes no new collider.

    A node may come last if it has no child, and its undirected neighbours are adjacent to all its others
    (Dor and Tarsi 1992). If there is no such node, the one that makes the fewest colliders does. Ties keep
    the `preferred` arcs, and then the numbering.
    """
    size = len(adjacent)
    place, left = np.zeros(size, np.int64), np.ones(size, bool)

    def cost_as_last(node: int) -> float:
        near = np.flatnonzero(adjacent[node] & left)
        if directed[node, near].any():
            return np.inf
        free = ~directed[near, node]
        colliders = np.triu(~adjacent[np.ix_(near, near)] & (free[:, None] | free), 1)
        return float(colliders.sum() + preferred[node, near].sum() / size)

    costs = np.array([cost_as_last(node) for node in range(size)])
    for position in reversed(range(size)):
        last = np.flatnonzero(costs == costs.min())[-1]
        place[last], left[last], costs[last] = position, False, np.inf
        for node in np.flatnonzero(adjacent[last] & left).tolist():
            costs[node] = cost_as_last(node)
    return place


def _surest_first(chosen: Bools, log_p: Floats) -> list[tuple[int, int]]:
    order = np.argsort(log_p[chosen], kind="stable")
    return [(parent, child) for parent, child in np.argwhere(chosen)[order].tolist()]


def _renumbered(graph: Graph, numbers: list[int]) -> Graph:
    return from_arcs(len(graph), ((numbers[parent], numbers[child]) for parent, child in arcs(graph)))
