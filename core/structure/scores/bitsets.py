"""Counting small families 64 rows at a time, with one bitset for each state."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel, spans
from webbamt.core.structure.scores.base import NO_NODE
from webbamt.core.structure.scores.multinomial import Metric, table_score
from webbamt.core.structure.scores.tallies import Codes

Words = NDArray[np.uint64]
_BLOCK_ROWS = 1 << 15  # the masks of a family then stay in the processor's cache
_MIN_BLOCK_ROWS = 128
"""A smaller run of equal weights would be mostly padding."""
_ROWS_PER_VECTOR = 512
"""The bits of the widest vector register. Blocks are padded to it."""
_MAX_STATES = 32
"""A column with more states gets no bitsets: each state costs a pass over the words."""
_MAX_CELLS = 512
"""It bounds the masks of one family to 2 MB."""
_MAX_PASSES = 1500  # past this, or a quarter of the rows, one pass over the rows themselves is quicker


class Bitsets(NamedTuple):
    """Rows of equal weight, in blocks of words. The rows that fit no block are kept as they are."""

    words: Words
    """[state, word]. The states of a column begin at `first[column]`."""
    first: Ints
    sizes: Ints
    bounds: Ints
    block_weights: Floats
    loose_codes: Codes
    loose_weights: Floats


def pack(codes: Codes, sizes: Ints, weights: Floats) -> Bitsets | None:
    """None if too few rows share their weight for bitsets to pay."""
    runs = [slice(0, len(weights))]
    if weights.min() != weights.max():
        order = np.argsort(weights, kind="stable")
        codes, weights = codes.take(order, axis=1), weights[order]
        edges = np.flatnonzero(np.diff(weights, prepend=-1, append=-1))
        runs = [slice(edges[i], edges[i + 1]) for i in np.flatnonzero(np.diff(edges) >= _MIN_BLOCK_ROWS)]
    loose, blocks = np.ones(len(weights), bool), []
    for run in runs:
        loose[run] = False
        parts = spans(run.stop - run.start, _BLOCK_ROWS)
        blocks += [slice(run.start + part.start, run.start + part.stop) for part in parts]
    if loose.mean() > 0.5:
        return None

    first = np.concatenate([[0], np.cumsum(np.where(sizes > _MAX_STATES, 0, sizes))])
    vectors = [-((block.start - block.stop) // _ROWS_PER_VECTOR) for block in blocks]
    bounds = np.cumsum([0, *vectors]) * (_ROWS_PER_VECTOR // 64)
    words = _aligned(int(first[-1]), int(bounds[-1]))
    octets, states = words.view(np.uint8), np.arange(_MAX_STATES, dtype=codes.dtype)[:, None]
    for column in np.flatnonzero(sizes <= _MAX_STATES):
        for block, start in zip(blocks, 8 * bounds, strict=False):
            bits = np.packbits(codes[column, block] == states[: sizes[column]], axis=1)
            octets[first[column] : first[column + 1], start : start + bits.shape[1]] = bits
    block_weights, rest = weights[[block.start for block in blocks]], np.flatnonzero(loose)
    return Bitsets(words, first, sizes, bounds, block_weights, codes.take(rest, axis=1), weights[rest])


def _aligned(count: int, length: int) -> Words:
    """Zeros that begin on a cache line, so that no vector load straddles two."""
    space = np.zeros(count * length + 8, np.uint64)
    skip = -space.ctypes.data % 64 // 8
    return space[skip : skip + count * length].reshape(count, length)


@intrinsic  # type: ignore[untyped-decorator]
def _popcount(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, given: builder.ctpop(given[0])


@kernel
def _split(bits: Bitsets, family: Ints, start: int, length: int, masks: Words, totals: Ints) -> None:
    """One block's rows in each cell of the family, and their number. Empty cells get no mask."""
    words, count = bits.words, 1
    for w in range(length):
        masks[0, w] = ~np.uint64(0)
    totals[0] = 1
    for column in family:
        size, first = bits.sizes[column], bits.first[column]
        for cell in range(count - 1, -1, -1):
            occupied = totals[cell] > 0
            for state in range(size - 1, -1, -1):
                target, total = cell * size + state, 0
                if occupied and target != cell:
                    for w in range(np.uint64(length)):
                        word = masks[cell, w] & words[first + state, np.uint64(start) + w]
                        masks[target, w] = word
                        total += _popcount(word)
                elif occupied:  # the same in place: told apart so that both loops are vectorised
                    for w in range(np.uint64(length)):
                        masks[cell, w] &= words[first + state, np.uint64(start) + w]
                        total += _popcount(masks[cell, w])
                totals[target] = total
        count *= size


@kernel
def _count(bits: Bitsets, family: Ints, cells: int, extras: Ints, offsets: Ints, masks: Words) -> Floats:
    """The flat table [cell of the family, state] of each extra column, from `offsets[i]` on."""
    words, sizes = bits.words, bits.sizes
    tables, totals = np.zeros(offsets[len(extras)]), np.empty(cells, np.int64)
    for block, weight in enumerate(bits.block_weights):
        start, length = bits.bounds[block], bits.bounds[block + 1] - bits.bounds[block]
        _split(bits, family, start, length, masks, totals)
        for i, extra in enumerate(extras):
            size, first = (offsets[i + 1] - offsets[i]) // cells, bits.first[extra]
            for cell in range(cells):
                rest, at = totals[cell], offsets[i] + cell * size
                for state in range(size - 1):
                    if rest == 0:
                        break
                    count = 0
                    for w in range(np.uint64(length)):
                        count += _popcount(masks[cell, w] & words[first + state, np.uint64(start) + w])
                    tables[at + state] += weight * count
                    rest -= count
                tables[at + size - 1] += weight * rest

    codes, weights = bits.loose_codes, bits.loose_weights
    index = np.zeros(len(weights), np.int64)
    for column in family:
        for row in range(len(index)):
            index[row] = index[row] * sizes[column] + codes[column, row]
    for i, extra in enumerate(extras):
        size = (offsets[i + 1] - offsets[i]) // cells
        for row in range(len(index)):
            tables[offsets[i] + index[row] * size + (codes[extra, row] if size > 1 else 0)] += weights[row]
    return tables


@kernel
def fill_by_bits(
    bits: Bitsets, metric: Metric, children: Ints, parents: Ints, others: Ints, scores: Floats
) -> None:
    """Score the neighbouring families that are small enough, and leave the rest NaN."""
    width, sizes = others.shape[1], bits.sizes
    longest = 0
    for block in range(len(bits.block_weights)):
        longest = max(longest, bits.bounds[block + 1] - bits.bounds[block])
    space = np.empty(_MAX_CELLS * longest + 8, np.uint64)
    skip = -np.int64(space.ctypes.data) % 64 // 8
    masks = space[skip : skip + _MAX_CELLS * longest].reshape(_MAX_CELLS, longest)
    margins, family = np.empty(_MAX_CELLS * _MAX_STATES), np.empty(parents.shape[1] + 1, np.int64)
    extras, places, offsets = (
        np.empty(width, np.int64),
        np.empty(width, np.int64),
        np.zeros(width + 1, np.int64),
    )
    is_parent, most_passes = np.zeros(len(sizes), np.bool_), min(_MAX_PASSES, metric.total / 4)
    for f, child in enumerate(children):
        count = 0
        while count < parents.shape[1] and parents[f, count] != NO_NODE:
            is_parent[parents[f, count]] = True
            count += 1
        for position in range(-1, count):
            dropped = parents[f, position] if position >= 0 else child
            members, cells = 0, 1
            for j in range(count + 1):
                column = parents[f, j] if j < count else child
                if j != position:
                    family[members] = column
                    members += 1
                    cells = min(cells * sizes[column], _MAX_CELLS + 1)
                    cells += _MAX_CELLS * (sizes[column] > _MAX_STATES)
            found = 0
            for i in range(width if cells <= _MAX_CELLS else 0):
                other = others[f, i]
                if other == dropped or (position < 0 and other != NO_NODE and not is_parent[other]):
                    size = 1 if other == dropped else sizes[other]
                    if size <= _MAX_STATES and cells * (size - 1) <= most_passes:
                        extras[found], places[found] = other, i
                        offsets[found + 1] = offsets[found] + cells * size
                        found += 1
            if found:
                tables = _count(bits, family[:members], cells, extras[:found], offsets, masks)
                for i in range(found):
                    table = tables[offsets[i] : offsets[i + 1]]
                    scores[f, places[i]] = table_score(
                        metric, table, sizes[child], len(table) // cells, cells / sizes[child], margins
                    )
        for j in range(count):
            is_parent[parents[f, j]] = False
