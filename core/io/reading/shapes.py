"""The tables in a JSON document, in the shapes that pandas and web services give them."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from webbamt.core.base.errors import InputError
from webbamt.core.base.wording import shown

INDEX = "__index__"
ROW_KEY = re.compile(r"-?\d[-\d.:TZ+ ]*")


class Shape(NamedTuple):
    rows: Iterable[Any]
    """Objects, arrays or single values."""
    size: int
    """About how many cells it has."""
    header: list[str] | None = None
    """The names for rows that are arrays."""
    keys: str | None = None
    """The column that holds the keys of the rows."""


def tables_in(value: Any, known: Collection[str], path: str = "") -> Iterator[tuple[str, Shape]]:
    """Each table with its path, such as `result.records`."""
    if shape := _array(value, path) if isinstance(value, list) else _object(value, known):
        yield path, shape
    elif isinstance(value, list | dict):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(inner, list | dict):
                yield from tables_in(inner, known, f"{path}.{key}" if path else str(key))


def _array(items: list[Any], path: str) -> Shape | None:
    kinds = {type(item) for item in items if item is not None}
    if kinds == {dict} or (kinds == {list} and not any(_is_records(item) for item in items)):
        return Shape(items, sum(len(item or ()) for item in items))
    return None if path or kinds & {dict, list} else Shape(items, len(items))


def _object(value: Any, known: Collection[str]) -> Shape | None:
    if not isinstance(value, dict) or not value:
        return None
    if shape := _split(value) or _table_schema(value):
        return shape
    parts = list(value.values())
    if all(isinstance(part, list) for part in parts) and not any(map(_is_records, parts)):
        return _by_column(value)
    if all(isinstance(part, dict) for part in parts):
        return _keyed(value, known)
    return None


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _split(value: dict[str, Any]) -> Shape | None:
    """{"columns": ["a", "b"], "data": [[1, 2]]}"""
    columns = next((value[key] for key in ("columns", "fields", "headers") if key in value), None)
    rows = next((value[key] for key in ("data", "rows", "values") if key in value), None)
    if not (isinstance(columns, list) and isinstance(rows, list) and rows):
        return None
    if not all(isinstance(row, list) for row in rows):
        return None
    header = [str(column.get("name", "") if isinstance(column, dict) else column) for column in columns]
    return Shape(rows, len(rows) * len(header), header)


def _table_schema(value: dict[str, Any]) -> Shape | None:
    """{"schema": {"primaryKey": ["index"]}, "data": [{"index": 0, "a": 1}]}"""
    schema, rows = value.get("schema"), value.get("data")
    if not (isinstance(schema, dict) and isinstance(rows, list) and _is_records(rows)):
        return None
    return Shape(rows, sum(map(len, rows)), keys="index" if schema.get("primaryKey") == ["index"] else None)


def _by_column(columns: dict[str, list[Any]]) -> Shape | None:
    """{"a": [1, 2], "b": [3, 4]}"""
    if not any(column and not isinstance(column[0], list) for column in columns.values()):
        return None
    (first, cells), *others = columns.items()
    for name, column in others:
        if len(column) != len(cells):
            raise InputError(
                f"The JSON has arrays of different lengths: {len(cells):,} values under {shown(first)}, "
                f"and {len(column):,} under {shown(name)}. The columns of a table must be equally long."
            )
    return Shape(map(list, zip(*columns.values(), strict=True)), len(cells) * len(columns), list(columns))


def _keyed(outer: dict[str, dict[str, Any]], known: Collection[str]) -> Shape | None:
    """{"a": {"0": 1, "1": 2}} by column, as pandas writes by default, or {"0": {"a": 1}} by row."""
    inner = dict.fromkeys(chain.from_iterable(outer.values()))
    size = sum(map(len, outer.values()))
    values = (cell for part in outer.values() for cell in part.values())
    nested = [isinstance(cell, list | dict) for cell in values]
    if 2 * size <= len(outer) * len(inner) or all(nested) or (len(outer) == 1 and any(nested)):
        return None
    by_key = [[part.get(key) for part in outer.values()] for key in inner]
    if _likeness_to_names(outer, (part.values() for part in outer.values()), known) < _likeness_to_names(
        inner, by_key, known
    ):
        return Shape(({INDEX: key} | row for key, row in outer.items()), size, keys=INDEX)
    rows = ([key, *row] for key, row in zip(inner, by_key, strict=True))
    return Shape(rows, size, [INDEX, *outer], INDEX)


def _likeness_to_names(
    keys: Collection[str], groups: Iterable[Iterable[Any]], known: Collection[str]
) -> tuple[bool, bool, bool, int]:
    """Names of columns are known, are no numbers or dates, have values of one type, and are few."""
    alike = all(len({isinstance(cell, str) for cell in group if cell is not None}) < 2 for group in groups)
    return any(name in keys for name in known), not all(map(ROW_KEY.fullmatch, keys)), alike, -len(keys)
