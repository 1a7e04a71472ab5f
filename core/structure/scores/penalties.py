"""Penalties that keep a search from false arcs. They are no part of a reported score."""

import math

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.data.schema import Schema
from webbamt.core.distributions import normal
from webbamt.core.structure.scores.base import NO_NODE, Score
from webbamt.core.structure.scores.counts import CountScore
from webbamt.core.structure.scores.multinomial import MAX_CONFIGURATIONS

_FALSE_ALARM = 0.05
"""The conventional significance level, for a whole table."""
_CELLS_PER_ROW, _SPARSITY_WEIGHT = 0.4, 0.15
"""Where the sparsity penalty starts and how fast it grows; see `SparsityPenalty`."""


def critical_deviate(columns: int, tails: int) -> float:
    """The critical value of a z-test, with Bonferroni's correction for all pairs of the columns."""
    pairs = max(columns * (columns - 1) / 2, 1)
    return -normal.quantile(_FALSE_ALARM / tails / pairs)


class MitScore(Score):
    """The MIT score (de Campos 2006): each parent pays the critical value of its G-test.

    The level is shared among all pairs of columns. Parents are taken in one order, numeric ones first and
    then by their number of states, so that a family has one score however it was reached.
    """

    def __init__(self, likelihood: Score, schema: Schema) -> None:
        self.total, self.cost, self._likelihood = likelihood.total, likelihood.cost, likelihood
        self._sizes = np.array([column.size for column in schema] + [1], float)  # NOTHING has one state
        self._z = critical_deviate(len(schema), tails=1)

    def neighbour_scores(self, children: Ints, parents: Ints, others: Ints) -> Floats:
        scores = self._likelihood.neighbour_scores(children, parents, others)
        for child, family, toggles, row in zip(children, parents, others, scores, strict=True):
            leaving = family == toggles[:, None]
            joining = np.where(leaving.any(axis=1) | (toggles == child), NO_NODE, toggles)
            members = np.column_stack([np.where(leaving, NO_NODE, family), joining])
            row -= self._critical_values(self._sizes[child], np.sort(self._sizes[members], axis=1))
        return scores

    def _critical_values(self, states: float, sizes: Floats) -> Floats:
        """`sizes[family, parent]` and `states` are 0 for a number."""
        numbers = np.cumsum(sizes == 0, axis=1)
        growth = np.cumsum(np.log(np.maximum(sizes, 1)), axis=1)
        configurations = np.exp(np.minimum(growth, np.log(MAX_CONFIGURATIONS))).round()
        each = (states - 1) * (1 + numbers * (numbers + 3) / 2) if states else numbers + 2
        added = np.diff(configurations * each, axis=1, prepend=states - 1 if states else 2)
        freedom = np.maximum(added, 1)
        # The chi-squared quantile by Wilson and Hilferty, widened by Williams' correction for few rows.
        critical = freedom * (1 - 2 / (9 * freedom) + self._z * np.sqrt(2 / (9 * freedom))) ** 3
        chance: Floats = (critical * (1 + freedom / (6 * self.total)) / 2 * (added > 0)).sum(axis=1)
        return chance


class SparsityPenalty(Score):
    """A family of c cells pays 0.15 N log(c / 0.4 N), where that is positive.

    With about as many cells as rows, qNML prefers an arc between independent columns whose states are
    about equally common. The charge lies just above that gain, as simulated for 2 to 200 states.
    """

    def __init__(self, counts: CountScore) -> None:
        self.total, self.cost, self._counts = counts.total, counts.cost, counts
        self._log_sizes = np.log(np.append(counts.sizes, 1))  # NOTHING has one state

    def neighbour_scores(self, children: Ints, parents: Ints, others: Ints) -> Floats:
        scores = self._counts.neighbour_scores(children, parents, others)
        _penalise_sparsity(scores, children, parents, others, self._log_sizes, self.total)
        return scores


@kernel
def _penalise_sparsity(
    scores: Floats, children: Ints, parents: Ints, others: Ints, log_sizes: Floats, rows: float
) -> None:
    free = math.log(_CELLS_PER_ROW * rows)
    for f, child in enumerate(children):
        for i, other in enumerate(others[f]):
            excess = log_sizes[child] + (0.0 if other == child else log_sizes[other]) - free
            for parent in parents[f]:
                excess += -log_sizes[parent] if parent == other else log_sizes[parent]
            scores[f, i] -= _SPARSITY_WEIGHT * rows * max(excess, 0.0)
