"""Which arcs of unsettled direction the answer to an intervention rests on."""

from collections.abc import Collection

from webbamt.core.graph.dag import ancestors, from_arcs
from webbamt.core.graph.report import Arc
from webbamt.core.inference.evidence import Evidence


def unsettled_arcs(evidence: Evidence, targets: Collection[int]) -> tuple[Arc, ...]:
    """Those on a path from an intervened node to what is asked or seen, or that could start one."""
    network, interventions = evidence.original, evidence.interventions
    if not interventions or all(arc.settled for arc in network.learning_report.arcs):
        return ()
    ends = {arc: (network.node(arc.parent), network.node(arc.child)) for arc in network.learning_report.arcs}
    ways = [*ends.values(), *((child, parent) for arc, (parent, child) in ends.items() if not arc.settled)]
    possible = from_arcs(len(network.schema), (way for way in ways if way[1] not in interventions))
    asked = {*targets, *evidence.observed, *evidence.restrictions} - set(interventions)
    could_matter = ancestors(possible, asked) - set(interventions)
    effects, causes = (
        ancestors(evidence.network.children, interventions),
        ancestors(evidence.network.graph, asked),
    )
    return tuple(
        arc
        for arc, (parent, child) in ends.items()
        if not arc.settled
        and (
            (parent in interventions and child in could_matter)
            or (child in interventions and parent in could_matter)
            or (parent in effects and child in causes and child not in interventions)
        )
    )
