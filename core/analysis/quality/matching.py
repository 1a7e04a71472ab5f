"""Whose rows meet a predicate."""

from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel, parallel_map, spans

NOBODY = -1
_TASK_PREDICATES = 64


class Predicates(NamedTuple):
    """Each is a conjunction of low ≤ cell ≤ high over some columns. All arrays are [predicate, term]."""

    columns: Ints
    lows: Floats
    highs: Floats

    def take(self, which: Ints | slice) -> "Predicates":
        return Predicates(self.columns[which], self.lows[which], self.highs[which])


def few_matching(predicates: Predicates, cells: Floats, people: Ints, most: int, ignored: Ints) -> Ints:
    """[predicate, most]: the people with a row that meets it, or NOBODY throughout if they are over `most`.

    Each predicate passes over the rows of its `ignored` person.
    """
    parts = Predicates._make(map(np.ascontiguousarray, predicates))
    found = np.full((len(ignored), most), NOBODY)
    parallel_map(
        lambda span: _few_matching(*parts.take(span), ignored[span], cells, people, found[span]),
        spans(len(found), _TASK_PREDICATES),
    )
    return found


@kernel
def _few_matching(
    columns: Ints, lows: Floats, highs: Floats, ignored: Ints, cells: Floats, people: Ints, found: Ints
) -> None:
    """Rows go by in blocks, each of which is dropped at the first term that leaves none of its rows."""
    meets = np.empty(256, np.int64)
    for i in range(len(found)):
        count = 0
        for start in range(0, len(people), len(meets)):
            left = size = min(len(meets), len(people) - start)
            for row in range(size):
                meets[row] = 1
            for term in range(columns.shape[1]):
                block, low, high = (
                    cells[columns[i, term], start : start + size],
                    lows[i, term],
                    highs[i, term],
                )
                left = 0
                for row in range(size):
                    meets[row] &= (low <= block[row]) & (block[row] <= high)
                    left += meets[row]
                if not left:
                    break
            for row in range(size if left else 0):
                person = people[start + row]
                if meets[row] and person != ignored[i] and person not in found[i]:
                    if count < found.shape[1]:
                        found[i, count] = person
                    count += 1
            if count > found.shape[1]:
                found[i] = NOBODY
                break
