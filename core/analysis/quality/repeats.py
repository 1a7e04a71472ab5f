"""Precise real values that samples repeat, and that several supposed people share.

Every other check takes the table's people on trust. But strangers seldom have the same precise salary,
so the rows that do may be one person's. They may as well be one product's, so this is a doubt and no proof.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from webbamt.core.analysis.quality.coding import present
from webbamt.core.analysis.quality.resolution import nearby, resolution
from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.data.people import headcounts
from webbamt.core.data.table import Table

DRAWN_ROWS = 5000
MIN_VALUES, MIN_SHARE = 10, 0.05
"""A few repeated values, or ones that few samples have, are usual: a legal minimum, a cap or a code."""
TIMES_CHANCE = 4
"""How many times as often as by chance the values must be met."""
MAX_ROWS, PAIRED_COLUMNS = 100_000, 30
"""They bound the time. The columns with most shared values are the ones that are paired."""
_NEAR = 8
"""The values on either side that give the spacing around one."""


class _Numbers(NamedTuple):
    """A column's distinct real values, and the place among them of each real and drawn cell, or else -1."""

    values: Floats
    real: Ints
    drawn: Ints
    shared: Bools
    """For each value, whether several people have it."""


def repeated_columns(table: Table, synthetic: Floats) -> list[str]:
    """The columns whose shared values, alone or in pairs, the `synthetic` cells meet far beyond chance."""
    table, columns = table.subsample(MAX_ROWS, 0), {}
    for at, column in enumerate(table.schema):
        if not column.categorical:
            known = present(column, table.cells[at])
            values, codes = np.unique(table.cells[at, known], return_inverse=True)
            shared = headcounts(codes, table.people[known], len(values)) > 1
            if shared.sum() >= MIN_VALUES:
                real, drawn = (_places(values, cells[at]) for cells in (table.cells, synthetic))
                columns[at] = _Numbers(values, real, drawn, shared)
    alone = {at: _repeats_alone(own, synthetic[at], table.schema[at].step) for at, own in columns.items()}
    # The logarithms of round numbers only look precise.
    coarse = {_order(columns[at]) for at in columns if not alone[at]}
    found = {at for at in columns if alone[at] and _order(columns[at]) not in coarse}
    finest = sorted(columns, key=lambda at: -columns[at].shared.sum())[:PAIRED_COLUMNS]
    for first, second in combinations(finest, 2):
        if not {first, second} <= found and _repeat_together(columns[first], columns[second], table.people):
            found |= {first, second}
    return [table.schema[at].name for at in sorted(found)]


def _places(values: Floats, cells: Floats) -> Ints:
    places = values.searchsorted(cells).clip(max=len(values) - 1)
    return np.where(values[places] == cells, places, -1)


def _order(column: _Numbers) -> bytes:
    return column.real.tobytes()


def _repeats_alone(column: _Numbers, drawn: Floats, step: float) -> bool:
    """A draw near a value meets it by chance as often as its resolution fills the space between values.

    No resolution is taken to be finer than the least gap nearby, since a grid may have been transformed.
    """
    values = column.values
    drawn = drawn[(values[0] <= drawn) & (drawn <= values[-1])]
    nearest = (values[1:] / 2 + values[:-1] / 2).searchsorted(drawn)
    met, chances = np.unique(nearest[column.shared[nearest]]), np.ones(len(values))
    gaps = np.diff(nearby(values, values[met], _NEAR))
    chances[met] = np.maximum(resolution(values, values[met], step), gaps.min(axis=1)) / gaps.mean(axis=1)
    fine = chances[nearest] < 1 / TIMES_CHANCE
    hits = nearest[fine & (values[nearest] == drawn)]
    return _beyond_chance(hits, chances[nearest[fine]].sum(), len(column.drawn))


def _repeat_together(first: _Numbers, second: _Numbers, people: Ints) -> bool:
    """For chance, a draw takes its second value from a row with the next first value, give or take a place.

    That keeps heaps, and any smooth relation between the two.
    """
    width, known = len(second.values) + 2, (first.real >= 0) & (second.real >= 0)
    pairs, codes = np.unique((first.real * width + second.real)[known], return_inverse=True)
    shared = pairs[headcounts(codes, people[known], len(pairs)) > 1]
    if len(shared) < MIN_VALUES:
        return False
    exact = (first.drawn >= 0) & (second.drawn >= 0)
    starts, rows = first.drawn[exact] * width, pairs[np.sort(codes)]
    following = rows[rows.searchsorted(starts + width) % len(rows)] // width * width
    lenders = np.random.default_rng(0).integers(*rows.searchsorted([following, following + width]))
    swapped, drawn = starts + rows[lenders] % width, starts + second.drawn[exact]
    expected = np.isin(swapped[:, None] + np.arange(-1, 2), shared).sum(axis=0).max()
    return _beyond_chance(drawn[np.isin(drawn, shared)], expected, len(first.drawn))


def _beyond_chance(hits: Ints, expected: float, draws: int) -> bool:
    return len(np.unique(hits)) >= MIN_VALUES and len(hits) > max(TIMES_CHANCE * expected, MIN_SHARE * draws)
