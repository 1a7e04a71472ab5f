"""Cells from one schema to another, such as from a table's to that of a network without its rare labels."""

from dataclasses import replace

import numpy as np

from webbamt.core.data.schema import OTHER, Schema, positions
from webbamt.core.data.table import Table


def recoded(table: Table, schema: Schema) -> Table:
    """The table in the columns and codes of `schema`, matched by name.

    A label that a column lacks becomes its "(other)", or unknown if it has none. So does a number, in a
    column whose numbers the network withholds.
    """
    places = positions(table.schema, [column.name for column in schema])
    cells = table.cells[places]
    for own, place, new in zip(cells, places, schema, strict=True):
        old = table.schema[place]
        if new.categorical != old.categorical:
            other = new.states.index(OTHER) if OTHER in new.states else np.nan
            absent = np.nan if new.absent is None else new.absent
            own[:] = np.select([own == old.absent, np.isnan(own)], [absent, np.nan], other)
        elif new.categorical and new.states != old.states:
            codes = {state: float(code) for code, state in enumerate(new.states)}
            lookup = np.array([*(codes.get(state, codes.get(OTHER, np.nan)) for state in old.states), np.nan])
            own[:] = lookup[np.nan_to_num(own, nan=-1).astype(np.int64)]
        elif not new.categorical and new.absent != old.absent:
            own[own == old.absent] = np.nan if new.absent is None else new.absent
    return replace(table, schema=schema, cells=cells)
