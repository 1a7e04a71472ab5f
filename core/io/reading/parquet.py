"""Parquet files."""

import re

import pyarrow as pa
import pyarrow.parquet as pq

from webbamt.core.base.errors import InputError
from webbamt.core.io.reading.layout import named
from webbamt.core.io.reading.options import Limits, ReadOptions
from webbamt.core.io.reading.raw import Raw, check_bytes, check_shape
from webbamt.core.io.reading.typed import is_text, plain_columns

PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def read_parquet(data: bytes, options: ReadOptions, limits: Limits) -> Raw:
    try:
        metadata = pq.read_metadata(pa.BufferReader(data))
        check_shape(metadata.num_rows, metadata.num_columns, limits)
        check_bytes(
            sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups)), limits
        )
        texts = [field.name for field in metadata.schema.to_arrow_schema() if is_text(field.type)]
        # In nanoseconds, the INT96 times of Spark and Hive overflow outside the years 1677 to 2262.
        file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts, coerce_int96_timestamp_unit="us")
        table = file.read()
        table.validate(full=True)
        columns = plain_columns(table.columns, limits)
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError("The Parquet file is cut off or damaged. Save or upload it again.") from None
    names = table.column_names
    indexes = frozenset(filter(PANDAS_INDEX.fullmatch, names))
    return named(Raw(pa.table(columns, names=names), options, indexes=indexes), names)
