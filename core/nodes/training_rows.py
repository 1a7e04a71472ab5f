"""An unweighted resample of a table, for models that learn from minibatches or folds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.randomness import uniforms, unit_uniforms
from webbamt.core.data.schema import Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions.empirical import EmpiricalDistribution

MAX_ROWS = 50_000
"""It bounds the time of training, which further rows improve little."""
HELD_SHARE, MAX_HELD = 0.15, 3000
"""The validation rows: enough to stop training and compare models, and quick to score."""


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """`cells[column, row]`, in random order, and the `origins` of the table's rows that they copy."""

    schema: Schema
    cells: Floats
    origins: Ints

    @classmethod
    def of(cls, table: Table, seed: int, most: int = MAX_ROWS) -> Self:
        """Stratified resampling: a row of weight 3 comes three times, an incomplete row as one completion.

        So no two rows stem from one observation, and a split leaks nothing.
        """
        count = min(max(round(table.total), 1), most)
        order = np.argsort(unit_uniforms(table.origins, seed), kind="stable")
        marks = (np.arange(count) + uniforms(seed, -2, 0, count).clip(1e-6, 1 - 1e-6)) * (table.total / count)
        chosen = order.take(np.searchsorted(np.cumsum(table.weights[order]), marks), mode="clip")
        chosen = np.random.default_rng(seed).permutation(chosen)
        return cls(table.schema, table.cells.take(chosen, axis=1), table.origins[chosen])

    @property
    def count(self) -> int:
        return int(self.cells.shape[1])

    @cached_property
    def empirical(self) -> list[EmpiricalDistribution]:
        return list(map(EmpiricalDistribution, self.schema, self.cells))

    @cached_property
    def held(self) -> Ints:
        """The validation rows."""
        return np.arange(min(max(round(HELD_SHARE * self.count), 1), MAX_HELD))

    @cached_property
    def fitted(self) -> Ints:
        """The training rows."""
        return np.arange(min(len(self.held), self.count - 1), self.count)
