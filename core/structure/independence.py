"""Likelihood-ratio tests of conditional independence, for labels, numbers and both together."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.data.table import Table
from webbamt.core.structure.scores.base import Score
from webbamt.core.structure.scores.counts import CountScore
from webbamt.core.structure.scores.linear import LinearScore
from webbamt.core.structure.scores.multinomial import LIKELIHOOD

_TEST_COST = 2000.0
"""Roughly the nanoseconds of a test that reads no rows."""
_CELLS_PER_PASS, _MAX_PASSES = 64, 16
"""Bitsets count so many cells for the price of one pass over the rows. A large table takes a few passes."""
_UNDERFLOW = 1e-300


class IndependenceTest(ABC):
    """Tests in batches: whether `x[i]` and `y[i]` are independent given `given[i]`, padded with NO_NODE."""

    @abstractmethod
    def log_p(self, x: Ints, y: Ints, given: Ints) -> Floats:
        """The log of each p-value."""

    def cost(self, x: Ints, y: Ints, given: Ints) -> float:
        """Roughly the nanoseconds that the batch takes, on any machine and with any threads."""
        return _TEST_COST * len(x)


class LikelihoodRatioTest(IndependenceTest):
    """The G-test if all the columns in a test are labels, and else Wilks' test of a linear regression."""

    def __init__(self, table: Table) -> None:
        self._table = table.without_zero_weights()
        self._sizes = np.array([column.size for column in table.schema] + [1], float)  # NO_NODE has one state

    def log_p(self, x: Ints, y: Ints, given: Ints) -> Floats:
        labels, log_p = self._cells(x, y, given) > 0, np.empty(len(x))
        for test, chosen in ((self._g_test, labels), (self._wilks_test, ~labels)):
            if chosen.any():
                log_p[chosen] = test(x[chosen], y[chosen], given[chosen])
        return log_p

    def cost(self, x: Ints, y: Ints, given: Ints) -> float:
        cells = self._cells(x, y, given)
        counting = self._table.rows * np.minimum(cells / _CELLS_PER_PASS, _MAX_PASSES).sum()
        regressors = np.column_stack([x, y, given])[cells == 0]
        factoring = (self._widths[regressors].sum(axis=1) ** 3).sum() / 3 if len(regressors) else 0
        return super().cost(x, y, given) + float(counting + factoring)

    def _cells(self, x: Ints, y: Ints, given: Ints) -> Floats:
        """Of each contingency table; 0 if a column is a number."""
        cells: Floats = self._sizes[x] * self._sizes[y] * self._sizes[given].prod(axis=1)
        return cells

    def _g_test(self, x: Ints, y: Ints, given: Ints) -> Floats:
        return _log_tail(_deviance(self._counts, x, y, given), self._counts.degrees_of_freedom(x, y, given))

    def _wilks_test(self, x: Ints, y: Ints, given: Ints) -> Floats:
        """On normal scores and indicators of states, with Bartlett's correction for few rows.

        For numbers it tests the partial correlation. Of a number and a label, the number is the response.
        """
        swapped: Bools = self._sizes[x] > self._sizes[y]
        deviance = _deviance(self._linear, np.where(swapped, y, x), np.where(swapped, x, y), given)
        widths, rows = self._widths, self._table.total
        residual_rows = rows - 1 - widths[given].sum(axis=1) - (widths[x] + widths[y] + 1) / 2
        return _log_tail(deviance * residual_rows.clip(0) / rows, widths[x] * widths[y])

    @cached_property
    def _counts(self) -> CountScore:
        return CountScore.of(self._table, LIKELIHOOD)

    @cached_property
    def _linear(self) -> LinearScore:
        return LinearScore.additive(self._table, weight=0.0)

    @cached_property
    def _widths(self) -> Floats:
        """Each node's dimensions in a regression, and 0 for NO_NODE."""
        return np.append(np.diff(self._linear.dimensions.first), 0.0)


def _deviance(likelihood: Score, children: Ints, joining: Ints, parents: Ints) -> Floats:
    """Twice the log-likelihood that each family gains from one more parent."""
    scores = likelihood.neighbour_scores(children, parents, np.column_stack([joining, children]))
    gain: Floats = 2 * (scores[:, 0] - scores[:, 1]).clip(0)
    return gain


def _log_tail(statistic: Floats, freedom: Floats) -> Floats:
    """log P(χ² > statistic). Where that underflows, Chernoff's bound, which still ranks dependences."""
    from scipy.special import chdtrc

    statistic, freedom = np.where(freedom > 0, statistic, 0), freedom.clip(1)
    p, ratio = chdtrc(freedom, statistic), (statistic / freedom).clip(1)
    bound = freedom * (1 + np.log(ratio) - ratio) / 2
    return np.asarray(np.where(p > _UNDERFLOW, np.log(p.clip(_UNDERFLOW)), bound))
