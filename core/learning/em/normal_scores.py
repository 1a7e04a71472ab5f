"""The normal-score transform, under which Gaussians can impute columns that are far from Gaussian."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.randomness import uniforms
from webbamt.core.data.table import Table
from webbamt.core.distributions import normal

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
    order_statistics: dict[int, Floats]
    """The sorted observed values of each transformed column."""

    @classmethod
    def of(cls, source: Table, wanted: bool) -> Self:
        schema, cells = list(source.schema), source.cells
        order_statistics: dict[int, Floats] = {}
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
                cells = cells if order_statistics else cells.copy()
                cells[j, cells[j] == column.absent] = ABSENT_SCORE
                cells[j, rows] = normal.quantiles((np.arange(len(rows)) + 0.5) / len(rows))
                order_statistics[j] = ordered
                absent = None if column.absent is None else ABSENT_SCORE
                schema[j] = column.model_copy(
                    update={"step": 0.0, "lower": None, "upper": None, "absent": absent}
                )
        table = replace(source, schema=tuple(schema), cells=cells, origins=np.arange(source.rows))
        return cls(source, table, order_statistics)

    def restore(self, completed: Table) -> Table:
        """Completions of `table` as those of `source`: a guessed score becomes the value of that rank."""
        rows = completed.origins
        cells = completed.cells.copy() if self.order_statistics else completed.cells
        for j, ordered in self.order_statistics.items():
            cells[j] = self.source.cells[j].take(rows)
            blank = np.flatnonzero(np.isnan(cells[j]))
            scores = completed.cells[j, blank]
            ranks = np.minimum((normal.cdfs(scores) * len(ordered)).astype(np.int64), len(ordered) - 1)
            absent = self.source.schema[j].absent
            cells[j, blank] = (
                ordered[ranks] if absent is None else np.where(scores == ABSENT_SCORE, absent, ordered[ranks])
            )
        return replace(completed, schema=self.source.schema, cells=cells, origins=self.source.origins[rows])


def _kolmogorov_distance(ordered: Floats) -> float:
    """The Kolmogorov distance from the Gaussian of the same mean and variance."""
    levels = normal.cdfs((ordered - ordered.mean()) / ordered.std())
    return float(np.abs(levels - (np.arange(len(ordered)) + 0.5) / len(ordered)).max())
