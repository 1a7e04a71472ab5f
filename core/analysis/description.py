"""A node's fitted distribution in the user's terms, with a response curve for each parent."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from webbamt.core.analysis.responses import Response, responses
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.values import Value, from_cell
from webbamt.core.network import Network
from webbamt.core.nodes.base import Conditional
from webbamt.core.nodes.presence import Presence
from webbamt.core.nodes.tabular import Tabular


def describe(
    network: Network, nodes: Sequence[int], offset: int = 0, limit: int | None = None
) -> list[dict[str, Any]]:
    """`offset` and `limit` choose the page of a probability table."""
    curves = responses(network, nodes)

    def of_node(node: int) -> dict[str, Any]:
        column, conditional = network.schema[node], network.conditionals[node]
        parents = network.parent_columns(node)
        return {
            "name": column.name,
            "kind": column.kind,
            "model": conditional.label,
            "parents": [parent.name for parent in parents],
            "parameters": conditional.parameter_count,
            **_parameters(conditional, column, parents, offset, limit),
            "curves": [_curve(network.schema[p], column, curves[p, node]) for p in network.graph[node]],
        }

    return [of_node(node) for node in nodes]


def _parameters(
    conditional: Conditional, child: Column, parents: Schema, offset: int, limit: int | None
) -> dict[str, Any]:
    if isinstance(conditional, Tabular):
        return conditional.describe(child, parents, offset, limit)
    described = conditional.describe(child, parents)
    if isinstance(conditional, Presence):  # which has described the first page of any table inside it
        described |= _parameters(conditional.inner, child, parents, offset, limit)
    return described


def _curve(parent: Column, child: Column, response: Response) -> dict[str, Any]:
    x = [
        parent.states[int(cell)] if parent.categorical else from_cell(parent, cell) for cell in response.cells
    ]
    curve = {"parent": parent.name, "x": x, "error": np.broadcast_to(response.errors, len(x)).tolist()}
    lines = [[_shown(child, figure) for figure in line] for line in response.figures.T.tolist()]
    if child.categorical:
        return curve | {"probabilities": dict(zip(child.states, lines, strict=True))}
    return curve | dict(zip(("mean", "low", "high"), lines, strict=True))


def _shown(column: Column, figure: float) -> Value:
    """A mean keeps its decimals, though the column's values are rounded."""
    if math.isnan(figure):
        return None
    return from_cell(column, figure) if column.kind == "datetime" else figure
