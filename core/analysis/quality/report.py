"""The quality report: learn again on half of the rows, and judge the result on the other half."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from webbamt.core.analysis.quality.coding import coordinates
from webbamt.core.analysis.quality.columns import associations, column_fits
from webbamt.core.analysis.quality.results import Associations, Likelihood, Quality, Report
from webbamt.core.analysis.quality.rows import MIN_DETECTION_ROWS, closeness, copies, detection
from webbamt.core.base.arrays import Floats
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import Progress, portion, silent
from webbamt.core.base.randomness import unit_uniforms
from webbamt.core.base.stages import without_score
from webbamt.core.data.outliers import mask_outliers
from webbamt.core.data.schema import positions
from webbamt.core.data.table import Table
from webbamt.core.data.weights import apply_weights, node_columns
from webbamt.core.inference import log_likelihoods, sample
from webbamt.core.learning import learn
from webbamt.core.network import Network

MIN_ROWS = 10
"""With fewer, a half is too small to learn from."""
MAX_HALF_ROWS, MAX_HALF_CELLS = 20_000, 2_000_000
"""They bound the time of a report, which learns twice."""
JOINT_COLUMNS = 100
"""Detection and associations look at no more columns than this."""
SHOWN_COLUMNS = 30
"""The most columns of an association matrix that a page can show."""
INCOMPLETE_ROWS = 2000
"""The held-out rows that are scored when unknown cells have to be summed out."""


def quality_report(table: Table, options: LearnOptions, progress: Progress = silent) -> Report:
    table, _, weighing = apply_weights(table, options)
    table, errors, _ = mask_outliers(table, options)
    used = node_columns(table.schema, options)
    both = _halves(table, min(MAX_HALF_ROWS, MAX_HALF_CELLS // max(len(used), 1)), options.seed)
    training, held_out = (half.select(used) for half in both)
    holdout, half = Holdout(training, held_out, options.seed), training.rows
    notes = _notes(round(table.total), half, len(used)) + weighing
    if errors:
        notes.append("The gross errors that the network learned without count as blanks in both halves.")

    again = options.model_copy(update={"bootstrap": 0, "outliers": "keep", "weights": None, "columns": None})
    try:
        network = learn(
            training, again, without_score(portion(progress, 0, 0.55), "Learning again on half the rows")
        )
    except InputError as error:
        raise InputError(
            f"The report needs to learn from {half:,} of the rows, and cannot. {error}"
        ) from None
    progress("Judging the network", 0.55)
    quality = holdout.evaluate(network)

    classical = LearnOptions(preset="classic", logit=False, smoothing=1.0, seed=options.seed)
    try:
        baseline = learn(
            holdout.training, classical, without_score(portion(progress, 0.7, 0.85), "Learning the baseline")
        )
    except InputError as error:
        baseline = None
        notes.append(f"The classical baseline could not be learned. {error}")
    progress("Judging the baseline", 0.85)
    return Report(
        training_rows=half,
        held_out_rows=half,
        holdout_copies=copies(holdout.training.cells, holdout.held_out.cells),
        network=quality,
        baseline=holdout.evaluate(baseline) if baseline else None,
        notes=tuple(notes),
    )


def _halves(table: Table, most: int, seed: int) -> list[Table]:
    """Two disjoint draws of unweighted rows. Weights are first rounded, up or down at random."""
    counts = np.floor(table.weights) + (unit_uniforms(table.origins, seed) < table.weights % 1)
    if (total := int(counts.sum())) < MIN_ROWS:
        raise InputError(f"A quality report needs {MIN_ROWS} rows or more, and the table has {total}.")
    drawn = np.random.default_rng(seed).choice(total, 2 * min(total // 2, most), replace=False)
    halves = np.split(counts.cumsum().searchsorted(drawn, side="right"), 2)
    return [Table.of(table.schema, table.cells.take(rows, axis=1)) for rows in halves]


def _notes(rows: int, half: int, columns: int) -> list[str]:
    notes = [
        f"These figures are for a model learned from {half:,} rows. The network itself learned from all "
        f"{rows:,}, so it is likely to be somewhat better."
    ]
    if half < MIN_DETECTION_ROWS:
        notes.append(f"With only {half} held-out rows, the figures are rough and detection is left out.")
    if columns > JOINT_COLUMNS:
        notes.append(f"Detection and associations use a random {JOINT_COLUMNS} of the {columns:,} columns.")
    return notes


@dataclass(frozen=True, eq=False)
class Holdout:
    """Equally many training and held-out rows, in random order, against which any network is evaluated."""

    training: Table
    held_out: Table
    seed: int

    def evaluate(self, network: Network) -> Quality:
        """`network` has these rows' columns, and perhaps hidden ones."""
        places = positions(network.schema, [column.name for column in self.training.schema])
        synthetic = np.hstack(list(sample(network, self.held_out.rows, self.seed)))[places]
        fits = column_fits(self.training, self.held_out.cells, synthetic)
        training, held_out, generated = (
            coordinates(self.training, self.held_out, cells)
            for cells in (self.training.cells, self.held_out.cells, synthetic)
        )
        paired = self._associations(synthetic)
        gaps = abs(paired - self._real_associations)[np.triu_indices(len(paired), 1)]
        return Quality(
            likelihood=self._likelihood(network, places),
            detection=detection(held_out[self._joint], generated[self._joint]),
            closeness=closeness(training, held_out, generated),
            copied_rows=copies(self.training.cells, synthetic),
            mean_distance=sum(fit.distance for fit in fits) / len(fits),
            association_error=gaps.mean() if len(gaps) else None,
            columns=fits,
            associations=self._shown(paired),
        )

    def _likelihood(self, network: Network, places: list[int]) -> Likelihood:
        # Chosen by the table alone, so that both models are scored on the same rows.
        incomplete = self.held_out.missing.any(axis=0).cumsum()
        rows = int((incomplete <= INCOMPLETE_ROWS).sum())
        cells = np.full((len(network.schema), rows), np.nan)
        cells[places] = self.held_out.cells[:, :rows]
        scores = log_likelihoods(network, cells)
        possible = scores[np.isfinite(scores)]
        return Likelihood(
            per_row=(possible / len(possible)).sum() if len(possible) else None,
            rows=rows,
            impossible_rows=rows - len(possible),
        )

    @cached_property
    def _joint(self) -> list[int]:
        shuffled = np.random.default_rng(self.seed).permutation(len(self.training.schema))
        return sorted(shuffled[:JOINT_COLUMNS].tolist())

    def _associations(self, cells: Floats) -> Floats:
        return associations(self.training.select(self._joint), cells[self._joint])

    @cached_property
    def _real_associations(self) -> Floats:
        return self._associations(self.held_out.cells)

    def _shown(self, synthetic: Floats) -> Associations:
        real = self._real_associations
        kept = np.sort(np.argsort(-(real**2).sum(axis=0), kind="stable")[:SHOWN_COLUMNS])
        return Associations(
            columns=tuple(self.training.schema[self._joint[at]].name for at in kept),
            real=real[np.ix_(kept, kept)].round(4).tolist(),
            synthetic=synthetic[np.ix_(kept, kept)].round(4).tolist(),
        )
