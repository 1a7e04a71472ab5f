"""The score that a name stands for on a given table."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

from webbamt.core.base.options import LearnOptions, ScoreName
from webbamt.core.data.table import Table
from webbamt.core.structure.scores.base import Score
from webbamt.core.structure.scores.conditional_gaussian import ConditionalGaussianScore
from webbamt.core.structure.scores.counts import CountScore
from webbamt.core.structure.scores.linear import LinearScore
from webbamt.core.structure.scores.multinomial import BDEU, K2, LIKELIHOOD, QNML, regret
from webbamt.core.structure.scores.penalties import critical_deviate


class NamedScore(NamedTuple):
    name: str
    score: Score
    arc_cost: float = 0.0
    """What the search charges for each arc unless a threshold is given. It is no part of the score."""


# Searching, reporting and measuring arcs read one table in turn, and should prepare it once.
_prepared: WeakKeyDictionary[Table, dict[tuple[ScoreName, int], NamedScore]] = WeakKeyDictionary()


def choose_score(table: Table, options: LearnOptions) -> NamedScore:
    if table.missing.any():
        raise ValueError("A score needs a table without blanks.")
    known, key = _prepared.setdefault(table, {}), (options.score, options.bins)
    if key not in known:
        known[key] = _build(table.without_zero_weights(), *key)
    return known[key]


def bic_weight(table: Table) -> float:
    return math.log(max(table.total, 1)) / 2


def likelihood(table: Table, weight: float) -> Score:
    """The penalised log-likelihood: multinomial, Gaussian or conditional Gaussian, as the columns require."""
    categorical = sum(column.categorical for column in table.schema)
    if categorical == len(table.schema):
        return CountScore.of(table, LIKELIHOOD, weight)
    return ConditionalGaussianScore(table, weight) if categorical else LinearScore.gaussian(table, weight)


def _build(table: Table, name: ScoreName, bins: int) -> NamedScore:
    # An arc's cost tops up the penalty for one parameter to the most that chance gives any pair of columns.
    chance, weight = critical_deviate(len(table.schema), tails=2) ** 2 / 2, bic_weight(table)
    if name == "qnml" or (name == "auto" and all(column.categorical for column in table.schema)):
        penalty = regret(table.total, 4.0) - 2 * regret(table.total, 2.0)
        return NamedScore("qnml", CountScore.of(table, QNML, bins=bins), max(chance - penalty, 0.0))
    if name == "auto":
        return NamedScore("additive_bic", LinearScore.additive(table, weight), max(chance - weight, 0.0))
    if name in ("k2", "bdeu"):
        return NamedScore(name, CountScore.of(table, K2 if name == "k2" else BDEU, bins=bins))
    return NamedScore(name, likelihood(table, {"bic": weight, "aic": 1.0, "mi": 0.0}[name]))
