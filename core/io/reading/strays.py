"""Cells of a sheet that lie apart from its table, as a slip of the keyboard or a side calculation does."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from webbamt.core.base.arrays import Ints
from webbamt.core.base.arrow import to_numpy
from webbamt.core.base.wording import counted, listed

# Cells are stray if there are this many empty rows for each: above them, or in their unnamed columns.
ROWS_PER_CELL = 20


def without_strays(table: pa.Table, header: Sequence[str]) -> tuple[pa.Table, list[str]]:
    """The table without the rows far below it, and blank in the columns apart from it; and a note."""
    counts = [len(column) - column.null_count for column in table.columns]
    cells = np.zeros(table.num_rows, np.int64)
    for column, count in zip(table.columns, counts, strict=True):
        if count:
            cells += to_numpy(pc.is_valid(column), bool)
    end = _end(cells)
    strays = [column[end:] for column in table.columns]
    table = table[:end]
    for block in _blocks(counts, header):
        if not any(header[position].strip() for position in block):
            values = sum(end - table.column(position).null_count for position in block)
            if values <= max(end // ROWS_PER_CELL, 1) and ROWS_PER_CELL * values < cells.sum():
                for position in block:
                    strays.append(table.column(position))
                    table = table.set_column(position, str(position), pa.nulls(end, pa.string()))
    texts = [text for column in strays for text in column.drop_null().to_pylist()]
    note = f"Skipped {counted(len(texts), 'stray cell')} apart from the table ({listed(texts)})."
    return table, [note] if texts else []


def _end(cells: Ints) -> int:
    """The number of rows before the first gap that is wide for the few scattered cells below it."""
    filled = np.flatnonzero(cells)
    if len(filled) < 2:
        return len(cells)
    upwards = cells[filled[:0:-1]]
    below, fullest = np.cumsum(upwards)[::-1], np.maximum.accumulate(upwards)[::-1]
    scattered = fullest <= max(np.median(cells[filled]) / 2, 1)
    apart = np.flatnonzero(scattered & (np.diff(filled) > ROWS_PER_CELL * below))
    return int(filled[apart[0]]) + 1 if len(apart) else len(cells)


def _blocks(counts: Sequence[int], header: Sequence[str]) -> list[list[int]]:
    """The runs of columns between empty ones."""
    runs = groupby(range(len(counts)), lambda position: bool(counts[position] or header[position].strip()))
    return [list(run) for used, run in runs if used]
