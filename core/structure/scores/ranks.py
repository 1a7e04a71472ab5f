"""A column of numbers by its ranks alone, which no unit or outlier changes."""

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.distributions.normal import quantile


@kernel
def _mid_ranks(values: Floats, weights: Floats, order: Ints) -> Floats:
    """For each row, the share of the weight on smaller values plus half of that on equal ones."""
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


@kernel
def _normal_quantiles(ranks: Floats) -> Floats:
    scores = np.empty(len(ranks))
    for row, rank in enumerate(ranks):
        scores[row] = quantile(min(max(rank, 1e-12), 1 - 1e-12))
    return scores


def normal_scores(values: Floats, weights: Floats) -> Floats:
    return _normal_quantiles(_mid_ranks(values, weights, np.argsort(values)))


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
    ranks = _mid_ranks(values, weights * present, order)
    codes = np.where(present, 1 + np.minimum((ranks * bins + 1e-9).astype(np.int64), bins - 1), 0)
    numbers = np.cumsum(np.bincount(codes) > 0)
    return (numbers - 1)[codes], int(numbers[-1])
