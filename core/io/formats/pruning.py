"""Choosing the arcs to drop, so that a network's tables fit a number of entries."""

import heapq
import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from webbamt.core.graph.dag import Graph

_LEAST_LOSS = 1e-3
"""In nats. Smaller losses are lost in sampling noise, and a small table should not lose an arc to that."""


def entries(sizes: Sequence[int], family: Iterable[int]) -> int:
    """Of a table in a file, where a node has at least two states."""
    return math.prod(max(sizes[member], 2) for member in family)


def total_entries(sizes: Sequence[int], graph: Graph) -> int:
    return sum(entries(sizes, (*parents, node)) for node, parents in enumerate(graph))


def prune(
    graph: Graph,
    sizes: Sequence[int],
    losses: Callable[[int, tuple[int, ...]], Mapping[int, float]],
    budget: int,
) -> Graph:
    """A subgraph whose tables have at most `budget` entries, or else the one without arcs.

    `sizes` counts each node's states, and `losses(node, parents)` is the cost of dropping each of these
    parents. Backward elimination drops the arc that loses least for the room that it makes. A late step may
    make more room than was needed, so in the end every arc that fits again is put back.
    """
    kept, dropped = list(graph), []
    excess = total_entries(sizes, graph) - budget

    def size(node: int) -> int:
        return entries(sizes, (*kept[node], node))

    def price(node: int, parent: int, loss: float) -> float:
        """The log of the loss per entry saved. Shrinking beyond what is needed counts for nothing."""
        needed = math.log(size(node)) - math.log(max(size(node) - excess, 1))
        shrinkage = min(math.log(entries(sizes, [parent])), needed)
        return math.log(max(loss, _LEAST_LOSS) / shrinkage) - math.log(size(node))

    def lowest_price(node: int) -> float:
        return min(price(node, parent, 0) for parent in kept[node])

    # The heap holds lower bounds, so the losses of most small tables are never estimated.
    waiting = sorted((lowest_price(node), node) for node in range(len(graph)) if graph[node] and excess > 0)
    while excess > 0 and waiting:
        _, node = heapq.heappop(waiting)
        best, weakest = min((price(node, *loss), loss[0]) for loss in losses(node, kept[node]).items())
        if waiting and best > waiting[0][0]:
            heapq.heappush(waiting, (best, node))
            continue
        before, kept[node] = size(node), tuple(parent for parent in kept[node] if parent != weakest)
        excess -= before - size(node)
        dropped.append((weakest, node))
        if kept[node] and excess > 0:
            heapq.heappush(waiting, (lowest_price(node), node))
    for parent, node in reversed(dropped):
        if (growth := size(node) * (entries(sizes, [parent]) - 1)) <= -excess:
            kept[node] = tuple(other for other in graph[node] if other == parent or other in kept[node])
            excess += growth
    return tuple(kept)
