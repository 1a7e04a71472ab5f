"""Whether rows like those asked about are found under each value of the treatment, and if not, which."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.errors import InputError
from webbamt.core.base.wording import listed, shown
from webbamt.core.data.bins import quantile_bins
from webbamt.core.data.people import headcounts
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table
from webbamt.core.data.values import from_cell

NOTED = 0.05
"""A smaller share of rows that lack overlap is passed over."""
EXTRAPOLATED = "For them the estimate extrapolates, and the interval does not cover the error of that."
_EVENTS = 4
"""A region is truly empty if it would otherwise hold so many people of the group: e⁻⁴ is under 2%."""
_MAX_GAP = 1 / 3
"""A gap of this share counts however small the group is."""
_BINS = 20


class Overlap(NamedTuple):
    """How well the rows of one `group`, such as those of one treatment, stand for the `target` rows."""

    target: Bools
    group: Bools
    thin: Bools
    """The rows whose like are very seldom in the group."""
    gap: bool = False
    """Whether too many of them to be chance are less likely to be in it than any row that is."""

    @property
    def share(self) -> float:
        return float(self.thin[self.target].mean())

    def described(self, covariates: Table, having: str) -> str:
        """With the columns that best tell the thin rows from the group, by total variation."""
        lacking, found = self.thin & self.target, []
        for column, cells, codes in _binned(covariates):
            ours, theirs = (np.bincount(codes, rows) / max(rows.sum(), 1) for rows in (lacking, self.group))
            excess = np.maximum(ours - theirs, 0)
            found.append((excess.sum(), column, cells[lacking & (excess[codes] > 0)]))
        found.sort(key=lambda each: -each[0])
        causes = [
            _where(column, _bulk(cells)) for apart, column, cells in found[:2] if apart > 0.7 * found[0][0]
        ]
        where = f", mostly where {' and '.join(causes)}," if causes else ""
        return f"{self.share:.0%} of the rows{where} have next to no counterpart with {having}"


def inverse_weights(ratios: Floats, target: Bools, group: Bools) -> tuple[Floats, Overlap]:
    """Weights that make the group stand for the target, from each row's P(target) / P(group).

    They are truncated at √n times their mean (Ionides 2008), so that no few rows decide.
    """
    size = min(target.sum(), group.sum())
    limit, unmatched = target.sum() / math.sqrt(size), ratios > ratios[group].max()
    gap = bool(unmatched[target].mean() > _least_gap(size))
    return group * np.minimum(ratios, limit), Overlap(
        target, group, (ratios > limit) | (unmatched & gap), gap
    )


def refuse_gaps(covariates: Table, target: Bools, group: Bools, having: str, cure: str) -> None:
    """Refuse if one column alone shows many target rows of a kind that the group never has.

    Chance goes by people, since all the rows of a person may be in one group.
    """
    widest, cause, people = 0.0, "", covariates.people
    asked, members = (len(np.unique(people[rows])) for rows in (target, group))
    size = min(asked, members)
    by_person = covariates.reweighted(covariates.weights / np.bincount(people)[people])
    for column, cells, codes in _binned(by_person, int(np.clip(size // (2 * _EVENTS), 2, _BINS))):
        expected = headcounts(codes[target], people[target], codes.max() + 1) * size / asked
        empty = (np.bincount(codes, group) == 0) & (expected >= _EVENTS + math.log(len(expected)))
        lacking = target & empty[codes]
        share = lacking.sum() / target.sum()
        # The far end of any strong confounder may be empty, and the models can bridge that.
        if share > max(widest, NOTED if column.categorical else _least_gap(size)):
            runs = np.where(cells == column.absent, -1, np.cumsum(~empty)[codes])
            parts = (
                [lacking]
                if column.categorical
                else [lacking & (runs == run) for run in np.unique(runs[lacking])]
            )
            widest, cause = share, " or ".join(_where(column, cells[part]) for part in parts)
    if cause:
        raise InputError(
            f"The groups do not overlap: where {cause}, which is {widest:.0%} of the rows, "
            f"no row has {having}. {cure}"
        )


def _least_gap(size: int) -> float:
    """The share of the target that `_EVENTS` of a group of this size stand for, at the greatest weight."""
    return min(max(_EVENTS / math.sqrt(size), NOTED), _MAX_GAP)


def _binned(covariates: Table, bins: int = _BINS) -> Iterator[tuple[Column, Floats, Ints]]:
    for column, cells in zip(covariates.schema, covariates.cells, strict=True):
        codes = (
            cells if column.categorical else quantile_bins(cells, covariates.weights, bins, column.absent)[0]
        )
        yield column, cells, codes.astype(np.int64)


def _bulk(cells: Floats) -> Floats:
    """Without the farthest few."""
    low, high = np.quantile(cells, [NOTED, 1 - NOTED], method="nearest")
    return cells.compress((low <= cells) & (cells <= high))


def _where(column: Column, cells: Floats) -> str:
    if column.categorical:
        return f"{shown(column.name)} is {listed(column.states[int(code)] for code in np.unique(cells))}"
    if np.mean(cells == column.absent) > 0.5:
        return f"{shown(column.name)} does not apply"
    numbers = cells[cells != column.absent]
    ends = (from_cell(column, end) for end in np.unique([numbers.min(), numbers.max()]))
    return f"{shown(column.name)} is " + " to ".join(
        f"{end:g}" if isinstance(end, float) else str(end) for end in ends
    )
