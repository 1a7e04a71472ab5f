"""The order and position of the boxes within their layers."""

import math
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.io.formats.catalog import Flow
from webbamt.core.io.formats.layout.diagram import Diagram, Layout, turned
from webbamt.core.io.formats.layout.layers import choose_layers, thicknesses
from webbamt.core.io.formats.layout.spacing import spread

_SWEEPS = 12
"""Passes of the barycentre method, which has nearly always settled by then."""
_MOST_SPARE = 44
"""Room left in the frame widens each gap in a layer by up to this, and those between layers by twice this."""
_LEAST_PULL = 0.02
"""The weight of an arc of no strength, so that it still draws its ends together."""
_ACROSS = 1.5
"""A step across the flow counts as this many along it, since it is what makes arcs cross."""
_MOST_MEASURED = 5_000_000
"""The arcs that the search for swaps may measure: a few hundredths of a second."""


class _Neighbours(NamedTuple):
    """Those of a node are at `starts[node]:starts[node + 1]` in the other arrays."""

    starts: Ints
    nodes: Ints
    weights: Floats
    sides: Ints
    """1 for a child, and -1 for a parent."""


def lay_out(
    diagram: Diagram,
    frame: tuple[float, float],
    tiers: Sequence[int] | None = None,
    flows: tuple[Flow, ...] = get_args(Flow),
) -> Layout:
    """Place the boxes, so that the picture is as large as can be when it is fitted to a width and height.

    No boxes overlap, and in an acyclic graph no arc runs against the flow. If each node has a tier, those are
    the layers instead, lowest first.
    """
    if not len(diagram.sizes):
        return Layout(flows[0], diagram.sizes)
    flow, order, layers, shared, extents, _, room = choose_layers(diagram, frame, tiers, flows)
    order = order[np.argsort(layers[order], kind="stable")]
    starts = np.append(0, np.bincount(layers).cumsum())
    neighbours, breadths = _neighbours(diagram), extents[:, 1].copy()
    across = _barycentres(order, starts, neighbours, breadths, room[1])
    pitch = thicknesses(layers, extents).mean()
    _swap_boxes(order, starts, neighbours, breadths, across, layers, pitch, shared)
    depths = thicknesses(layers, extents)
    depths += np.clip((room[0] - depths.sum()) / len(depths), 0, 2 * _MOST_SPARE)
    along = (depths.cumsum() - depths / 2)[layers]
    corners = turned(np.column_stack([along, across]), flow) - diagram.sizes / 2
    return Layout(flow, (corners - corners.min(axis=0)).round())


def _neighbours(diagram: Diagram) -> _Neighbours:
    ends = diagram.arcs.ravel()
    order = np.argsort(ends, kind="stable")
    starts = np.searchsorted(ends[order], np.arange(len(diagram.sizes) + 1))
    weights = _LEAST_PULL + np.nan_to_num(diagram.strengths, nan=0.5)
    return _Neighbours(starts, ends[order ^ 1], weights[order // 2], 1 - 2 * (order % 2))


@kernel
def _barycentres(order: Ints, starts: Ints, neighbours: _Neighbours, breadths: Floats, room: float) -> Floats:
    """[node]: its v, near the weighted mean of its neighbours'. Sorts each layer of `order` accordingly."""
    across, count = np.empty(len(order)), len(starts) - 1
    for sweep in range(_SWEEPS + 1):
        for step in range(count):
            layer = step if sweep % 2 else count - 1 - step
            members = order[starts[layer] : starts[layer + 1]]
            targets, spare = np.empty(len(members)), room
            for place, node in enumerate(members):
                targets[place] = (
                    _pull(node, neighbours, across) if sweep else (place + 0.5) * room / len(members)
                )
                spare -= breadths[node]
            ranking = np.argsort(targets, kind="mergesort")
            nodes = members[ranking]
            widths = breadths[nodes] + min(_MOST_SPARE, spare / len(members))
            for place, centre in enumerate(spread(targets[ranking], widths, 0.0, room)):
                members[place], across[nodes[place]] = nodes[place], centre
    return across


@kernel
def _pull(node: int, neighbours: _Neighbours, across: Floats) -> float:
    """The weighted mean v of a node's neighbours, or its own if it has none."""
    total = weight = 0.0
    for arc in range(neighbours.starts[node], neighbours.starts[node + 1]):
        total += neighbours.weights[arc] * across[neighbours.nodes[arc]]
        weight += neighbours.weights[arc]
    return total / weight if weight else across[node]


@kernel
def _swap_boxes(
    order: Ints,
    starts: Ints,
    neighbours: _Neighbours,
    breadths: Floats,
    across: Floats,
    layers: Ints,
    pitch: float,
    shared: bool,
) -> None:
    """Barycentres leave knots where layers are full, so swap equal boxes while that shortens their arcs.

    Where layers are shared, a box may also change to the next layer if no arc then runs backwards.
    """

    def swap(a: int, b: int) -> None:
        across[a], across[b], layers[a], layers[b] = across[b], across[a], layers[b], layers[a]

    measured, improved = 0, True
    while improved:
        improved = False
        for here in range(len(order)):
            for there in range(here + 1, starts[min(layers[order[here]] + 1 + shared, len(starts) - 1)]):
                a, b = order[here], order[there]
                measured += 1 + neighbours.starts[a + 1] - neighbours.starts[a]
                measured += neighbours.starts[b + 1] - neighbours.starts[b]
                if measured > _MOST_MEASURED:
                    return
                if breadths[a] != breadths[b]:
                    continue
                length, backward = _arcs_at((a, b), neighbours, breadths, across, layers, pitch)
                swap(a, b)
                new_length, new_backward = _arcs_at((a, b), neighbours, breadths, across, layers, pitch)
                if new_length < length - 1e-6 and new_backward <= backward:
                    order[here], order[there], improved = b, a, True
                else:
                    swap(a, b)


@kernel
def _arcs_at(
    nodes: tuple[int, int],
    neighbours: _Neighbours,
    breadths: Floats,
    across: Floats,
    layers: Ints,
    pitch: float,
) -> tuple[float, int]:
    """The weighted length of these nodes' arcs, and how many of them run backwards."""
    length, backward = 0.0, 0
    for node in nodes:
        for arc in range(neighbours.starts[node], neighbours.starts[node + 1]):
            other = neighbours.nodes[arc]
            steps, offset = layers[other] - layers[node], abs(across[other] - across[node])
            loops_round = steps == 0 and offset > breadths[node] + breadths[other] - 1
            distance = math.sqrt((pitch * steps) ** 2 + (_ACROSS * offset) ** 2) + pitch * loops_round
            length += neighbours.weights[arc] * distance
            backward += steps * neighbours.sides[arc] < 0
    return length, backward
