"""A table's people, split at random into those who are learned from and those who are held out."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Ints
from webbamt.core.base.errors import InputError
from webbamt.core.base.randomness import unit_uniforms
from webbamt.core.data.people import renumbered
from webbamt.core.data.table import Table

MIN_ROWS = 10
"""With fewer, a half is too small to learn from."""


class Halves(NamedTuple):
    """Equally many rows of a table, in random order. Nobody has rows in both."""

    training: Ints
    held_out: Ints


def headcount(table: Table) -> float:
    """The number of people. A row that counts several times stands for as many."""
    return float(table.weights[np.unique(table.people, return_index=True)[1]].clip(1).sum())


def unweighted(table: Table, most: int, seed: int) -> Table:
    """The rows that weighted ones stand for, or `most` of them. Weights are rounded up or down at random."""
    if (table.weights == 1).all():
        return table
    counts = np.floor(table.weights) + (unit_uniforms(table.origins, seed) < table.weights % 1)
    total = int(counts.sum())
    drawn = np.sort(np.random.default_rng(seed).choice(total, min(total, most), replace=False))
    rows = table.take(counts.cumsum().searchsorted(drawn, side="right"))
    # A row that counts several times stands for as many people.
    people = np.where(rows.weights > 1, -1 - np.arange(rows.rows), rows.people)
    return replace(Table.of(rows.schema, rows.cells), people=np.unique(people, return_inverse=True)[1])


def part_of(table: Table, rows: Ints) -> Table:
    """These unweighted rows and their people, as a table that could have been read."""
    return replace(Table.of(table.schema, table.cells[:, rows]), people=renumbered(table.people[rows]))


def split(people: Ints, most: int, seed: int) -> Halves:
    """`people` gives each row's person. Each half has at most `most` rows."""
    if len(people) < MIN_ROWS:
        raise InputError(f"A quality report needs {MIN_ROWS} rows or more, and the table has {len(people)}.")
    random, (distinct, person) = np.random.default_rng(seed), np.unique(people, return_inverse=True)
    held = (random.permutation(len(distinct)) % 2 == 1)[person]
    training, held_out = (random.permutation(np.flatnonzero(side)) for side in (~held, held))
    if (rows := min(len(training), len(held_out), most)) < 2:
        raise InputError(
            "A quality report holds some people out, and nearly all of these rows are one person's. "
            "Set `entity` to the column that says whose row each is."
        )
    return Halves(training[:rows], held_out[:rows])
