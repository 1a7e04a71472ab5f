"""Which blanks of an uploaded file do not apply, and which are unknown."""

from dataclasses import replace

import numpy as np

from webbamt.core.base.arrays import Bools, Floats
from webbamt.core.data.schema import Condition, Schema
from webbamt.core.io.reading.blanks import find_conditions
from webbamt.core.io.reading.matching import Matched
from webbamt.core.network import Network, per_network

# Cells are seldom lost more often than this. So where nothing else tells, the blank of a column that fails
# to apply in more rows is more probably one of those.
LOST_SHARE = 0.05
DRAWN_ROWS, DRAWN_CELLS = 20_000, 10_000_000


def with_unknown_blanks(network: Network, upload: Matched, ignored: int | None = None) -> Matched:
    """Blanks that their column's condition does not explain become unknown. `ignored` explains none."""
    cells = upload.cells.copy() if upload.absent else upload.cells
    for node, blank in upload.absent.items():
        column = network.schema[node]
        condition = column.absent_if or _implied_conditions(network).get(column.name)
        if isinstance(condition, Condition):
            cells[node, blank & ~_holds(condition, network.schema, upload.cells, ignored)] = np.nan
    return replace(upload, cells=cells)


def _holds(condition: Condition, schema: Schema, cells: Floats, ignored: int | None) -> Bools:
    presumed = condition.share > LOST_SHARE
    for node, column in enumerate(schema):
        if column.name == condition.column and node != ignored:
            codes = [code for code, state in enumerate(column.states or ["0"]) if state in condition.states]
            untold = np.isnan(cells[node]) | (cells[node] == column.absent)
            return np.where(untold, presumed, np.isin(cells[node], codes))
    return np.full(cells.shape[1], presumed)


@per_network
def _implied_conditions(network: Network) -> dict[str, Condition]:
    """Imported networks and older model files record no conditions, but their rows show them."""
    cells = network.draw(slice(0, min(DRAWN_ROWS, DRAWN_CELLS // len(network.schema))), seed=0)
    seen = [(column, row) for column, row in zip(network.schema, cells, strict=True) if not column.hidden]
    for column, row in seen:
        row[row == column.absent] = np.nan
    return find_conditions(seen)
