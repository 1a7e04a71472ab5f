"""The numbers in a column that are the sum of those above them."""

import math
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats

# A sum of n numbers counts as n - CHANCE of evidence, for a number often equals the one above it.
# A series of sums is given up when its evidence falls to HOPELESS.
CHANCE, HOPELESS = 1.5, -3
BALANCE = 2.5
"""The evidence of an exact sum of gains and losses, which does not grow with their number as they cancel."""
ROUNDING = 1e-3
"""The share by which a total of fractions may differ from the sum of their rounded values."""
ROWS_AFTER = 2
"""How many rows, such as an average, may follow the last total."""
FIRST_ROWS, GROUP_ROWS = 256, 4096


class Sums(NamedTuple):
    rows: tuple[int, ...]
    evidence: float


class _Series(NamedTuple):
    """Sums that divide the rows before `start` into groups, as a linked list."""

    start: int = 0
    evidence: float = 0
    longest: int = 0
    amount: float = 0
    """The sum of the last group; 0 if the last sum is one of other sums."""
    earlier: "_Series | None" = None

    def links(self) -> Iterator["_Series"]:
        link = self
        while link.earlier is not None:
            yield link
            link = link.earlier


def find_sums(values: Floats) -> Sums | None:
    """The series of sums that runs from the first row to the end, each over the rows since the one before.

    A sum by chance leads nowhere, so the search seldom passes the first rows of a column that has no totals.
    """
    first = np.abs(values[:FIRST_ROWS])
    first, peak = first[first > 0], max(np.fmax.reduce(values), -np.fmin.reduce(values))
    if not len(first) or peak < 2 * first.mean():  # Totals would stand out.
        return None
    best = _Series()
    reached, starts = {0: best}, [0]
    while starts:
        best = reached.pop(heappop(starts))
        for series in _continued(best, values, peak):
            if series.start not in reached and series.evidence > HOPELESS:
                heappush(starts, series.start)
                reached[series.start] = series
            elif series.start in reached and series.evidence > reached[series.start].evidence:
                reached[series.start] = series
    rows = tuple(link.start - 1 for link in best.links())
    complete = len(values) - best.start <= ROWS_AFTER
    return Sums(rows, best.evidence) if best.evidence > 0 and complete else None


def ends_in_balance(values: Floats) -> bool:
    """Whether the last number is exactly the sum of various gains and losses, among which it may be small."""
    first = values[:-1][:FIRST_ROWS]
    if not (first < 0).any() or not abs(values[-1]) > 0:
        return False
    total = values[:-1].sum()
    total = np.nansum(values[:-1]) if math.isnan(total) else total
    return _is_balance(values[-1], total, first)


def _is_balance(value: float, total: float, neighbours: Floats) -> bool:
    """Among a few values that recur, or small whole ones, a sum of gains and losses meets one by chance."""
    if not math.isclose(value, total) or (value % 1 == 0 and np.nanmax(np.abs(neighbours)) < 100):
        return False
    return len(np.unique(neighbours)) > 0.75 * len(neighbours)


def _continued(series: _Series, values: Floats, peak: float) -> Iterator[_Series]:
    """The series with each row that may be its next sum."""
    start, size = series.start, FIRST_ROWS
    if start == len(values):
        return
    most = max(GROUP_ROWS, 10 * series.longest) if start else len(values)
    while size < most and start + size < len(values) and abs(np.nansum(values[start : start + size])) <= peak:
        size *= 4
    window = values[start : start + size]
    window = np.where(np.isnan(window), 0, window)
    tolerance = 0 if (window == np.rint(window)).all() else ROUNDING
    sizes = np.abs(window)
    sums = window[:-1].cumsum()
    # Rounding moves each fraction by at most 0.05, and their total by 0.5.
    slack = np.minimum(tolerance * sizes[1:], 0.5 + 0.05 * np.arange(1, len(window)))
    equal = (np.abs(window[1:] - sums) <= slack) & (sizes[1:] > 0)
    # In a series that doubles, each number is about the sum of those above.
    doubled = np.isclose(window[1:], 2 * window[:-1], rtol=tolerance, atol=0)
    equal[2:] &= ~(doubled[2:] & doubled[1:-1] & doubled[:-2])
    gross = sizes.cumsum()
    for end in (np.flatnonzero(equal) + 1).tolist():
        if 4 * sizes[end] > gross[end - 1]:
            evidence = float(np.count_nonzero(window[:end])) - CHANCE
        elif _is_balance(window[end], sums[end - 1], values[:FIRST_ROWS]):
            evidence = BALANCE
        else:
            continue
        longest = max(series.longest, end)
        yield _Series(start + end + 1, series.evidence + evidence, longest, window[end], series)

    total = 0.0
    for groups, link in enumerate((link for link in series.links() if link.amount), 1):
        total += link.amount
        if abs(total - window[0]) <= tolerance * sizes[0]:
            yield _Series(start + 1, series.evidence + groups - CHANCE, series.longest, 0, series)
        if abs(total) > sizes[0] and (groups > FIRST_ROWS or window.min() >= 0):
            return
