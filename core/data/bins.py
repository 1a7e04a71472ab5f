"""Ranks and quantile bins of a numeric column."""

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel


@kernel
def mid_ranks(values: Floats, weights: Floats, order: Ints) -> Floats:
    """Each row's weighted mid-rank, from 0 to 1. `order` sorts the values."""
    ranks, total, below, start = np.empty(len(values)), 0.0, 0.0, 0
    for weight in weights:
        total += weight
    while start < len(order):
        stop, tied = start, 0.0
        while stop < len(order) and (stop == start or values[order[stop]] == values[order[start]]):
            tied += weights[order[stop]]
            stop += 1
        for i in range(start, stop):
            ranks[order[i]] = (below + tied / 2) / total
        below, start = below + tied, stop
    return ranks


def quantile_bins(
    values: Floats, weights: Floats, bins: int, absent: float | None = None
) -> tuple[Ints, int]:
    """Each row's bin, and the number of bins. Equal values share a bin, and `absent` has one of its own.

    A column with no more distinct values than bins keeps them all apart.
    """
    present = np.ones(len(values), bool) if absent is None else values != absent
    if not present.any():
        return np.zeros(len(values), np.int64), 1
    order = np.argsort(values)
    ordered = values[order]
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(distinct) <= bins + (not present.all()):
        return np.searchsorted(distinct, values), len(distinct)
    ranks = mid_ranks(values, weights * present, order)
    codes = np.where(present, 1 + np.minimum((ranks * bins + 1e-9).astype(np.int64), bins - 1), 0)
    numbers = np.cumsum(np.bincount(codes) > 0)
    return (numbers - 1)[codes], int(numbers[-1])


def cut_points(values: Floats, count: int, step: float) -> Floats:
    """Readable quantile bins, as the upper end of each but the last: `searchsorted` gives a value's bin.

    A value that would fill a bin, such as a heap of zeros, gets one to itself. No bin is empty.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= count:
        return distinct[:-1]
    heaped = counts * count >= len(values)
    rest = distinct[~heaped]
    codes, _ = quantile_bins(rest, counts[~heaped].astype(np.float64), max(count - int(heaped.sum()), 1))
    even = rest[np.flatnonzero(np.diff(codes))]
    if step:
        below = distinct[:-1][heaped[1:]]
    else:
        even, below = _shortened(even, rest), np.nextafter(distinct[heaped], -np.inf)
    cuts = np.unique(np.concatenate([even, below, distinct[heaped]]))
    # A cut is dropped if no value lies between it and the one before.
    passed = np.searchsorted(distinct, cuts, side="right")
    useful = (passed > 0) & (passed < len(distinct))
    return cuts[useful & (np.diff(passed, prepend=0) > 0)]


def _shortened(cuts: Floats, values: Floats) -> Floats:
    """Unrounded cuts with no more digits than their spacing calls for, so that they read well in a label."""
    gap = np.diff(np.unique([values[0], *cuts, values[-1]])).min(initial=np.inf)
    if not np.isfinite(gap):
        return cuts
    return np.array([round(cut, 1 - int(np.floor(np.log10(gap)))) for cut in cuts.tolist()])
