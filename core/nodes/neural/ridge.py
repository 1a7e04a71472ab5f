"""The ridge regression that starts a numeric child's MLP, and sets the unit of its latent axis."""

import math
from collections.abc import Sequence

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.base.singles import Singles
from webbamt.core.distributions.scale import Axis, Scale, score_range

_NARROWEST = 0.002
"""Half the least width of a cell's interval: single precision cannot resolve the mass of a narrower one."""
_FIRST_PENALTY, _PENALTY_RANGE, _UPDATES = 3.0, (1e-3, 1e6), 4
"""The evidence updates start from a mild ridge, and need only come near their fixed point."""
_MAX_WIDTH = 4
"""An interval of √(2πe) ≈ 4 errors holds all of a typical Gaussian's mass, and no wider one holds more."""
_MAX_SCORE = 20.0
"""Stands for the infinite end of an interval at a bound."""
_PENALTY_FACTOR = 2
"""The penalty is doubled, because the MLP goes on to fit the same rows again."""


def regress(
    scales: Sequence[Scale], cells: Floats, inputs: Singles, starts: Ints, rows: Ints
) -> tuple[Scale, Floats, Floats]:
    """Fitted to `rows`: the likeliest scale, in units of the error; the slopes; every cell's interval."""
    x, fits = inputs[rows].astype(np.float64), []
    for scale in scales:
        intervals = _intervals(scale.axis, cells)
        slopes, error = _ridge(x, intervals[rows, 2], starts)
        shares = np.minimum(np.diff(intervals[rows, :2]) / error, _MAX_WIDTH)
        likelihood = np.log(shares + 1e-300).sum()
        fits.append((likelihood, scale, slopes, intervals[:, :2], error))
    _, scale, slopes, ends, error = max(fits, key=lambda fit: fit[0])
    ends = ends / error
    ends += np.maximum(_NARROWEST - np.diff(ends) / 2, 0) * [-1, 1]
    return scale.with_scores(scale.scores / error), slopes / error, ends


def _ridge(x: Floats, y: Floats, starts: Ints) -> tuple[Floats, float]:
    """Slopes and predictive error. Each parent's penalty comes from MacKay's (1992) evidence updates."""
    x = x[:, : starts[-1]]
    gram, products, count, widths = x.T @ x, x.T @ y, len(y), np.diff(starts)
    penalties = np.append(_PENALTY_RANGE[0], np.full(len(gram) - 1, _FIRST_PENALTY))
    for _ in range(_UPDATES):
        inverse = np.linalg.inv(gram + np.diag(penalties))
        slopes, used = inverse @ products, 1 - penalties * inverse.diagonal()
        squares = max(float(y @ y - slopes @ (2 * products - gram @ slopes)), 0.0)
        variance = (squares + 1e-6 * count + 0.01) / max(count - used.sum(), 0.01)
        if len(widths):
            ratios = np.add.reduceat(used, starts[:-1]) / (np.add.reduceat(slopes**2, starts[:-1]) + 1e-12)
            penalties[1:] = np.repeat((_PENALTY_FACTOR * variance * ratios).clip(*_PENALTY_RANGE), widths)
    return slopes, math.sqrt(variance * (1 + used.sum() / max(count, 1)))


@kernel
def _intervals(axis: Axis, cells: Floats) -> Floats:
    """[row]: the least and greatest score that round to the cell, and a typical one between them."""
    out = np.empty((len(cells), 3))
    for i in range(len(cells)):
        low, high = score_range(axis.values, axis.scores, cells[i], cells[i], axis.step)
        low, high = min(max(low, -_MAX_SCORE), _MAX_SCORE), min(max(high, -_MAX_SCORE), _MAX_SCORE)
        inset = min(0.5 * (high - low), 0.5)  # a wide interval has most of its mass at the end nearer to 0
        out[i, 0], out[i, 1], out[i, 2] = low, high, min(max(0.0, low + inset), high - inset)
    return out
