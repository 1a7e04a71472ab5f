"""A second opinion on mixed tables that are conditionally Gaussian, where that model finds a truer graph."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.data.configurations import Configurations
from webbamt.core.data.schema import Schema
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph, arcs, children
from webbamt.core.structure.scores.base import Score
from webbamt.core.structure.scores.conditional_gaussian import ConditionalGaussianScore
from webbamt.core.structure.scores.linear import MIN_VARIANCE, standardised
from webbamt.core.structure.scores.named import bic_weight
from webbamt.core.structure.search.hill_climbing import HillClimber

Search = Callable[[Score, ArcConstraints], Graph]
_ENOUGH_ROWS = 5000
_ROWS_PER_PARAMETER = 5


def reconsider(
    table: Table, graph: Graph, constraints: ArcConstraints, arc_cost: float, search: Search
) -> Graph | None:
    """A graph that conditional Gaussian BIC prefers to this one, if the table is of that kind.

    An additive score misses slopes and spreads that vary with a label. The conditional score sees them, but
    overrates a number as the parent of a label, so such arcs wait for a last climb.
    """
    table = table.without_zero_weights()
    # The first graph may lack what makes a residual normal, so it is judged leniently and its rival strictly.
    if not _looks_gaussian(table, graph, excused=0.4):
        return None
    score = ConditionalGaussianScore(table, bic_weight(table))
    narrow = _labels_first(constraints, table.schema)
    rival = search(score, narrow)
    gain = score.local_scores(rival).sum() - score.local_scores(graph).sum()
    if gain - arc_cost * (len(arcs(rival)) - len(arcs(graph))) <= score.tolerance:
        return None
    if not _looks_gaussian(table, rival, excused=0.2):
        return None
    return HillClimber(score, constraints, rival, arc_cost).climb()


def _looks_gaussian(table: Table, graph: Graph, excused: float) -> bool:
    """Whether the numbers, but for a share, are normal given their parents and the labels next to them."""
    numbers = [node for node, column in enumerate(table.schema) if not column.categorical]
    if len(numbers) in (0, len(graph)):
        return False
    table = table.subsample(_ENOUGH_ROWS, seed=0)
    below, misfits = children(graph), 0
    for node in numbers:
        labels = [child for child in below[node] if table.schema[child].categorical]
        misfits += not _normal(table.select([node, *graph[node], *labels]))
        if misfits > excused * len(numbers):
            return False
    return True


def _labels_first(constraints: ArcConstraints, schema: Schema) -> ArcConstraints:
    """The rules without arcs from a number to a label, apart from those that the expert gave."""
    labels = np.array([column.categorical for column in schema])
    permitted = constraints.permitted & (labels[:, None] | ~labels)
    for child, parents in enumerate(constraints.start):
        permitted[list(parents), child] = True
    return replace(constraints, permitted=permitted)


def _normal(family: Table) -> bool:
    """Whether the first column's residuals have a normal skew and kurtosis, within chance and a margin."""
    weights = family.weights
    values = np.array(
        [
            standardised(cells, weights)
            for cells, c in zip(family.cells, family.schema, strict=True)
            if not c.size
        ]
        + [np.ones(family.rows)]
    )
    groups = Configurations.observe(family.schema, family.cells)[1]
    residuals, judged = np.zeros(family.rows), np.zeros(family.rows)
    for group in np.flatnonzero(np.bincount(groups) >= _ROWS_PER_PARAMETER * len(values)):
        rows = np.flatnonzero(groups == group)
        errors = _residuals(values[:, rows], weights[rows])
        variance = np.average(errors**2, weights=weights[rows])
        if variance > MIN_VARIANCE:
            residuals[rows], judged[rows] = errors / math.sqrt(variance), weights[rows]
    total = judged.sum()
    if total < family.total / 5:
        return False
    cubes = residuals * residuals * residuals
    skew, kurtosis = judged @ cubes / total, judged @ (cubes * residuals) / total
    return bool(
        abs(skew) < 0.1 + 3 * math.sqrt(6 / total) and abs(kurtosis - 3) < 0.4 + 3 * math.sqrt(24 / total)
    )


def _residuals(values: Floats, weights: Floats) -> Floats:
    """Of the first row's weighted regression on the others."""
    moments = (values * weights) @ values.T
    residuals: Floats = values[0] - np.linalg.lstsq(moments[1:, 1:], moments[0, 1:])[0] @ values[1:]
    return residuals
