"""A first place for each node, so that a desktop program does not open them in one heap."""

from collections import Counter
from collections.abc import Sequence
from graphlib import TopologicalSorter

from webbamt.core.io.formats.discrete import Node


def positions(nodes: Sequence[Node]) -> list[tuple[int, int]]:
    """In pixels from the top left. Every node lies below its parents."""
    parents = {node.name: node.parents for node in nodes}
    layers: dict[str, int] = {}
    for name in TopologicalSorter(parents).static_order():
        layers[name] = max((layers[parent] + 1 for parent in parents[name]), default=0)
    widths: Counter[int] = Counter()
    places = []
    for node in nodes:
        layer = layers[node.name]
        places.append((20 + 150 * widths[layer], 20 + 100 * layer))
        widths[layer] += 1
    return places
