"""The report on each arc: its strength, and whether its direction is settled."""

from webbamt.core.data.table import Table
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph
from webbamt.core.graph.equivalence import settled_arcs
from webbamt.core.graph.report import Arc
from webbamt.core.structure.arcs.strength import strengths


def assess_arcs(table: Table, graph: Graph, constraints: ArcConstraints) -> tuple[Arc, ...]:
    """Every arc of the graph. A direction is also settled where the constraints forbid its reverse."""
    if not any(graph):
        return ()
    settled, strength = settled_arcs(graph, constraints), strengths(table, graph).round(6).tolist()
    return tuple(
        Arc.model_validate(
            {
                "from": table.schema[parent].name,
                "to": table.schema[child].name,
                "strength": strength[child][position],
                "settled": (parent, child) in settled,
            }
        )
        for child, parents in enumerate(graph)
        for position, parent in enumerate(parents)
    )
