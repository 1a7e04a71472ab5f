"""Scores of counted states, with numbers cut into quantile bins."""

from copy import copy
from typing import Self

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import parallel_map
from webbamt.core.data.bins import quantile_bins
from webbamt.core.data.table import Table
from webbamt.core.structure.scores.base import KernelScore
from webbamt.core.structure.scores.bitsets import fill_by_bits, pack
from webbamt.core.structure.scores.multinomial import FREEDOM, Metric
from webbamt.core.structure.scores.tallies import Codes, fill_by_rows

_FIXED_STEPS, _TALLY_STEPS, _BITSET_STEPS = 1000, 10, 0.5
"""For `effort`: the steps of any family, and of each row under the two ways of counting."""


class CountScore(KernelScore):
    """A multinomial score, counted by bitsets where that is quicker and otherwise row by row."""

    def __init__(self, codes: Codes, sizes: Ints, weights: Floats, metric: Metric) -> None:
        self.codes, self.sizes, self.weights, self.metric = codes, sizes, weights, metric
        self.total, self.cost = metric.total, (0, len(weights))
        self._bits = pack(codes, sizes, weights)
        self.effort = _FIXED_STEPS + len(weights) * (_TALLY_STEPS if self._bits is None else _BITSET_STEPS)

    @classmethod
    def of(cls, table: Table, kind: int, weight: float = 0.0, bins: int = 1) -> Self:
        """`weight` is the penalty for each parameter. With one bin, numbers play no part."""
        sizes = np.array([column.size or 1 for column in table.schema])
        codes = np.zeros(table.cells.shape, np.uint16 if sizes.max() <= 1 << 16 else np.uint32)

        def cut(node: int) -> None:
            absent = table.schema[node].absent
            codes[node], sizes[node] = quantile_bins(table.cells[node], table.weights, bins, absent)

        for node, column in enumerate(table.schema):
            if column.categorical:
                codes[node] = table.cells[node]
        if bins > 1:
            parallel_map(cut, [node for node, column in enumerate(table.schema) if not column.categorical])
        return cls(codes, sizes, table.weights, Metric(kind, weight, table.total))

    def degrees_of_freedom(self, children: Ints, joining: Ints, parents: Ints) -> Floats:
        """Of a G-test of one more parent in each family, without the states that a configuration lacks."""
        counter = copy(self)
        counter.metric = self.metric._replace(kind=FREEDOM)
        return counter.neighbour_scores(children, parents, joining[:, None].copy())[:, 0]

    def _fill(self, children: Ints, parents: Ints, others: Ints, scores: Floats) -> None:
        if self._bits is not None:
            fill_by_bits(self._bits, self.metric, children, parents, others, scores)
        if np.isnan(scores).any():
            fill_by_rows(self.codes, self.sizes, self.weights, self.metric, children, parents, others, scores)
