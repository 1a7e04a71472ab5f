"""Whose rows they are: the learning option `entity`, and counting people rather than rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.errors import unknown_name
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.wording import people_count
from webbamt.core.data.table import Table


def with_people(table: Table, options: LearnOptions) -> tuple[Table, list[str]]:
    """The table with the people that `entity` names, or else those that the reader found; and a note."""
    if (names := entity_columns(options)) is not None:
        table = replace(table, people=group_rows(table, names) if names else np.arange(table.rows))
    if table.headcount == table.rows:
        return table, []
    people = people_count(table.headcount)
    return table, [f"The {table.rows:,} rows count as those of {people}. To change that, set `entity`."]


def entity_columns(options: LearnOptions) -> tuple[str, ...] | None:
    return (options.entity,) if isinstance(options.entity, str) else options.entity


def group_rows(table: Table, names: Sequence[str]) -> Ints:
    """Number the rows that agree in these columns, in order of appearance.

    A row that is blank in them stays with the other rows of its present person.
    """
    columns = {
        column.name: (cells, column.absent) for column, cells in zip(table.schema, table.cells, strict=True)
    }
    groups, blank = np.zeros(table.rows, np.int64), np.ones(table.rows, bool)
    for name in names:
        if name in table.keys:
            codes = table.keys[name]
            blank &= codes < 0
        elif name in columns:
            cells, absent = columns[name]
            codes = np.unique(cells, return_inverse=True)[1]
            blank &= np.isnan(cells) | (cells == absent)
        else:
            raise unknown_name("column", name, [*columns, *table.keys])
        groups = renumbered(groups * (int(codes.max(initial=0)) + 2) + codes + 1)
    joined = table.rows + np.arange(table.people.max(initial=0) + 1)
    joined[table.people[~blank]] = groups[~blank]
    return renumbered(np.where(blank, joined[table.people], groups))


def renumbered(groups: Ints) -> Ints:
    """The same groups, numbered from 0 in order of appearance."""
    if groups.max(initial=0) > 2 * len(groups):
        groups = np.unique(groups, return_inverse=True)[1]
    rows, first = np.arange(len(groups)), np.full(groups.max(initial=0) + 1, len(groups))
    np.minimum.at(first, groups, rows)
    return np.asarray((np.cumsum(first[groups] == rows) - 1)[first[groups]])


def once_each(values: Ints | Floats, people: Ints) -> Ints:
    """One row for each pair of a value and a person who has it, in the order of the values."""
    order = np.lexsort((people, values))
    new = (np.diff(values[order]) != 0) | (np.diff(people[order]) != 0)
    return np.asarray(order[np.append(True, new)[: len(order)]])


def headcounts(groups: Ints, people: Ints, count: int) -> Ints:
    """How many different people have rows in each of `count` groups."""
    repeated = np.bincount(people).max(initial=0) > 1
    return np.bincount(groups[once_each(groups, people)] if repeated else groups, minlength=count)


def expected_headcounts(groups: Ints, table: Table, count: int, chances: Floats | float = 1.0) -> Floats:
    """As `headcounts`, if a row is in its group only by these `chances`, and a completion by its weight."""
    shares = (
        chances * table.weights / np.maximum(np.bincount(table.origins, table.weights), 1e-300)[table.origins]
    )
    if table.headcount < table.rows:
        width = int(table.people.max()) + 1
        pairs, index = np.unique(groups * width + table.people, return_inverse=True)
        groups, shares = pairs // width, np.minimum(np.bincount(index, shares), 1)
    return np.bincount(groups, shares, count).round(6).astype(np.float64)
