"""Comparing rows in pairs."""

from collections.abc import Collection

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.data.table import Table

CONSTANT = 0.9
"""The agreement within groups, as Cohen's kappa, of a column that stays constant but for typing slips."""
_PAIRS = 5000
"""The most pairs of rows in which a column is compared."""


def partners(groups: Ints) -> tuple[Ints, Ints, Ints]:
    """Some rows, for each another one of its group, and for each a random one."""
    other = np.empty(groups.max() + 1, np.int64)
    other[groups] = np.arange(len(groups))
    rows = np.flatnonzero(other[groups] != np.arange(len(groups)))
    rows = rows[:: len(rows) // _PAIRS + 1]
    return rows, other[groups[rows]], np.random.default_rng(0).integers(len(groups), size=len(rows))


def compared_cells(
    table: Table, rows: Ints | slice = slice(None), names: Collection[str] | None = None
) -> dict[str, Floats]:
    """These rows of the columns as the file had them, with the left-out ones, and with NaN for all blanks."""
    columns = {c.name: (cells, c.absent) for c, cells in zip(table.schema, table.cells, strict=True)}
    keys = {name: (key, -1) for name, key in table.keys.items()}
    return {
        name: np.where(cells[rows] == blank, np.nan, cells[rows])
        for name, (cells, blank) in (columns | keys).items()
        if names is None or name in names
    }


def agreeing(counts: Ints, unseen: int = 0) -> float:
    """The share of all pairs of rows that lie in one group, with so many `unseen` pairs that do."""
    return float(
        (counts @ (counts - 1) + 2 * unseen) / max(counts.sum() * (counts.sum() - 1) + 2 * unseen, 1)
    )
