"""Graphs to start the flexible search from."""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from heapq import heappop, heappush

import numpy as np

from webbamt.core.data.schema import Schema
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph, arcs, from_arcs, topological_order


def starts(schema: Schema, graph: Graph, constraints: ArcConstraints) -> list[Graph]:
    """The graph of a linear search, whose links are more reliable than its directions; the same links with
    the labels first; and the same in reverse. The constraints hold in all."""
    places = np.argsort(topological_order(graph)).tolist()
    labels_first = [
        (not column.categorical, column.size, place) for column, place in zip(schema, places, strict=True)
    ]
    return [graph, *(_oriented(graph, keys, constraints) for keys in (labels_first, [(-p,) for p in places]))]


def _oriented(graph: Graph, keys: Sequence[tuple[int, ...]], constraints: ArcConstraints) -> Graph:
    """The links along the order of the `keys`, as far as they may turn. The graph, if that breaks a limit."""
    firm = ((a, b) for a, b in arcs(graph) if a in constraints.required[b] or not constraints.permitted[b, a])
    sorter = TopologicalSorter(dict(enumerate(from_arcs(len(graph), firm))))
    sorter.prepare()
    ready: list[tuple[tuple[int, ...], int]] = []
    places: dict[int, int] = {}
    while sorter.is_active():
        for node in sorter.get_ready():
            heappush(ready, (keys[node], node))
        node = heappop(ready)[1]
        places[node] = len(places)
        sorter.done(node)
    turned = from_arcs(len(graph), ((a, b) if places[a] < places[b] else (b, a) for a, b in arcs(graph)))
    return turned if constraints.allows(turned) else graph
