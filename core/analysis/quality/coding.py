"""Real and synthetic cells in common codes and on common scales."""

from dataclasses import replace

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.data.bins import cut_points
from webbamt.core.data.schema import OTHER, Column, Schema, positions
from webbamt.core.data.table import Table
from webbamt.core.inference import sample
from webbamt.core.network import Network

MAX_STATES = 60
"""Rarer states than these are counted as one."""


def present(column: Column, cells: Floats) -> Bools:
    """Which cells hold a state or a number. "Not applicable" is a state, but no number."""
    known = ~np.isnan(cells)
    return known if column.categorical else known & (cells != column.absent)


def observed(network: Network) -> Schema:
    return tuple(column for column in network.schema if not column.hidden)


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


def synthetic_cells(network: Network, schema: Schema, rows: int, seed: int) -> Floats:
    """A sample, in the columns and codes of `schema`."""
    return recoded(Table.of(network.schema, np.hstack(list(sample(network, rows, seed)))), schema).cells


def levels(training: Table, cells: Floats, bins: int) -> Ints:
    """[column, row]: 0 for an unknown cell, 1 for a number that does not apply, then the states or bins."""
    coded = np.empty(cells.shape, np.int64)
    for at, column in enumerate(training.schema):
        seen, own = training.cells[at], cells[at]
        seen = seen[present(column, seen)]
        if column.categorical:
            by_count = np.argsort(-np.bincount(seen.astype(np.int64), minlength=column.size), kind="stable")
            level = np.minimum(np.argsort(by_count), MAX_STATES)[np.nan_to_num(own).astype(np.int64)]
        else:
            level = cut_points(seen, bins, column.step).searchsorted(own)
        coded[at] = np.where(present(column, own), level + 2, ~np.isnan(own))
    return coded


def coordinates(real: Table, cells: Floats) -> Floats:
    """[column, row]: a state's code, or a number's rank among the `real` ones, from 0 to 1.

    Different states lie at least 1 apart, and so does a blank from any value.
    """
    placed = cells.copy()
    for at, (column, own) in enumerate(zip(real.schema, real.cells, strict=True)):
        if not column.categorical:
            ordered = np.sort(own[present(column, own)])
            ranks = ordered.searchsorted(cells[at]) / max(len(ordered), 1)
            placed[at] = np.where(present(column, cells[at]), ranks, -2)
    return np.where(np.isnan(cells), -1, placed)


def comparable(cells: Floats) -> Floats:
    """With one spelling for a blank and for zero, so that equal cells compare equal."""
    return np.where(np.isnan(cells), np.inf, cells + 0.0)
