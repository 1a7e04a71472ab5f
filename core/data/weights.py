"""The learning option `weights`: a column that says how many rows each row stands for."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.wording import counted, shown
from webbamt.core.data.schema import Column, Schema, positions
from webbamt.core.data.table import Table

MAX_COPIES, MAX_COPIED_CELLS = 200_000, 5_000_000
"""They bound the rows that counts are spread over, and so the time of learning."""
MAX_TOTAL = 10**12
"""Of counts. Beyond it, rounding errors in a score come near the gain from an arc."""


class WeightedTable(NamedTuple):
    """A table without its column of weights, the row of the source behind each row, and a note."""

    table: Table
    sources: Ints
    notes: list[str]


def apply_weights(source: Table, options: LearnOptions) -> WeightedTable:
    """Turn the column `options.weights`, if any, into `Table.weights`. Rows of weight 0 are dropped.

    Frequency weights are shared among copies of their row, each with an origin of its own, so that whatever
    draws, ranks or splits rows sees the repeated table. Sampling weights are divided by the greatest.
    """
    if (at := weights_column(source.schema, options)) is None:
        return WeightedTable(source, np.arange(source.rows), [])
    weights, name = read_weights(source.schema[at], source.cells[at]), shown(source.schema[at].name)
    if options.weighting == "frequency":
        if weights.sum() > MAX_TOTAL:
            raise InputError(
                f"The counts in {name} sum to over {MAX_TOTAL:,}. Scale them down, or set `weighting` to "
                "`sampling`."
            )
        if weights.max() < 1 and round(weights.sum()) <= 1:
            raise InputError(
                f"The weights in {name} are shares, which tell nothing of how many rows there were. Multiply "
                "them by that number, or set `weighting` to `sampling`."
            )
        room = min(MAX_COPIES, MAX_COPIED_CELLS // len(source.schema))
        copies = np.ceil(weights / max(weights.sum() / room, 1)).astype(np.int64)
        copies = np.maximum(copies, np.minimum(weights, options.min_count).astype(np.int64))
        note = (
            f"{name} is taken for counts, so the table stands for {counted(round(weights.sum()), 'row')}. "
            "If it holds a survey's weights, set `weighting` to `sampling`, or arcs will look too sure, and "
            "one person will pass for a crowd."
        )
    else:
        weights = weights / weights.max()
        copies = (weights > 0).astype(np.int64)
        note = (
            f"{name} is taken for sampling weights. No row counts more than once, so the table is worth "
            f"{counted(round(weights.sum()), 'row')}."
        )
    sources = np.repeat(np.arange(source.rows), copies)
    rest = source.select([j for j in range(len(source.schema)) if j != at])
    numbers, table = np.arange(len(sources)), rest.take(sources)
    people = table.people if options.entity or source.headcount < source.rows else numbers
    table = replace(table, weights=weights[sources] / copies[sources], origins=numbers, people=people)
    return WeightedTable(table, sources, [note])


def guess_weight(table: Table, columns: Sequence[int]) -> float:
    """The most rows that one draw of a row's blanks stands for, and at least 1.

    A search would take the noise of such draws for dependence, unless all weights are divided by this.
    """
    return float(table.weights.max(where=table.missing[list(columns)].any(axis=0), initial=1))


def weights_column(schema: Schema, options: LearnOptions) -> int | None:
    """Where the weights are, if the options name any. Refuses a column that holds no numbers."""
    if options.weights is None:
        return None
    (at,) = positions(schema, [options.weights])
    column = schema[at]
    if column.clock or (column.categorical and np.isnan(state_numbers(column)).all()):
        kind = "dates or times" if column.clock else "labels"
        raise InputError(f"The weights must be numbers, and {shown(column.name)} holds {kind}.")
    return at


def node_columns(schema: Schema, options: LearnOptions) -> list[int]:
    """Where the columns that become nodes are: the chosen ones, but for the weights."""
    names = options.columns or [column.name for column in schema]
    return sorted(set(positions(schema, [name for name in names if name != options.weights])))


def read_weights(column: Column, cells: Floats) -> Floats:
    """The weights as numbers. A few whole numbers may have been read as labels."""
    blank = np.isnan(cells) | (cells == column.absent)
    weights = state_numbers(column)[np.where(blank, 0, cells).astype(int)] if column.categorical else cells
    for fault, rows in (("blank", blank), ("no number", ~np.isfinite(weights)), ("negative", weights < 0)):
        if rows.any():
            others = f" and {int(rows.sum()) - 1:,} more" if rows.sum() > 1 else ""
            raise InputError(
                f"The weight in {shown(column.name)} is {fault} in row {rows.argmax() + 1:,}{others} of the "
                "data. Give every row a weight of 0 or more."
            )
    if not weights.any():
        raise InputError(
            f"The weight in {shown(column.name)} is 0 in every row, so nothing is left to learn."
        )
    return weights


def state_numbers(column: Column) -> Floats:
    """Each state as a number, or NaN."""

    def number(state: str) -> float:
        try:
            return float(state)
        except ValueError:
            return np.nan

    return np.array([number(state) for state in column.states])
