"""Counting row by row, for any weights and any family, in memory that follows the rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.structure.scores.base import NO_NODE, removed_parent
from webbamt.core.structure.scores.multinomial import (
    FREEDOM,
    MAX_CONFIGURATIONS,
    Metric,
    family_score,
    table_score,
)

Codes = NDArray[np.unsignedinteger[Any]]
"""[column, row]: the number of each cell's state."""


@kernel
def split_groups(index: Ints, count: int, codes: Codes, size: int, room: int) -> int:
    """Split `count` numbered groups of rows by one more column, in place, and return the new count.

    When that would be more than `room`, only the groups that have rows are numbered.
    """
    for row in range(len(index)):
        index[row] = index[row] * size + codes[row]
    if count * size <= room:
        return count * size
    shift = 63
    while 1 << (64 - shift) < 2 * min(count * size, len(index)):
        shift -= 1
    slots = 1 << (64 - shift)
    keys, numbers, found = np.full(slots, -1), np.empty(slots, np.int64), 0
    for row, key in enumerate(index):
        slot = np.int64(np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(shift))
        while keys[slot] != key and keys[slot] >= 0:
            slot = (slot + 1) & (slots - 1)
        if keys[slot] < 0:
            keys[slot], numbers[slot] = key, found
            found += 1
        index[row] = numbers[slot]
    return found


@kernel
def _tally(index: Ints, count: int, codes: Codes, size: int, weights: Floats) -> Floats:
    """The flat table [group, state]. With a size of 1, the codes are not read."""
    table = np.zeros(count * size)
    for row in range(len(index)):
        table[np.uint64(index[row] * size + (codes[row] if size > 1 else 0))] += weights[row]
    return table


@kernel
def _further_states(groups: Ints, count: int, codes: Codes, size: int) -> Floats:
    """The number of states that each group has rows in, beyond its first."""
    index, states = groups.copy(), np.zeros(count)
    seen = np.zeros(split_groups(index, count, codes, size, len(groups)), np.bool_)
    for row, cell in enumerate(index):
        states[groups[row]] += not seen[cell]
        seen[cell] = True
    return np.maximum(states - 1, 0)


@kernel
def fill_by_rows(
    codes: Codes,
    sizes: Ints,
    weights: Floats,
    metric: Metric,
    children: Ints,
    parents: Ints,
    others: Ints,
    scores: Floats,
) -> None:
    """Score the neighbouring families that are still NaN."""
    rows = len(weights)
    room = 2 * rows + 64
    groups, cells, margins = np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty(room)
    for f, child in enumerate(children):
        states, prepared, count, configurations = sizes[child], NO_NODE, 1, 1.0
        for removals in range(2):
            for i, other in enumerate(others[f]):
                if not np.isnan(scores[f, i]):
                    continue
                dropped = removed_parent(parents, f, child, other)
                if (dropped != child) != removals:
                    continue
                if prepared != dropped:
                    prepared, count, configurations = dropped, 1, 1.0
                    groups.fill(0)
                    for parent in parents[f]:
                        if parent != NO_NODE and parent != dropped:
                            count = split_groups(groups, count, codes[parent], sizes[parent], room // 8)
                            configurations = min(configurations * sizes[parent], MAX_CONFIGURATIONS)
                    for row in range(rows):
                        cells[row] = groups[row] * states + codes[child, row]
                size = 1 if other == dropped else sizes[other]
                if count * states * size <= room:
                    table = _tally(cells, count * states, codes[other], size, weights)
                    scores[f, i] = table_score(metric, table, states, size, configurations, margins)
                elif metric.kind == FREEDOM:
                    own = _further_states(groups, count, codes[child], states)
                    scores[f, i] = (own * _further_states(groups, count, codes[other], size)).sum()
                else:
                    index, found = groups.copy(), count
                    single = min(size, 1)  # a literal 1 would compile the tally a second time
                    if size > 1:
                        found = split_groups(index, found, codes[other], size, room)
                    totals = _tally(index, found, codes[child], single, weights)
                    found = split_groups(index, found, codes[child], states, room)
                    table = _tally(index, found, codes[child], single, weights)
                    scores[f, i] = family_score(metric, table, totals, configurations * size, states)
