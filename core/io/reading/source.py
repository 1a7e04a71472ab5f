"""From a file of any accepted format, or a table in memory, to its raw table, within the limits."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from webbamt.core.base.errors import InputError, unknown_name
from webbamt.core.base.wording import shown
from webbamt.core.io.reading.decoding import as_utf8
from webbamt.core.io.reading.options import Limits, ReadOptions
from webbamt.core.io.reading.packing import ZIP, unpacked
from webbamt.core.io.reading.raw import Raw, check_bytes, check_shape, long_cell, offering
from webbamt.core.io.reading.trimming import trimmed
from webbamt.core.io.reading.typed import read_arrow

Source: TypeAlias = "bytes | Path | pa.Table"
PARQUET, WORKBOOKS = b"PAR1\x15", (ZIP, b"\xd0\xcf\x11\xe0")
SPSS_OR_STATA = re.compile(rb"\$FL[23]@\(#\)|<stata_dta>|[\x68-\x73][\x01\x02]\x01\0")
JSON = re.compile(
    rb'\s*(\{\s*["}]|\[\s*([{"]|\[\s*([-\d\[\]{"]|null|true|false|NaN)'
    rb"|\]\s*\Z|(null|true|false|[-\d.eE]+)\s*,[^\[\n]*[\]\n]))"
)


def read_raw(
    source: Source,
    options: ReadOptions,
    limits: Limits,
    known: Collection[str] = (),
    states: Mapping[str, Collection[str]] | None = None,
) -> Raw:
    """The format is told by the content.

    With `known` column names, as for prediction, all rows stay. Where a file holds both codes and their
    labels, the `states` of those columns tell which is wanted.
    """
    if isinstance(source, pa.Table):
        return _checked(read_arrow(source, options, limits), limits)
    check_bytes(source.stat().st_size if isinstance(source, Path) else len(source), limits)
    packing = unpacked(source.read_bytes() if isinstance(source, Path) else source, options.sheet, limits)
    inner = options.model_copy(update={"sheet": None}) if options.sheet in packing.names else options
    with offering(packing.names, inner.sheet or packing.name):
        raw = _read(packing.data, inner, limits, known, states or {})
        if packing.names and inner.sheet and inner.sheet not in raw.sheets:
            raise unknown_name("file", inner.sheet, packing.names)
        with offering(raw.sheets, raw.settings.sheet):
            raw = _checked(raw, limits)
    if known and raw.doubt:
        raise InputError(raw.doubt)
    return packing.noted(raw, options.sheet)


def _checked(raw: Raw, limits: Limits) -> Raw:
    if not raw.table.num_rows or not raw.table.num_columns:
        raise InputError("The table has no rows of data below its header.")
    check_shape(raw.table.num_rows, raw.table.num_columns, limits)
    for name, column in zip(raw.table.column_names, raw.table.columns, strict=True):
        _check_lengths(name, column, limits)
    return raw


def _read(
    data: bytes,
    options: ReadOptions,
    limits: Limits,
    known: Collection[str],
    states: Mapping[str, Collection[str]],
) -> Raw:
    # Each format's library is loaded only for its own files.
    if data.startswith(PARQUET):
        from webbamt.core.io.reading.parquet import read_parquet

        return read_parquet(data, options, limits)
    if SPSS_OR_STATA.match(data):
        from webbamt.core.io.reading.labelled import read_labelled

        return read_labelled(data, options, limits, states)
    if data.startswith(WORKBOOKS):
        from webbamt.core.io.reading.workbook import read_workbook

        raw = read_workbook(data, options, limits, known)
    else:
        text, encoding = as_utf8(data, options.encoding)
        if JSON.match(text):
            from webbamt.core.io.reading.records import read_json

            return encoding.noted(read_json(text, options, limits, known))
        from webbamt.core.io.reading.delimited import read_delimited

        raw = encoding.noted(read_delimited(text, options, limits, known))
    return raw if known else trimmed(raw)


def _check_lengths(name: str, column: pa.ChunkedArray, limits: Limits) -> None:
    if column.type != pa.string() or column.nbytes <= limits.max_cell_length:
        return
    if (pc.max(pc.binary_length(column)).as_py() or 0) > limits.max_cell_length:
        lengths = pc.utf8_length(column)
        if (longest := pc.max(lengths)).as_py() > limits.max_cell_length:
            raise long_cell(f"row {pc.index(lengths, longest).as_py() + 1:,} of column {shown(name)}", limits)
