"""The report on each arc: its strength, and how sure its presence and its direction are."""

from typing import Any

from webbamt.core.base.arrays import Floats
from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.report import Arc
from webbamt.core.structure.arcs.confidence import confidences
from webbamt.core.structure.arcs.strength import strengths
from webbamt.core.structure.discovery import Discovery


def assess_arcs(
    table: Table, observed: Table, discovery: Discovery, known: ArcConstraints, design_effects: Floats
) -> tuple[Arc, ...]:
    """`table` holds completions of `observed`, and `known` is what the user stated."""
    graph, schema = discovery.graph, table.schema
    if not any(graph):
        return ()
    sure, strength = (
        confidences(discovery, known, observed.missing, design_effects),
        strengths(table, graph).round(6).tolist(),
    )

    def arc(parent: int, child: int, strength: float) -> dict[str, Any]:
        ends = {"from": schema[parent].name, "to": schema[child].name, "strength": strength}
        return ends | sure[parent, child].fields

    return tuple(
        Arc.model_validate(arc(parent, child, strength[child][place]))
        for child, parents in enumerate(graph)
        for place, parent in enumerate(parents)
    )
