"""Which arcs of unsettled direction the answer to an intervention rests on."""

from collections.abc import Collection

from webbamt.core.graph.dag import ancestors, from_arcs
from webbamt.core.graph.report import Arc
from webbamt.core.inference.evidence import Evidence, node_named


def unsettled_arcs(evidence: Evidence, targets: Collection[int]) -> tuple[Arc, ...]:
    """Those on a path from an intervened node to what is asked or seen, or that could start one."""
    network, forced = evidence.original, evidence.forced
    if not forced or all(arc.settled for arc in network.findings.arcs):
        return ()
    ends = {
        arc: (node_named(network, arc.parent), node_named(network, arc.child))
        for arc in network.findings.arcs
    }
    ways = [*ends.values(), *((child, parent) for arc, (parent, child) in ends.items() if not arc.settled)]
    possible = from_arcs(len(network.schema), (way for way in ways if way[1] not in forced))
    asked = {*targets, *evidence.observed, *evidence.limits} - set(forced)
    could_matter = ancestors(possible, asked) - set(forced)
    effects, causes = ancestors(evidence.network.children, forced), ancestors(evidence.network.graph, asked)
    return tuple(
        arc
        for arc, (parent, child) in ends.items()
        if not arc.settled
        and (
            (parent in forced and child in could_matter)
            or (child in forced and parent in could_matter)
            or (parent in effects and child in causes and child not in forced)
        )
    )
