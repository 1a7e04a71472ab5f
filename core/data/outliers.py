"""Outliers of numeric columns: values too far from the rest for even a heavy tail to explain."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import parallel_map
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.wording import counted
from webbamt.core.data.precision import find_step
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table
from webbamt.core.data.weights import node_columns

FALSE_ALARMS = 0.02
"""The level of both tests. A tail lighter than Pareto's raises far fewer alarms."""
MIN_JUMP = 3.0
"""An outlier lies at least this many times as far out as the farthest other value."""
MAX_OUTLIERS = 0.1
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


class MaskedTable(NamedTuple):
    """A table with its gross errors set to NaN, notes on them, and `LearningReport.suspect_shares`."""

    table: Table
    notes: list[str]
    suspect_shares: dict[str, tuple[float, float]]


def find_outliers(table: Table, columns: Iterable[int]) -> list[Outliers]:
    def of_column(column: int) -> list[Outliers]:
        cells, found = _numbers(table, column), []
        ascending = np.sort(cells)[: np.count_nonzero(cells == cells)]
        lows = [np.flatnonzero(cells < -end) for end in _gaps(-ascending[::-1])]
        highs = [np.flatnonzero(cells > end) for end in _gaps(ascending)]
        for tails in filter(None, (lows, highs)):
            # Outliers that are kept do not excuse the few beyond a further gap.
            errors = next((rows for rows in tails if _are_errors(table, column, rows)), tails[0][:0])
            found += [Outliers(column, errors, True), Outliers(column, np.setdiff1d(tails[0], errors), False)]
        return [outliers for outliers in found if len(outliers.rows)]

    numbers = [column for column in columns if not table.schema[column].categorical]
    return [tail for tails in parallel_map(of_column, numbers) for tail in tails]


def mask_outliers(table: Table, options: LearnOptions) -> MaskedTable:
    """The table to learn from, in which gross errors are unknown cells."""
    if options.outliers == "keep":
        return MaskedTable(table, [], {})
    found, counts = find_outliers(table, node_columns(table.schema, options)), _observations(table)
    cells = table.cells.copy() if any(outliers.errors for outliers in found) else table.cells
    schema, notes, shares = list(table.schema), [], dict[str, tuple[float, float]]()
    for column, rows, errors in found:
        name = schema[column].name
        if errors:
            cells[column, rows] = np.nan
            schema[column] = _tightened(schema[column], cells[column], table.cells[column, rows])
            notes.append(
                f"{name}: Learned without {counted(round(counts[rows].sum()), 'value')} too far from the "
                "others to be right. To learn from every value, set `outliers` to `keep`."
            )
        elif not _are_a_class(table, column, rows):
            numbers, (low, high) = _numbers(table, column), shares.get(name, (0.0, 0.0))
            share = float(table.weights[rows].sum() / table.weights[numbers == numbers].sum())
            if share < 0.5:  # weights can make a few rows the majority
                shares[name] = (share, high) if numbers[rows[0]] < np.nanmedian(numbers) else (low, share)
    return MaskedTable(replace(table, schema=tuple(schema), cells=cells), notes, shares)


def _tightened(column: Column, cells: Floats, errors: Floats) -> Column:
    """The column with the precision, and the bound of zero, that only its errors denied it."""
    known = cells[~np.isnan(cells)]
    signed = column.lower is None and not column.clock and errors.min() < 0
    lower = 0.0 if signed and known[known != column.absent].min() >= 0 else column.lower
    step = max(column.step, find_step(known, column.clock))
    return column.model_copy(update={"step": step, "lower": lower})


def _observations(table: Table) -> Floats:
    """How many observed rows each row is. A light one is still a whole observation."""
    return np.maximum(table.weights, 1)


def _numbers(table: Table, column: int) -> Floats:
    cells, absent = table.cells[column], table.schema[column].absent
    return cells if absent is None else np.where(cells == absent, np.nan, cells)


def _are_errors(table: Table, column: int, rows: Ints) -> bool:
    counts = _observations(table)
    return bool(counts[rows].sum() ** 4 <= counts.sum()) and not _are_a_class(table, column, rows)


def _are_a_class(table: Table, column: int, rows: Ints) -> bool:
    """Whether the rows are too alike in some other column to be independent errors."""
    others, counts = (cells for j, cells in enumerate(table.cells) if j != column), _observations(table)
    return any(_chance_alike(cells, counts, rows) * len(table.cells) <= FALSE_ALARMS for cells in others)


def _gaps(ascending: Floats) -> Iterator[float]:
    """The greatest value below each improbable gap, the lowest first.

    In a Pareto tail, k times the log ratio of the k-th greatest value to the next is exponential (Rényi's
    representation). The gaps below estimate its mean, the extreme value index, as in Hill's estimator.
    Values are measured from their lowest decile.
    """
    count = len(ascending)
    most, fitted = math.ceil(MAX_OUTLIERS * count), int(min(2 * math.sqrt(count), count / 3))
    if not fitted:
        return
    greatest, origin = ascending[::-1][: most + fitted + 1], ascending[count // 10]
    jumps = -np.diff(np.log(greatest[greatest > origin] - origin))
    gaps = jumps * np.arange(1, len(jumps) + 1)
    for k in np.flatnonzero(jumps[:most] >= math.log(MIN_JUMP))[::-1] + 1:
        below = gaps[k : k + fitted]
        chance = (1 + gaps[k - 1] / (below.sum() + PRIOR_GAPS * PRIOR_INDEX)) ** -(len(below) + PRIOR_GAPS)
        if len(below) == fitted and chance * k * (k + 1) < FALSE_ALARMS:  # the levels sum to it over k
            yield float(greatest[k])


def _chance_alike(cells: Floats, counts: Floats, rows: Ints) -> float:
    """About how often as many random rows lie as close together as these."""
    rows = rows[~np.isnan(cells[rows])]
    if (own := counts[rows].sum()) < 2:
        return 1.0
    between = counts @ ((cells >= cells[rows].min()) & (cells <= cells[rows].max()))
    return float(own * ((between - 1) / (counts @ ~np.isnan(cells))) ** (own - 1))
