"""What to adjust for, and for which targets, to answer a question under each plausible orientation."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple, TypeAlias

from webbamt.core.graph.dag import ancestors
from webbamt.core.inference.evidence import Evidence
from webbamt.core.inference.ida.orientations import Orientation, Pair, partial_dag


class Step(NamedTuple):
    """An intervened node, and the nodes to adjust for. None stands for its parents as they are drawn."""

    node: int
    adjusted: frozenset[int] | None


Adjustment: TypeAlias = tuple[Step, ...]
"""The interventions that bear on a target, in causal order."""


def open_arcs(evidence: Evidence, targets: Collection[int]) -> list[Pair]:
    """Those that may bear on the targets: first the ones at an intervened node, then on a path from one."""
    dag, asked = partial_dag(evidence.original), {*targets, *evidence.findings}
    at_causes = set()
    for node in evidence.interventions:
        if dag.descendants(dag.known, node, evidence.interventions, sure=False) & asked:
            linked = ancestors((*dag.neighbours[:node], (), *dag.neighbours[node + 1 :]), asked)
            at_causes |= {frozenset((node, other)) for other in dag.neighbours[node] if other in linked}
    effects = ancestors(evidence.network.children, evidence.interventions)
    causes = ancestors(evidence.network.graph, asked) - evidence.interventions.keys()
    on_paths = [(parent, child) for parent, child in dag.open if parent in effects and child in causes]
    return list(dict.fromkeys([*(pair for pair in dag.open if frozenset(pair) in at_causes), *on_paths]))


def adjustments(evidence: Evidence, targets: Collection[int]) -> tuple[dict[Adjustment, set[int]], bool]:
    """Those that differ from the graph as drawn, each with its targets; and whether they are all."""
    network, set_nodes = evidence.original, evidence.interventions
    if not set_nodes or not targets or not (bearing := open_arcs(evidence, targets)):
        return {}, True
    dag, local = partial_dag(network), [pair for pair in bearing if set_nodes.keys() & pair]
    kept = {node: {p for p in network.graph[node] if (p, node) not in local} for node in set_nodes}

    def moved(descendants: set[int]) -> Collection[int]:
        """Once an intervention changes the odds of a finding, it may change any posterior."""
        return targets if descendants & evidence.findings else descendants

    def adjustment(orientation: Orientation, causes: Collection[int]) -> Adjustment:
        parents = {node: set(kept[node]) for node in causes}
        for a, b in local:
            parent, child = (a, b) if (a, b) in orientation.chosen else (b, a)
            parents.get(child, set()).add(parent)
        if all(parents[node] == set(network.graph[node]) for node in causes):
            return tuple(Step(node, None) for node in causes)
        # Findings that no intervention can change select the cases, so they too are adjusted for.
        earlier = evidence.findings.difference(
            *(dag.descendants(orientation, node, (), sure=False) for node in causes if evidence.findings)
        )
        in_order = sorted(causes, key=lambda node: -orientation.below[node].bit_count())
        return tuple(Step(node, frozenset(parents[node] | earlier)) for node in in_order)

    drawn = {node: moved(ancestors(evidence.network.children, [node])) for node in set_nodes}
    orientations, complete = dag.orientations(local, set_nodes)
    found = defaultdict[Adjustment, set[int]](set)
    for orientation in orientations:
        for sure in (True, False):
            reach = {n: moved(dag.descendants(orientation, n, set_nodes, sure)) for n in sorted(set_nodes)}
            by_causes = defaultdict[tuple[int, ...], set[int]](set)
            for target in targets:
                by_causes[tuple(node for node in reach if target in reach[node])].add(target)
            for causes, affected in by_causes.items():
                steps = adjustment(orientation, causes)
                if as_drawn(steps):
                    affected &= {target for node in drawn if node not in causes for target in drawn[node]}
                found[steps] |= affected
    return {steps: affected for steps, affected in found.items() if affected}, complete


def as_drawn(adjustment: Adjustment) -> bool:
    return all(step.adjusted is None for step in adjustment)
