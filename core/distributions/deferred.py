"""A categorical prediction whose probabilities are computed only when, and as far as, they are needed."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import spans
from webbamt.core.distributions.prediction import Categorical

BLOCK_CELLS = 1 << 20
"""The probabilities held at once: 8 MB."""


class Deferred(Categorical):
    """Row i has the probabilities `compute(keys)[i]`. Draws and densities hold one block of rows at a time.

    With thousands of states, the probabilities of a whole batch would take gigabytes.
    """

    def __init__(self, compute: Callable[[Ints], Floats], keys: Ints, states: int) -> None:
        self.compute, self.keys, self.states = compute, keys, states

    @cached_property
    def table(self) -> Floats:
        return self.compute(self.keys)

    @cached_property
    def index(self) -> Ints:
        return np.arange(len(self.keys))

    @property
    def probabilities(self) -> Floats:
        return self.compute(self.keys)

    def take(self, rows: Ints) -> "Deferred":
        return Deferred(self.compute, self.keys[rows], self.states)

    def log_probability(self, cells: Floats) -> Floats:
        return self._by_block(lambda block, rows: block.log_probability(cells[rows]))

    def draw(self, uniforms: Floats) -> Floats:
        return self._by_block(lambda block, rows: block.draw(uniforms[rows]))

    def below(self, cells: Floats) -> Floats:
        return self._by_block(lambda block, rows: block.below(cells[rows]))

    def within(self, allowed: Floats) -> Floats:
        return self._by_block(lambda block, rows: block.within(allowed))

    def draw_within(self, uniforms: Floats, allowed: Floats) -> Floats:
        return self._by_block(lambda block, rows: block.draw_within(uniforms[rows], allowed))

    def _by_block(self, function: Callable[[Categorical, slice], Floats]) -> Floats:
        """Joins what `function` gives for each block: a dense prediction, and the rows that it is for."""
        out = np.empty(len(self.keys))
        for rows in spans(len(out), max(BLOCK_CELLS // self.states, 1)):
            distinct, index = np.unique(self.keys[rows], return_inverse=True)
            out[rows] = function(Categorical(self.compute(distinct), index), rows)
        return out


def by_row(compute: Callable[[Ints], Floats], rows: int, states: int) -> Categorical:
    """The prediction in which the numbered rows have the probabilities that `compute` gives."""
    deferred = Deferred(compute, np.arange(rows), states)
    return deferred if rows * states > BLOCK_CELLS else Categorical.by_row(deferred.probabilities)
