"""Names that nobody in a table has, and which of its columns describe the same person."""

import re
from collections.abc import Sequence
from functools import cache
from random import Random

import numpy as np
import pyarrow.compute as pc

from webbamt.core.base.arrow import from_numpy
from webbamt.core.base.compute import parallel_map
from webbamt.core.base.wording import folded
from webbamt.core.data.schema import Identifier
from webbamt.core.io.fakes.real import RealColumn
from webbamt.core.io.reading.identifiers.lexicon import Kind, known
from webbamt.core.io.reading.identifiers.vocabulary import senses
from webbamt.core.io.reading.markers import is_marker

PERSONAL: tuple[Identifier, ...] = ("name", "first_name", "last_name", "email", "address")
DOMAIN = "@example.com"
"""Reserved by RFC 2606."""
POOL = 256
CHOICE = 20
"""A pool is drawn from at least so many times as many free names, so a gap in it is mostly chance."""


def name_pools(columns: Sequence[RealColumn], secret: Random) -> tuple[list[str], list[str]]:
    """Given and family names from Faker's tables that are no word of any of the columns."""
    taken = set[str]().union(*parallel_map(_words, columns))
    return _pool("given", taken, secret), _pool("family", taken, secret)


def _words(column: RealColumn) -> set[str]:
    texts = column.texts
    if column.kind == "email":
        # A made-up address can only equal one at its own domain that begins with the same name.
        texts = texts.filter(pc.match_substring_regex(texts, rf"\..*{DOMAIN}", ignore_case=True))
        parts = pc.list_slice(pc.split_pattern(texts, "."), 0, 1)
    else:
        parts = pc.utf8_split_whitespace(texts)
    words = pc.unique(pc.list_flatten(parts)).to_pylist()
    return set(re.findall("[a-z]+", folded(" ".join(words))))


def _pool(kind: Kind, taken: set[str], secret: Random) -> list[str]:
    names = _plain_names(kind)
    free = {name: None for name in names if name not in taken}
    while len(free) < CHOICE * POOL:  # The table has nearly all of Faker's names, so two are joined.
        if (joined := secret.choice(names) + secret.choice(names)) not in taken:
            free[joined] = None
    return sorted(name.capitalize() for name in secret.sample(list(free), POOL))


@cache
def _plain_names(kind: Kind) -> list[str]:
    """Those that can also stand in an email address."""
    names = filter(re.compile("[a-z]{4,9}").fullmatch, known(kind))
    return sorted(name for name in names if not is_marker(name))


def people(columns: Sequence[RealColumn]) -> dict[RealColumn, int]:
    """For each column, which of a row's people it describes. Each has at most one column of a kind.

    Columns go together if their cells share a name, or else if their titles speak of the same role, as
    `doctor` and `doctor_email` do, or of none. An email address of no role is the first person's.
    """
    groups: list[list[RealColumn]] = []
    cells = {column: _some_cells(column) for column in columns}
    for column in sorted(columns, key=lambda column: PERSONAL.index(column.kind)):
        role = _role(column.entries.name)
        lacking = [group for group in groups if all(other.kind != column.kind for other in group)]
        fitting = [
            *(group for group in lacking if any(_echoes(cells[column], cells[other]) for other in group)),
            *(group for group in lacking if _role(group[0].entries.name) == role),
            *(lacking if column.kind == "email" and not role else ()),
        ]
        if fitting:
            fitting[0].append(column)
        else:
            groups.append([column])
    return {column: person for person, group in enumerate(groups) for column in group}


def _role(title: str) -> set[str]:
    words = re.findall(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+", title)
    return {word.lower() for word in words if "person" in senses(word)}


def _some_cells(column: RealColumn) -> list[str]:
    array = column.entries.array
    rows = from_numpy(np.arange(0, len(array), len(array) // 50 + 1))
    return [folded(str(cell or "")) for cell in array.take(rows).to_pylist()]


def _echoes(cells: list[str], others: list[str]) -> bool:
    """Whether most cells hold a word of the other column's cell in their row."""
    pairs = [(cell, re.findall(r"\w{3,}", other)) for cell, other in zip(cells, others, strict=True)]
    found = [any(word in cell for word in words) for cell, words in pairs if cell and words]
    return 2 * sum(found) > len(found)
