"""A first place for each node, so that a desktop program does not open them in one heap."""

import math
from collections.abc import Sequence

from webbamt.core.io.formats.discrete import Node
from webbamt.core.io.formats.layout.diagram import Diagram
from webbamt.core.io.formats.layout.placement import lay_out

_BOX = (120, 40)
_MARGIN = 20
_SCREEN = 1200
"""The width to fill. A network of many nodes gets more, to stay about as wide as it is high."""


def positions(nodes: Sequence[Node]) -> list[tuple[int, int]]:
    """In pixels from the top left. Every node lies below its parents, since the height has no limit."""
    index = {node.name: number for number, node in enumerate(nodes)}
    arcs = [(index[parent], child, None) for child, node in enumerate(nodes) for parent in node.parents]
    frame = (max(_SCREEN, _BOX[0] * math.sqrt(len(nodes))), math.inf)
    layout = lay_out(Diagram.of([_BOX] * len(nodes), arcs), frame, flows=("down",))
    return [(int(x), int(y)) for x, y in layout.corners + _MARGIN]
