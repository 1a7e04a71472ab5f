"""The normal-score transform, under which Gaussians can impute columns that are far from Gaussian."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.randomness import uniforms
from webbamt.core.data.table import Table
from webbamt.core.distributions import normal
from webbamt.core.distributions.empirical import EmpiricalDistribution

ABSENT_SCORE = -10.0
"""The cell for "not applicable": below any normal score."""
MISFIT = 0.06
"""The Kolmogorov distance from a Gaussian, beyond chance, above which a column is transformed.

Near-Gaussian columns stay as they are: when blanks are not at random, ranks among observed cells mislead.
"""


@dataclass(frozen=True, eq=False)
class NormalScoreTransform:
    """`table` is `source` with some columns as normal scores, and with its row numbers as origins."""

    source: Table
    table: Table
    transformed: dict[int, EmpiricalDistribution]
    """Of the observed values of each such column."""

    @classmethod
    def of(cls, source: Table, wanted: bool, min_count: int = 1) -> Self:
        schema, cells = list(source.schema), source.cells
        transformed: dict[int, EmpiricalDistribution] = {}
        for j, column in enumerate(source.schema):
            if not wanted or column.categorical:
                continue
            rows = np.flatnonzero(~source.missing[j] & (source.cells[j] != column.absent))
            rows = rows[np.argsort(uniforms(0, j, 0, len(rows)))]  # so that ties fall in random order
            rows = rows[np.argsort(source.cells[j, rows], kind="stable")]
            ordered = source.cells[j, rows]
            if (
                len(ordered)
                and ordered[0] < ordered[-1]
                and _kolmogorov_distance(ordered) > MISFIT + len(ordered) ** -0.5 / 2
            ):
                cells = cells if transformed else cells.copy()
                cells[j, cells[j] == column.absent] = ABSENT_SCORE
                cells[j, rows] = normal.quantiles((np.arange(len(rows)) + 0.5) / len(rows))
                transformed[j] = EmpiricalDistribution(column, ordered, source.people[rows], min_count)
                absent = None if column.absent is None else ABSENT_SCORE
                schema[j] = column.model_copy(
                    update={"step": 0.0, "lower": None, "upper": None, "absent": absent}
                )
        table = replace(source, schema=tuple(schema), cells=cells, origins=np.arange(source.rows))
        return cls(source, table, transformed)

    def restore(self, completed: Table) -> Table:
        """Completions of `table` as those of `source`: a guessed score becomes the value of that rank.

        It is read from the smoothed distribution. A copy of one person's value would pass for a shared one.
        """
        rows = completed.origins
        cells = completed.cells.copy() if self.transformed else completed.cells
        for j, empirical in self.transformed.items():
            cells[j] = self.source.cells[j].take(rows)
            if len(blank := np.flatnonzero(np.isnan(cells[j]))):
                scores, scale = completed.cells[j, blank], empirical.full_scale
                (least,) = normal.quantiles(np.array([0.5 / len(empirical.cells)]))
                values = scale.nearest(np.interp(scores.clip(least, -least), scale.scores, scale.values))
                absent = empirical.column.absent
                cells[j, blank] = (
                    values if absent is None else np.where(scores == ABSENT_SCORE, absent, values)
                )
        return replace(completed, schema=self.source.schema, cells=cells, origins=self.source.origins[rows])


def _kolmogorov_distance(ordered: Floats) -> float:
    """The Kolmogorov distance from the Gaussian of the same mean and variance."""
    levels = normal.cdfs((ordered - ordered.mean()) / ordered.std())
    return float(np.abs(levels - (np.arange(len(ordered)) + 0.5) / len(ordered)).max())
