"""Real and synthetic cells on common scales, which are set by the training rows."""

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.data.bins import cut_points
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table

MAX_STATES = 60
"""Rarer states than these are counted as one."""


def present(column: Column, cells: Floats) -> Bools:
    """Which cells hold a state or a number. "Not applicable" is a state, but no number."""
    known = ~np.isnan(cells)
    return known if column.categorical else known & (cells != column.absent)


def levels(training: Table, cells: Floats, bins: int) -> Ints:
    """[column, row]: 0 for an unknown cell, 1 for a number that does not apply, then the states or bins."""
    coded = np.empty(cells.shape, np.int64)
    for at, column in enumerate(training.schema):
        seen, own = training.cells[at], cells[at]
        seen = seen[present(column, seen)]
        if column.categorical:
            by_count = np.argsort(-np.bincount(seen.astype(np.int64), minlength=column.size), kind="stable")
            level = np.minimum(np.argsort(by_count), MAX_STATES)[np.nan_to_num(own).astype(np.int64)]
        else:
            level = cut_points(seen, bins, column.step).searchsorted(own)
        coded[at] = np.where(present(column, own), level + 2, ~np.isnan(own))
    return coded


def coordinates(training: Table, held_out: Table, cells: Floats) -> Floats:
    """[column, row]: a state's code, or a number's rank among the real ones, from 0 to 1.

    Different states lie at least 1 apart, and so does a blank from any value. Both halves set the ranks,
    so that neither lies nearer to the synthetic rows for that reason.
    """
    placed = cells.copy()
    for at, column in enumerate(training.schema):
        if not column.categorical:
            real = np.concatenate([training.cells[at], held_out.cells[at]])
            real = np.sort(real[present(column, real)])
            ranks = real.searchsorted(cells[at]) / max(len(real), 1)
            placed[at] = np.where(present(column, cells[at]), ranks, -2)
    return np.where(np.isnan(cells), -1, placed)
