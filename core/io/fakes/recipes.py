"""The recipes for all the identifier columns of a table."""

from collections.abc import Mapping
from random import Random

import numpy as np
import pyarrow as pa

from webbamt.core.base.arrow import from_numpy
from webbamt.core.data.fakes import Code, Fake, Fakes, Person, Serial
from webbamt.core.data.schema import Identifier
from webbamt.core.io.fakes.codes import Codes
from webbamt.core.io.fakes.people import PERSONAL, name_pools, people
from webbamt.core.io.fakes.real import RealColumn
from webbamt.core.io.reading.entries import Entries
from webbamt.core.io.reading.raw import Raw

SECRET_CELLS = 20_000


def fakes_for(raw: Raw, identifiers: Mapping[str, Identifier]) -> Fakes:
    if not identifiers:
        return Fakes()
    table, secret = raw.table, _secret(raw.table)
    columns = [RealColumn(Entries.of(raw, name, table[name]), kind) for name, kind in identifiers.items()]
    personal = [column for column in columns if column.kind in PERSONAL]
    given, family = name_pools(personal, secret) if personal else ((), ())
    persons = people(personal)
    kinds = {column.kind for column in columns}
    codes = {kind: Codes([column for column in columns if column.kind == kind]) for kind in kinds}

    def fake(column: RealColumn) -> Fake:
        recipe: Person | Serial | Code
        if column in persons:
            recipe, number = Person(person=persons[column]), False
        else:
            recipe, number = codes[column.kind].recipe(column, secret)
        blanks = round(1 - len(column.texts) / table.num_rows, 2)
        return Fake(kind=column.kind, recipe=recipe, number=number, blanks=blanks)

    recipes = {column.entries.name: fake(column) for column in columns}
    return Fakes(columns=recipes, given_names=given, family_names=family)


def _secret(table: pa.Table) -> Random:
    """Random numbers that only someone who has the table can replay, seeded by whole rows from all over it.

    Under a known seed, a name that was drawn but not kept would be known for a real one.
    """
    rows = np.linspace(0, table.num_rows - 1, min(SECRET_CELLS // table.num_columns + 2, table.num_rows))
    cells = table.take(from_numpy(rows.round().astype(np.int64)))
    return Random(repr([column.to_pylist() for column in cells.columns]))
