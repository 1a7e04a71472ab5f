"""Whether rows like those asked about are found under each value of the treatment, and if not, which."""

import math
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats
from webbamt.core.base.errors import InputError
from webbamt.core.base.wording import listed, shown
from webbamt.core.data.bins import quantile_bins
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table
from webbamt.core.data.values import from_cell

_MAX_THIN = 0.5
"""An estimate is refused if it extrapolates for most of its rows."""
_NOTED = 0.05
"""A smaller share of the rows that lack overlap is passed over."""
_GAP_EVENTS, _MAX_GAP = 4, 1 / 3
"""A gap counts if it would hold so many rows of the group at the greatest weight, or is this share."""
_BINS = 10


class Overlap(NamedTuple):
    """How well the rows of one `group`, such as those of one treatment, stand for the `target` rows."""

    target: Bools
    group: Bools
    thin: Bools
    """The rows whose like are very seldom in the group."""
    gap: bool = False
    """Whether their like are never in it, and they are too many for that to be chance."""

    def notes(self, covariates: Table, being: str, cure: str) -> list[str]:
        """A note or a refusal that names the cause. `being` says what the rows of the group have."""
        lacking = self.thin & self.target
        share = lacking.sum() / self.target.sum()
        if share < _NOTED:
            return []
        rows = f"{share:.0%} of the rows{_described(covariates, lacking, self.group & ~lacking)}"
        if self.gap or share > _MAX_THIN:
            raise InputError(
                f"The groups do not overlap: {rows} have next to no counterpart with {being}. {cure}"
            )
        return [
            f"Overlap is thin: {rows} have few counterparts with {being}. For them the estimate extrapolates, "
            "and the interval does not cover the error of that."
        ]


def inverse_weights(ratios: Floats, target: Bools, group: Bools) -> tuple[Floats, Overlap]:
    """Weights that make the group stand for the target, from each row's P(target) / P(group).

    They are truncated at √n times their mean (Ionides 2008), so that no few rows decide.
    """
    root = math.sqrt(min(target.sum(), group.sum()))
    limit, unmatched = max(target.sum() / root, 1), ratios > ratios[group].max()
    gap = unmatched[target].mean() > np.clip(_GAP_EVENTS / root, _NOTED, _MAX_GAP)
    overlap = Overlap(target, group, unmatched if gap else ratios > limit, bool(gap))
    return group * np.minimum(ratios, limit), overlap


def _described(covariates: Table, lacking: Bools, others: Bools) -> str:
    """The columns that best tell the two sets of rows apart, by the total variation between them."""
    found = []
    for column, cells in zip(covariates.schema, covariates.cells, strict=True):
        codes, size = (
            (cells.astype(np.int64), column.size)
            if column.categorical
            else quantile_bins(cells, covariates.weights, _BINS, column.absent)
        )
        ours, theirs = (np.bincount(codes, rows, size) / max(rows.sum(), 1) for rows in (lacking, others))
        excess = np.maximum(ours - theirs, 0)
        found.append((excess.sum(), column, cells[lacking & (excess[codes] > 0)]))
    found.sort(key=lambda each: -each[0])
    parts = [_where(column, cells) for distance, column, cells in found[:3] if distance > 0.7 * found[0][0]]
    return f" (mostly where {' and '.join(parts)})" if parts else ""


def _where(column: Column, cells: Floats) -> str:
    if column.categorical:
        return f"{shown(column.name)} is {listed(column.states[int(code)] for code in np.unique(cells))}"
    if np.mean(cells == column.absent) > 0.5:
        return f"{shown(column.name)} does not apply"
    ends = np.quantile(cells[cells != column.absent], [0.02, 0.98], method="nearest")
    values = (from_cell(column, end) for end in np.unique(ends))
    return f"{shown(column.name)} is " + " to ".join(f"{v:g}" if isinstance(v, float) else str(v) for v in values)
