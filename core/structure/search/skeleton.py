"""The first phase of PC-stable (Colombo and Maathuis 2014): which pairs no set of other nodes separates."""

import math
from collections.abc import Iterator
from itertools import count, islice

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.progress import Progress, silent
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph
from webbamt.core.structure.independence import IndependenceTest
from webbamt.core.structure.scores.base import NO_NODE

MAX_SEPARATOR = 8
"""The most nodes to condition on. Larger sets leave a test little power."""
MAX_NEIGHBOURS = 20
"""Where not all tests are affordable, an edge must be among so many strongest at one of its ends."""
_BATCH_TESTS = 100_000
"""It bounds the memory of a batch, unless one test of each edge takes more."""


class Skeleton:
    """An undirected graph, with the tests that it rests on. Its arrays are symmetric."""

    def __init__(self, test: IndependenceTest, alpha: float, constraints: ArcConstraints) -> None:
        """All pairs that the constraints let an arc join."""
        self.test, self.log_alpha, self._permitted = test, math.log(alpha), constraints.permitted
        required = arc_matrix(constraints.required)
        self._required = required | required.T
        self.adjacent: Bools = self._permitted | self._permitted.T
        self.log_p: Floats = np.full(required.shape, -np.inf)
        """The greatest of a pair's tests: the lower, the stronger its edge."""
        self.separators = np.full((*required.shape, MAX_SEPARATOR), NO_NODE, np.int16)
        """The set that separates a pair, if its p-value exceeds alpha."""

    def thin(self, budget: float, progress: Progress = silent) -> bool:
        """Remove the edges that a set separates, smaller sets first. False if some size overran `budget`."""
        exhaustive = True
        for size in range(MAX_SEPARATOR + 1):
            progress("Testing for independence", size / (size + 2))
            if not self._separate(size, budget):
                exhaustive, weak = False, self.ranks(self.adjacent) >= MAX_NEIGHBOURS
                self.adjacent &= ~(weak & weak.T) | self._required
        return exhaustive

    def ranks(self, among: Bools) -> Ints:
        """[node, other]: the place of each other node, from 0. Those `among` come first, by strength."""
        return np.argsort(np.argsort(np.where(among, self.log_p, np.inf), kind="stable"))

    def _separate(self, size: int, budget: float) -> bool:
        """Test each edge given `size` possible parents of either end. False if the budget ran out first.

        The candidates are fixed before any edge goes, which is what makes the result ignore the order of
        the tests. The strongest are tried first, since they are the likeliest to separate.
        """
        candidates = self.adjacent & self._permitted.T
        ranks = self.ranks(candidates)
        ranked = np.argsort(ranks)
        x, y = np.nonzero((self.adjacent if size else np.triu(self.adjacent)) & ~self._required)
        choices = candidates.sum(axis=1)[x] - candidates[x, y]
        subsets, batch, spent = _subsets(size), 1, 0.0
        while True:
            places = np.array(list(islice(subsets, batch)), np.int64)
            if not len(places):
                return True
            needed = places.max(axis=1, initial=-1) + 1
            waiting = self.adjacent[x, y] & (choices >= needed[0])
            if not waiting.any():
                return True
            if spent > budget:
                return False
            x, y, choices = x[waiting], y[waiting], choices[waiting]
            edge, subset = np.nonzero(choices[:, None] >= needed)
            a, b, chosen = x[edge], y[edge], places[subset]
            given = ranked[a[:, None], chosen + (chosen >= ranks[a, b, None])]  # passing over the other end
            self._record(a, b, given)
            spent += self.test.cost(a, b, given)
            batch = min(2 * batch, 1 + _BATCH_TESTS // len(x))

    def _record(self, x: Ints, y: Ints, given: Ints) -> None:
        """Run tests. Of several sets that separate a pair, the one with the greatest p-value is kept."""
        log_p = self.test.log_p(x, y, given)
        order = np.argsort(-log_p, kind="stable")
        pairs = np.minimum(x, y) * len(self.adjacent) + np.maximum(x, y)
        best = order[np.unique(pairs[order], return_index=True)[1]]
        best = best[log_p[best] > self.log_p[x[best], y[best]]]
        for pair in ((x[best], y[best]), (y[best], x[best])):
            self.log_p[pair], self.adjacent[pair] = log_p[best], log_p[best] <= self.log_alpha
            self.separators[*pair, : given.shape[1]] = given[best]


def arc_matrix(graph: Graph) -> Bools:
    """[parent, child]: whether the graph has the arc."""
    matrix = np.zeros((len(graph), len(graph)), bool)
    for child, parents in enumerate(graph):
        matrix[list(parents), child] = True
    return matrix


def _subsets(size: int, below: int | None = None) -> Iterator[tuple[int, ...]]:
    """Sets of natural numbers in colexicographic order: all within the first n come before any other."""
    if not size:
        yield ()
        return
    for last in count(size - 1) if below is None else range(size - 1, below):
        yield from ((*rest, last) for rest in _subsets(size - 1, last))
