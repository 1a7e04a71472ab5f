"""Attacks on the people of a table by someone who holds a release of synthetic rows.

Singling out, linking and inference follow Anonymeter (Giomi et al. 2023). Every success is credited to a
person, so that rates can be compared on the same people, and their errors go by person.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from webbamt.core.analysis.quality.coding import comparable, coordinates, present
from webbamt.core.analysis.quality.matching import NOBODY, Predicates, few_matching
from webbamt.core.analysis.quality.rows import nearest
from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.data.table import Table

TERMS = 3
"""The columns of a combination, and of a predicate that singles out."""
TOLERANCE = 0.05
"""A guessed number is right if no more than this share of the real ones lie between it and the truth."""
_CANDIDATES = 75
"""The predicates that are tried for each attempt to single out, since most fit several rows of a release."""


class Release(NamedTuple):
    """The rows that an attacker holds. The `owners` of real ones are never attacked with their own."""

    cells: Floats
    owners: Ints


class Tally(NamedTuple):
    """For each target, the attempts that succeeded, and those that were made."""

    successes: Floats
    attempts: Floats


@dataclass(frozen=True, eq=False)
class Attacker:
    """Attacks the `targets`, which are people of the `table`.

    Values are rare if fewer than `min_count` people have them. Linking and inference use the columns `known`.
    """

    table: Table
    targets: Ints
    min_count: int
    known: list[int]

    def copies(self, release: Release, attempts: int, random: Generator) -> Tally:
        """Take a row of the release for a real and rare one."""
        columns = np.tile(self._varied_first, (attempts, 1))
        return self._equal(release, columns, random)

    def combinations(self, release: Release, attempts: int, random: Generator) -> Tally:
        """Take two or three cells of a row of the release for a real and rare combination."""
        columns = self._some_columns(attempts, random)
        if columns.shape[1] == TERMS:
            columns[::2, -1] = columns[::2, 0]
        return self._equal(release, columns, random)

    def singling_out(self, release: Release, attempts: int, random: Generator) -> Tally:
        """Find a predicate that fits just one row of the release, and hope that it fits just one person.

        It holds a row's labels, and its numbers or any further from the median. Equal rows count as one,
        or a generator would gain by repeating its copies. No predicate is used twice, so an attempt that
        finds no new one fails.
        """
        cells, columns = comparable(release.cells), self._some_columns(_CANDIDATES * attempts, random)
        rows = random.integers(cells.shape[1], size=len(columns))
        values, medians = cells[columns, rows[:, None]], self._medians[columns]
        lows = np.where(values <= medians, -np.inf, values)
        highs = np.where((values > medians) & np.isfinite(values), np.finfo(float).max, values)
        candidates = Predicates(columns, lows, highs)
        distinct = np.unique(cells, axis=1, return_inverse=True)[1].ravel()
        fitted = few_matching(candidates, cells, distinct, 1, np.full(len(rows), NOBODY))
        unique = np.flatnonzero(fitted[:, 0] != NOBODY)
        spelled = np.column_stack([fitted[unique], np.sort(columns[unique], axis=1)])
        unique = unique[np.sort(np.unique(spelled, axis=0, return_index=True)[1])][:attempts]
        return self._matched(candidates.take(unique), 1, release.owners[rows[unique]], attempts)

    def linking(self, release: Release, attempts: int, random: Generator) -> Tally:
        """Join two halves of a person's row, because one row of the release is the nearest to both."""
        aimed, points = self._aim(attempts, random)
        width = len(self.known)
        first = random.permuted(np.tile(np.arange(width) < width // 2, (attempts, 1)), axis=1).T
        placed = coordinates(self._known, release.cells[self.known])
        one, other = (self._nearest(aimed, points, part, placed, release) for part in (first, ~first))
        return self._tally(aimed, one == other)

    def inference(self, release: Release, attempts: int, random: Generator) -> Tally:
        """Read one cell of a person's row from the row of the release that is nearest in the others."""
        aimed, points = self._aim(attempts, random)
        secrets = random.integers(len(self.known), size=attempts)
        placed = coordinates(self._known, release.cells[self.known])
        rows = self._nearest(aimed, points, np.arange(len(self.known))[:, None] != secrets, placed, release)
        return self._tally(aimed, abs(placed[secrets, rows] - points[secrets, range(attempts)]) <= TOLERANCE)

    def _some_columns(self, count: int, random: Generator) -> Ints:
        """[attempt, term]: different columns. Each is drawn from those left, and steps over the others."""
        width = len(self.table.schema)
        columns = random.integers(width - np.arange(min(TERMS, width)), size=(count, min(TERMS, width)))
        for term in range(1, columns.shape[1]):
            for taken in np.sort(columns[:, :term], axis=1).T:
                columns[:, term] += columns[:, term] >= taken
        return columns

    def _equal(self, release: Release, columns: Ints, random: Generator) -> Tally:
        rows = np.resize(random.permutation(len(release.owners)), len(columns))
        values = comparable(release.cells[columns, rows[:, None]])
        predicates = Predicates(columns, values, values)
        return self._matched(predicates, self.min_count - 1, release.owners[rows], len(rows))

    def _matched(self, predicates: Predicates, most: int, ignored: Ints, attempts: int) -> Tally:
        """A predicate that fits up to `most` people of the whole table is one success, which they share."""
        found = few_matching(predicates, self._cells, self.table.people, most, ignored)
        fits = found != NOBODY
        shares = np.bincount(found[fits], (1 / fits.sum(axis=1).clip(1))[fits.nonzero()[0]], len(self._sizes))
        each = attempts / np.count_nonzero(self._sizes)
        return Tally(shares[self.targets].astype(float), np.full(len(self.targets), each))

    def _aim(self, attempts: int, random: Generator) -> tuple[Ints, Floats]:
        """For each attempt, a place in `targets` and one row of that person. All take turns."""
        aimed = np.resize(random.permutation(len(self.targets)), attempts)
        people = self.targets[aimed]
        rows = self._by_person[self._sizes.cumsum()[people] - 1 - random.integers(self._sizes[people])]
        return aimed, coordinates(self._known, self.table.cells[np.ix_(self.known, rows)])

    def _nearest(self, aimed: Ints, points: Floats, used: Bools, placed: Floats, release: Release) -> Ints:
        return nearest(np.where(used, points, np.nan), placed, (self.targets[aimed], release.owners)).rows

    def _tally(self, aimed: Ints, succeeded: Bools) -> Tally:
        size = len(self.targets)
        return Tally(*(np.bincount(some, minlength=size).astype(float) for some in (aimed[succeeded], aimed)))

    @cached_property
    def _cells(self) -> Floats:
        return np.ascontiguousarray(comparable(self.table.cells))

    @cached_property
    def _sizes(self) -> Ints:
        """Each person's number of rows."""
        return np.bincount(self.table.people)

    @cached_property
    def _by_person(self) -> Ints:
        return np.argsort(self.table.people, kind="stable")

    @cached_property
    def _known(self) -> Table:
        """Rows enough to give the ranks of numbers."""
        return self.table.subsample(20_000, 0).select(self.known)

    @cached_property
    def _varied_first(self) -> Ints:
        """The columns in the order that rules rows out soonest."""
        return np.argsort([-len(np.unique(cells[:1000])) for cells in self._cells], kind="stable")

    @cached_property
    def _medians(self) -> Floats:
        """NaN for a column without numbers."""
        medians = np.full(len(self.table.schema), np.nan)
        for at, (column, cells) in enumerate(zip(self.table.schema, self.table.cells, strict=True)):
            if not column.categorical and len(numbers := cells[present(column, cells)]):
                medians[at] = np.median(numbers)
        return medians
