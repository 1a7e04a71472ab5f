"""Each arc's rival: the best graph nearby in which it points the other way.

An arc is reversed and its nodes choose their parents anew, as in the moves of Grzegorczyk and Husmeier (2008)
and of GRaSP (Lam, Andrews and Ramsey 2022). A rival that scores higher improves the graph. One that does not
tells how sure the direction is.
"""

from collections.abc import Collection, Sequence
from itertools import count, groupby
from operator import attrgetter
from statistics import median
from typing import NamedTuple, TypeAlias

import numpy as np

from webbamt.core.base.compute import parallel_map
from webbamt.core.base.progress import Progress, portion, silent
from webbamt.core.base.stages import map_with_progress
from webbamt.core.graph.dag import Graph, ancestors, arcs, children, topological_order
from webbamt.core.structure.local import TIE, Families, LocalScore, Parents

STAGE = "Testing curves and directions"
_STRONGEST = 0.1
"""The share of the arcs that are still tested when the score is exhausted."""
_UNSEEN = 3.0
"""A test on bins sees only a part of what a model misses, so a gain must exceed this multiple of it."""


class Move(NamedTuple):
    """New parents for some nodes, and the gain in score."""

    gain: float
    families: Families


Rivals: TypeAlias = dict[tuple[int, int], Move | None]
"""By arc. None where the constraints allow no reversal, or the arc is too weak to show its direction."""


_gain = attrgetter("gain")


class _Edit:
    """A graph while some of its families are replaced."""

    def __init__(self, graph: Graph, below: Graph, families: Families) -> None:
        self.parents, self.children = list(graph), list(below)
        self.original: dict[int, Parents] = {}
        for node, parents in families.items():
            self.put(node, parents)

    def put(self, node: int, parents: Collection[int]) -> None:
        self.original.setdefault(node, self.parents[node])
        for other in {*parents} ^ {*self.parents[node]}:
            self.children[other] = tuple({*self.children[other]} ^ {node})
        self.parents[node] = tuple(sorted(parents))

    def descendants(self, node: int) -> set[int]:
        return ancestors(self.children, [node])

    def reverse(self, score: LocalScore, parent: int, child: int) -> Move | None:
        """Other paths from the parent to the child would close a cycle, so their last arcs turn too."""
        constraints, near = score.constraints, {*self.parents[parent], *self.parents[child]}
        turned = sorted(self.descendants(parent) & {*self.parents[child]})
        if not constraints.permitted[child, parent] or {*turned} & {*constraints.required[child]}:
            return None
        self.put(child, {*self.parents[child]} - {*turned})
        for node in turned:
            if constraints.permitted[child, node]:
                self.put(node, {*self.parents[node], child})
        for node in (child, *turned):
            self.put(node, score.select(node, self.parents[node], near - self.descendants(node)))
        families = {
            node: self.parents[node] for node, old in self.original.items() if self.parents[node] != old
        }
        return Move(score.gain(families, self.original), families)


def doubts(score: LocalScore, graph: Graph) -> dict[int, float]:
    """For each node whose parents were searched for, the gain in score that misfit alone could explain."""
    nodes = [node for node, parents in enumerate(graph) if parents != score.constraints.required[node]]
    return dict(zip(nodes, parallel_map(lambda n: _UNSEEN * score.misfit(n, graph[n]), nodes), strict=True))


def with_and_without(graph: Graph, parent: int, child: int) -> tuple[Families, Families]:
    return {child: graph[child]}, {child: tuple(p for p in graph[child] if p != parent)}


def find_rivals(
    score: LocalScore, graph: Graph, known: Rivals | None = None, progress: Progress = silent
) -> Rivals:
    """The rivals of all arcs, of which some may be `known`.

    An arc may be cheap to reverse only after an arc into its parent, so it starts from that one's rival too.
    An arc that gains less than the usual misfit could explain is not tested.
    """
    rivals, below, depths = dict(known or {}), children(graph), [0] * len(graph)
    for node in topological_order(graph):
        depths[node] = max((depths[parent] + 1 for parent in graph[node]), default=0)

    def rival(arc: tuple[int, int]) -> Move | None:
        parent, child = arc
        best = _Edit(graph, below, {}).reverse(score, parent, child)
        above = [
            r for p in graph[parent] if (r := rivals[p, parent]) and parent in r.families.get(child, arc)
        ]
        if best and (first := max(above, key=_gain, default=best)).gain > best.gain:
            best = max(
                best, _Edit(graph, below, first.families).reverse(score, parent, child) or best, key=_gain
            )
        progress(STAGE, len(rivals) / len(worths))
        return best

    waiting = sorted((arc for arc in arcs(graph) if arc not in rivals), key=lambda arc: depths[arc[0]])
    gains = parallel_map(lambda arc: score.gain(*with_and_without(graph, *arc)), arcs(graph))
    worths, doubt = dict(zip(arcs(graph), gains, strict=True)), median(doubts(score, graph).values() or [0])
    for _, group in groupby(waiting, key=lambda arc: depths[arc[0]]):
        least = max(doubt, np.quantile(gains, 1 - _STRONGEST)) if score.exhausted else doubt
        rivals |= (layer := dict.fromkeys(group))
        strong = [arc for arc in layer if worths[arc] >= least]
        rivals.update(zip(strong, parallel_map(rival, strong), strict=True))
    return rivals


def climb(
    score: LocalScore, starts: Sequence[Graph], candidates: Graph, progress: Progress
) -> tuple[Graph, Rivals]:
    """Reselect parents among each node's `candidates` and take the rivals that gain, until none does.

    Only the start that is best after its first reselection is followed.
    """
    firsts = (
        _reselected(
            score, start, candidates, portion(progress, 0.3 * i / len(starts), 0.3 * (i + 1) / len(starts))
        )
        for i, start in enumerate(dict.fromkeys(starts))
        if not score.exhausted
    )
    graph = max(firsts, key=lambda first: sum(map(score.value, range(len(first)), first)))
    rivals: Rivals = {}
    for turn in count():
        part = portion(progress, 1 - 0.7 * 0.7**turn, 1 - 0.7 * 0.7 ** (turn + 1))
        rivals = find_rivals(score, graph, rivals, portion(part, 0, 0.7))
        turned = _applied(graph, [rival for rival in rivals.values() if rival])
        moved = _reselected(score, turned, candidates, portion(part, 0.7, 1))
        if moved == graph:
            moved = _applied(graph, _removals(score, graph))
        if moved == graph:
            break
        graph, rivals = moved, _unaffected(rivals, graph, moved)
    return graph, rivals


def _reselected(score: LocalScore, graph: Graph, candidates: Graph, progress: Progress) -> Graph:
    below = children(graph)

    def move(node: int) -> Move:
        parents = score.select(node, graph[node], {*candidates[node]} - ancestors(below, [node]))
        return Move(score.gain({node: parents}, {node: graph[node]}), {node: parents})

    return _applied(graph, [*map_with_progress(range(len(graph)), move, STAGE, progress).values()])


def _removals(score: LocalScore, graph: Graph) -> list[Move]:
    """Of each arc that is not required. The tests that guide a reselection can overlook one that gains."""
    free = ((a, b) for a, b in arcs(graph) if a not in score.constraints.required[b])
    families = (with_and_without(graph, *arc) for arc in free)
    return [Move(score.gain(without, own), without) for own, without in families]


def _applied(graph: Graph, moves: list[Move]) -> Graph:
    """With each move that gains, the best first, unless it touches a changed node or closes a cycle."""
    changed: set[int] = set()
    for _, families in sorted((move for move in moves if move.gain > TIE), key=_gain, reverse=True):
        moved = tuple(families.get(node, parents) for node, parents in enumerate(graph))
        if changed.isdisjoint(families) and not any(n in ancestors(moved, moved[n]) for n in families):
            graph, changed = moved, changed | {*families}
    return graph


def _unaffected(rivals: Rivals, before: Graph, after: Graph) -> Rivals:
    """The losing rivals that no changed family bears on."""
    changed = {node for node, parents in enumerate(after) if parents != before[node]}
    return {
        (parent, child): rival
        for (parent, child), rival in rivals.items()
        if rival
        and rival.gain <= TIE
        and changed.isdisjoint({parent, child, *after[parent], *rival.families})
    }
