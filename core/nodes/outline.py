"""The smoothed distribution function of sorted numbers, as knots that give away no single row."""

import math

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.distributions import normal

LEAST_ROWS = 3
"""No value is stored unless this many rows share it, and every other knot is the mean of this many rows."""
MOST_GROUPS = 400
LEAST_BEND = 1.5
"""The log-likelihood that a bend in a column's outline has to add."""


def outline(rest: Floats) -> tuple[Floats, Floats]:
    """The means of groups of sorted rows, and their normal scores, smoothed where a bend may be chance."""
    if len(rest) < LEAST_ROWS:
        return np.empty(0), np.empty(0)
    cuts = _group_cuts(len(rest), min(int(5 * math.sqrt(len(rest))), MOST_GROUPS))
    means = np.maximum.accumulate(np.add.reduceat(rest - rest[0], cuts[:-1]) / np.diff(cuts) + rest[0])
    means, first = np.unique(means, return_index=True)
    cuts = np.append(cuts[first], len(rest))
    middles = (cuts[1:] + cuts[:-1]) / 2
    scores = normal_quantiles(middles / len(rest))
    if len(means) < 3:
        return means, scores
    straight = straighten(means, scores)
    kept = real_bends(straight, scores, np.diff(middles), LEAST_BEND)
    scores = np.interp(straight, straight[kept], scores[kept])
    kept[:: max(len(kept) // 24, 1)] = True  # enough to follow the curve of `straighten`
    return means[kept], scores[kept]


def straighten(values: Floats, scores: Floats) -> Floats:
    """Of the values themselves, their root, their logarithm and their asinh, the nearest to normal scores.

    The result has mean 0 and variance 1, if the scores are standard normal.
    """
    weights = np.diff(normal_shares((scores[1:] + scores[:-1]) / 2), prepend=0, append=1)
    low, middle, high = np.interp([-1, 0, 1], scores, values)
    width = (high - low) or (values[-1] - values[0])
    centred = (values - middle) / width
    origin = 0 if 0 <= values[0] < 3 * width else values[0]
    offset = (values - origin) / width + 0.01
    shapes = np.array([centred, np.sqrt(offset), np.log(offset), np.arcsinh(2 * centred)])
    shapes -= (shapes @ weights)[:, None]
    shapes /= np.sqrt(shapes**2 @ weights)[:, None]
    closeness = shapes @ (weights * scores)
    closeness[[0, 3]] += 0.005, -0.01  # sums stay linear in the values, and products in their logarithms
    return np.asarray(shapes[closeness.argmax()])


@kernel
def _group_cuts(rows: int, groups: int) -> Ints:
    """Where groups of at least LEAST_ROWS start, and the last one ends. They are smaller in the tails."""
    cuts, count = np.zeros(groups + 2, np.int64), 1
    for group in range(1, groups):
        x = group / groups
        cut = round(rows * x * x * (3 - 2 * x))
        if cuts[count - 1] + LEAST_ROWS <= cut <= rows - LEAST_ROWS:
            cuts[count], count = cut, count + 1
    cuts[count] = rows
    return cuts[: count + 1]


@kernel
def _piece(values: Floats, scores: Floats, counts: Floats, first: int, last: int) -> float:
    """The log-likelihood of the `counts` between knots, if scores are linear from `first` to `last`."""
    slope = (scores[last] - scores[first]) / (values[last] - values[first])
    total, below = 0.0, normal.cdf(scores[first])
    for i in range(first, last):
        through = normal.cdf(scores[first] + slope * (values[i + 1] - values[first]))
        total += counts[i] * math.log(max(through - below, 1e-300))
        below = through
    return total


@kernel
def real_bends(values: Floats, scores: Floats, counts: Floats, least: float) -> Bools:
    """Remove the knot that adds the least log-likelihood, until each one left adds at least `least`."""
    size = len(values)
    before, after = np.arange(size) - 1, np.arange(size) + 1
    gains, kept = np.full(size, np.nan), np.ones(size, np.bool_)
    while True:
        weakest, i = 0, after[0]
        while i < size - 1:
            if math.isnan(gains[i]):
                gains[i] = _piece(values, scores, counts, before[i], i)
                gains[i] += _piece(values, scores, counts, i, after[i])
                gains[i] -= _piece(values, scores, counts, before[i], after[i])
            if gains[i] < (gains[weakest] if weakest else least):
                weakest = i
            i = after[i]
        if not weakest:
            return kept
        left, right = before[weakest], after[weakest]
        kept[weakest], after[left], before[right] = False, right, left
        gains[left] = gains[right] = np.nan


@kernel
def normal_quantiles(shares: Floats) -> Floats:
    out = np.empty(len(shares))
    for i in range(len(shares)):
        out[i] = normal.quantile(shares[i])
    return out


@kernel
def normal_shares(scores: Floats) -> Floats:
    out = np.empty(len(scores))
    for i in range(len(scores)):
        out[i] = normal.cdf(scores[i])
    return out
