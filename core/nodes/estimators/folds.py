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


def folds(units: Ints) -> Ints:
    """Each row's fold, from `TrainingRows.units`."""
    count = int(units.max()) + 1
    return units * min(FOLDS, count) // count


def out_of_fold(fold: Ints, predict: Callable[[Bools], Floats]) -> Floats:
    """Join the predictions for each fold; `predict` gets the fold's rows and fits to the rest."""
    joined = np.concatenate(parallel_map(lambda number: predict(fold == number), range(fold.max() + 1)))
    return joined[np.argsort(np.argsort(fold, kind="stable"))]
