"""Small tables from known graphs, and plain references for scores and searches."""

import math
from collections import Counter
from graphlib import CycleError
from itertools import permutations, product

import numpy as np

from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import arcs, from_arcs, topological_order
from webbamt.core.structure import find_graph


def table_of(cells, sizes, weights=None):
    """Columns named A, B, C and so on. A size of 0 is a number."""
    schema = tuple(
        Column(
            name=chr(65 + j), kind="categorical" if size else "numeric", states=tuple(map(str, range(size)))
        )
        for j, size in enumerate(sizes)
    )
    table = Table.of(schema, np.array(cells, float))
    return table if weights is None else table.reweighted(np.array(weights, float))


def drawn(graph, sizes, rows, seed=0):
    """Rows in which each node depends clearly on all its parents, which come earlier."""
    random, cells = np.random.default_rng(seed), []
    for parents, size in zip(graph, sizes, strict=True):
        signal = sum(
            random.uniform(0.7, 1.1) * (cells[p] - cells[p].mean()) / cells[p].std() for p in parents
        )
        values = signal + random.normal(size=rows)
        cuts = np.quantile(values, np.linspace(0, 1, size + 1)[1:-1])
        cells.append(np.searchsorted(cuts, values) if size else values)
    return table_of(cells, sizes)


def random_graph(size, seed, most=2):
    random = np.random.default_rng(seed)
    counts = [min(node, random.integers(most + 1)) for node in range(size)]
    return tuple(
        tuple(sorted(random.permutation(node)[:count].tolist())) for node, count in enumerate(counts)
    )


def learned(table, **settings):
    options = LearnOptions(**settings)
    return find_graph(table, options, ArcConstraints.of(table.schema, options)).graph


def acyclic(graph):
    try:
        topological_order(graph)
    except CycleError:
        return False
    return True


def neighbours(graph):
    """Every acyclic graph that is one addition, removal or reversal away."""
    present = set(arcs(graph))
    changes = [present ^ {arc} for arc in permutations(range(len(graph)), 2)]
    changes += [present ^ {(a, b), (b, a)} for a, b in sorted(present)]
    return list(filter(acyclic, (from_arcs(len(graph), pairs) for pairs in changes)))


def orientations(graph):
    """Every acyclic graph with the same skeleton."""
    ways = product(*(((a, b), (b, a)) for a, b in arcs(graph)))
    return list(filter(acyclic, (from_arcs(len(graph), pairs) for pairs in ways)))


def count_score(table, child, parents, name):
    """A family of labels, scored straight from the textbook formula."""
    cells, margins = Counter(), Counter()
    for row, weight in zip(table.cells.T.tolist(), table.weights.tolist(), strict=True):
        given = tuple(row[parent] for parent in parents)
        cells[given, row[child]] += weight
        margins[given] += weight
    states, configurations = table.schema[child].size, math.prod(table.schema[p].size for p in parents)
    if name in ("k2", "bdeu"):
        prior = 1 if name == "k2" else 1 / (states * configurations)
        fit = sum(math.lgamma(count + prior) - math.lgamma(prior) for count in cells.values())
        return fit - sum(
            math.lgamma(n + states * prior) - math.lgamma(states * prior) for n in margins.values()
        )
    fit = sum(count * math.log(count / margins[given]) for (given, _), count in cells.items() if count)
    return fit - penalty(table, name) * configurations * (states - 1)


def penalty(table, name):
    return {"bic": math.log(table.total) / 2, "aic": 1, "mi": 0}[name]
