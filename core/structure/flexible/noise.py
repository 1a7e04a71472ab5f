"""The density of standardised noise: a Gaussian, bent by a log-spline as far as the evidence bears."""

import math

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import kernel
from webbamt.core.structure.flexible.regression import invert

# A grid that is finest in the middle and reaches 10 standard deviations. Tails beyond it are exponential.
_CELLS, _REACH, _STRETCH = 64, 2.6, 1.5
_PLACES = np.linspace(-_REACH, _REACH, _CELLS + 1)
_GRID = _STRETCH * np.sinh(_PLACES)
_WIDTHS = np.gradient(_GRID)
_KNOTS = np.linspace(-1.7, 1.7, 12)
_BASIS = np.column_stack(
    [_GRID, _GRID**2 / 2, np.exp(-0.5 * ((_PLACES[:, None] - _KNOTS) / (_KNOTS[1] - _KNOTS[0])) ** 2)]
)
_AMPLITUDES = (0.15, 0.6, 2.4)
"""Prior standard deviations of the bumps: for slight skew, for a long tail, and for a sharp edge."""
_BEND_COST = 1.0
"""The log prior odds against any bend."""


@kernel
def noise_density(z: Floats) -> tuple[Floats, float]:
    """The log density at each value, and the log marginal likelihood of all."""
    places, counts, rows = np.empty(len(z)), np.zeros(_CELLS + 1), np.empty(len(z))
    for i in range(len(z)):
        inside = min(max(z[i], _GRID[0]), _GRID[-1])
        root = inside / _STRETCH
        place = math.copysign(math.log(abs(root) + math.sqrt(root * root + 1)), root)
        places[i] = min(max((place + _REACH) / (2 * _REACH) * _CELLS, 0.0), _CELLS - 1e-9)
        cell = int(places[i])
        counts[cell] += cell + 1 - places[i]
        counts[cell + 1] += places[i] - cell
        rows[i] = -0.5 * (inside * inside + math.log(2 * math.pi)) - abs(z[i] - inside)
    bend, gain = _best_bend(counts)
    total = rows.sum() + gain
    for i in range(len(z)):
        cell = int(places[i])
        rows[i] += bend[cell] + (places[i] - cell) * (bend[cell + 1] - bend[cell])
    return rows, total


@kernel
def _best_bend(counts: Floats) -> tuple[Floats, float]:
    """The log ratio of the density to the Gaussian on the grid, and the evidence for it."""
    weights = np.zeros(_BASIS.shape[1])
    weights[1] = -1
    gaussian = _log_density(weights)
    bend, best = np.zeros(len(counts)), 0.0
    for amplitude in _AMPLITUDES:
        evidence = _fit(counts, weights, amplitude) - (counts * gaussian).sum() - _BEND_COST
        if evidence > best:
            bend, best = _log_density(weights) - gaussian, evidence
        elif evidence < best - 2 * _BEND_COST:
            break
    return bend, best


@kernel
def _log_density(weights: Floats) -> Floats:
    logs, peak, total = np.zeros(len(_GRID)), -math.inf, 0.0
    for g in range(len(logs)):
        for j in range(len(weights)):
            logs[g] += _BASIS[g, j] * weights[j]
        peak = max(peak, logs[g])
    for g in range(len(logs)):
        total += _WIDTHS[g] * math.exp(logs[g] - peak)
    return logs - (peak + math.log(total))


@kernel
def _fit(counts: Floats, weights: Floats, amplitude: float) -> float:
    """Newton's method on `weights`, in place. Returns Laplace's approximation of the log evidence."""
    size, rows = len(weights), counts.sum()
    precisions = np.full(size, amplitude**-2)
    precisions[:2] = 1e-3
    logs = _log_density(weights)
    objective = (counts * logs).sum() - 0.5 * (precisions * weights**2).sum()
    for _ in range(20):
        gradient, means, hessian = -precisions * weights, np.zeros(size), np.zeros((size, size))
        for g in range(len(logs)):
            expected = rows * _WIDTHS[g] * math.exp(logs[g])
            for i in range(size):
                gradient[i] += (counts[g] - expected) * _BASIS[g, i]
                means[i] += expected * _BASIS[g, i]
                for j in range(size):
                    hessian[i, j] += expected * _BASIS[g, i] * _BASIS[g, j]
        for i in range(size):
            for j in range(size):
                hessian[i, j] += (i == j) * precisions[i] - means[i] * means[j] / rows
        inverse, log_determinant = invert(hessian)
        step = np.zeros(size)
        for i in range(size):
            step[i] = (inverse[i] * gradient).sum()
        if (step * gradient).sum() < 0.02:
            break
        for _ in range(10):
            moved = weights + step
            trial = _log_density(moved)
            value = (counts * trial).sum() - 0.5 * (precisions * moved**2).sum()
            if value > objective:
                weights += step
                logs, objective = trial, value
                break
            step /= 2
    # The Gaussian has a mean and a variance too, so those two are not charged.
    log_determinant -= math.log(hessian[0, 0] * hessian[1, 1] - hessian[0, 1] ** 2)
    return float(objective - 0.5 * log_determinant - (size - 2) * math.log(amplitude))


def histogram_evidence(z: Floats) -> float:
    """The log marginal likelihood of the best of some histograms with equally many rows in each bin."""
    ordered, rows, best = np.sort(z), len(z), -math.inf
    for bins in (b for b in (8, 32, 128) if 10 * b <= rows):
        cuts = np.linspace(0, rows - 1, bins + 1).astype(np.int64)
        widths = np.maximum(np.diff(ordered[cuts]), 1e-12)
        best = max(best, float(np.diff(cuts) @ -np.log(widths * bins)) - bins * math.log(rows / bins) / 2)
    return best
