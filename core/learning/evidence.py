"""Evidence for arcs, by person.

The rows of one person tell much about columns that change between them, and little about columns that do not.
So pairs of columns are sorted into rungs by their design effect. From the highest rung down, a search on rows
that are discounted by that much decides which of the rung's pairs later searches may join.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.data.intraclass import Clustering
from webbamt.core.data.table import Table
from webbamt.core.graph.dag import Graph, arcs
from webbamt.core.learning.knowledge import Knowledge

_RUNG = 2
"""The design effects on one rung lie within this factor."""


class Evidence(NamedTuple):
    """What the last search gets, and the design effects that its discounted rows still have."""

    table: Table
    knowledge: Knowledge
    design_effects: Floats


def evidence_by_person(
    table: Table, knowledge: Knowledge, clustering: Clustering, search: Callable[[Table, Knowledge], Graph]
) -> Evidence:
    """Hidden variables keep the graph of their EM, and so only its confidence is discounted."""
    permitted, design_effects = knowledge.constraints.permitted, clustering.design_effects
    waiting = permitted | permitted.T
    while waiting.any() and design_effects.max() > 1 and not knowledge.hidden:
        rung = waiting & (design_effects > design_effects[waiting].max() / _RUNG)
        discount, waiting = float(np.median(design_effects[rung])), waiting & ~rung
        discounted = clustering.discounted(table, float(np.median(clustering.correlations[rung])))
        if not waiting.any():
            return Evidence(discounted, knowledge, np.maximum(design_effects / discount, 1))
        constraints = knowledge.constraints
        for parent, child in (*arcs(search(discounted, knowledge)), *arcs(constraints.start)):
            rung[parent, child] = rung[child, parent] = False
        knowledge = replace(
            knowledge, constraints=replace(constraints, permitted=constraints.permitted & ~rung)
        )
    return Evidence(table, knowledge, design_effects)
