"""JSON and JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from webbamt.core.base.errors import InputError, unknown_name
from webbamt.core.base.wording import counted, listed, shown
from webbamt.core.io.reading.grid import batches, by_position, cell_text, text_table
from webbamt.core.io.reading.layout import HEAD, find_start, named
from webbamt.core.io.reading.options import Limits, ReadOptions
from webbamt.core.io.reading.raw import Raw, check_shape, long_cell, offering
from webbamt.core.io.reading.shapes import Shape, tables_in

SPACE = re.compile(r"\s*")


def read_json(data: bytes, options: ReadOptions, limits: Limits, known: Collection[str]) -> Raw:
    """`data` is UTF-8."""
    try:
        values = _values(data.decode())
        first = list(islice(values, 2))
        if len(first) > 1:
            return _table(Shape(chain(first, values), 0), options, limits, known)
        return _read_document(first[0], options, limits, known)
    except RecursionError:
        raise InputError("The JSON is nested too deeply to be a table.") from None
    except UnicodeError:
        raise InputError(r"The JSON has half of a character, such as a lone \ud83d. Remove it.") from None


def _values(text: str) -> Iterator[Any]:
    """The one value of a document, or each of those that follow one another in JSON Lines."""
    decoder, position = json.JSONDecoder(object_pairs_hook=_object, strict=False), 0
    while (space := SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise InputError(
                f"The JSON is cut off or not valid in line {error.lineno:,}, at character {error.colno:,}: "
                f"{error.msg.removesuffix(' at')}."
            ) from None
        except InputError:
            raise
        except ValueError:
            raise InputError("The JSON has a number of thousands of digits. Put it in quotes.") from None
        yield value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise _repeated(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return found


def _repeated(key: str) -> InputError:
    return InputError(f"An object in the JSON has two values for {shown(key)}. Rename one.")


def _read_document(document: Any, options: ReadOptions, limits: Limits, known: Collection[str]) -> Raw:
    """The chosen table, or else the largest. An object that holds none is itself a row."""
    if isinstance(document, dict) and document.get("format") == "webbamt":
        raise InputError("The file is a webbamt model, not a table. Import it as a network.")
    row = isinstance(document, dict) and any(
        isinstance(document.get(name), str | float | int) for name in known
    )
    tables = {} if row else dict(tables_in(document, known))
    if not tables and not isinstance(document, dict):
        raise InputError("The JSON holds no table: its array mixes objects, arrays and single values.")
    tables = tables or {"": Shape([document], 0)}
    if len(tables) == 1:
        return _table(tables.popitem()[1], options, limits, known)
    path = max(tables, key=lambda path: tables[path].size) if options.sheet is None else options.sheet
    with offering(tuple(tables), path):
        if path not in tables:
            raise unknown_name("table", path, tables)
        raw = _table(tables[path], options.model_copy(update={"sheet": path}), limits, known)
    others = listed(other for other in tables if other != path)
    notes = (
        [] if options.sheet else [f"Read the table {shown(path)}. To read another ({others}), set `sheet`."]
    )
    return replace(raw, sheets=tuple(tables), notes=notes + raw.notes)


def _table(shape: Shape, options: ReadOptions, limits: Limits, known: Collection[str]) -> Raw:
    rest = iter(shape.rows)
    head = list(islice(rest, HEAD + (options.header_row or 0)))
    if shape.header is not None:
        raw, header = _from_arrays(chain(head, rest), len(shape.header), 0, options, limits), shape.header
    elif any(isinstance(row, list) for row in head):
        texts = [list(map(cell_text, row if isinstance(row, list) else [row])) for row in head]
        start = find_start(texts, options.header_row, known)
        header = [] if start.header is None else texts[start.header]
        width = len(header or texts[start.body])
        raw = _from_arrays(chain(head[start.body :], rest), width, start.body, options, limits)
        raw.notes += start.notes
    else:
        raw = _from_objects(chain(head, rest), options, limits)
        header = raw.table.column_names
    return named(replace(raw, indexes=frozenset([shape.keys] if shape.keys else [])), header)


def _from_arrays(rows: Iterable[Any], width: int, skipped: int, options: ReadOptions, limits: Limits) -> Raw:
    table, native = text_table(map(by_position, batches(_equally_long(rows, width, skipped))), limits)
    return Raw(table, options, native=native)


def _from_objects(rows: Iterable[Any], options: ReadOptions, limits: Limits) -> Raw:
    table, native = text_table((_flattened(batch, "", limits) for batch in batches(rows)), limits)
    # A field that is either an object or null has no column of its own.
    names = table.column_names
    empty = [name for name in names if table[name].null_count == len(table)]
    hollow = [name for name in empty if any(other.startswith(f"{name}.") for other in names)]
    return Raw(table.drop_columns(hollow), options, native=native)


def _equally_long(rows: Iterable[Any], width: int, skipped: int) -> Iterator[list[Any]]:
    for number, row in enumerate(rows, skipped + 1):
        cells = row if isinstance(row, list) else [row] * (width if row is None else 1)
        if len(cells) != width:
            raise InputError(
                f"Row {number:,} of the JSON has {counted(len(cells), 'value')}, "
                f"but the table has {counted(width, 'column')}."
            )
        yield cells


def _flattened(cells: list[Any], name: str, limits: Limits) -> dict[str, Sequence[Any]]:
    """The columns of one field. That of `city` within the object `address` is named `address.city`."""
    if len(name) > limits.max_cell_length:
        raise long_cell("the header", limits)
    if dict not in map(type, cells):
        return {name: cells}
    objects = [cell if type(cell) is dict else {} for cell in cells]
    plain = [None if type(cell) is dict else cell for cell in cells]
    filled = any(cell is not None for cell in plain)
    columns: dict[str, Sequence[Any]] = {name: plain} if filled or not any(objects) else {}
    for key in dict.fromkeys(chain.from_iterable(objects)):
        inner = _flattened([found.get(key) for found in objects], f"{name}.{key}" if name else key, limits)
        for path, column in inner.items():
            if path in columns:
                raise _repeated(path)
            columns[path] = column
        check_shape(0, len(columns), limits)
    return columns
