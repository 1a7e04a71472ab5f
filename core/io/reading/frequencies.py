"""Recognising a table of counts, in which one column says how often each row occurs."""

import re

import numpy as np

from webbamt.core.base.errors import InputError
from webbamt.core.base.wording import folded
from webbamt.core.data.table import Table
from webbamt.core.data.weights import read_weights

NOTE = "It seems to count how often each row occurs. The learning option `weights` takes such a column."
_COUNTS = {"count", "counts", "cnt", "n", "freq", "frequency", "weights", "fweight", "nobs", "len", "cases"}
_COUNTS |= {"anzahl", "haufigkeit", "effectif", "frequence", "frecuencia", "количество", "частота"}
_COUNTED = {"rows", "records", "observations", "obs", "people", "persons", "respondents"}
_FILLERS = {"of", "no", "num", "number", "total", "row", "record", "star"}
_LEAST_FILL = 0.1
"""Measurements make rows distinct by themselves, but then fill hardly any of their combinations."""


def find_counts(table: Table) -> int | None:
    """The column that is named like counts and holds them, beside others that list combinations once each."""
    named = [at for at, column in enumerate(table.schema) if _names_counts(column.name)]
    if len(named) != 1 or len(table.schema) == 1:
        return None
    (at,) = named
    try:
        counts = read_weights(table.schema[at], table.cells[at])
    except InputError:
        return None
    if counts.max() < 2 or (counts != np.rint(counts)).any():
        return None
    return at if _lists_combinations(table, [j for j in range(len(table.schema)) if j != at]) else None


def _names_counts(name: str) -> bool:
    """As `Freq`, `COUNT(*)` and `n_rows` do, and `word_count` does not."""
    words = set(re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))))
    return bool(words - _FILLERS) and words - _FILLERS <= _COUNTS | _COUNTED


def _lists_combinations(table: Table, columns: list[int]) -> bool:
    """Beside dates, a count is a series to be modelled."""
    if any(column.clock for column in table.schema):
        return False
    labels = all(table.schema[j].categorical for j in columns)
    groups, combinations = np.zeros(table.rows, np.int64), 1
    for j in columns:
        values, codes = np.unique(table.cells[j], return_inverse=True)
        combinations *= 1 if labels else len(values)
        if table.rows < _LEAST_FILL * combinations:
            return False
        groups = np.unique(groups * len(values) + codes, return_inverse=True)[1]
    return bool(groups.max() + 1 == table.rows)
