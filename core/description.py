"""A node's fitted distribution in the user's terms, with a response curve for each parent."""

from typing import Any

import numpy as np

from core.arrays import Floats
from core.inference.prior import prior_cells
from core.network import Network
from core.nodes.base import Conditional
from core.nodes.prediction import Categorical, Mixture
from core.nodes.presence import Presence
from core.nodes.scale import rounded
from core.nodes.tabular import PAGE_CELLS, Tabular
from core.schema import Column, Schema
from core.values import from_cell

AVERAGED_ROWS, POINTS = 24, 20


def describe(network: Network, node: int, offset: int = 0, limit: int | None = None) -> dict[str, Any]:
    """`offset` and `limit` choose the page of a probability table. A curve larger than a page is left out."""
    column, conditional, parents = (
        network.schema[node],
        network.conditionals[node],
        network.parent_columns(node),
    )
    return {
        "name": column.name,
        "kind": column.kind,
        "model": conditional.label,
        "parents": [parent.name for parent in parents],
        "parameters": conditional.parameter_count,
        **_parameters(conditional, column, parents, offset, limit),
        "curves": [
            _curve(network, node, place)
            for place, parent in enumerate(parents)
            if parent.size * column.size <= PAGE_CELLS
        ],
    }


def _parameters(
    conditional: Conditional, child: Column, parents: Schema, offset: int, limit: int | None
) -> dict[str, Any]:
    if isinstance(conditional, Tabular):
        return conditional.describe(child, parents, offset, limit)
    described = conditional.describe(child, parents)
    if isinstance(conditional, Presence):  # which has described the first page of any table inside it
        described |= _parameters(conditional.inner, child, parents, offset, limit)
    return described


def _curve(network: Network, node: int, place: int) -> dict[str, Any]:
    """Partial dependence: the node's distribution as one parent moves, averaged over rows of the others."""
    child, parent = network.schema[node], network.parent_columns(node)[place]
    background = prior_cells(network).take(network.graph[node], axis=0)
    grid = _grid(parent, background[place])
    rows = AVERAGED_ROWS if len(background) > 1 else 1
    cells = np.tile(background[:, :rows], len(grid))
    cells[place] = np.repeat(grid, rows)
    prediction = network.conditionals[node].predict(cells)
    x = list(parent.states) if parent.categorical else [from_cell(parent, cell) for cell in grid]
    curve = {"parent": parent.name, "x": x}
    if isinstance(prediction, Categorical):
        averages = prediction.probabilities.reshape(len(grid), rows, child.size).mean(axis=1)
        return curve | {"probabilities": dict(zip(child.states, averages.T.tolist(), strict=True))}
    shape = (len(grid), rows * prediction.weights.shape[1])
    weights, means, sds = (
        part.reshape(shape) for part in (prediction.weights, prediction.means, prediction.sds)
    )
    pooled = Mixture(weights / rows, means, sds, prediction.scale)
    lines = {"mean": pooled.mean(), "low": pooled.quantile(0.05), "high": pooled.quantile(0.95)}
    return curve | {name: [_shown(child, cell) for cell in line] for name, line in lines.items()}


def _grid(parent: Column, cells: Floats) -> Floats:
    if parent.categorical:
        return np.arange(parent.size, dtype=np.float64)
    values: Floats = cells[cells != parent.absent]
    if not len(values):
        return values
    low, high = np.quantile(values, [0.01, 0.99])
    return np.unique([rounded(value, parent.step) for value in np.linspace(low, high, POINTS)])


def _shown(column: Column, cell: float) -> Any:
    """A mean keeps its decimals, though the column's values are rounded."""
    if np.isnan(cell):
        return None
    return from_cell(column, cell) if column.kind == "datetime" else float(cell)
