"""The layers that placed boxes form, and the lanes by which arcs cross them between the boxes."""

from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.io.formats.layout.spacing import spread_groups

TURN = 22
"""The least room along the flow in which an arc can bend."""
_CLEARANCE = 5
"""The least room between a lane and a box."""
_LANE = 7
"""The width of a lane. They are narrower in a crowded gap."""
_BEND, _DRIFT = 14, 0.25
"""The cost of a bend, which is paid with the distance from the arc's aim; going straight costs this share."""
_STRIDE = 2.0**30
"""More than any picture is broad. Adding it to v for each layer puts all layers on one line."""
_MOST_CROSSED, _MOST_CROSSINGS = 200, 100_000
"""The layers that one arc, and all arcs together, may be led through. Longer arcs pass behind the boxes."""


class Stations(NamedTuple):
    """An arc has one at its tail, one in each layer that it is led through, and one at its head."""

    arcs: Ints
    """[station]: its arc."""
    layers: Ints
    """[station]: its layer."""
    first: Ints
    """[arc]: the station at its tail."""
    last: Ints
    """[arc]: the station at its head."""


class Layers:
    """Found from the boxes themselves, since a user may have moved them."""

    def __init__(self, boxes: Floats) -> None:
        """`boxes[node, axis, side]`: where each begins and ends in u and v."""
        # Each layer begins with the box that ends first, so one box between two layers does not join them.
        limits = [-np.inf]
        for start, end in boxes[np.argsort(boxes[:, 0, 1]), 0].tolist():
            if start >= limits[-1]:
                limits.append(end + TURN)
        self.of_node: Ints = np.searchsorted(limits[1:], boxes[:, 0, 0], side="right")
        self.spans = _spans(boxes[:, 0], self.of_node)
        """[layer]: where it begins and ends in u."""
        self.room: Floats = np.diff(self.spans.ravel(), prepend=-np.inf, append=np.inf)[::2]
        """[layer]: the free length before it. The last entry is that after the last layer."""

        blocks = boxes[:, 1] + _STRIDE * self.of_node[:, None] + [-_CLEARANCE, _CLEARANCE]
        order = np.argsort(blocks[:, 0], kind="stable")
        self.places: Ints = np.argsort(order)
        """[node]: its place in the order by layer, then by v."""
        lows = np.append(-_STRIDE, np.maximum.accumulate(blocks[order, 1]))
        highs = np.append(blocks[order, 0], _STRIDE * len(limits))
        self._gaps = np.column_stack([lows, highs])[lows < highs]

    def stations(self, arcs: Ints, along: Bools) -> Stations:
        """Only the arcs marked `along` are led through the layers between their ends."""
        source, target = self.of_node[arcs].T
        crossed = np.maximum(np.abs(target - source) - 1, 0)
        counts = 2 + crossed * (along & (crossed <= min(_MOST_CROSSED, _MOST_CROSSINGS // len(arcs))))
        first, last = counts.cumsum() - counts, counts.cumsum() - 1
        owners = np.repeat(np.arange(len(arcs)), counts)
        layers = source[owners] + np.sign(target - source)[owners] * (np.arange(len(owners)) - first[owners])
        layers[last] = target
        return Stations(owners, layers, first, last)

    def lanes(self, stations: Stations, ends: Floats) -> Floats:
        """[station]: its v, in a gap of its layer. `ends[arc]` is the v of an arc's tail and of its head."""
        arcs, layers, first, last = stations
        lanes, gaps = np.empty(len(layers)), np.full(len(layers), -1)
        lanes[first], lanes[last] = ends.T
        for step in range(1, (last - first).max()):
            here = (first + step)[first + step < last]
            goal, straight = last[arcs[here]], lanes[here - 1]
            aim = straight + (lanes[goal] - straight) / (goal - here + 1)
            (bent, bent_gap), (free, gap) = (self._nearest(layers[here], v) for v in (aim, straight))
            keep = (np.abs(free - straight) < _LANE) & (
                _DRIFT * np.abs(free - aim) < np.abs(bent - aim) + _BEND
            )
            lanes[here], gaps[here] = np.where(keep, free, bent), np.where(keep, gap, bent_gap)
        # Within a gap, arcs lie in the order of where they come from and go to, so that few cross.
        inner = np.flatnonzero(gaps >= 0)
        overall = ends.sum(axis=1)[arcs[inner]]
        inner = inner[np.lexsort((overall, lanes[inner - 1] + lanes[inner + 1], layers[inner], gaps[inner]))]
        offsets = _STRIDE * layers[inner]
        lanes[inner] = spread_groups(lanes[inner] + offsets, gaps[inner], self._gaps, _LANE) - offsets
        return lanes

    def _nearest(self, layers: Ints, v: Floats) -> tuple[Floats, Ints]:
        """The nearest v in each layer that is clear of its boxes, and the gap that it lies in."""
        lows, highs = self._gaps.T
        gaps = np.searchsorted((highs[:-1] + lows[1:]) / 2, v + _STRIDE * layers)
        return np.clip(v, lows[gaps] - _STRIDE * layers, highs[gaps] - _STRIDE * layers), gaps


def _spans(extents: Floats, layers: Ints) -> Floats:
    """[layer]: the hull in u of the boxes that are in line with its median one, short of the next layer."""
    centres, counts = extents.mean(axis=1), np.bincount(layers)
    medians = centres[np.lexsort((centres, layers))][counts.cumsum() - counts // 2 - 1]
    in_line = np.abs(centres - medians[layers]) <= 1
    starts, ends = np.full(len(counts) + 1, np.inf), np.full(len(counts), -np.inf)
    np.minimum.at(starts, layers[in_line], extents[in_line, 0])
    np.maximum.at(ends, layers[in_line], extents[in_line, 1])
    return np.column_stack([starts[:-1], np.clip(starts[1:] - TURN, starts[:-1], ends)])
