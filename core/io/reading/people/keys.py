"""Identifiers as the key that says whose row it is."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pyarrow.compute as pc

from webbamt.core.base.arrays import Ints
from webbamt.core.base.arrow import from_texts, text, to_numpy
from webbamt.core.data.people import group_rows
from webbamt.core.data.schema import Identifier
from webbamt.core.data.table import Table
from webbamt.core.io.reading.entries import Entries
from webbamt.core.io.reading.identifiers.vocabulary import senses
from webbamt.core.io.reading.markers import all_markers
from webbamt.core.io.reading.people.pairs import partners
from webbamt.core.io.reading.people.words import is_lifelong, is_staff

_NOBODY = from_texts([*all_markers(), "", "-1", "guest", "anonymous", "anon", "walk-in", "gast", "anonym"])
_ZERO_EXCESS = 10
"""The key 0 stands for nobody if it has this many times the rows of any other."""
_SLIPS = 10
"""A margin for mistyped cells, and for chance in a few rows."""
SAME_PEOPLE = 5
"""One person may have so many keys or addresses. A column with still fewer values may name other people."""
FEW = 20
"""Fewer groups with labels of their own are more often products or places than people."""
FEW_REPEATS = 1.3
"""Groups with fewer rows on average hardly repeat."""


def key_numbers(entries: Entries) -> Ints:
    """A number for each different text, whatever its case, and -1 for those that name nobody."""
    texts, rows, counts = entries.distinct
    texts = pc.utf8_lower(texts)
    numbers = to_numpy(pc.dictionary_encode(texts).indices, np.int64).copy()
    zero = to_numpy(pc.equal(pc.utf8_ltrim(texts, "0"), text("")), bool)
    zero = zero & (counts > _ZERO_EXCESS * counts[~zero].max(initial=0))
    numbers[zero | to_numpy(pc.is_in(texts, value_set=_NOBODY), bool)] = -1
    return np.asarray(numbers[rows])


def personal_key(table: Table, identifiers: Mapping[str, Identifier]) -> tuple[str, ...]:
    """The columns that best name the people whom the rows are about, if any do.

    Keys that hardly repeat come last, and names before them, since different people share a name. Of the
    others, the one with the fewest values errs on the safe side.
    """
    keys: list[tuple[str, ...]] = [(name,) for name, kind in identifiers.items() if names_people(name, kind)]
    parts = {
        name: kind for name, kind in identifiers.items() if kind.endswith("_name") and not is_staff(name)
    }
    keys += [tuple(parts)] if len({*parts.values()}) > 1 else []
    groups = {key: group_rows(table, key) for key in keys}
    sizes = {key: int(people.max()) + 1 for key, people in groups.items() if could_be_people(table, people)}
    rare = {key: table.rows < FEW_REPEATS * size for key, size in sizes.items()}
    rivals = [key for key in sizes if _is_one_each(key[0], identifiers[key[0]])]

    def names_others(key: tuple[str, ...]) -> bool:
        """As `owner_id` does beside `customer_id`. A rival that hardly repeats may number the rows."""
        finer = [rival for rival in rivals if sizes[rival] > SAME_PEOPLE * sizes[key]]
        return any(not rare[rival] or sizes[key] < FEW for rival in finer)

    return min(
        (key for key in sizes if not names_others(key)),
        key=lambda key: (rare[key], identifiers[key[0]].endswith("name"), sizes[key]),
        default=(),
    )


def could_be_people(table: Table, groups: Ints) -> bool:
    """Not if, say, the sex keeps changing within the groups."""
    return all(steady(table, groups, [column.name for column in table.schema if is_lifelong(column.name)]))


def steady(table: Table, groups: Ints, names: Collection[str]) -> Iterator[bool]:
    """For each of these columns, whether it changes in the groups at most half as often as among all rows."""
    rows, *others = partners(groups)
    for column, cells in zip(table.schema, table.cells, strict=True):
        if column.name in names:
            within, among = (np.sum(np.abs(cells[rows] - cells[at]) > 0) for at in others)
            yield bool(2 * within <= among + _SLIPS)


def _is_one_each(name: str, kind: Identifier) -> bool:
    """Whether a person has about one, unlike accounts, a `patient_visit_id` or some long number."""
    return kind not in ("account", "card") and {None, "record"}.isdisjoint(senses(name))


def names_people(name: str, kind: Identifier) -> bool:
    said = set(senses(name))
    if is_staff(name) or kind.endswith("_name") or "thing" in said:
        return False
    return kind != "key" or bool(said & {"person", "case"})
