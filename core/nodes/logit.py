"""Multinomial logistic regression: a categorical child of any parents."""

import math
from collections import deque
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from webbamt.core.base.arrays import Floats, Ints, StoredFloats
from webbamt.core.base.compute import kernel, vector_kernel
from webbamt.core.base.errors import InputError, require
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions.deferred import by_row
from webbamt.core.distributions.prediction import Categorical
from webbamt.core.nodes.base import Conditional
from webbamt.core.nodes.gaussian import standardise
from webbamt.core.nodes.mixture_em import exp_negative

MIN_RIDGE = 1e-4
"""Keeps coefficients finite where the states can be told apart perfectly and no maximum exists."""
MAX_COEFFICIENTS = 5_000_000
"""About 100 MB in a model file."""
HESSIAN_CELLS = 1 << 23
"""The most entries of the Hessian's blocks. With more, only its diagonal is used."""
_BLOCK = 256
"""Rows whose logits stay in the processor's cache."""
_ROW_CURVATURE, _INTERCEPT_RIDGE = 0.25, 0.01
"""The ridge for each row of smoothing: p(1 - p) at its greatest. Intercepts get only enough to stay finite.
"""
_MAX_ITERATIONS, _ARMIJO = 200, 1e-4
"""The usual settings of L-BFGS and of its backtracking line search."""
_MEMORY, _MEMORY_CELLS = 30, 8 * MAX_COEFFICIENTS
"""The most steps that L-BFGS keeps, and their entries. Only they tell it how the states are coupled."""
_DAMPING = 0.7
"""The Hessian blocks ignore that one state's gain is the others' loss. For two states that doubles a step."""
_MAX_STEP = 10
"""The greatest change of a coefficient in one step. Where states separate, Newton steps are huge."""
_EARLY_REFRESHES, _REFRESH_EVERY = (1, 3, 6), 10
"""When the costly Hessian blocks are recomputed: often at first, while the curvature changes fast."""
_TOLERANCE, _MAX_TOLERANCE, _PATIENCE = 1e-7, 1e-3, 6
"""The expected gain for each coefficient at which to stop; see `_tolerance`."""


class Logit(Conditional):
    """`coefficients[feature, state]`. The features are 1, then each parent's number or state indicators."""

    name: ClassVar[str] = "logit"
    fast_refit: ClassVar[bool] = True

    sizes: tuple[int, ...]
    coefficients: StoredFloats

    @classmethod
    def fit(cls, family: Table, options: LearnOptions) -> Self:
        return cls._fit(family, options, None)

    def refit(self, family: Table, options: LearnOptions) -> Self:
        return self._fit(family, options, self.coefficients)

    @classmethod
    def _fit(cls, family: Table, options: LearnOptions, previous: Floats | None) -> Self:
        sizes = np.array([column.size for column in family.schema[1:]], np.int64)
        starts, numeric = _starts(sizes), sizes == 0
        if (count := int(starts[-1]) * family.schema[0].size) > MAX_COEFFICIENTS:
            raise InputError(
                f"A logit of {family.schema[0].name!r} on its parents would have {count:,} coefficients, "
                f"and the limit is {MAX_COEFFICIENTS:,}. Pool rare labels, or give it no numeric parent."
            )
        slopes = starts[:-1][numeric]
        parents = family.cells[1:].copy()
        parents[numeric], centres, spreads = standardise(family)
        states = family.cells[0].astype(np.int64)
        if previous is None:
            start = np.zeros((starts[-1], family.schema[0].size))
            start[0] = np.log(np.bincount(states, family.weights, start.shape[1]) + 0.01)
        else:
            start = previous.copy()
            start[0] += centres @ start[slopes]
            start[slopes] *= spreads[:, None]
        ridge = np.full((starts[-1], 1), MIN_RIDGE + options.smoothing * _ROW_CURVATURE)
        ridge[0] = MIN_RIDGE + min(options.smoothing, 1) * _INTERCEPT_RIDGE
        fitted = _minimise((sizes, starts, parents, states, family.weights), _centred(start), ridge)
        fitted[slopes] /= spreads[:, None]
        fitted[0] -= centres @ fitted[slopes]
        return cls(sizes=tuple(sizes.tolist()), coefficients=fitted)

    @cached_property
    def _layout(self) -> tuple[Ints, Ints]:
        sizes = np.array(self.sizes, np.int64)
        return sizes, _starts(sizes)

    def predict(self, parents: Floats) -> Categorical:
        def compute(rows: Ints) -> Floats:
            return _predict(*self._layout, parents.take(rows, axis=1), self.coefficients)

        return by_row(compute, parents.shape[1], self.coefficients.shape[1])

    @property
    def parameter_count(self) -> int:
        return (len(self.coefficients[0]) - 1) * (1 + sum(size - 1 if size else 1 for size in self.sizes))

    def describe(self, child: Column, parents: Schema) -> dict[str, Any]:
        """Log-odds against the child's first state, and against each categorical parent's first state."""
        odds = self.coefficients - self.coefficients[:, :1]
        intercepts, terms = odds[0].copy(), {}
        for parent, start in zip(parents, self._layout[1], strict=False):
            if parent.categorical:
                intercepts += odds[start]
                for code, state in enumerate(parent.states[1:], 1):
                    terms[f"{parent.name} = {state}"] = odds[start + code] - odds[start]
            else:
                terms[parent.name] = odds[start]
        return {
            "logit": [
                {
                    "state": state,
                    "intercept": float(intercepts[code]),
                    "coefficients": {term: float(values[code]) for term, values in terms.items()},
                }
                for code, state in enumerate(child.states)
            ]
        }

    def check(self, child: Column, parents: Schema) -> None:
        require(child.categorical, "a logit needs a categorical column")
        require(self.sizes == tuple(parent.size for parent in parents), "the parents' sizes are wrong")
        require(
            self.coefficients.shape == (self._layout[1][-1], child.size), "coefficients have a wrong shape"
        )


def _starts(sizes: Ints) -> Ints:
    """Each parent's first feature, then the number of features."""
    return np.cumsum(np.append(1, np.maximum(sizes, 1)))


def _centred(coefficients: Floats) -> Floats:
    """A feature's mean over the states changes no probability, so the ridge puts it at 0.

    The Hessian blocks cannot see that, and a search that left this subspace would be slow to come back.
    """
    centred: Floats = coefficients - coefficients.mean(axis=1, keepdims=True)
    return centred


def _minimise(data: tuple[Ints, Ints, Floats, Ints, Floats], point: Floats, ridge: Floats) -> Floats:
    """L-BFGS (Nocedal 1980) on the penalised loss, preconditioned by each state's Hessian block.

    SciPy's L-BFGS-B took 1.5 to 3.5 times as long to reach the same loss, on five tables of 333 to 45,211
    rows. With this preconditioner it was as fast, but importing it adds 0.35 s to a command of 1.7 s.
    """
    width, count = point.shape
    diagonal = (1 if count == 2 else count) * width**2 > HESSIAN_CELLS

    def evaluate(at: Floats, curvature: bool) -> tuple[float, Floats, Floats]:
        loss, gradient, blocks = _loss(*data, at, curvature, diagonal)
        gradient[-1] = -gradient.sum(axis=0)
        return loss + 0.5 * float((ridge * at * at).sum()), gradient.T + ridge * at, blocks

    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=min(_MEMORY, _MEMORY_CELLS // point.size))
    loss, gradient, blocks = evaluate(point, True)
    for iteration in range(1, _MAX_ITERATIONS):
        if blocks.size:
            precondition = _preconditioner(blocks, ridge, diagonal)
        direction, shares = gradient.copy(), []
        for step, change, product in reversed(history):
            shares.append(np.vdot(step, direction) / product)
            direction -= shares[-1] * change
        direction = _centred(precondition(direction)) * (0.5 if count == 2 else _DAMPING)
        for (step, change, product), share in zip(history, reversed(shares), strict=True):
            direction += step * (share - np.vdot(change, direction) / product)
        expected_gain = float(np.vdot(gradient, direction))
        if expected_gain < _tolerance(point.size, iteration):
            break
        refresh = iteration in _EARLY_REFRESHES or iteration % _REFRESH_EVERY == 0
        length = min(1.0, _MAX_STEP / np.abs(direction).max())
        while True:
            moved = np.ascontiguousarray(point - length * direction)
            new_loss, new_gradient, blocks = evaluate(moved, refresh)
            if new_loss <= loss - _ARMIJO * length * expected_gain or length < 1e-8:
                break
            length /= 3
        step, change = moved - point, new_gradient - gradient
        if (product := float(np.vdot(step, change))) > 0:
            history.append((step, change, product))
        point, loss, gradient = moved, new_loss, new_gradient
    return point


def _tolerance(coefficients: int, iteration: int) -> float:
    """Far below the half unit of log-likelihood that each coefficient gains by chance.

    It loosens with the iterations: slow convergence means that states separate and coefficients only drift.
    """
    return coefficients * min(_TOLERANCE * coefficients * (1 + (iteration / _PATIENCE) ** 4), _MAX_TOLERANCE)


def _preconditioner(blocks: Floats, ridge: Floats, diagonal: bool) -> Callable[[Floats], Floats]:
    """Multiplies [feature, state] by the inverse of each state's penalised Hessian block."""
    if diagonal:
        return lambda vectors: vectors / (blocks[:, 0].T + ridge)
    blocks += blocks.transpose(0, 2, 1) * (1 - np.eye(len(ridge)))
    inverses = np.linalg.inv(blocks + np.diag(ridge[:, 0]))
    return lambda vectors: (inverses @ vectors.T[:, :, None])[:, :, 0].T


@vector_kernel
def _encode(sizes: Ints, parents: Floats, start: int, rows: int, codes: Ints, numbers: Floats) -> None:
    """A block of rows as [term, row]: each term's offset among its features, and its value. Term 0 is 1."""
    for j in range(len(sizes)):
        cells = parents[j, start:]
        for i in range(rows):
            if sizes[j]:
                codes[j + 1, i] = np.int64(cells[i])
            else:
                numbers[j + 1, i] = cells[i]


@vector_kernel
def _softmax(
    sizes: Ints, starts: Ints, codes: Ints, numbers: Floats, point: Floats, rows: int, out: Floats
) -> None:
    """Write the probabilities [state, row] of a block. The two spare rows of `out` are scratch."""
    count = point.shape[1]
    peaks, totals = out[count], out[count + 1]
    for i in range(rows):
        peaks[i], totals[i] = -1e308, 0.0
    for k in range(count):
        logits = out[k]
        logits[:] = point[0, k]
        for j in range(len(sizes)):
            first, slope = starts[j], point[starts[j], k]
            if sizes[j]:
                for i in range(rows):
                    logits[i] += point[np.uint64(first + codes[j + 1, i]), k]
            else:
                for i in range(rows):
                    logits[i] += slope * numbers[j + 1, i]
        for i in range(rows):
            peaks[i] = max(peaks[i], logits[i])
    for k in range(count):
        for i in range(rows):
            out[k, i] = exp_negative(out[k, i] - peaks[i])
            totals[i] += out[k, i]
    for k in range(count):
        for i in range(rows):
            out[k, i] /= totals[i]


@kernel
def _predict(sizes: Ints, starts: Ints, parents: Floats, coefficients: Floats) -> Floats:
    """[row, state]: the softmax of the features times the coefficients."""
    total, count = parents.shape[1], coefficients.shape[1]
    block = min(_BLOCK, max(total, 1))
    codes, numbers = np.zeros((len(sizes) + 1, block), np.int64), np.ones((len(sizes) + 1, block))
    p, out = np.empty((count + 2, block)), np.empty((total, count))
    for start in range(0, total, block):
        rows = min(block, total - start)
        _encode(sizes, parents, start, rows, codes, numbers)
        _softmax(sizes, starts, codes, numbers, coefficients, rows, p)
        for i in range(rows):
            for k in range(count):
                out[start + i, k] = p[k, i]
    return out


@vector_kernel
def _add_products(size: int, codes: Ints, numbers: Floats, factors: Floats, rows: int, out: Floats) -> None:
    """Add Σ factor · feature to `out`, for each feature of one term."""
    if size:
        for i in range(rows):
            out[np.uint64(codes[i])] += factors[i]
    else:
        total = 0.0
        for i in range(rows):
            total += factors[i] * numbers[i]
        out[0] += total


@vector_kernel
def _loss(
    sizes: Ints,
    starts: Ints,
    parents: Floats,
    states: Ints,
    weights: Floats,
    point: Floats,
    curvature: bool,
    diagonal: bool,
) -> tuple[float, Floats, Floats]:
    """-Σ w log p, and by state its gradient Σ w x (p - y) and, if asked, Hessian block Σ w p (1 - p) x xᵀ.

    The last state's gradient is left for the caller: over the states they sum to 0. Of a block, each pair of
    features is counted on one side of the diagonal only. With `diagonal`, a block is that alone, as a row.
    """
    width, count = point.shape
    terms = len(sizes) + 1
    kinds, firsts = np.zeros(terms, np.int64), np.zeros(terms, np.int64)
    for j in range(len(sizes)):
        kinds[j + 1], firsts[j + 1] = sizes[j], starts[j]
    loss, gradient = 0.0, np.zeros((count, width))
    blocks = np.zeros((curvature * (1 if count == 2 else count), 1 if diagonal else width, width))
    codes, numbers = np.zeros((terms, _BLOCK), np.int64), np.ones((terms, _BLOCK))
    p = np.empty((count + 2, _BLOCK))
    factors, scaled = p[count], p[count + 1]
    for start in range(0, len(states), _BLOCK):
        rows, y, w = min(_BLOCK, len(states) - start), states[start:], weights[start:]
        _encode(sizes, parents, start, rows, codes, numbers)
        _softmax(sizes, starts, codes, numbers, point, rows, p)
        for i in range(rows):
            loss -= w[i] * math.log(p[y[i], i])
        for k in range(count - 1):
            for i in range(rows):
                factors[i] = w[i] * (p[k, i] - (y[i] == k))
            for a in range(terms):
                _add_products(kinds[a], codes[a], numbers[a], factors, rows, gradient[k, firsts[a] :])
        for k in range(len(blocks)):
            for i in range(rows):
                factors[i] = w[i] * p[k, i] * (1 - p[k, i])
            for a in range(terms):
                if diagonal:
                    for i in range(rows):
                        scaled[i] = factors[i] * numbers[a, i]
                    _add_products(kinds[a], codes[a], numbers[a], scaled, rows, blocks[k, 0, firsts[a] :])
                    continue
                if kinds[a]:
                    for b in range(a + 1):
                        for i in range(rows if kinds[b] else 0):
                            row, column = (
                                np.uint64(firsts[a] + codes[a, i]),
                                np.uint64(firsts[b] + codes[b, i]),
                            )
                            blocks[k, row, column] += factors[i]
                    continue
                for i in range(rows):
                    scaled[i] = factors[i] * numbers[a, i]
                for b in range(terms):
                    if kinds[b] or b <= a:
                        _add_products(
                            kinds[b], codes[b], numbers[b], scaled, rows, blocks[k, firsts[a], firsts[b] :]
                        )
    return loss, gradient, blocks
