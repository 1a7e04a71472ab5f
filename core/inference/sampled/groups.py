"""Connected groups of a row's unknown cells. Given the observed cells, the groups are independent."""

from dataclasses import dataclass

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.network import Network

OBSERVED = -1
BARREN = -2


@dataclass(frozen=True, eq=False)
class Groups:
    """`group_of[node, row]` is the group that the node's family touches.

    It is OBSERVED where the whole family is, and BARREN for an unknown cell that nothing depends on.
    `slots[node, row]` numbers the unknown cells of a group, parents first, and is -1 for all other cells.
    """

    group_of: Ints
    slots: Ints
    rows: Ints
    sizes: Ints
    configurations: Floats
    """Infinite for a group with a number in it."""

    @classmethod
    def of(cls, network: Network, cells: Floats, wanted: Bools, whole: Bools | None = None) -> "Groups":
        """Unknown cells count if they lead to an observed or `wanted` cell. A `whole` row is one group."""
        unknown = np.isnan(cells)
        starts, parents = flat_lists(network.graph)
        states = np.array([column.size or np.inf for column in network.schema], np.float64)
        whole = np.zeros(cells.shape[1], bool) if whole is None else whole
        order = np.array(network.order, np.int64)
        return cls(*_connected_groups(order, starts, parents, states, unknown, ~unknown | wanted, whole))


def flat_lists(lists: tuple[tuple[int, ...], ...]) -> tuple[Ints, Ints]:
    """For kernels: list i is `items[starts[i]:starts[i + 1]]`."""
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return starts, np.array([item for items in lists for item in items], np.int64)


@kernel
def _root(leaders: Ints, node: int) -> int:
    while leaders[node] != node:
        leaders[node] = leaders[leaders[node]]
        node = leaders[node]
    return node


@kernel
def _connected_groups(
    order: Ints, starts: Ints, parents: Ints, states: Floats, unknown: Bools, needed: Bools, whole: Bools
) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """Union-find in each row, children first, so that need passes up to the parents on the way."""
    group_of, slots = np.full(unknown.shape, OBSERVED), np.full(unknown.shape, -1)
    most = unknown.sum()
    rows, sizes, configurations = np.empty(most, np.int64), np.zeros(most, np.int64), np.ones(most)
    leaders, anchors, numbers = np.empty_like(order), np.empty_like(order), np.empty_like(order)
    count = 0
    for row in range(unknown.shape[1]):
        for node in range(len(order)):
            leaders[node], numbers[node] = node, -1
        for place in range(len(order) - 1, -1, -1):
            node = order[place]
            anchor = (node if unknown[node, row] else OBSERVED) if needed[node, row] else BARREN
            for j in range(starts[node], starts[node + 1]):
                parent = parents[j]
                if anchor != BARREN and unknown[parent, row]:
                    needed[parent, row] = True
                    anchor = parent if anchor == OBSERVED else anchor
                    leaders[_root(leaders, parent)] = _root(leaders, anchor)
            anchors[node] = anchor
        for node in order:
            if anchors[node] < 0:
                group_of[node, row] = anchors[node]
                continue
            root = 0 if whole[row] else _root(leaders, anchors[node])
            if numbers[root] < 0:
                numbers[root], rows[count] = count, row
                count += 1
            group = group_of[node, row] = numbers[root]
            if unknown[node, row]:
                slots[node, row] = sizes[group]
                sizes[group] += 1
                configurations[group] *= states[node]
    return group_of, slots, rows[:count], sizes[:count], configurations[:count]
