"""Orders of the nodes. A node may take further parents only from those before it."""

from graphlib import TopologicalSorter
from heapq import heappop, heappush

import numpy as np

from webbamt.core.base.arrays import Ints
from webbamt.core.data.schema import Schema
from webbamt.core.graph.dag import Graph, arcs, from_arcs


def preferred_order(schema: Schema, graph: Graph) -> Ints:
    """Parents before children. Then labels, fewest states first; then numbers, as in the table."""
    sorter = TopologicalSorter(dict(enumerate(graph)))
    sorter.prepare()
    ready: list[tuple[bool, int, int]] = []
    order = []
    while sorter.is_active():
        for node in sorter.get_ready():
            heappush(ready, (not schema[node].categorical, schema[node].size, node))
        order.append(heappop(ready)[-1])
        sorter.done(order[-1])
    return np.array(order, np.int64)


def oriented(graph: Graph, order: Ints) -> Graph:
    """The same links, each pointing along the order."""
    position = np.argsort(order)
    return from_arcs(len(graph), ((a, b) if position[a] < position[b] else (b, a) for a, b in arcs(graph)))
