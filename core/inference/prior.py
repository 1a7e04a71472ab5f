"""Forward draws, and what they show about a network before any evidence."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, cast

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.randomness import uniforms
from webbamt.core.network import Network

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def per_network(
    function: Callable[Concatenate[Network, Arguments], Result],
) -> Callable[Concatenate[Network, Arguments], Result]:
    """Cache on the network itself, as `cached_property` does: a result may refer to it and still be freed."""

    @wraps(function)
    def cached(network: Network, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        results, key = vars(network).setdefault("_results", {}), (function, *args, *kwargs.items())
        if key not in results:
            results[key] = function(network, *args, **kwargs)
        return cast(Result, results[key])

    return cached


def draw_blanks(
    network: Network, cells: Floats, seed: int, start: int = 0, nodes: Collection[int] | None = None
) -> None:
    """Draw blank cells that no observed cell depends on, in place."""
    for node in network.order:
        if nodes is None or node in nodes:
            rows = np.flatnonzero(np.isnan(cells[node]))
            if len(rows):
                lots = uniforms(seed, node, start, cells.shape[1])[rows]
                cells[node, rows] = (
                    network.conditionals[node].predict(cells_at(cells, network.graph[node], rows)).draw(lots)
                )


def cells_at(cells: Floats, nodes: tuple[int, ...], rows: Ints) -> Floats:
    """`cells[nodes][:, rows]`, for rising `rows`."""
    chosen = cells.take(nodes, axis=0)
    return chosen if len(rows) == cells.shape[1] else chosen.take(rows, axis=1)


@per_network
def prior_cells(network: Network) -> Floats:
    """A small sample, always the same, that shows where each node's values lie."""
    return network.draw(slice(0, 1024), seed=0)


@per_network
def prior_values(network: Network, node: int) -> Floats:
    """The numbers in `prior_cells` that apply; never none."""
    cells = prior_cells(network)[node]
    values: Floats = cells[cells != network.schema[node].absent]
    return values if len(values) else np.array([network.schema[node].lower or 0.0])


def spread(network: Network, node: int) -> float:
    """A positive distance on the scale of a number's variation."""
    return float(prior_values(network, node).std()) or network.schema[node].step or 1.0
