"""What the columns of one file teach about each other: the decimal mark, the date order and the markers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from webbamt.core.base.wording import shown
from webbamt.core.io.reading.dates import parse_dates
from webbamt.core.io.reading.entries import Entries, Parsed
from webbamt.core.io.reading.markers import is_marker
from webbamt.core.io.reading.numbers import is_figure, parse_numbers
from webbamt.core.io.reading.options import ColumnOptions, DateOrder, DecimalMark, ReadOptions
from webbamt.core.io.reading.profile import Choice, Doubt

ORDER_NAMES: dict[DateOrder, str] = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


@dataclass(frozen=True)
class Habits:
    decimal: DecimalMark | None
    date_order: DateOrder | None
    markers: frozenset[str]

    @classmethod
    def of(cls, columns: Iterable[Parsed | None]) -> "Habits":
        """A spelling counts only if no column contradicts it."""
        parsed = [column for column in columns if column and len(column.observed) > len(column.strays)]
        marks = {column.decimal for column in parsed if column.decimal}
        orders = {column.date_order for column in parsed if column.date_order}
        return cls(
            marks.pop() if len(marks) == 1 else None,
            orders.pop() if len(orders) == 1 else None,
            frozenset(marker for column in parsed for marker in column.markers),
        )


def chosen_for(entries: Entries, options: ReadOptions) -> ColumnOptions:
    """The user's choices for a column, with those for the whole file where it has none."""
    chosen = options.columns.get(entries.name, _NONE)
    if chosen.missing:
        markers = tuple(marker for text in chosen.missing for marker in _markers_in(text, entries))
        chosen = chosen.model_copy(update={"missing": markers})
    if not options.decimal and not options.date_order:
        return chosen
    spelling = {
        "decimal": chosen.decimal or options.decimal,
        "date_order": chosen.date_order or options.date_order,
    }
    return chosen.model_copy(update=spelling)


_NONE = ColumnOptions()


def _markers_in(text: str, entries: Entries) -> list[str]:
    """`999, -1` lists two markers, unless a cell says just that. `-99,9` and `No, thanks` are one each."""
    parts = [part.strip() for part in re.split(r";|,(?!\d)", text) if part.strip()]
    listing = len(parts) > 1 and all(is_figure(part) or is_marker(part) for part in parts)
    return parts if listing and not entries.marked((text,)).any() else [text]


def settled(
    entries: Entries,
    parsed: Parsed,
    missing: tuple[str, ...] | None,
    decimal: DecimalMark | None,
    date_order: DateOrder | None,
) -> Parsed:
    """An ambiguous column read with a spelling known from elsewhere, if there is one."""
    if not parsed.ambiguous:
        return parsed
    if parsed.clock:
        known = date_order in parsed.orders and not parsed.mixed
        return parse_dates(entries, missing, date_order) if known else parsed
    if decimal is None and entries.separator in (",", None):
        # Such files have decimal points, but decimals would not be cut from 987 and kept in 1.230.
        dotted = [value for value in entries.sample if "." in value]
        whole = [value for value in entries.sample if value.isdigit() and value != "0"]
        grouped = whole and (len(dotted) > 9 or any(v[-1] == "0" for v in dotted))
        decimal = None if grouped else "."
    return parse_numbers(entries, missing, decimal) if decimal else parsed


def spelling_doubt(name: str, parsed: Parsed) -> Doubt:
    example = shown(parsed.ambiguous or "")
    if parsed.clock:
        ways = " or ".join(f"`{order}` ({ORDER_NAMES[order]})" for order in parsed.orders)
        return Doubt(
            message=f"Column {shown(name)} has dates such as {example}, and its values do not settle which "
            f"part is the day and which the month. Set its `date_order` to {ways}.",
            choices=tuple(
                Choice(label=ORDER_NAMES[order].capitalize(), options=ColumnOptions(date_order=order))
                for order in parsed.orders
            ),
        )
    return Doubt(
        message=f"Column {shown(name)} has numbers such as {example}, and its values do not settle "
        "whether that mark is for decimals or thousands. Set its `decimal` to `.` (as in 1,234.5) "
        "or `,` (as in 1.234,5).",
        choices=(
            Choice(label="Decimal point, as in 1,234.5", options=ColumnOptions(decimal=".")),
            Choice(label="Decimal comma, as in 1.234,5", options=ColumnOptions(decimal=",")),
        ),
    )
