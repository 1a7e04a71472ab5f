"""What these models share: a design matrix, and predictions for rows that a fit has not seen."""

from collections.abc import Callable

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import parallel_map
from webbamt.core.data.schema import Schema

FOLDS = 4
"""Few, since each fold is another fit of each setting."""
MAX_FITTED_ROWS = 30_000
"""It bounds the time of cross-validation."""
SD_FLOOR = 1e-6
"""In standard deviations of the child."""


def features(parents: Schema) -> tuple[Ints, Ints]:
    """For each feature its parent, and the state that it flags or else -1, for a number."""
    pairs = [(j, state) for j, parent in enumerate(parents) for state in range(parent.size) or (-1,)]
    sources, states = np.array(pairs, np.int64).reshape(-1, 2).T
    return sources, states


def design(parents: Schema, cells: Floats) -> Floats:
    """[row, feature], from `cells[parent, row]`."""
    sources, states = features(parents)
    return np.where(states < 0, cells[sources].T, states == cells[sources].T)


def out_of_fold(rows: int, predict: Callable[[Bools], Floats]) -> Floats:
    """Join the predictions for each fold of shuffled rows; `predict` gets the fold and fits to the rest."""
    fold = np.arange(rows) * min(FOLDS, rows) // rows
    return np.concatenate(parallel_map(lambda number: predict(fold == number), range(fold[-1] + 1)))
