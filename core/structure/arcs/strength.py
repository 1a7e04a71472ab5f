"""Arc strength: the mutual information of a parent and its child, given the other parents."""

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.data.table import Table
from webbamt.core.graph.dag import Graph
from webbamt.core.structure.scores.base import Score, padded
from webbamt.core.structure.scores.counts import CountScore
from webbamt.core.structure.scores.linear import LinearScore
from webbamt.core.structure.scores.multinomial import LIKELIHOOD

_BINS = 5
"""Quantile bins of a number: enough to show a curve, and few enough to fill a family's table."""
_ROWS_PER_CELL = 5
"""The usual least expected count for trusting a contingency table."""
_ENOUGH_ROWS = 100_000
"""More rows would change only a strength's third decimal."""


def strengths(table: Table, graph: Graph) -> Floats:
    """[child, i]: the strength of the arc from the child's i-th parent, from 0 to 1; past those, padding.

    With I the mutual information given the other parents, it is √(1 - exp(-2I)): for normal data, the size of
    the partial correlation (Linfoot 1957). For a categorical child it is divided by the most that the
    remaining entropy allows (Joe 1989). I comes from counts where the family has rows enough, and else from a
    linear fit; where numbers had to be binned, from whichever shows more.
    """
    table, parents = table.subsample(_ENOUGH_ROWS, seed=0).without_zero_weights(), padded(graph)
    categorical = np.array([column.categorical for column in table.schema] + [True])
    # Half a nat for each parameter is what counting gains by chance.
    counts = CountScore.of(table, LIKELIHOOD, 0.5, _BINS)
    log_cells = np.log(np.append(counts.sizes, 1))
    countable = log_cells[parents].sum(axis=1) + log_cells[:-1] <= np.log(table.total / _ROWS_PER_CELL)
    exact = countable & categorical[:-1] & categorical[parents].all(axis=1)

    whole, without = _likelihoods(counts, parents, countable)
    result = _coefficient(whole - without) / np.where(
        categorical[:-1, None], _coefficient(-without) + 1e-12, 1
    )
    if not exact.all():
        whole, without = _likelihoods(LinearScore.additive(table, 0.5), parents, ~exact)
        result = np.maximum(result, _coefficient(whole - without))
    return result.clip(0, 1)


def _likelihoods(score: Score, parents: Ints, wanted: Bools) -> tuple[Floats, Floats]:
    """Per row: the score of each wanted family, and its score without each parent in turn. Others get 0."""
    nodes, scores = np.flatnonzero(wanted), np.zeros((len(parents), parents.shape[1] + 1))
    scores[nodes] = (
        score.neighbour_scores(nodes, parents[nodes], np.column_stack([parents[nodes], nodes])) / score.total
    )
    return scores[:, -1:], scores[:, :-1]


def _coefficient(information: Floats) -> Floats:
    coefficient: Floats = np.sqrt(-np.expm1(-2 * information.clip(0)))
    return coefficient
