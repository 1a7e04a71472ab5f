"""Where EM starts: a first guess at every blank, and the network that fits it."""

from dataclasses import replace

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.data.clustering import kmeans_plus_plus
from webbamt.core.data.table import Table
from webbamt.core.graph.dag import children
from webbamt.core.learning.em.parameters import m_step
from webbamt.core.learning.knowledge import GivenTable, Knowledge
from webbamt.core.network import Network
from webbamt.core.nodes import Tabular

STRAY_SHARE = 0.2
"""The weight that a row's first guess leaves to the other hidden states, so that none is ruled out."""
_STRAY_ROWS = (200, 5000)
"""The rows that carry that weight: enough to reach every state, and few beside a large table."""


def initial_network(table: Table, knowledge: Knowledge, attempt: int) -> Network:
    """Attempt 0 takes the user's starting tables. Each attempt has a random start of its own."""
    random = np.random.default_rng([knowledge.options.seed, attempt])
    graph = knowledge.constraints.start
    guess = _hot_deck(table, random)
    below = children(graph)
    for node in knowledge.hidden:
        neighbours = [j for j in (*below[node], *graph[node]) if j < node]
        guess = _with_clusters(
            guess, node, _clusters(guess, neighbours, table.schema[node].size, random), random
        )
    network = m_step(guess, graph, knowledge)
    conditionals = list(network.conditionals)
    for node, given in knowledge.initial.items() if attempt == 0 else ():
        conditionals[node] = _widened(given, network, node)
    return replace(network, conditionals=tuple(conditionals))


def _hot_deck(table: Table, random: np.random.Generator) -> Table:
    """Hot-deck imputation: each blank takes the cell of a random row that has one."""
    cells = table.cells.copy()
    for column, row, blank in zip(table.schema, cells, table.missing, strict=True):
        weights = table.weights * ~blank
        if not weights.any():
            row[:] = column.lower or 0
        elif blank.any():
            row[blank] = random.choice(row, np.count_nonzero(blank), p=weights / weights.sum())
    return replace(table, cells=cells)


def _clusters(table: Table, columns: list[int], count: int, random: np.random.Generator) -> Ints:
    """Each row's k-means++ cluster. Random states would start EM near a saddle point, where it is slow."""

    def distances(row: int) -> Floats:
        total = np.zeros(table.rows)
        for j in columns:
            gaps = table.cells[j] - table.cells[j, row]
            total += gaps != 0 if table.schema[j].categorical else gaps**2 / (2 * table.cells[j].var() or 1)
        return total + 1e-6 * random.random(table.rows)  # so that ties fall at random

    return kmeans_plus_plus(distances, table.weights, count, random)[1]


def _with_clusters(table: Table, node: int, states: Ints, random: np.random.Generator) -> Table:
    """Each row in its cluster's state, and a lighter copy of some rows in a random state."""
    strays = random.choice(table.rows, np.clip(table.rows, *_STRAY_ROWS), p=table.weights / table.total)
    rows = np.append(np.arange(table.rows), strays)
    both = table.take(rows)
    both.cells[node] = np.append(states, random.integers(table.schema[node].size, size=len(strays)))
    stray_weights = np.full(len(strays), STRAY_SHARE * table.total / len(strays))
    return both.reweighted(np.append(table.weights * (1 - STRAY_SHARE), stray_weights))


def _widened(given: GivenTable, network: Network, node: int) -> Tabular:
    """The user's table, repeated over the parents that it does not mention."""
    sizes = [column.size for column in (*network.parent_columns(node), network.schema[node])]
    others = [axis for axis, parent in enumerate(network.graph[node]) if parent not in given.parents]
    return Tabular.dense(np.broadcast_to(np.expand_dims(given.probabilities, others), sizes).copy())
