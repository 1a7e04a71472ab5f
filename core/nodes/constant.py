"""A node with one possible value: a constant column, or the target of an intervention."""

from typing import Any, ClassVar, Self

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.errors import require
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions.prediction import Categorical, Mixture, Prediction
from webbamt.core.distributions.scale import Scale
from webbamt.core.nodes.base import Conditional


class Constant(Conditional):
    name: ClassVar[str] = "constant"
    deterministic: ClassVar[bool] = True

    cell: float
    states: int
    scale: Scale

    @classmethod
    def at(cls, column: Column, cell: float) -> Self:
        return cls(cell=cell, states=column.size, scale=Scale.of(column))

    @classmethod
    def fit(cls, family: Table, options: LearnOptions) -> Self:
        return cls.at(family.schema[0], family.cells[0, family.weights.argmax()])

    def predict(self, parents: Floats) -> Prediction:
        rows = parents.shape[1]
        if self.states:
            return Categorical(np.eye(1, self.states, int(self.cell)), np.zeros(rows, np.int64))
        return Mixture(np.ones((rows, 1)), np.full((rows, 1), self.cell), np.zeros((rows, 1)), self.scale)

    def evaluate(self, parents: Floats) -> Floats:
        return np.full(parents.shape[1], self.cell)

    @property
    def parameter_count(self) -> int:
        return 0

    def describe(self, child: Column, parents: Schema) -> dict[str, Any]:
        return {"value": child.states[int(self.cell)] if self.states else self.cell}

    def check(self, child: Column, parents: Schema) -> None:
        require(self.states == child.size, "the number of states differs from the column's")
        require(not self.states or self.cell in range(self.states), "the constant is not one of the states")
