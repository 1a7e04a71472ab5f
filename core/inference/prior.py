"""Forward sampling of unknown cells, and a cached sample of the prior."""

from collections.abc import Collection

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.randomness import uniforms
from webbamt.core.network import Network, per_network

_PRIOR_ROWS = 1024
"""Enough to place a 1% quantile, and quick to draw before a first answer."""


def fill_forward(
    network: Network, cells: Floats, seed: int, start: int = 0, nodes: Collection[int] | None = None
) -> None:
    """Draw in place the NaN cells, of all nodes or of some. No known cell may descend from them."""
    for node in network.order:
        if nodes is None or node in nodes:
            rows = np.flatnonzero(np.isnan(cells[node]))
            if len(rows):
                u = uniforms(seed, node, start, cells.shape[1])[rows]
                cells[node, rows] = network.predict(node, cells, rows).draw(u)


@per_network
def prior_sample(network: Network) -> Floats:
    """A small sample, always the same, that shows where each node's values lie."""
    return network.draw(slice(0, _PRIOR_ROWS), seed=0)


@per_network
def prior_values(network: Network, node: int) -> Floats:
    """The numbers in `prior_sample` that apply; never none."""
    cells = prior_sample(network)[node]
    values: Floats = cells[cells != network.schema[node].absent]
    return values if len(values) else np.array([network.schema[node].lower or 0.0])
