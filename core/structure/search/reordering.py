"""Moves between orders of the nodes, where each node takes the best known parents among those before it."""

from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel

ORDER, PLACE, BEFORE, CHOICE = range(4)
"""The rows of a state: the nodes in order; then by node its place, its earlier candidates, and its set."""
_MOST_SHAKEN = 8


class Landscape(NamedTuple):
    masks: Ints
    scores: Floats
    bits: Ints
    linked: Bools
    """[a, b]: whether either is a candidate or a required parent of the other."""
    required: Bools
    """[parent, child]."""
    visits: Ints
    """[node, entry]: how often the search has relied on a set, which tells what is worth exploring."""
    tolerance: float


@kernel
def _first_within(masks: Ints, node: int, allowed: int, start: int) -> int:
    entry = np.uint64(start)
    while masks[node, entry] & ~allowed:
        entry += np.uint64(1)
    return np.int64(entry)  # type: ignore[return-value]  # numba's int() would keep it unsigned


@kernel
def _rechoose(masks: Ints, node: int, choice: int, allowed: int, bit: int) -> int:
    """The node's best set, now that one candidate has joined or left those `allowed`."""
    if allowed & bit:
        return _first_within(masks, node, allowed, 0)
    return _first_within(masks, node, allowed, choice)


@kernel
def state_of(land: Landscape, order: Ints) -> Ints:
    state = np.zeros((4, len(order)), np.int64)
    for place, node in enumerate(order):
        state[ORDER, place], state[PLACE, node] = node, place
        for earlier in order[:place]:
            state[BEFORE, node] |= land.bits[node, earlier]
        state[CHOICE, node] = _first_within(land.masks, node, state[BEFORE, node], 0)
    return state


@kernel
def _best_place(land: Landscape, state: Ints, node: int, lot: float) -> tuple[int, float]:
    """Where the node does best, and the gain. `lot` picks among equal places, to roam equivalent graphs."""
    masks, scores, bits, linked, required, visits, tolerance = land
    home = state[PLACE, node]
    best, record, ties = home, 0.0, 1
    for step in (-1, 1):
        allowed, choice, gain = state[BEFORE, node], state[CHOICE, node], 0.0
        for place in range(home + step, -1 if step < 0 else len(bits), step):
            other = state[ORDER, place]
            if not linked[node, other]:
                continue
            if required[node, other] or required[other, node]:
                break
            bit = bits[node, other]
            if bit:
                allowed ^= bit
                gain -= scores[node, choice]
                choice = _rechoose(masks, node, choice, allowed, bit)
                gain += scores[node, choice]
                visits[node, choice] += 1
            bit = bits[other, node]
            if bit:
                theirs = _rechoose(masks, other, state[CHOICE, other], state[BEFORE, other] ^ bit, bit)
                gain += scores[other, theirs] - scores[other, state[CHOICE, other]]
                visits[other, theirs] += 1
            if gain > record + tolerance:
                best, record, ties = place, gain, 1
            elif gain > record - tolerance:
                ties += 1
                lot *= ties
                best = place if lot < 1 else best
                lot = lot if lot < 1 else (lot - 1) / (ties - 1)
    return best, record


@kernel
def _shift(land: Landscape, state: Ints, node: int, target: int, restless: Bools) -> None:
    """Move a node as near to a place as required arcs let it. Nodes whose parents change turn restless."""
    masks, bits, linked, required = land.masks, land.bits, land.linked, land.required
    place = state[PLACE, node]
    step = 1 if target > place else -1
    while place != target:
        other = state[ORDER, place + step]
        if linked[node, other]:
            if required[node, other] or required[other, node]:
                break
            for turn in range(2):
                child = other if turn else node
                parent = node + other - child
                bit = bits[child, parent]
                if bit:
                    state[BEFORE, child] ^= bit
                    choice = _rechoose(masks, child, state[CHOICE, child], state[BEFORE, child], bit)
                    if choice != state[CHOICE, child]:
                        state[CHOICE, child], restless[child], restless[parent] = choice, True, True
        state[ORDER, place], state[PLACE, other] = other, place
        place += step
    state[ORDER, place], state[PLACE, node] = node, place


@kernel
def _draw(lots: Floats, drawn: Ints) -> float:
    """The next of some uniform numbers, which are used round and round."""
    drawn[0] += 1
    return float(lots[drawn[0] % len(lots)])


@kernel
def _walk(land: Landscape, state: Ints, lots: Floats, drawn: Ints, path: Ints) -> None:
    """Fill the path with a random walk along the arcs of the current graph, either way."""
    masks, bits = land.masks, land.bits
    node = int(_draw(lots, drawn) * len(bits))
    near = np.empty(len(bits), np.int64)
    for i in range(len(path)):
        path[i], count, own = node, 0, masks[node, state[CHOICE, node]]
        for other in range(len(bits)):
            if land.linked[node, other]:
                near[count] = other
                count += (
                    own & bits[node, other] | masks[other, state[CHOICE, other]] & bits[other, node]
                ) != 0
        if count:
            node = near[int(_draw(lots, drawn) * count)]


@kernel
def improve(land: Landscape, state: Ints, lots: Floats, shakes: int) -> float:
    """Iterated local search: shake a few neighbours, let them settle, and keep the order if it is no worse.

    Changes the state in place, and returns its score.
    """
    size, record = len(land.bits), -np.inf
    trial, restless = state.copy(), np.ones(size, np.bool_)
    drawn, path = np.zeros(1, np.int64), np.empty(_MOST_SHAKEN, np.int64)
    for shake in range(shakes + 1):
        if shake:
            length = 2 + int(_draw(lots, drawn) * (_MOST_SHAKEN - 1))
            _walk(land, trial, lots, drawn, path[:length])
            for node in path[:length]:
                _shift(land, trial, node, trial[PLACE, path[int(_draw(lots, drawn) * length)]], restless)
        idle = 0
        while idle < 2:  # one sweep without gain may still have crossed a plateau
            idle += 1
            offset = int(_draw(lots, drawn) * size)
            for i in range(size):
                node = (i + offset) % size
                if restless[node]:
                    target, gain = _best_place(land, trial, node, _draw(lots, drawn))
                    _shift(land, trial, node, target, restless)
                    idle = 0 if gain > land.tolerance else idle
        value = 0.0
        for node in range(size):
            value += land.scores[node, trial[CHOICE, node]]
            restless[node] = False
        source, copy = (trial, state) if value > record - land.tolerance else (state, trial)
        record = max(record, value)
        for row in range(4):
            for node in range(size):
                copy[row, node] = source[row, node]
    return record
