"""How the graphs of two networks differ."""

from webbamt.core.analysis.quality.results import Comparison
from webbamt.core.graph.dag import arcs
from webbamt.core.graph.report import Arc
from webbamt.core.network import Network


def _named_arcs(network: Network) -> dict[tuple[str, str], Arc]:
    """Each arc by the names of its ends, with what learning found about it."""
    found = {(arc.parent, arc.child): arc for arc in network.learning_report.arcs}
    names = [column.name for column in network.schema]
    pairs = [(names[parent], names[child]) for parent, child in arcs(network.graph)]
    return {pair: found.get(pair) or Arc(parent=pair[0], child=pair[1]) for pair in pairs}


def _nodes_missing_from(other: Network, network: Network) -> tuple[str, ...]:
    known = {column.name for column in other.schema}
    return tuple(column.name for column in network.schema if column.name not in known)


def compare(first: Network, second: Network) -> Comparison:
    ours, theirs = _named_arcs(first), _named_arcs(second)
    turned = tuple(arc for pair, arc in ours.items() if pair[::-1] in theirs)
    only_first, only_second = (
        tuple(arc for pair, arc in own.items() if pair not in other and pair[::-1] not in other)
        for own, other in ((ours, theirs), (theirs, ours))
    )
    return Comparison(
        shared=tuple(arc for pair, arc in ours.items() if pair in theirs),
        reversed=turned,
        only_first=only_first,
        only_second=only_second,
        nodes_only_first=_nodes_missing_from(second, first),
        nodes_only_second=_nodes_missing_from(first, second),
        distance=len(turned) + len(only_first) + len(only_second),
    )
