"""Whose row it is that has no key, told by the columns that stay constant in the rows of each key."""

from itertools import combinations

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.data.people import renumbered
from webbamt.core.data.table import Table
from webbamt.core.io.reading.people.pairs import CONSTANT, agreeing, compared_cells, partners

_FINEST = 3
"""So many attributes are also tried without the rest, for rows with a gap or a slip."""
_STRANGERS = 0.1
"""Attributes name a person if at most so many others in the table are expected to have the same."""
_OWNERS = 2
"""Attributes that name nobody in general are still rare if at most so many keys have them."""


def attributes(table: Table, people: Ints) -> list[str]:
    """The columns, also those left out, that differ between these people and hardly in one person's rows."""
    own, other, stranger = (compared_cells(table, rows) for rows in partners(people))

    def changes(first: Floats, second: Floats) -> float:
        """NaN if no pair is filled."""
        gaps = np.abs(first - second)
        return float(np.sum(gaps > 0) / (np.sum(gaps >= 0) or np.nan))

    return [n for n in own if changes(own[n], other[n]) < (1 - CONSTANT) * changes(own[n], stranger[n])]


def with_unkeyed(table: Table, people: Ints, keyed: Bools, names: list[str]) -> Ints:
    """With each row that is not `keyed` joined to those who have the same in these attributes."""
    if keyed.all() or not names:
        return people
    count = int(people.max()) + 1
    known = np.bincount(people[keyed], minlength=count) > 0
    codes = np.array([_codes(cells, people) for cells in compared_cells(table, names=names).values()])
    # One more pair than was seen may agree, which matters where few have a key.
    chances = np.array([agreeing(np.bincount(row[known])[1:], unseen=1) for row in codes])
    hashes = codes * (np.random.default_rng(0).integers(2**62, size=(len(codes), 1)) | 1)
    ranked = np.argsort(chances, kind="stable").tolist()
    fewer = [part for size in range(_FINEST, 0, -1) for part in combinations(ranked[:_FINEST], size)]
    joined, most = np.arange(count), np.bincount(people[keyed]).max()
    for columns in map(list, dict.fromkeys([tuple(ranked), *fewer])):
        strangers = count * np.where(codes[columns] > 0, chances[columns, None], 1).prod(axis=0)
        if known[joined].all() or (columns != ranked and strangers.min() > _STRANGERS):
            continue
        alike = np.unique(hashes[columns].sum(axis=0), return_inverse=True)[1]
        owners, claims = (np.bincount(alike[who], minlength=count) for who in (known, ~known))
        # Columns that depend on each other agree more often than the product of their chances.
        dependent = count * agreeing(np.bincount(alike[known & codes[columns].all(axis=0)])) > _STRANGERS
        named = (strangers <= _STRANGERS) & (not dependent)
        if columns == ranked:
            named |= codes.any(axis=0) & ((owners > 0) & (owners <= _OWNERS) & (claims <= most))[alike]
        leaders, moved = np.full(count, count), np.arange(count)
        np.minimum.at(leaders, alike, joined)
        leaders[alike[known[joined]]] = joined[known[joined]]
        moving = named & ~known[joined] & (leaders[alike] != joined)
        moved[joined[moving]] = leaders[alike[moving]]
        joined = moved[joined]
    return renumbered(joined[people])


def _codes(cells: Floats, people: Ints) -> Ints:
    """A number for each person's value, and 0 if none of their rows has one."""
    values, filled = np.full(people.max() + 1, np.nan), ~np.isnan(cells)
    values[people[filled]] = cells[filled]
    return np.where(np.isnan(values), 0, np.unique(values, return_inverse=True)[1] + 1)
