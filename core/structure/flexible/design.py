"""A family's design matrix, the interactions that may extend it, and what a fit to it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.base.singles import Singles
from webbamt.core.structure.flexible.features import Features
from webbamt.core.structure.flexible.regression import Regression, evidence_of

CURVE_COST, INTERACTION_COST = 1.5, 3.0
"""The log prior odds against a parent's curve, and against an interaction."""
MAX_INTERACTIONS = 4
"""In one family. Each can cost as much time as several parents."""


class Fit(NamedTuple):
    """`evidence` and `rows` are log-likelihoods less those of the child's own distribution."""

    evidence: float
    rows: Floats
    residuals: Singles
    """[output, row], with variance 1: contrasts of a label's errors; or a number's errors, and their sizes
    or its hurdle's errors."""
    regression: Regression | None
    """That of a number's mean or of a label's logits."""


@dataclass(frozen=True, eq=False)
class Design:
    """`matrix[feature, row]`, each feature's block, and the log prior odds against each block.

    Parent i has the blocks 2i, which is linear, and 2i + 1. Interactions of the parents' `factors` follow.
    """

    matrix: NDArray[np.floating[Any]]
    gram: Floats
    blocks: Ints
    costs: Floats
    factors: Sequence[Floats]

    @classmethod
    def of(cls, features: Features, parents: Sequence[int], dtype: type[np.floating[Any]]) -> Self:
        places, variables = features.places(parents), [features.variables[p] for p in parents]
        sizes = [len(block) for variable in variables for block in (variable.linear, variable.curves)]
        return cls(
            features.matrix[places].astype(dtype, copy=False),
            features.gram[places[:, None], places],
            np.arange(len(sizes)).repeat(sizes),
            np.array([0.0, CURVE_COST] * len(parents)),
            [variable.factors for variable in variables],
        )

    def within(self, rows: Ints) -> Self:
        matrix = self.matrix.take(rows, axis=1).astype(np.float64)
        matrix -= matrix.mean(axis=1, keepdims=True)
        factors = [block.take(rows, axis=1) for block in self.factors]
        return replace(self, matrix=matrix, gram=matrix @ matrix.T, factors=factors)

    def interacting(self, factors: Sequence[Sequence[Floats]], residuals: Singles) -> "Design | None":
        """With the products of those pairs of parents' `factors` that explain the residuals, if any do."""
        flat = [(parent, block) for parent, blocks in enumerate(factors) for block in blocks]
        products: dict[tuple[int, int], Floats] = {}
        for _, i, j in interactions([block for _, block in flat], residuals) if len(factors) > 1 else ():
            (first, a), (second, b) = flat[i], flat[j]
            if first != second and (first, second) not in products and len(products) < MAX_INTERACTIONS:
                products[first, second] = (a[:, None] * b).reshape(-1, residuals.shape[1])
        if not products:
            return None
        added = np.vstack(list(products.values()))
        matrix = np.vstack([self.matrix, added - added.mean(axis=1, keepdims=True)], dtype=self.matrix.dtype)
        size, gram = len(self.gram), np.empty((len(matrix), len(matrix)))
        gram[:size, :size], gram[size:] = self.gram, matrix[size:] @ matrix.T
        gram[:size, size:] = gram[size:, :size].T
        blocks = len(self.costs) + np.arange(len(products)).repeat(list(map(len, products.values())))
        costs = np.append(self.costs, [INTERACTION_COST] * len(products))
        return Design(matrix, gram, np.append(self.blocks, blocks), costs, self.factors)

    def penalty(self, regression: Regression, extra: float = 0.0) -> float:
        """A block pays its cost, and `extra`, in so far as it is used."""
        used = np.minimum(regression.freedom[: len(self.costs)], 1)
        return regression.occam + float(used @ (self.costs + extra))


def interactions(factors: Sequence[Floats], residuals: Singles) -> list[tuple[float, int, int]]:
    """Score tests: the evidence that the products of two blocks explain the residuals, the strongest first.

    A label's first three residuals, which compare its commonest states, stand for all.
    """
    matrix, starts = np.vstack(factors, dtype=np.float32), np.cumsum([0, *map(len, factors)])
    residuals, squares = residuals[:3], matrix * matrix
    variances = (squares * np.einsum("ki,ki->i", residuals, residuals)) @ squares.T / len(residuals)
    tests = sum(np.square((matrix * residual) @ matrix.T, dtype=np.float64) for residual in residuals)
    return sorted(_strong_pairs(tests / (variances + 1), starts, len(residuals)), reverse=True)


@kernel
def _strong_pairs(tests: Floats, starts: Ints, outputs: int) -> list[tuple[float, int, int]]:
    found = []
    for second in range(len(starts) - 1):
        for first in range(second):
            block = tests[starts[first] : starts[first + 1], starts[second] : starts[second + 1]]
            evidence = evidence_of(block.sum(), block.size * outputs)
            if evidence > INTERACTION_COST:
                found.append((evidence, first, second))
    return found
