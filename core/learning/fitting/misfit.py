"""Goodness-of-fit tests on a model's residuals, so that flexible models are trained only where they help.

Under the right model a cell's randomised probability integral transform is uniform (Dunn and Smyth 1996), and
independent of every column that does not descend from the node. Results are standard normal scores.
"""

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.data.bins import cut_points
from webbamt.core.data.schema import Schema
from webbamt.core.distributions.prediction import Categorical, Prediction

BINS, CLASSES = 6, 6
"""Bins of the residuals and of a numeric column: enough to show a curve in a few hundred rows."""
MAX_CLASSES = 64
"""States beyond this many share classes, which bounds the contingency table."""
_DEGREE = 6
"""Legendre polynomials in the test of shape: enough to see skew, heavy tails and a few modes."""


def residuals(prediction: Prediction, cells: Floats, uniforms: Floats) -> Floats:
    """P(X < cell) + uniform · P(X = cell). Not applicable counts as above all values."""
    if isinstance(prediction, Categorical):
        return prediction.below(cells) + (1 - uniforms) * np.exp(prediction.log_probability(cells))
    absent = cells == prediction.scale.absent
    through = np.where(absent, 1, np.exp(prediction.log_between(-np.inf, cells)))
    own = np.exp(prediction.log_probability(cells)) * (absent | (prediction.scale.step > 0))
    return np.asarray(through - uniforms * own)


def classes(schema: Schema, cells: Floats) -> Ints:
    """[column, row]: a state, or for a number its quantile bin."""
    out = np.empty(cells.shape, np.int64)
    for j, column in enumerate(schema):
        if column.categorical:
            out[j] = cells[j] % MAX_CLASSES
        else:
            out[j] = cut_points(cells[j], CLASSES, column.step).searchsorted(cells[j])
    return out


@kernel
def _score(statistic: float, freedom: float) -> float:
    """A χ² statistic as a normal score (Wilson and Hilferty 1931)."""
    if freedom < 1:
        return 0.0
    return float(
        ((max(statistic, 0.0) / freedom) ** (1 / 3) - 1 + 2 / (9 * freedom)) * (4.5 * freedom) ** 0.5
    )


@kernel
def shape_score(residuals: Floats) -> float:
    """Neyman's (1937) smooth test of uniformity: the sums of the first six Legendre polynomials."""
    sums = np.zeros(_DEGREE + 1)
    for u in residuals:
        x = 2 * u - 1
        before, current = 1.0, x
        for k in range(1, _DEGREE + 1):
            sums[k] += current
            before, current = current, ((2 * k + 1) * x * current - k * before) / (k + 1)
    statistic = 0.0
    for k in range(1, _DEGREE + 1):
        statistic += (2 * k + 1) * sums[k] ** 2 / len(residuals)
    return _score(statistic, float(_DEGREE))


@kernel
def dependence_scores(residuals: Floats, classes: Ints, columns: Ints) -> Floats:
    """For each of the `columns`, its classes against equal bins of the residuals: the stronger of two tests.

    Pearson's sees any difference, but needs many rows. Kruskal and Wallis's (1952) sees a shift with few.
    """
    rows = len(residuals)
    bins, totals = np.empty(rows, np.uint64), np.zeros(BINS)
    for i in range(rows):
        bins[i] = min(max(int(residuals[i] * BINS), 0), BINS - 1)
        totals[bins[i]] += 1
    mean, variance = 0.0, 1e-12
    for k in range(BINS):
        mean += k * totals[k] / rows
    for k in range(BINS):
        variance += (k - mean) ** 2 * totals[k] / rows
    out = np.empty(len(columns))
    for j in range(len(columns)):
        counts, own_classes = np.zeros((MAX_CLASSES, BINS), np.int64), classes[columns[j]]
        for i in range(rows):
            counts[np.uint64(own_classes[i]), bins[i]] += 1
        statistic, shifts, seen = -1.0 * rows, 0.0, 0
        for group in range(MAX_CLASSES):
            size, shift = 0, 0.0
            for k in range(BINS):
                size += counts[group, k]
                shift += counts[group, k] * (k - mean)
            seen += size > 0
            shifts += shift**2 / (max(size, 1) * variance)
            for k in range(BINS if size else 0):
                statistic += counts[group, k] ** 2 * rows / (size * max(totals[k], 1))
        out[j] = max(_score(statistic, (seen - 1.0) * (BINS - 1)), _score(shifts, seen - 1.0))
    return out
