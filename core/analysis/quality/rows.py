"""Real against synthetic rows, taken whole: whether they can be told apart, and whether they are copies."""

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import kernel, parallel_map, spans

MIN_DETECTION_ROWS, MAX_DETECTION_ROWS = 50, 10_000
"""With fewer rows the trees cannot split, and more would change the AUC by under 0.01."""
CLOSENESS_ROWS = 2000
"""Synthetic rows that are matched, for a standard error of about 0.01."""
_FOLDS = 3
"""Few, since each fold is another fit."""
_CLASSIFIER = {"learning_rate": 0.15, "max_iter": 60, "early_stopping": False, "random_state": 0}
"""Fewer, larger steps than scikit-learn's default, which keeps the report quick."""
_TASK_POINTS, _BLOCK_ROWS = 256, 512
"""The points of one thread's task, and the rows that stay in cache while they pass."""


def detection(real: Floats, synthetic: Floats) -> float | None:
    """The cross-validated AUC of boosted trees, on equally many rows of each kind, in random order.

    With too few rows the trees cannot split, and their 0.5 would look like a perfect result.
    """
    count = min(real.shape[1], MAX_DETECTION_ROWS)
    if count < MIN_DETECTION_ROWS:
        return None
    from sklearn.ensemble import HistGradientBoostingClassifier

    rows = np.hstack([real[:, :count], synthetic[:, :count]]).T
    generated, folds = np.repeat([False, True], count), np.tile(np.arange(count) % _FOLDS, 2)

    def fold_auc(fold: int) -> float:
        held = folds == fold
        trees = HistGradientBoostingClassifier(**_CLASSIFIER)
        # The folds fill the cores already, and OpenMP's waiting threads would slow them down.
        with threadpool_limits(1, user_api="openmp"):
            scores = trees.fit(rows[~held], generated[~held]).decision_function(rows[held])
        return auc(scores[~generated[held]], scores[generated[held]])

    return float(np.mean(parallel_map(fold_auc, range(_FOLDS))))


def auc(negatives: Floats, positives: Floats) -> float:
    """The chance that a positive scores above a negative; a tie counts half."""
    ordered = np.sort(negatives)
    beaten = ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")
    return float(beaten.mean() / (2 * len(ordered)))


def closeness(training: Floats, held_out: Floats, synthetic: Floats) -> float:
    """How often a synthetic row's nearest real row is in `training`; a tie counts half."""
    points = np.ascontiguousarray(synthetic[:, :CLOSENESS_ROWS].T, np.float32)

    def distances(real: Floats) -> Floats:
        columns = np.ascontiguousarray(real, np.float32)
        return np.concatenate(
            parallel_map(lambda span: _nearest(points[span], columns), spans(len(points), _TASK_POINTS))
        )

    return float((np.sign(distances(held_out) - distances(training)).mean() + 1) / 2)


@kernel
def _nearest(points: NDArray[np.float32], columns: NDArray[np.float32]) -> Floats:
    """For each point, the least Σ min((point - row)², 1) over the rows of `columns[column, row]`.

    A block of rows stays in the cache while all points pass over it.
    """
    least = np.full(len(points), np.inf)
    sums, one = np.empty(_BLOCK_ROWS, np.float32), np.float32(1)
    for start in range(0, columns.shape[1], len(sums)):
        count = min(len(sums), columns.shape[1] - start)
        for i in range(len(points)):
            for row in range(count):
                sums[row] = 0
            for j in range(len(columns)):
                cell, block = points[i, j], columns[j, start : start + count]
                for row in range(count):
                    gap = cell - block[row]
                    sums[row] += min(gap * gap, one)
            best = np.float32(least[i])
            for row in range(count):
                best = min(best, sums[row])
            least[i] = best
    return least


def copies(training: Floats, cells: Floats) -> int:
    """How many rows of `cells` equal a training row in every cell, blanks included."""

    def keys(table: Floats) -> list[bytes]:
        # One spelling for NaN and for zero, which have several.
        return [row.tobytes() for row in np.where(np.isnan(table), np.inf, table + 0.0).T]

    seen = set(keys(training))
    return sum(key in seen for key in keys(cells))
