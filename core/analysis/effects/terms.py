"""The terms of a regression: lines and splines in every parent, and the products and steps that rows show."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from webbamt.core.analysis.effects.splines import Spline
from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.data.schema import Schema

_MAX_PRODUCTS = 20
_WINDOWS = 16
"""A step is sought between two neighbouring stretches, of one row in so many: too short for a spline."""

Design: TypeAlias = Callable[[Floats], Floats]
"""[term, row], from `parents[parent, row]` or from other terms."""


def line_count(parents: Schema) -> int:
    """The terms of a linear model in these parents."""
    return sum(column.size - 1 if column.size else 1 + (column.absent is not None) for column in parents)


def additive(columns: Schema, parents: Floats, knots: int) -> Design:
    """The lines: each number, and a flag for each state but one or for "not applicable". Then curves."""
    splines = {
        j: Spline.of(cells[cells != column.absent], knots)
        for j, (column, cells) in enumerate(zip(columns, parents, strict=True))
        if not column.categorical
    }

    def design(parents: Floats) -> Floats:
        lines, curves = [], []
        for j, (column, cells) in enumerate(zip(columns, parents, strict=True)):
            if column.categorical:
                lines.append(cells == np.arange(1, column.size)[:, None])
                continue
            terms = splines[j](cells)
            if column.absent is not None:
                terms = terms * (cells != column.absent)
                lines.append(cells[None] == column.absent)
            lines.append(terms[:1])
            curves.append(terms[1:])
        return np.vstack([*lines, *curves], dtype=np.float64)

    return design


def extension(lines: Floats, residuals: Floats) -> Design | None:
    """Adds the products of two `lines`, and the steps in one, that go with the `residuals[term, row]`.

    Each must pass a score test at 2 log(number of candidates), which chance alone seldom does.
    """
    centres = lines.mean(axis=1, keepdims=True)
    (first, second), (stepped, cuts) = _products(lines - centres, residuals), _steps(lines, residuals)

    def design(terms: Floats) -> Floats:
        products = (terms[first] - centres[first]) * (terms[second] - centres[second])
        return np.vstack([terms, products, terms[stepped] > cuts[:, None]])

    return design if len(first) or len(stepped) else None


def _products(lines: Floats, residuals: Floats) -> tuple[Ints, Ints]:
    first, second = np.triu_indices(len(lines), 1)
    squares = lines * lines
    tests = [(lines * each @ lines.T) ** 2 / (squares * each**2 @ squares.T + 1e-300) for each in residuals]
    statistics = np.max(tests, axis=0)[first, second]
    best = np.argsort(-statistics)[:_MAX_PRODUCTS]
    best = best[statistics[best] > 2 * math.log(len(first) + 1)]
    return first[best], second[best]


def _steps(lines: Floats, residuals: Floats) -> tuple[Ints, Floats]:
    """The lines that have one, and the last value before it."""
    numbers = np.flatnonzero(((lines != 0) & (lines != 1)).any(axis=1))
    order, width = np.argsort(lines[numbers], axis=1), max(lines.shape[1] // _WINDOWS, 1)
    values, ordered = np.take_along_axis(lines[numbers], order, 1), residuals[:, order]
    sums, squares = ordered.cumsum(axis=2), (ordered * ordered).cumsum(axis=2)
    before, at, after = slice(-2 * width), slice(width, -width), slice(2 * width, None)
    jumps = sums[..., before] + sums[..., after] - 2 * sums[..., at]
    statistics = np.max(jumps**2 / (squares[..., after] - squares[..., before] + 1e-300), axis=0)
    statistics *= np.diff(values, append=np.inf)[:, at] > 0
    found = statistics.max(axis=1) > 2 * math.log(statistics.size + 1)
    return numbers[found], values[found, width + statistics.argmax(axis=1)[found]]
