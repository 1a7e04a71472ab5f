"""Weighted rows of coded cells: what every learner reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.randomness import subsample
from webbamt.core.data.schema import Schema


@dataclass(frozen=True, eq=False)
class Table:
    """`cells[column, row]` holds a state's code, a number, or NaN for an unknown cell. Never written to.

    A row counts `weights[row]` times. Completions of one incomplete row share their `origins` entry, and
    the rows of one person their `people` entry, so that a split keeps them on one side.
    """

    schema: Schema
    cells: Floats
    weights: Floats
    origins: Ints
    people: Ints
    keys: Mapping[str, Ints] = field(default_factory=dict)
    """For each column that the reader left out or pooled, a number for each row, equal where it was."""

    @classmethod
    def of(cls, schema: Schema, cells: Floats) -> "Table":
        """Rows that count once each, and are each another person's."""
        cells = np.ascontiguousarray(cells, np.float64)
        numbers = np.arange(cells.shape[1])
        return cls(schema, cells, np.ones(len(numbers)), numbers, numbers)

    @property
    def rows(self) -> int:
        return len(self.weights)

    @cached_property
    def total(self) -> float:
        """The sample size: the sum of the weights."""
        return float(self.weights.sum())

    @cached_property
    def missing(self) -> Bools:
        return np.isnan(self.cells)

    @cached_property
    def headcount(self) -> int:
        return int(np.count_nonzero(np.bincount(self.people)))

    def select(self, columns: Sequence[int]) -> "Table":
        """The same rows, with only these columns, in this order."""
        schema = tuple(self.schema[column] for column in columns)
        return replace(self, schema=schema, cells=self.cells[list(columns)])

    def take(self, rows: Ints | Bools) -> "Table":
        """The rows that an index or a mask picks."""
        index = np.flatnonzero(rows) if rows.dtype == bool else rows
        cells, keys = self.cells.take(index, axis=1), {name: key[index] for name, key in self.keys.items()}
        return Table(self.schema, cells, self.weights[index], self.origins[index], self.people[index], keys)

    def reweighted(self, weights: Floats) -> "Table":
        return replace(self, weights=weights)

    def subsample(self, rows: int, seed: int) -> "Table":
        """About so many random rows, or the table itself if it has no more. Completions stay together."""
        return self.take(subsample(self.origins, rows, seed)) if self.rows > rows else self

    def without_zero_weights(self) -> "Table":
        return self if self.weights.all() else self.take(self.weights > 0)
