"""Directed acyclic graphs, held as the parents of each node."""

from collections.abc import Iterable
from graphlib import TopologicalSorter
from typing import TypeAlias

Graph: TypeAlias = tuple[tuple[int, ...], ...]


def from_arcs(size: int, pairs: Iterable[tuple[int, int]]) -> Graph:
    parents: list[set[int]] = [set() for _ in range(size)]
    for parent, child in pairs:
        parents[child].add(parent)
    return tuple(tuple(sorted(family)) for family in parents)


def arcs(graph: Graph) -> list[tuple[int, int]]:
    return [(parent, child) for child, parents in enumerate(graph) for parent in parents]


def children(graph: Graph) -> Graph:
    return from_arcs(len(graph), ((child, parent) for parent, child in arcs(graph)))


def topological_order(graph: Graph) -> tuple[int, ...]:
    """Parents before children. Raises `graphlib.CycleError`, which holds the cycle, if there is one."""
    return tuple(TopologicalSorter(dict(enumerate(graph))).static_order())


def ancestors(graph: Graph, nodes: Iterable[int]) -> set[int]:
    """The nodes themselves and all that lead to them."""
    found = set(nodes)
    waiting = list(found)
    while waiting:
        fresh = set(graph[waiting.pop()]) - found
        found |= fresh
        waiting.extend(fresh)
    return found
