"""Outliers of numeric columns: values too far from the rest for even a heavy tail to explain."""

import math
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from core.arrays import Floats, Ints
from core.compute import parallel_map
from core.table import Table

FALSE_ALARMS = 0.02
"""The level of both tests. A tail lighter than Pareto's raises far fewer alarms."""
LEAST_JUMP = 3.0
"""An outlier lies at least this many times as far out as the farthest other value."""
MOST_OUTLIERS = 0.1
"""The share of a column that may lie beyond the gap."""
PRIOR_GAPS, PRIOR_INDEX = 6, 0.5
"""A conjugate prior on the extreme value index, for short columns. At 0.5 the variance is just infinite."""


class Outliers(NamedTuple):
    """The `rows` beyond a gap on one side of a column.

    They are `errors` if they are at most ⁴√n rows and no rare class: too alike in another column for chance.
    """

    column: int
    rows: Ints
    errors: bool


def find_outliers(table: Table, columns: Iterable[int]) -> list[Outliers]:
    def of_column(column: int) -> list[Outliers]:
        cells, absent = table.cells[column], table.schema[column].absent
        cells = cells if absent is None else np.where(cells == absent, np.nan, cells)
        ascending = np.sort(cells)[: np.count_nonzero(cells == cells)]
        low, high = -_last_sound(-ascending[::-1]), _last_sound(ascending)
        tails = np.flatnonzero(cells < low), np.flatnonzero(cells > high)
        return [Outliers(column, rows, _are_errors(table, column, rows)) for rows in tails if len(rows)]

    numbers = [column for column in columns if not table.schema[column].categorical]
    return [tail for tails in parallel_map(of_column, numbers) for tail in tails]


def _are_errors(table: Table, column: int, rows: Ints) -> bool:
    others = (cells for j, cells in enumerate(table.cells) if j != column)
    few = len(rows) ** 4 <= table.rows
    return few and all(_chance_alike(cells, rows) * len(table.cells) > FALSE_ALARMS for cells in others)


def without(table: Table, outliers: Collection[Outliers]) -> Table:
    """The table with those cells unknown."""
    if not outliers:
        return table
    cells = table.cells.copy()
    for column, rows, _ in outliers:
        cells[column, rows] = np.nan
    return replace(table, cells=cells)


def _last_sound(ascending: Floats) -> float:
    """The greatest value below an improbable gap, or infinity if there is no such gap.

    In a Pareto tail, k times the log ratio of the k-th greatest value to the next is exponential (Rényi's
    representation). The gaps below estimate its mean, the extreme value index, as in Hill's estimator.
    Values are measured from their lowest decile.
    """
    count = len(ascending)
    most, fitted = math.ceil(MOST_OUTLIERS * count), int(min(2 * math.sqrt(count), count / 3))
    if not fitted:
        return math.inf
    greatest, origin = ascending[::-1][: most + fitted + 1], ascending[count // 10]
    jumps = -np.diff(np.log(greatest[greatest > origin] - origin))
    gaps = jumps * np.arange(1, len(jumps) + 1)
    for k in np.flatnonzero(jumps[:most] >= math.log(LEAST_JUMP))[::-1] + 1:
        below = gaps[k : k + fitted]
        chance = (1 + gaps[k - 1] / (below.sum() + PRIOR_GAPS * PRIOR_INDEX)) ** -(len(below) + PRIOR_GAPS)
        if len(below) == fitted and chance * k * (k + 1) < FALSE_ALARMS:  # the levels sum to it over k
            return float(greatest[k])
    return math.inf


def _chance_alike(cells: Floats, rows: Ints) -> float:
    """About how often as many random rows lie as close together as these."""
    own = cells[rows][~np.isnan(cells[rows])]
    if len(own) < 2:
        return 1.0
    between = np.count_nonzero((cells >= own.min()) & (cells <= own.max()))
    return float(len(own) * ((between - 1) / np.count_nonzero(~np.isnan(cells))) ** (len(own) - 1))
