"""The exact E-step of a network of tables: expected counts, with no completions ever stored."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import LOG_TINY, Bools, Floats, Ints, log
from webbamt.core.base.compute import kernel, parallel_map
from webbamt.core.data.table import Table
from webbamt.core.distributions.prediction import Categorical
from webbamt.core.inference.exact.discrete import network_tree, state_grid
from webbamt.core.inference.exact.junction_tree import JunctionTree
from webbamt.core.inference.exact.propagation import CliqueLayout, add_margin, calibrate_row, load, softmax
from webbamt.core.inference.sampled.dispatch import batch_spans
from webbamt.core.inference.sampled.groups import OBSERVED, Groups, flat_lists
from webbamt.core.network import Network

_TABLE_CELLS = 1 << 22
"""The most cells of all tables together, since each task holds a copy of the counts: 32 MB."""
_MAX_STEPS = 1 << 16
"""The most look-ups that one row may take by enumeration."""
_PIECE_ROWS = 2048
"""Rows in one unit of work, so that a table of some thousands already uses several threads."""
_SHARES = 16
"""The number of tasks. It is fixed, so that sums do not depend on the threads."""
_STEPS_PER_NODE = 64
"""The junction tree's fixed cost for each node of a row, in look-ups."""


class _Families(NamedTuple):
    """With all tables end to end, node n's cell is `offsets[n] + Σ strides[j] · state(members[j])`."""

    offsets: Ints
    starts: Ints
    members: Ints
    strides: Ints
    sizes: Ints


class _Piece(NamedTuple):
    """Groups to enumerate. Group g touches the families of `nodes[starts[g]:starts[g + 1]]`.

    `bases` holds their cells with every blank at its first state, and `blank` says which nodes are blank.
    """

    starts: Ints
    nodes: Ints
    bases: Ints
    blank: Bools
    weights: Floats


@dataclass(frozen=True, eq=False)
class ExpectedCounts:
    """An E-step prepared for one table and graph. Blanks are summed out by group, or by junction tree."""

    families: _Families
    observed_counts: Floats
    pieces: list[_Piece]
    tree: JunctionTree | None
    tree_rows: list[Table]
    grids: list[Floats]

    @classmethod
    def of(cls, network: Network, table: Table) -> "ExpectedCounts | None":
        """None unless every node is a table, and every row can be summed within the budget."""
        sizes = [column.size for column in network.schema]
        scopes = tuple((*parents, node) for node, parents in enumerate(network.graph))
        cells = [math.prod(sizes[member] for member in scope) for scope in scopes]
        if not all(model.as_table() for model in network.conditionals) or sum(cells) > _TABLE_CELLS:
            return None
        strides = [math.prod(sizes[m] for m in scope[j + 1 :]) for scope in scopes for j in range(len(scope))]
        families = _Families(np.cumsum([0, *cells]), *flat_lists(scopes), np.array(strides), np.array(sizes))
        tree = network_tree(network)
        most = _MAX_STEPS if tree is None else 2 * tree.cells + _STEPS_PER_NODE * len(sizes)
        observed_counts, pieces, tree_rows = np.zeros(sum(cells)), [], []
        for span in batch_spans(network, table.rows, _PIECE_ROWS):
            rows = table.take(np.arange(span.start, span.stop))
            groups = Groups.of(network, rows.cells, wanted=np.ones((1, 1), bool))
            touched = np.bincount(groups.group_of[groups.group_of >= 0], minlength=len(groups.rows))
            hard = np.bincount(groups.rows, groups.configurations * touched, rows.rows) > most
            if hard.any():
                if tree is None:
                    return None
                tree_rows.append(rows.take(hard))
            bases = _bases(families, rows.cells)
            whole = (groups.group_of == OBSERVED) & ~hard
            np.add.at(observed_counts, bases[whole], np.broadcast_to(rows.weights, whole.shape)[whole])
            nodes, where = np.nonzero((groups.group_of >= 0) & ~hard)
            order = groups.group_of[nodes, where].argsort(kind="stable")
            at, kept = (nodes[order], where[order]), ~hard[groups.rows]
            starts = np.concatenate([[0], np.cumsum(touched[kept])])
            pieces.append(
                _Piece(starts, at[0], bases[at], groups.slots[at] >= 0, rows.weights[groups.rows[kept]])
            )
        grids = [
            state_grid(network, parents, {}, slice(0, count // size))
            for parents, count, size in zip(network.graph, cells, sizes, strict=True)
        ]
        return cls(families, observed_counts, pieces, tree, tree_rows, grids)

    def expected_counts(self, network: Network) -> tuple[list[Floats], float]:
        """Counts shaped like each node's `probabilities`, and the log-likelihood, under new tables.

        The graph must be the same. A group of blanks that is impossible adds no counts.
        """
        predictions = [
            model.predict(grid) for model, grid in zip(network.conditionals, self.grids, strict=True)
        ]
        tables = [prediction for prediction in predictions if isinstance(prediction, Categorical)]
        log_factors = log(np.concatenate([table.probabilities.ravel() for table in tables]))
        loaded = load(self.tree.layout, log_factors) if self.tree and self.tree_rows else np.empty(0)

        def count(work: list[_Piece | Table]) -> tuple[Floats, float]:
            counts, total = np.zeros(len(log_factors)), 0.0
            for item in work:
                if isinstance(item, _Piece):
                    total += _enumerate(self.families, item, log_factors, counts)
                elif self.tree:
                    total += _propagate(self.tree.layout, loaded, item.cells, item.weights, counts)
            return counts, total

        work: list[_Piece | Table] = [*self.tree_rows, *self.pieces]
        results = parallel_map(count, [work[first::_SHARES] for first in range(min(len(work), _SHARES))])
        counts = sum((counts for counts, _ in results), self.observed_counts)
        log_likelihood = float(self.observed_counts @ np.maximum(log_factors, LOG_TINY))
        by_node = []
        for table, flat in zip(tables, np.split(counts, self.families.offsets[1:-1]), strict=True):
            rows = np.zeros_like(table.table)
            rows[table.index] = flat.reshape(len(table.index), -1)
            by_node.append(rows[:-1])  # the last row is the pooled one, for configurations never seen
        return by_node, log_likelihood + sum(total for _, total in results)


@kernel
def _bases(families: _Families, cells: Floats) -> Ints:
    out = np.empty(cells.shape, np.int64)
    for node in range(len(cells)):
        for row in range(cells.shape[1]):
            place = families.offsets[node]
            for j in range(families.starts[node], families.starts[node + 1]):
                cell = cells[families.members[j], row]
                place += 0 if math.isnan(cell) else families.strides[j] * int(cell)
            out[node, row] = place
    return out


@kernel
def _enumerate(families: _Families, piece: _Piece, log_factors: Floats, counts: Floats) -> float:
    """For each group, find every configuration's cell in each family, multiply, normalise and add up."""
    nodes, most = len(families.sizes), 0
    blanks, moves = np.empty(nodes, np.int64), np.zeros(nodes, np.int64)
    places, products, total = np.empty(most, np.int64), np.empty(most), 0.0
    for group in range(len(piece.weights)):
        first, stop = piece.starts[group], piece.starts[group + 1]
        size, count = 0, 1
        for f in range(first, stop):
            if piece.blank[f]:
                blanks[size], size, count = piece.nodes[f], size + 1, count * families.sizes[piece.nodes[f]]
        if count * (stop - first) > most:
            most = 2 * count * (stop - first)
            places, products = np.empty(most, np.int64), np.empty(most)
        for c in range(count):
            products[c] = 0
        for f in range(first, stop):
            node, here, filled = piece.nodes[f], (f - first) * count, 1
            for j in range(families.starts[node], families.starts[node + 1]):
                moves[families.members[j]] = families.strides[j]
            places[here] = piece.bases[f]
            for b in range(size):
                for c in range(here + filled, here + filled * families.sizes[blanks[b]]):
                    places[c] = places[c - filled] + moves[blanks[b]]
                filled *= families.sizes[blanks[b]]
            for j in range(families.starts[node], families.starts[node + 1]):
                moves[families.members[j]] = 0
            for c in range(count):
                products[c] += log_factors[places[here + c]]
        log_mass = softmax(products[:count])
        total += piece.weights[group] * (log_mass if log_mass > -math.inf else LOG_TINY)
        for f in range(stop - first):
            for c in range(count):
                counts[places[f * count + c]] += piece.weights[group] * products[c]
    return total


@kernel
def _propagate(layout: CliqueLayout, loaded: Floats, cells: Floats, weights: Floats, counts: Floats) -> float:
    total = 0.0
    for row in range(len(weights)):
        cliques, log_mass = calibrate_row(layout, loaded, cells, row)
        total += weights[row] * (log_mass if log_mass > -math.inf else LOG_TINY)
        for f in range(len(layout.factor_links) if log_mass > -math.inf else 0):
            add_margin(
                cliques,
                layout.factor_links[f],
                layout.maps,
                weights[row],
                counts[layout.factor_starts[f] :],
            )
    return total
