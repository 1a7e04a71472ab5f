"""Moves between orders of the nodes, where each node takes the best known parents among those before it."""

from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel

ORDER, PLACE, BEFORE, CHOICE = range(4)
"""The rows of a state: the nodes in order; then by node its place, its earlier candidates, and its set."""
_MAX_PERTURBED = 8
"""The most nodes that one perturbation moves. More would undo too much of a good order."""


class OrderSpace(NamedTuple):
    """The cached parent sets and the constraints, as the kernels take them."""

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
def state_of(space: OrderSpace, order: Ints) -> Ints:
    state = np.zeros((4, len(order)), np.int64)
    for place, node in enumerate(order):
        state[ORDER, place], state[PLACE, node] = node, place
        for earlier in order[:place]:
            state[BEFORE, node] |= space.bits[node, earlier]
        state[CHOICE, node] = _first_within(space.masks, node, state[BEFORE, node], 0)
    return state


@kernel
def _best_place(space: OrderSpace, state: Ints, node: int, uniform: float) -> tuple[int, float]:
    """The node's best position and its gain. `uniform` breaks ties, so as to roam among equivalent graphs."""
    masks, scores, bits, linked, required, visits, tolerance = space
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
                uniform *= ties
                best = place if uniform < 1 else best
                uniform = uniform if uniform < 1 else (uniform - 1) / (ties - 1)
    return best, record


@kernel
def _shift(space: OrderSpace, state: Ints, node: int, target: int, active: Bools) -> None:
    """Move a node as near to a place as required arcs allow. Nodes whose parents change become active."""
    masks, bits, linked, required = space.masks, space.bits, space.linked, space.required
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
                        state[CHOICE, child], active[child], active[parent] = choice, True, True
        state[ORDER, place], state[PLACE, other] = other, place
        place += step
    state[ORDER, place], state[PLACE, node] = node, place


@kernel
def _draw(uniforms: Floats, drawn: Ints) -> float:
    """The next of some uniform numbers, which are used round and round."""
    drawn[0] += 1
    return float(uniforms[drawn[0] % len(uniforms)])


@kernel
def _walk(space: OrderSpace, state: Ints, uniforms: Floats, drawn: Ints, path: Ints) -> None:
    """Fill the path with a random walk along the arcs of the current graph, either way."""
    masks, bits = space.masks, space.bits
    node = int(_draw(uniforms, drawn) * len(bits))
    near = np.empty(len(bits), np.int64)
    for i in range(len(path)):
        path[i], count, own = node, 0, masks[node, state[CHOICE, node]]
        for other in range(len(bits)):
            if space.linked[node, other]:
                near[count] = other
                count += (
                    own & bits[node, other] | masks[other, state[CHOICE, other]] & bits[other, node]
                ) != 0
        if count:
            node = near[int(_draw(uniforms, drawn) * count)]


@kernel
def iterated_local_search(space: OrderSpace, state: Ints, uniforms: Floats, perturbations: int) -> float:
    """Perturb a few neighbouring nodes, climb by insertion moves, and keep the order if it is no worse.

    Changes the state in place, and returns its score.
    """
    size, record = len(space.bits), -np.inf
    trial, active = state.copy(), np.ones(size, np.bool_)
    drawn, path = np.zeros(1, np.int64), np.empty(_MAX_PERTURBED, np.int64)
    for perturbation in range(perturbations + 1):
        if perturbation:
            length = 2 + int(_draw(uniforms, drawn) * (_MAX_PERTURBED - 1))
            _walk(space, trial, uniforms, drawn, path[:length])
            for node in path[:length]:
                _shift(space, trial, node, trial[PLACE, path[int(_draw(uniforms, drawn) * length)]], active)
        idle = 0
        while idle < 2:  # one sweep without gain may still have crossed a plateau
            idle += 1
            offset = int(_draw(uniforms, drawn) * size)
            for i in range(size):
                node = (i + offset) % size
                if active[node]:
                    target, gain = _best_place(space, trial, node, _draw(uniforms, drawn))
                    _shift(space, trial, node, target, active)
                    idle = 0 if gain > space.tolerance else idle
        value = 0.0
        for node in range(size):
            value += space.scores[node, trial[CHOICE, node]]
            active[node] = False
        source, copy = (trial, state) if value > record - space.tolerance else (state, trial)
        record = max(record, value)
        for row in range(4):
            for node in range(size):
                copy[row, node] = source[row, node]
    return record
