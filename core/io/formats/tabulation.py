"""Any network as discrete tables, with its numbers in bins."""

import math
from dataclasses import replace

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import parallel_map, spans
from webbamt.core.base.errors import InputError
from webbamt.core.inference import sample
from webbamt.core.io.formats.catalog import MAX_EXPORTED_CELLS, MAX_TABLE_CELLS
from webbamt.core.io.formats.discrete import Node, listed
from webbamt.core.io.formats.discretisation import Bins
from webbamt.core.network import Network

BINS = 10
"""Of a number. Each further bin multiplies the size of its children's tables."""
_HANDY_CELLS, _HANDY_BINS = 50_000, 5
"""Other programs take minutes to read tables near the limit, so those above this size give up some bins."""
_DRAWN_CELLS, _DRAWN_ROWS = 5_000_000, (2000, 20_000)
"""The sample that places the bins and weights the parents: about 40 MB, within these numbers of rows."""
_TYPICAL_ROWS = 20_000
"""The points at which one table's model is evaluated, shared among its configurations."""
_MAX_TYPICAL = 16
"""Points in each configuration. Drawn rows outweigh them wherever it matters."""
_PREDICTED_ROWS = 1 << 15
"""Rows in one prediction, which bounds its memory."""


def tabulate(
    network: Network, max_table: int = MAX_TABLE_CELLS, max_total: int = MAX_EXPORTED_CELLS
) -> tuple[list[Node], list[str]]:
    """The nodes, and notes on what the tables cannot hold. The same network always gives the same tables."""
    schema = network.schema
    if all(column.categorical for column in schema):
        drawn = np.empty((len(schema), 0))
    else:
        rows = int(np.clip(_DRAWN_CELLS // len(schema), *_DRAWN_ROWS))
        drawn = np.hstack(list(sample(network, rows, seed=0, blanks=False)))
    bins = [Bins(column, cells, BINS) for column, cells in zip(schema, drawn, strict=True)]
    _coarsen(network, bins, _HANDY_BINS, _HANDY_CELLS, max_total)
    sizes = _coarsen(network, bins, 2, max_table, max_total)
    if max(sizes) > max_table or sum(sizes) > max_total:
        raise _too_large(network, sizes.index(max(sizes)), max(sizes), max_table, max_total)
    tables = parallel_map(lambda node: _table(network, node, bins, drawn), range(len(schema)))
    nodes = [
        Node(column.name, own.states, tuple(schema[parent].name for parent in parents), table)
        for column, own, parents, table in zip(schema, bins, network.graph, tables, strict=True)
    ]
    return nodes, _notes(network, bins)


def _coarsen(network: Network, bins: list[Bins], fewest: int, max_table: int, max_total: int) -> list[int]:
    """Take a bin from the finest number of the largest table until all fit, or none can be taken.

    Gives the entries of each table.
    """
    families = [(*parents, node) for node, parents in enumerate(network.graph)]

    def cells(node: int) -> int:
        return math.prod(bins[member].size for member in families[node])

    def divisible(node: int) -> list[int]:
        return [at for at in families[node] if not bins[at].column.categorical and bins[at].count > fewest]

    sizes = [cells(node) for node in range(len(families))]
    waiting = {node for node in range(len(families)) if divisible(node)}
    while waiting:
        node = max(waiting, key=sizes.__getitem__)
        if sizes[node] <= max_table and sum(sizes) <= max_total:
            break
        member = max(divisible(node), key=lambda at: bins[at].size)
        bins[member] = replace(bins[member], count=bins[member].count - 1)
        for changed in (member, *network.children[member]):
            sizes[changed] = cells(changed)
            if not divisible(changed):
                waiting.discard(changed)
    return sizes


def _too_large(network: Network, node: int, cells: int, max_table: int, max_total: int) -> InputError:
    size = f"{cells:,}" if cells < 10**15 else f"over 10^{int(math.log10(cells))}"
    limit = f"{max_table:,} for one table" if cells > max_table else f"{max_total:,} for all tables together"
    return InputError(
        f"The table of {network.schema[node].name!r}, with its {len(network.graph[node])} parents, "
        f"would have {size} entries even with the coarsest bins, and the limit is {limit}. "
        "Learn again with a max_parents of about 3, or export as JSON."
    )


def _table(network: Network, node: int, bins: list[Bins], drawn: Floats) -> Floats:
    """P(state | parents' states): the node's prediction, averaged over where its parents lie in their bins.

    Drawn rows give that average with the parents' true dependence on each other. Typical values of the bins
    count as one more row, and so stand in for the configurations that were never drawn.
    """
    own, parents = bins[node], [bins[parent] for parent in network.graph[node]]
    shape = tuple(parent.size for parent in parents)
    count, binned = math.prod(shape), not all(parent.column.categorical for parent in parents)
    points = min(max(_TYPICAL_ROWS // count, 1), _MAX_TYPICAL) if binned else 1
    shuffler = np.random.default_rng(0)
    typical = [parent.typical((shuffler.permutation(points) + 0.5) / points) for parent in parents]
    table = np.empty((count, own.size))
    for span in spans(count, _PREDICTED_ROWS // points):
        codes = np.unravel_index(np.arange(span.start, span.stop), shape or (1,))
        cells = np.empty((len(parents), (span.stop - span.start) * points))
        for at, values in enumerate(typical):
            cells[at] = values[codes[at]].ravel()
        probabilities = own.probabilities(network.conditionals[node].predict(cells))
        table[span] = probabilities.reshape(-1, points, own.size).mean(axis=1)
    if binned:
        configurations = np.ravel_multi_index([parent.codes for parent in parents], shape)
        np.add.at(table, configurations, own.probabilities(network.predict(node, drawn)))
    sums = table.sum(axis=1, keepdims=True)
    return np.where(abs(sums - 1) > 1e-12, table / sums, table).reshape(*shape, own.size)


def _notes(network: Network, bins: list[Bins]) -> list[str]:
    numbers = [own.column.name for own in bins if not own.column.categorical]
    coarse = [own.column.name for own in bins if own.count < BINS]
    notes = {
        f"Numbers are exported in about {BINS} bins of equal probability, so answers are approximate: "
        f"{listed(numbers)}. JSON keeps the exact model.": numbers,
        f"These have fewer bins, to keep the tables small enough: {listed(coarse)}.": coarse,
        "The format cannot say where the source had blanks, so its samples have none.": network.missingness,
    }
    return [note for note, applies in notes.items() if applies]
