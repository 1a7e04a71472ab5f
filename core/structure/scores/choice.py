"""The score that a name stands for on a given table."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

from webbamt.core.base.options import LearnOptions, ScoreName
from webbamt.core.data.table import Table
from webbamt.core.structure.scores.base import Score
from webbamt.core.structure.scores.chance import critical_deviate
from webbamt.core.structure.scores.conditional import ConditionalScore
from webbamt.core.structure.scores.counts import CountScore
from webbamt.core.structure.scores.formulas import BDEU, K2, LIKELIHOOD, QNML, regret
from webbamt.core.structure.scores.linear import LinearScore


class Choice(NamedTuple):
    name: str
    score: Score
    arc_cost: float = 0.0
    """What the search charges for each arc unless a threshold is given. It is no part of the score."""


# Searching, reporting and measuring arcs read one table in turn, and should prepare it once.
_prepared: WeakKeyDictionary[Table, dict[tuple[ScoreName, int], Choice]] = WeakKeyDictionary()


def choose_score(table: Table, options: LearnOptions) -> Choice:
    if table.missing.any():
        raise ValueError("A score needs a table without blanks.")
    known, key = _prepared.setdefault(table, {}), (options.score, options.bins)
    if key not in known:
        known[key] = _build(counted_rows(table), *key)
    return known[key]


def counted_rows(table: Table) -> Table:
    return table if table.weights.all() else table.take(table.weights > 0)


def bic_weight(table: Table) -> float:
    return math.log(max(table.total, 1)) / 2


def likelihood(table: Table, weight: float) -> Score:
    """The log-likelihood less `weight` for each parameter."""
    labels = sum(column.categorical for column in table.schema)
    if labels == len(table.schema):
        return CountScore.of(table, LIKELIHOOD, weight)
    return ConditionalScore(table, weight) if labels else LinearScore.gaussian(table, weight)


def _build(table: Table, name: ScoreName, bins: int) -> Choice:
    # An arc's cost tops up the penalty for one parameter to the most that chance gives any pair of columns.
    chance, weight = critical_deviate(len(table.schema), tails=2) ** 2 / 2, bic_weight(table)
    if name == "qnml" or (name == "auto" and all(column.categorical for column in table.schema)):
        penalty = regret(table.total, 4.0) - 2 * regret(table.total, 2.0)
        return Choice("qnml", CountScore.of(table, QNML, bins=bins), max(chance - penalty, 0.0))
    if name == "auto":
        return Choice("additive_bic", LinearScore.additive(table, weight), max(chance - weight, 0.0))
    if name in ("k2", "bdeu"):
        return Choice(name, CountScore.of(table, K2 if name == "k2" else BDEU, bins=bins))
    return Choice(name, likelihood(table, {"bic": weight, "aic": 1.0, "mi": 0.0}[name]))
