"""Scores of linear regressions, from one matrix of correlations and with no work per row."""

import math
from typing import NamedTuple, Self

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel, parallel_map, spans, vector_kernel
from webbamt.core.data.bins import mid_ranks
from webbamt.core.data.table import Table
from webbamt.core.distributions import normal
from webbamt.core.structure.scores.base import NO_NODE, KernelScore, removed_parent

MIN_VARIANCE = 1e-9
"""As a share of a column's own variance. It keeps the score of an exact function finite."""
LOG_TAU_E = math.log(math.tau * math.e)
_MAX_INDICATORS = 16
"""Of one categorical column. Rarer states add more penalty than information."""
_MAX_DIMENSIONS = 4000
"""It bounds the correlation matrix to 128 MB."""
_BLOCK_ROWS = 4096
"""Rows in one matrix product, which bounds its memory."""
_NEARLY_NORMAL = 0.99
"""The correlation with its normal scores above which a column is left as it is."""
_FAMILY_STEPS = 2000.0
"""For `effort`. It does not depend on the rows."""
_TASKS, _WIDE_TASKS, _WIDE = 16, 2, 1000
"""Each task holds a matrix of all products, so a table of more than _WIDE dimensions gets fewer tasks."""


class Dimensions(NamedTuple):
    """The standardised dimensions of all nodes. A node's begin at `first[node]`; a constant has none."""

    correlations: Floats
    first: Ints
    floors: Floats
    """The least residual variance of each dimension."""
    log_scales: Floats
    """By node: the sum of its dimensions' log standard deviations."""


class LinearScore(KernelScore):
    """-N/2 · log det(2πe Σ) - weight · parameters, where Σ is the child's residual covariance."""

    def __init__(self, dimensions: Dimensions, total: float, weight: float, corrected: bool) -> None:
        """If `corrected`, the penalty has the small-sample correction of AICc."""
        self.dimensions, self.total, self.weight, self.corrected = dimensions, total, weight, corrected
        self.effort = _FAMILY_STEPS

    @classmethod
    def gaussian(cls, table: Table, weight: float) -> Self:
        """For a table of numbers: the likelihood of a linear Gaussian network."""
        return cls(_measure(table, list(table.cells), {}), table.total, weight, corrected=False)

    @classmethod
    def additive(cls, table: Table, weight: float) -> Self:
        """For any table: normal scores, and indicators of states (Andrews, Ramsey and Cooper 2019)."""
        most = min(_MAX_INDICATORS, max(1, _MAX_DIMENSIONS // len(table.schema)))
        indicators = {
            node: _indicated(table.cells[node], table.weights, most)
            for node, column in enumerate(table.schema)
            if column.categorical
        }

        def prepare(node: int) -> Floats:
            values: Floats = table.cells[node]
            return values if node in indicators else _normalised(values, table.weights)

        columns = parallel_map(prepare, range(len(table.schema)))
        return cls(_measure(table, columns, indicators), table.total, weight, corrected=True)

    def _fill(self, children: Ints, parents: Ints, others: Ints, scores: Floats) -> None:
        _fill(self.dimensions, self.total, self.weight, self.corrected, children, parents, others, scores)


@vector_kernel
def mean_and_sd(values: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and standard deviation; the latter is exactly 0 for a constant."""
    origin, total, shift, reach, squares = values[0], 0.0, 0.0, 1e-300, 0.0
    for row in range(len(values)):
        total += weights[row]
        shift += weights[row] * (values[row] - origin)
        reach += abs(values[row] - origin)
    mean, unit = origin + shift / total, 1 / reach  # in these units no square overflows
    for row in range(len(values)):
        squares += weights[row] * ((values[row] - mean) * unit) ** 2
    return mean, reach * math.sqrt(squares / total)


def standardised(values: Floats, weights: Floats) -> Floats:
    mean, sd = mean_and_sd(values, weights)
    return (values - mean) / (sd or 1.0)


def _normalised(values: Floats, weights: Floats) -> Floats:
    """Normal scores, unless the column is normal already: ranks would only blur its linear relations."""
    plain = standardised(values, weights)
    levels = mid_ranks(values, weights, np.argsort(values)).clip(1e-12, 1 - 1e-12)
    ranked = standardised(normal.quantiles(levels), weights)
    return plain if (weights * plain) @ ranked > _NEARLY_NORMAL * weights.sum() else ranked


def _indicated(codes: Floats, weights: Floats, most: int) -> Ints:
    """The commonest states. The rest, which is at least one state, is the baseline."""
    counts = np.bincount(codes.astype(np.int64), weights)
    return np.argsort(-counts.round(6), kind="stable")[: min(most, np.count_nonzero(counts) - 1)]


def _measure(table: Table, columns: list[Floats], indicators: dict[int, Ints]) -> Dimensions:
    """The moments of the numeric columns and of the indicators, a block of rows at a time."""
    weights = table.weights
    places = [(0.0, 1.0) if node in indicators else mean_and_sd(c, weights) for node, c in enumerate(columns)]
    widths = [
        len(indicators[node]) if node in indicators else int(sd > 0) for node, (_, sd) in enumerate(places)
    ]
    first = np.cumsum([0, *widths])

    def products(rows: slice) -> Floats:
        total = np.zeros((first[-1] + 1, first[-1] + 1))
        for part in spans(rows.stop - rows.start, _BLOCK_ROWS):
            span = slice(rows.start + part.start, rows.start + part.stop)
            block = np.ones((first[-1] + 1, span.stop - span.start))
            for node, (mean, sd) in enumerate(places):
                if node in indicators:
                    block[first[node] : first[node + 1]] = columns[node][span] == indicators[node][:, None]
                elif sd > 0:
                    block[first[node]] = (columns[node][span] - mean) / sd
            block *= np.sqrt(weights[span])
            total += block @ block.T
        return total

    tasks = spans(
        table.rows, max(2 * _BLOCK_ROWS, -(-table.rows // (_WIDE_TASKS if first[-1] > _WIDE else _TASKS)))
    )
    moments = sum(parallel_map(products, tasks), np.zeros(())) / table.total
    means = moments[-1, :-1]
    covariance = moments[:-1, :-1] - np.outer(means, means)
    sds = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    floors, log_scales = np.full(first[-1], MIN_VARIANCE), np.zeros(len(columns))
    for node, (_, sd) in enumerate(places):
        own = slice(first[node], first[node + 1])
        log_scales[node] = np.log(sds[own] * sd).sum()
        if node in indicators:
            floors[own] = _indicator_floor(means[own])
    return Dimensions(covariance / np.outer(sds, sds), first, floors, log_scales)


def _indicator_floor(shares: Floats) -> Floats:
    """Caps the gain from predicting a state at twice its entropy, lest two rare states that coincide win."""
    shares = shares.clip(1e-12, 1 - 1e-12)
    return np.exp(4 * (shares * np.log(shares) + (1 - shares) * np.log1p(-shares)))


@vector_kernel
def _append(data: Dimensions, node: int, factor: Floats, chosen: Ints, count: int) -> float:
    """Extend a Cholesky factor of `count` dimensions by a node's. Gives their residual determinant.

    The diagonal holds reciprocals, and 0 for a dimension that the earlier ones determine.
    """
    determinant = 1.0
    for dimension in range(data.first[node], data.first[node + 1]):
        variance = 1.0
        for j in range(count):
            value = data.correlations[chosen[j], dimension]
            for k in range(j):
                value -= factor[count, k] * factor[j, k]
            value *= factor[j, j]
            factor[count, j] = value
            variance -= value * value
        factor[count, count] = 1 / math.sqrt(variance) if variance > MIN_VARIANCE else 0.0
        chosen[count] = dimension
        determinant *= max(variance, data.floors[dimension])
        count += 1
    return determinant


@kernel
def _fill(
    data: Dimensions,
    total: float,
    weight: float,
    corrected: bool,
    children: Ints,
    parents: Ints,
    others: Ints,
    scores: Floats,
) -> None:
    first = data.first
    for f, child in enumerate(children):
        room = 2 * _MAX_INDICATORS
        for parent in parents[f]:
            room += first[parent + 1] - first[parent] if parent != NO_NODE else 0
        factor, chosen = np.empty((room, room)), np.empty(room, np.int64)
        own, prepared, base = first[child + 1] - first[child], NO_NODE, 0
        for removals in range(2):
            for i, other in enumerate(others[f]):
                dropped = removed_parent(parents, f, child, other)
                if other == NO_NODE or (dropped != child) != removals:
                    continue
                if prepared != dropped:
                    prepared, base = dropped, 0
                    for parent in parents[f]:
                        if parent != NO_NODE and parent != dropped:
                            _append(data, parent, factor, chosen, base)
                            base += first[parent + 1] - first[parent]
                count = base
                if other != dropped:
                    _append(data, other, factor, chosen, count)
                    count += first[other + 1] - first[other]
                spread = math.log(_append(data, child, factor, chosen, count)) + own * LOG_TAU_E
                if total < count + 1.5:  # no residual is left, and the perfect fit means nothing
                    spread = own * LOG_TAU_E
                parameters = 0.0
                for fitted in range(count + 2, count + own + 2):
                    parameters += fitted * (total / max(total - fitted, 0.01) if corrected else 1)
                scores[f, i] = -total * (spread / 2 + data.log_scales[child]) - weight * parameters
