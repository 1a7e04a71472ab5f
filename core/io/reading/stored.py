"""A table that has been read, kept as Parquet with its schema inside."""

from pathlib import Path
from typing import IO, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from webbamt.core.base.arrays import Floats
from webbamt.core.base.arrow import from_numpy, to_numpy
from webbamt.core.base.compute import parallel_map
from webbamt.core.base.plain import Plain
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table

KEY = b"webbamt"


class _Contents(Plain):
    version: Literal[1]
    columns: Schema


def save_table(table: Table, sink: str | Path | IO[bytes] | pa.NativeFile) -> None:
    """Keep the cells as they are: state codes as integers, all else as floats. Weights are not kept."""
    arrays = parallel_map(lambda pair: _stored(*pair), zip(table.schema, table.cells, strict=True))
    fields = [
        pa.field(column.name, array.type, nullable=False)
        for column, array in zip(table.schema, arrays, strict=True)
    ]
    contents = _Contents(version=1, columns=table.schema).model_dump_json(exclude_defaults=True)
    stored = pa.table(arrays, schema=pa.schema(fields, {KEY: contents}))
    # Compressing floats takes longer than parsing them did, and saves little.
    codecs = {column.name: "lz4" if column.categorical else "none" for column in table.schema}
    pq.write_table(
        stored, sink, use_dictionary=False, write_statistics=False, compression=codecs, write_batch_size=2**15
    )


def _stored(column: Column, cells: Floats) -> pa.Array:
    if not column.categorical:
        return from_numpy(cells)
    return from_numpy(np.fmax(cells, -1).astype(np.int32))  # fmax turns NaN into -1.


def load_table(source: str | Path | bytes | IO[bytes] | pa.NativeFile) -> Table:
    stored = pq.ParquetFile(pa.BufferReader(source) if isinstance(source, bytes) else source).read()
    schema = _Contents.model_validate_json(stored.schema.metadata[KEY]).columns
    cells = np.empty((len(schema), stored.num_rows))
    for column, row, array in zip(schema, cells, stored.columns, strict=True):
        row[:] = to_numpy(array, np.int32 if column.categorical else np.float64)
        if column.categorical:
            row[row < 0] = np.nan
    return Table.of(schema, cells)
