"""Refining the graph of a search, and keeping what is needed to say how sure its arcs are."""

from dataclasses import dataclass

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph
from webbamt.core.nodes import TrainingRows
from webbamt.core.structure.flexible.features import Features
from webbamt.core.structure.flexible.logit import MAX_CLASSES
from webbamt.core.structure.flexible.score import FlexibleScore
from webbamt.core.structure.flexible.starts import starts
from webbamt.core.structure.local import Exhaustive, LocalScore
from webbamt.core.structure.reversals import Rivals, climb
from webbamt.core.structure.scores.named import bic_weight, choose_score, likelihood

_ROW_RANGE = 2000, 25_000
"""The flexible score reads a sample of a large table. It finds little more in further rows."""
_WORK = 300_000
"""Rows times the coefficients of an average family. Labels of many states have hundreds, so fewer rows."""
_ODD_SHARE = 0.01
"""Of the rows, for one column, and ten times that for all."""
_COEFFICIENTS = 7
"""Roughly those of a number as a parent."""


@dataclass(frozen=True, eq=False)
class Discovery:
    """A graph, the score by which it was chosen, and the rivals of its arcs if the search found those."""

    graph: Graph
    score: LocalScore
    rivals: Rivals | None = None

    @classmethod
    def as_found(
        cls,
        table: Table,
        graph: Graph,
        options: LearnOptions,
        constraints: ArcConstraints,
        reconsidered: bool = False,
    ) -> "Discovery":
        """A `reconsidered` graph has arcs that change just a slope or a spread, which only its score sees."""
        _, score, arc_cost = choose_score(table, options)
        if reconsidered:
            score = likelihood(table, bic_weight(table))
        return cls(graph, Exhaustive(score, constraints, arc_cost, table.total))

    @classmethod
    def refined(
        cls, table: Table, graph: Graph, constraints: ArcConstraints, progress: Progress
    ) -> "Discovery":
        """By the flexible score. No seed enters, so one table has one graph."""
        labels = [node for node, column in enumerate(table.schema) if column.categorical]
        rows = TrainingRows.of(table, 0, _affordable_rows(table, graph), strata=labels)
        score = FlexibleScore(Features.of(table.schema, _applicable(rows)), constraints)
        graph, rivals = climb(score, starts(table.schema, graph, constraints), score.candidates(), progress)
        return cls(graph, score, rivals)


def _applicable(rows: TrainingRows) -> Floats:
    """Without the odd rows where a number does not apply, which would leave it no scale but its ranks."""
    absent = (
        rows.cells == np.array([None if c.categorical else c.absent for c in rows.schema], float)[:, None]
    )
    odd = absent[absent.mean(axis=1) < _ODD_SHARE].any(axis=0)
    return rows.cells.compress(~odd, axis=1) if odd.mean() < 10 * _ODD_SHARE else rows.cells


def _affordable_rows(table: Table, graph: Graph) -> int:
    sizes = np.array([column.size for column in table.schema])
    inputs = [np.where(sizes, sizes, _COEFFICIENTS)[list(parents)].sum() + 1 for parents in graph]
    outputs = np.where(sizes, np.minimum(sizes, MAX_CLASSES) - 1, 2)
    return int(np.clip(_WORK * len(graph) / max(outputs @ inputs, 1), *_ROW_RANGE))
