"""The log-likelihood that a fit is seen to miss: how far its residuals still depend on the parents."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.structure.flexible.design import Fit
from webbamt.core.structure.flexible.features import Variable

_PAIRED_BINS = 4


def misfit(fit: Fit, child: Variable, parents: Sequence[Variable]) -> float:
    """Summed over the parents, each in bins, and for the pair of them that shows the most."""
    kept = slice(None) if child.beside_heap is None else child.beside_heap
    residuals = fit.residuals[:, kept].astype(np.float64)
    rows = residuals.shape[1]
    bins = min(max(round((rows / 10) ** 0.4), 3), 12)
    if child.responses:  # cosines of the errors' quantile bins see any change of shape
        levels = (residuals[0].argsort().argsort() * bins // rows + 0.5) / bins
        residuals = math.sqrt(2) * np.cos(math.pi * np.arange(1, bins)[:, None] * levels)
    alone = sum(_excess(residuals, _binned(parent, bins)[kept]) for parent in parents)
    coarse = [_binned(parent, _PAIRED_BINS)[kept] for parent in parents]
    pairs = (_excess(residuals[:2], a * (b.max() + 1) + b) for a, b in combinations(coarse, 2))
    return alone + max(pairs, default=0.0)


def _binned(variable: Variable, bins: int) -> Ints:
    classes = variable.classes * bins if variable.responses else np.minimum(variable.classes, 3 * bins)
    return classes.astype(np.int64)


def _excess(residuals: Floats, cells: Ints) -> float:
    """Half the χ² of the residuals' sums in the cells, less its mean and 1.4 standard deviations."""
    counts = np.bincount(cells)
    chi_square = sum(
        np.sum(np.bincount(cells, each) ** 2 / np.maximum(np.bincount(cells, each * each), counts + 1e-9))
        for each in residuals
    )
    freedom = len(residuals) * (int(np.count_nonzero(counts)) - 1)
    return max(float(chi_square - freedom) / 2 - math.sqrt(freedom), 0.0)
