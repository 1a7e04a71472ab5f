"""How alike the rows of one person are, and so how much evidence they hold (Kish 1965)."""

from typing import NamedTuple, Self

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.randomness import unit_uniforms
from webbamt.core.data.bins import mid_ranks
from webbamt.core.data.people import renumbered
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table

_SAMPLED_ROWS, _ROWS_EACH = 10_000, 30
"""Of the sample that correlations are measured in, and of an average person in it."""
_STATES = 3
"""A label is measured by the indicators of its commonest states."""
_RIDGE = 1e-3
"""As a share of a column's variance. It gives no slope to a column that is constant for each person."""


class Clustering(NamedTuple):
    """What repeated people do to a table's evidence. Without any, every entry is 1."""

    design_effects: Floats
    """[column, column]: how many rows tell as much about a pair's dependence as one independent row."""
    worths: Floats
    """[column]: see `row_worth`."""

    @classmethod
    def of(cls, table: Table) -> Self:
        """The design effect of a slope is 1 + (m - 1) ρx ρy, for people of m rows (Scott and Holt 1982).

        A person's own level can hide behind a column's causes, so ρ is the greater of the column's and that
        of its residuals.
        """
        size = len(table.schema)
        if table.headcount == table.rows:
            return cls(np.ones((size, size)), np.ones(size))
        totals = np.bincount(table.people, table.weights / min(table.weights.max(), 1))
        each = max(float(totals @ totals / totals.sum()), 1)
        rate = min(_ROWS_EACH / each, 1)
        some = table.take(
            (unit_uniforms(table.origins, 1) < rate)
            & (unit_uniforms(table.people, 0) < _SAMPLED_ROWS / (rate * table.rows))
        )
        people, blocks = renumbered(some.people), list(map(_scores, some.schema, some.cells))
        own = np.array([intraclass_correlation(block, people) for block in blocks])
        residuals = np.split(_residuals(np.vstack(blocks), people), np.cumsum([*map(len, blocks)])[:-1])
        both = np.maximum(own, [intraclass_correlation(block, people) for block in residuals])
        return cls(1 + (each - 1) * np.outer(both, both), 1 - own * (1 - table.headcount / table.rows))


def row_worth(column: Column, cells: Floats, people: Ints) -> float:
    """The share of the cells that are new: a person's first is, and their others as far as they differ."""
    repeats = 1 - np.count_nonzero(np.bincount(people)) / max(len(people), 1)
    return (
        1 - repeats * intraclass_correlation(_scores(column, cells), renumbered(people)) if repeats else 1.0
    )


def intraclass_correlation(scores: Floats, people: Ints) -> float:
    """One less the ratio of the variance within people to the whole, of `scores[score, row]` with blanks."""
    known = ~np.isnan(scores).any(axis=0)
    scores, people = scores[:, known], renumbered(people[known])
    if (spare := len(people) - people.max(initial=-1) - 1) < 1 or not (
        whole := scores.var(axis=1, ddof=1).sum()
    ):
        return 0.0
    return max(1 - float(np.square(_within(scores, people)).sum() / spare / whole), 0.0)


def _scores(column: Column, cells: Floats) -> Floats:
    """[score, row]: a number's ranks, or a label's indicators."""
    known = ~np.isnan(cells)
    values = cells[known]
    if column.categorical:
        commonest = np.argsort(-np.bincount(values.astype(np.int64), minlength=column.size), kind="stable")
        found = 1.0 * (values == commonest[: max(min(column.size - 1, _STATES), 1), None])
    else:
        found = mid_ranks(values, np.ones(len(values)), np.argsort(values))[None]
    scores = np.full((len(found), len(cells)), np.nan)
    scores[:, known] = found
    return scores


def _within(scores: Floats, people: Ints) -> Floats:
    """Less each person's mean."""
    sizes = np.bincount(people)
    return np.array([score - (np.bincount(people, score) / sizes)[people] for score in scores])


def _residuals(scores: Floats, people: Ints) -> Floats:
    """Of each score's regression on the others, with the slopes that hold within people, up to scale."""
    blank = np.isnan(scores)
    filled = np.nan_to_num(scores)
    filled = ~blank * (filled - (filled.sum(axis=1) / np.maximum((~blank).sum(axis=1), 1))[:, None])
    filled /= np.maximum(np.linalg.norm(filled, axis=1, keepdims=True), 1e-300)
    within = _within(filled, people)
    precision = np.linalg.inv(within @ within.T + _RIDGE * np.eye(len(scores)))
    return np.where(blank, np.nan, precision / precision.diagonal()[:, None] @ filled)
