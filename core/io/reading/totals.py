"""Rows of totals and subtotals: they sum the rows above them, and are unlike those in some other way."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from webbamt.core.base.arrays import Bools
from webbamt.core.base.arrow import from_numpy, to_numpy
from webbamt.core.base.wording import counted, listed
from webbamt.core.io.reading.entries import Entries, Parsed
from webbamt.core.io.reading.raw import Raw
from webbamt.core.io.reading.sums import BALANCE, ends_in_balance, find_sums

# The evidence of sums that is needed if the rows are plainly unlike the data, if they may be, and if they
# are not. For one total in one column, the first two are four and seven rows.
UNLIKE, UNSURE, ALIKE = 2.5, 5.5, 20
MOST_COLUMNS = 64
"""In a wider table, a sample of the columns shows the totals."""


def without_totals(raw: Raw, columns: Sequence[Entries], readings: Sequence[Parsed | None]) -> Raw | None:
    """The table without its totals, or None if it has none. `readings` are its numbers and dates."""
    numbers = [parsed.values for parsed in readings if parsed and not parsed.clock]
    searched = numbers[:: len(numbers) // MOST_COLUMNS + 1]
    found: dict[tuple[int, ...], list[float]] = defaultdict(list)
    with np.errstate(over="ignore", invalid="ignore"):
        for values in searched:
            if sums := find_sums(values):
                found[sums.rows].append(sums.evidence)
            elif ends_in_balance(values):
                found[(len(values) - 1,)].append(BALANCE)
    for rows in sorted(found, key=lambda rows: -sum(found[rows]))[:3]:
        total = np.zeros(raw.table.num_rows, bool)
        total[list(rows)] = True
        evidence = sum(found[rows])
        if evidence < UNLIKE:
            break
        needed = min(_evidence_needed(total, *column) for column in zip(columns, readings, strict=True))
        if len(numbers) == len(columns) and len(found[rows]) == len(searched):
            needed = min(needed, UNSURE)  # No cell is left that could differ.
        if evidence < needed or (needed == ALIKE and len(rows) == 1):
            continue
        if not any(_are_records(total, *column) for column in zip(columns, readings, strict=True)):
            return _without(raw, total)
    return None


def _evidence_needed(total: Bools, entries: Entries, parsed: Parsed | None) -> float:
    """By one column: whether most totals are blank where the data are not, or have a label of their own."""
    labelled = _holds_labels(parsed)
    blank = entries.empty[entries.distinct.rows] if parsed is None or labelled else np.isnan(parsed.values)
    if blank[total].mean() > 0.5 and blank[~total].mean() < 0.05:
        return UNLIKE
    if not labelled:
        return ALIKE
    form = _forms(entries)
    in_data = np.bincount(form[~total], minlength=form.max() + 1)
    if (in_data[form[total]] == 0).mean() <= 0.5:
        return ALIKE
    return UNLIKE if 2 * np.count_nonzero(in_data) <= in_data.sum() else UNSURE


def _are_records(total: Bools, entries: Entries, parsed: Parsed | None) -> bool:
    """Whether the sums have dates or labels that vary as the data's do, like payments below their invoices.

    A subtotal repeats its group's label, or has a fixed one or none.
    """
    if total.sum() < 4 or not (_holds_labels(parsed) or (parsed and parsed.clock)):
        return False
    cells, form = entries.distinct.rows, _forms(entries)
    filled = ~entries.empty[cells]
    above = np.maximum.accumulate(np.where(filled & ~total, np.arange(len(cells)), 0))
    own = total & filled & (cells != cells[above]) & np.isin(form, form[~total])
    return bool(own.sum() > total.sum() / 3 and len(np.unique(cells[own])) > 1)


def _holds_labels(parsed: Parsed | None) -> bool:
    return parsed is None or len(parsed.strays) > len(parsed.observed)


def _forms(entries: Entries) -> NDArray[np.int32]:
    """A code for each row's text, which is the same for `Shop 30` and `Shop 31`."""
    forms = pc.dictionary_encode(pc.replace_substring_regex(entries.distinct.texts, r"\d+", "0"))
    return to_numpy(forms.indices, np.int32)[entries.distinct.rows]


def _without(raw: Raw, total: Bools) -> Raw:
    shown = raw.table.filter(from_numpy(total))[:5]
    rows = zip(*(column.cast(pa.string()).to_pylist() for column in shown.columns), strict=True)
    examples = [", ".join(filter(None, row)) for row in rows]
    note = (
        f"Skipped {counted(int(total.sum()), 'row')} of totals, which sum the rows above "
        f"({listed(examples, 3)}). If they are data, set `keep_totals` to `true`."
    )
    return replace(raw, table=raw.table.filter(from_numpy(~total)), notes=[*raw.notes, note])
