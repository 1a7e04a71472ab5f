"""Goodness-of-fit tests on a model's residuals, so that flexible models are trained only where they help.

Under the right model a cell's randomised probability integral transform is uniform (Dunn and Smyth 1996), and
independent of the parents.
"""

from itertools import combinations

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.base.randomness import uniforms
from webbamt.core.data.bins import cut_points
from webbamt.core.data.schema import Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions import normal
from webbamt.core.distributions.prediction import Categorical, Prediction
from webbamt.core.nodes import Conditional

BINS, CLASSES = 6, 6
"""Bins of the residuals and of a numeric column: enough to show a curve in a few hundred rows."""
MAX_CLASSES = 64
"""States beyond this many share classes, which bounds the contingency table."""
FALSE_ALARMS = 0.01
"""The chance that any node seems to misfit, in a table that does come from the classical network."""
TESTED_ROWS = 4000
"""A misfit that so many rows do not show is too slight to matter."""
_PAIRED_PARENTS = 8
"""It bounds the pairs that are tested."""
_DEGREE = 6
"""Legendre polynomials in the test of shape: enough to see skew, heavy tails and a few modes."""


def misfit_p_value(model: Conditional, family: Table, seed: int) -> float:
    """Of the residuals' shape, and of their dependence on each parent and each pair, after Bonferroni."""
    levels = family_residuals(model, family, seed)
    groups = classes(family.schema[1:], family.cells[1:, :TESTED_ROWS])
    pairs = [a % CLASSES * CLASSES + b % CLASSES for a, b in combinations(groups[:_PAIRED_PARENTS], 2)]
    scores = [shape_score(levels), *dependence_scores(levels, np.vstack([groups, *pairs]))]
    return normal.cdf(-max(scores)) * (2 * len(scores) - 1)


def family_residuals(model: Conditional, family: Table, seed: int) -> Floats:
    """Of the tested rows."""
    cells = np.ascontiguousarray(family.cells[:, :TESTED_ROWS])
    return residuals(model.predict(cells[1:]), cells[0], uniforms(seed, -3, 0, cells.shape[1]))


def residuals(prediction: Prediction, cells: Floats, noise: Floats) -> Floats:
    """P(X < cell) + noise · P(X = cell). Not applicable counts as above all values."""
    if isinstance(prediction, Categorical):
        return prediction.below(cells) + (1 - noise) * np.exp(prediction.log_probability(cells))
    absent = cells == prediction.scale.absent
    through = np.where(absent, 1, np.exp(prediction.log_between(-np.inf, cells)))
    own = np.exp(prediction.log_probability(cells)) * (absent | (prediction.scale.step > 0))
    return np.asarray(through - noise * own)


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
def dependence_scores(residuals: Floats, classes: Ints) -> Floats:
    """Each row of `classes` against bins of the residuals: the stronger of two tests, as a normal score.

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
    out = np.empty(len(classes))
    for j in range(len(classes)):
        counts, own_classes = np.zeros((MAX_CLASSES, BINS), np.int64), classes[j]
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
