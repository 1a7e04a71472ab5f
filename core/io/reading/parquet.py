"""Parquet files."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.parquet as pq

from webbamt.core.base.errors import InputError
from webbamt.core.io.reading.options import Limits, ReadOptions
from webbamt.core.io.reading.raw import Raw, check_bytes, check_shape
from webbamt.core.io.reading.typed import dictionaries, is_text, read_arrow


def read_parquet(data: bytes, options: ReadOptions, limits: Limits) -> Raw:
    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        check_shape(metadata.num_rows, metadata.num_columns, limits)
        check_bytes(
            sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)), limits
        )
        schema = pq.read_schema(pa.BufferReader(data))
        texts = [field.name for field in metadata.schema.to_arrow_schema() if is_text(field.type)]
        # In nanoseconds, the INT96 times of Spark and Hive overflow outside the years 1677 to 2262.
        file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts, coerce_int96_timestamp_unit="us")
        table = file.read()
        table.validate(full=True)
        return read_arrow(table, options, limits, _categorical(schema))
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError("The Parquet file is cut off or damaged. Save or upload it again.") from None


def _categorical(schema: pa.Schema) -> set[str]:
    """Arrow restores only dictionaries of text, but pandas also lists its categoricals of numbers."""
    names = dictionaries(schema)
    with suppress(ValueError, TypeError, KeyError, RecursionError):  # The list is missing or damaged.
        listed = schema.pandas_metadata["columns"]
        names |= {column["field_name"] for column in listed if column["pandas_type"] == "categorical"}
    return names
