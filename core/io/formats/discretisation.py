"""Discretising one column for export."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.data.bins import cut_points
from webbamt.core.data.schema import NOT_APPLICABLE, Column
from webbamt.core.data.values import from_cell, number_text
from webbamt.core.distributions.prediction import Categorical, Prediction
from webbamt.core.distributions.scale import rounded

_POINT_DRAWS = 100
"""A bin is named by one value if at least this many draws fall in it and all are equal."""


@dataclass(frozen=True, eq=False)
class Bins:
    """A categorical column keeps its states. A number has a state up to each of `cuts`, one above them,
    and last one for "not applicable" if it can be. `drawn` holds cells of the column, drawn from the network.
    """

    column: Column
    drawn: Floats
    count: int

    @cached_property
    def _values(self) -> Floats:
        return np.sort(self.drawn[self.drawn != self.column.absent])

    @cached_property
    def cuts(self) -> Floats:
        return cut_points(self._values, self.count, self.column.step)

    @property
    def size(self) -> int:
        return self.column.size or len(self.cuts) + 1 + (self.column.absent is not None)

    def codes(self, cells: Floats) -> Ints:
        """The state of each cell."""
        if self.column.categorical:
            return cells.astype(np.int64)
        return np.where(cells == self.column.absent, self.size - 1, self.cuts.searchsorted(cells))

    def typical(self, levels: Floats) -> Floats:
        """[state, level]: the cell at each quantile level within each state."""
        if self.column.categorical:
            return np.add.outer(np.arange(self.size), 0 * levels)
        values = self._values if len(self._values) else np.array([self.column.lower or 0.0])
        ends = np.array([0, *values.searchsorted(self.cuts, side="right"), len(values)])
        cells = values[ends[:-1, None] + (np.diff(ends)[:, None] * levels).astype(np.int64)]
        return cells if self.column.absent is None else np.vstack([cells, self.column.absent + 0 * levels])

    def probabilities(self, prediction: Prediction) -> Floats:
        """[row, state]."""
        if isinstance(prediction, Categorical):
            return prediction.probabilities
        # The margin keeps a computed point mass, such as 0.1 + 0.2, in the bin of its rounded value.
        below = [np.exp(prediction.log_between(-np.inf, cut + 0.49 * self.column.step)) for cut in self.cuts]
        applies = np.exp(prediction.log_between(-np.inf, np.inf))
        totals = [*below, applies] + [np.ones_like(applies)] * (self.column.absent is not None)
        shares = np.diff(totals, axis=0, prepend=0).T
        return np.where(shares > 1e-15, shares, 0.0)

    @property
    def states(self) -> tuple[str, ...]:
        if self.column.categorical:
            return self.column.states
        ends = [-math.inf, *self.cuts.tolist(), math.inf]
        labels = [self._label(ends[at], ends[at + 1]) for at in range(len(ends) - 1)]
        if len(set(labels)) < len(labels):  # times that differ by less than they can be written with
            labels = [f"{label} ({number})" for number, label in enumerate(labels, 1)]
        return (*labels, *[NOT_APPLICABLE] * (self.column.absent is not None))

    def _label(self, low: float, high: float) -> str:
        """For the values above `low`, up to and with `high`."""
        step = self.column.step
        start, stop = self._values.searchsorted([low, high], side="right")
        if stop > start and self._values[start] == self._values[stop - 1] and stop - start >= _POINT_DRAWS:
            return self._text(self._values[start])
        if high == math.inf:
            return "any value" if low == -math.inf else f"> {self._text(low)}"
        top = self._text(high)
        if not step and len(self._text(after := math.nextafter(high, math.inf))) < len(top) - 5:
            top = f"< {self._text(after)}"
        if low == -math.inf:
            return top if top.startswith("<") else f"<= {top}"
        bottom = self._text(rounded(low + step, step))
        return top if bottom == top else f"{bottom} to {top}"

    def _text(self, cell: float) -> str:
        return str(from_cell(self.column, cell)) if self.column.clock else number_text(cell)
