"""Real against synthetic rows, one column or one pair of columns at a time."""

import itertools
import math

import numpy as np

from webbamt.core.analysis.quality.coding import levels, present
from webbamt.core.analysis.quality.results import ColumnFit
from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table

LEVELS = tuple(percent / 100 for percent in (1, 2, *range(5, 100, 5), 98, 99))
"""The quantiles shown for a number, closer together in the tails."""
_ROWS_PER_BIN, _MAX_BINS = 20, 20
"""For a column's distance. With fewer rows in a bin, noise would dominate it."""
_ROWS_PER_CELL, _MAX_PAIR_BINS = 10, 10
"""Likewise for the contingency table of a pair."""


def column_fits(training: Table, real: Floats, synthetic: Floats) -> tuple[ColumnFit, ...]:
    bins = min(max(real.shape[1] // _ROWS_PER_BIN, 2), _MAX_BINS)
    both = levels(training, np.hstack([real, synthetic]), bins)
    return tuple(
        ColumnFit(
            name=column.name,
            kind=column.kind,
            states=column.states,
            levels=() if column.categorical else LEVELS,
            real=_summary(column, real[at]),
            synthetic=_summary(column, synthetic[at]),
            real_blank=1 - present(column, real[at]).mean(),
            synthetic_blank=1 - present(column, synthetic[at]).mean(),
            distance=jensen_shannon(both[at, : real.shape[1]], both[at, real.shape[1] :]),
        )
        for at, column in enumerate(training.schema)
    )


def _summary(column: Column, cells: Floats) -> tuple[float, ...]:
    cells = cells[present(column, cells)]
    if not len(cells):
        return ()
    if column.categorical:
        return tuple((np.bincount(cells.astype(np.int64), minlength=column.size) / len(cells)).tolist())
    return tuple(np.quantile(cells, LEVELS, method="inverted_cdf").tolist())


def jensen_shannon(first: Ints, second: Ints) -> float:
    """√(H((p + q) / 2) - (H(p) + H(q)) / 2) in bits, for the shares p and q of two lists of levels."""
    size = max(first.max(), second.max()) + 1
    p, q = (np.bincount(codes, minlength=size) / len(codes) for codes in (first, second))
    return math.sqrt(min(max(_entropy((p + q) / 2) - (_entropy(p) + _entropy(q)) / 2, 0), 1))


def _entropy(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(-shares @ np.log2(shares))


def associations(training: Table, cells: Floats) -> Floats:
    """[column, column]: Cramér's V, with numbers in bins, so that one measure serves every kind of pair."""
    coded = levels(training, cells, min(max(math.isqrt(cells.shape[1] // _ROWS_PER_CELL), 2), _MAX_PAIR_BINS))
    dense = [np.unique(codes, return_inverse=True)[1] for codes in coded]
    margins = [np.bincount(codes) for codes in dense]
    matrix = np.eye(len(dense))
    for a, b in itertools.combinations(range(len(dense)), 2):
        products = np.outer(margins[a], margins[b])
        counts = np.bincount(dense[a] * len(margins[b]) + dense[b], minlength=products.size)
        phi_squared = float((counts**2 / products.ravel()).sum()) - 1
        matrix[a, b] = matrix[b, a] = _corrected(phi_squared, *products.shape, cells.shape[1])
    return matrix


def _corrected(phi_squared: float, height: int, width: int, rows: int) -> float:
    """V from φ² = χ²/n, less what chance gives (Bergsma 2013): independent columns then come out near 0."""
    excess = phi_squared - (height - 1) * (width - 1) / (rows - 1)
    room = min(size - 1 - (size - 1) ** 2 / (rows - 1) for size in (height, width))
    return math.sqrt(min(max(excess / room, 0), 1)) if room > 0 else 0.0
