"""The rows whose text shows that they are not data: empty ones, repeated headers, totals and footnotes."""

import re
from dataclasses import replace
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from webbamt.core.base.arrow import text
from webbamt.core.base.wording import counted, listed
from webbamt.core.io.reading.layout import FIGURE
from webbamt.core.io.reading.markers import is_marker
from webbamt.core.io.reading.raw import Raw

TOTAL = re.compile(r"((grand |sub)?totals?|totale|totaal|sum|summe|gesamt|итого|всего|合计|合計)\W*", re.I)
AVERAGE = re.compile(r"(average|mean|median|среднее)\W*", re.I)
REMARK = re.compile(r"[#*`(©].*|.*\w: .*|\S+( \S+){3,}|\d+ (rows?|records?)\b.*", re.S)


def trimmed(raw: Raw) -> Raw:
    table, notes = raw.table, list(raw.notes)
    filled = _filled(table)
    if filled is not None and not pc.all(filled).as_py():
        table = table.filter(filled)
    if table.num_columns < 2:
        return replace(raw, table=table)
    if (
        headers := _headers(table, [name for name in table.column_names if name not in raw.unnamed])
    ) is not None:
        notes.append(f"Skipped the header where it is repeated ({counted(pc.sum(headers).as_py(), 'row')}).")
        table = table.filter(pc.or_kleene(pc.is_null(headers), pc.invert(headers)))
    below: list[str] = []
    totals = not raw.settings.keep_totals
    while table.num_rows > 1 and len(below) < 20 and (remark := _closing_remark(table, totals)):
        below.insert(0, remark)
        table = table[: table.num_rows - 1]
    if below:
        notes.append(
            f"Skipped {counted(len(below), 'row')} of totals or remarks at the end ({listed(below)})."
        )
    return replace(raw, table=table, notes=notes)


def _filled(table: pa.Table) -> pa.ChunkedArray | None:
    """Which rows hold anything, or None if all plainly do."""
    if not table.num_columns or not all(column.null_count for column in table.columns[1:]):
        return None
    first, *others = table.columns
    spaces = pc.or_kleene(pc.is_null(first), pc.utf8_is_space(first))
    return pc.invert(reduce(pc.and_, map(pc.is_null, others), spaces))


def _headers(table: pa.Table, names: list[str]) -> pa.ChunkedArray | None:
    """The rows that repeat the header. If the names also occur apart, they are labels and no row does."""
    found = []
    for name in names:
        found.append(pc.equal(table[name], text(name)))
        if not pc.any(found[-1]).as_py() or not found[-1].equals(found[0]):
            return None
    return found[0] if len(found) > 1 else None


def _closing_remark(table: pa.Table, totals: bool) -> str | None:
    """A text from the last row, if that row is a total or a remark."""
    last = [(column[-1].as_py() or "").strip() for column in table.columns]
    filled = [position for position, cell in enumerate(last) if cell]
    words = [
        position for position in filled if not (FIGURE.fullmatch(last[position]) or is_marker(last[position]))
    ]
    if not words:
        return None
    column, cell = table.column(words[0]), last[words[0]]
    summary = len(words) == 1 and (TOTAL.fullmatch(cell) or (AVERAGE.fullmatch(cell) and len(column) > 20))
    remark = filled == [0] and bool(REMARK.fullmatch(cell))
    if remark:  # In a column of long texts, one more is no remark.
        texts = [value for value in column[:-1][:20].to_pylist() if value]
        remark = sum(bool(REMARK.fullmatch(value)) for value in texts) <= len(texts) / 2
    return (
        cell
        if ((summary and totals) or remark) and pc.sum(pc.equal(column, column[-1])).as_py() == 1
        else None
    )
