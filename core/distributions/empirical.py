"""The shape of one numeric column: its point masses, its heaps, and scales that make the rest Gaussian."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from webbamt.core.base.arrays import Bools, Floats
from webbamt.core.base.compute import kernel
from webbamt.core.data.schema import Column
from webbamt.core.distributions import normal
from webbamt.core.distributions.scale import Scale
from webbamt.core.distributions.smoothed_cdf import LEAST_ROWS, nearest_normal_transform, smoothed_cdf

MOST_POINTS, MOST_LISTED, MOST_HEAPS = 8, 110, 250
POINT_SHARE, COMMON_SHARE = 0.1, 0.08
"""The share of rows that a point needs, and that makes a heap even of a value no commoner than the next."""
_FAR = 6.0


@dataclass(frozen=True, eq=False)
class EmpiricalDistribution:
    """From `cells` that count once each. If `listed`, every value that enough rows share is a point."""

    column: Column
    cells: Floats
    listed: bool = False

    @cached_property
    def listable(self) -> bool:
        """Whether nearly all rows fall on a few values, with rows enough to learn about each."""
        shared = self._distinct[1][self._distinct[1] >= LEAST_ROWS]
        few = len(shared) <= min(MOST_LISTED, len(self.cells) / 30)
        return bool(few and shared.sum() >= 0.95 * self._distinct[1].sum())

    @cached_property
    def _distinct(self) -> tuple[Floats, Floats, Floats]:
        """The values that apply, their counts, and the counts that their neighbours lead one to expect."""
        values, counts = np.unique(self.cells, return_counts=True)
        applies = values != self.column.absent
        values, counts = values[applies], counts[applies].astype(np.float64)
        return values, counts, _expected_counts(values, counts, float(self.column.step))

    @cached_property
    def _is_point(self) -> Bools:
        _, counts, expected = self._distinct
        if self.listed:
            return counts >= LEAST_ROWS
        share = counts / len(self.cells)
        spike = (share >= POINT_SHARE) & (counts >= 3 * expected + 2 * LEAST_ROWS + 2)
        return _largest(counts, spike, MOST_POINTS)

    @cached_property
    def points(self) -> Floats:
        """Values so much more common than their neighbours that they are states of their own."""
        absent = [] if self.column.absent is None else [self.column.absent]
        return np.concatenate([absent, self._distinct[0][self._is_point]])

    @cached_property
    def normal_scale(self) -> Scale:
        """The scale on which the cells other than the `points` are standard normal."""
        return self._scale(~self._is_point)

    @cached_property
    def full_scale(self) -> Scale:
        """Likewise for all cells that apply."""
        return self._scale(np.ones_like(self._is_point)) if self._is_point.any() else self.normal_scale

    @cached_property
    def smooth_scale(self) -> Scale:
        """`normal_scale`, made to follow a smooth transform, since ranks would roughen a tight relation."""
        values, scores = self.normal_scale.values, self.normal_scale.scores
        distinct, middles = knot_middles(self.normal_scale)
        stretched = np.interp(scores, middles, nearest_normal_transform(distinct, middles))
        stretched += 1e-3 * scores  # so that they rise strictly
        return Scale.of(self.column, values=values, scores=stretched)

    @cached_property
    def scales(self) -> list[Scale]:
        """`smooth_scale` and, if it has heaps, the same without: they push the values near them aside."""
        distinct, middles = knot_middles(self.normal_scale)
        if len(distinct) == len(self.normal_scale.values):
            return [self.smooth_scale]
        scores = (
            nearest_normal_transform(distinct, middles) + 1e-5 * middles
        )  # two knots may differ only in their last bit
        return [self.smooth_scale, Scale.of(self.column, values=distinct, scores=scores)]

    def _scale(self, kept: Bools) -> Scale:
        values, counts, expected = (part[kept] for part in self._distinct)
        total = counts.sum()
        heaped = counts >= np.minimum(expected + 3 * np.sqrt(expected) + 2, max(COMMON_SHARE * total, 10))
        heaped = _largest(counts, heaped & (counts >= LEAST_ROWS), MOST_HEAPS)
        rest = _dequantise(values[~heaped], counts[~heaped], float(self.column.step))
        knots, below = _knots(values[heaped], counts[heaped], rest)
        if not len(knots):
            everything = self._distinct[0]
            knots, below = np.array([everything.mean() if len(everything) else 0.0]), np.array([total / 2])
        # A quarter of a row is kept back for each tail and for the gaps, so that no value is impossible.
        below += 0.25 + np.linspace(0, 0.25, len(below))
        return self._with_tails(knots, normal.quantiles(below / (total + 0.75)))

    def _with_tails(self, knots: Floats, scores: Floats) -> Scale:
        """Continue out to ±_FAR at the slope of the outer knots, but not past a bound or far past them."""
        column = self.column
        if knots[-1] > knots[0]:
            slope = (knots[-1] - knots[0]) / (scores[-1] - scores[0])
        else:
            slope = float(self._distinct[0].std()) if len(self._distinct[0]) else 0.0
            slope = slope or column.step or 1e-3 * abs(knots[0]) or 1.0
        ends = []
        for end, inner, far, bound in ((0, 1, -_FAR, column.lower), (-1, -2, _FAR, column.upper)):
            flat = len(knots) < 2 or knots[end] == knots[inner]
            rise = slope if flat else (knots[end] - knots[inner]) / (scores[end] - scores[inner])
            reach = min(
                max(rise, slope / 100) * abs(far - scores[end]), 0.6 * (knots[-1] - knots[0]) or math.inf
            )
            value = knots[end] + math.copysign(reach, far)
            if bound is not None and (value - bound) * far > 0 and (bound - knots[end]) * far >= 0:
                value = bound
            ends.append(value)
        return Scale.of(
            column,
            values=np.concatenate([ends[:1], knots, ends[1:]]),
            scores=np.concatenate([[-_FAR], scores, [_FAR]]),
        )


def knot_middles(scale: Scale) -> tuple[Floats, Floats]:
    """The distinct values of a scale's knots, and the median score of each."""
    first = np.flatnonzero(np.diff(scale.values, prepend=-np.inf))
    last = np.append(first[1:], len(scale.values)) - 1
    shares = normal.cdfs(scale.scores)
    return scale.values[first], normal.quantiles((shares[first] + shares[last]) / 2)


def _largest(counts: Floats, chosen: Bools, most: int) -> Bools:
    if chosen.sum() > most:
        chosen[np.argsort(-counts * chosen, kind="stable")[most:]] = False
    return chosen


def _knots(heaps: Floats, sizes: Floats, rest: Floats) -> tuple[Floats, Floats]:
    """Values, and the rows below each: both ends of every heap, and points of the sorted `rest`'s outline."""
    values, scores = smoothed_cdf(rest)
    under = np.full(len(heaps), len(rest) / 2)
    if len(values):
        under = len(rest) * normal.cdfs(np.interp(heaps, values, scores, left=-np.inf, right=np.inf))
    stacked = np.append(0, np.cumsum(sizes))
    middles = len(rest) * normal.cdfs(scores) + stacked[np.searchsorted(heaps, values)]
    below = np.concatenate([under + stacked[:-1], under + stacked[1:], middles])
    return np.sort(np.concatenate([heaps, heaps, values])), np.sort(below)


@kernel
def _dequantise(values: Floats, counts: Floats, step: float) -> Floats:
    """Each value `counts` times, spread evenly over the numbers that round to it."""
    out, row = np.empty(int(counts.sum())), 0
    for i in range(len(values)):
        for copy in range(int(counts[i])):
            out[row] = values[i] + step * ((copy + 0.5) / counts[i] - 0.5)
            row += 1
    return out


@kernel
def _expected_counts(values: Floats, counts: Floats, step: float) -> Floats:
    """The rows per step of the grid, among two values either side of each value."""
    out = np.zeros(len(values))
    for i in range(len(values) if step and len(values) > 1 else 0):
        first, last = max(i - 2, 0), min(i + 2, len(values) - 1)
        for j in range(first, last + 1):
            out[i] += counts[j] * (j != i)
        out[i] *= step / (values[last] - values[first])
    return out
