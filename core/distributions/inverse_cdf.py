"""Draws from a mixture by its inverse distribution function.

An ordinary draw picks a component first, which hides the tails of the inner components in the middle of the
uniform. Here the value rises with the uniform, so wider noise reaches further into both tails.
"""

import math

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import kernel
from webbamt.core.distributions import normal
from webbamt.core.distributions.prediction import Mixture, Prediction
from webbamt.core.distributions.scale import Axis, inner_range, rounded, score_range, to_value


def draw_rising(prediction: Prediction, uniforms: Floats) -> Floats:
    if not isinstance(prediction, Mixture) or prediction.weights.shape[1] == 1:
        return prediction.draw(uniforms)
    values = _invert(prediction.weights, prediction.means, prediction.sds, prediction.scale.axis, uniforms)
    left = np.isnan(values)
    return np.where(left, prediction.draw(uniforms), values) if left.any() else values


@kernel
def _invert(weights: Floats, means: Floats, sds: Floats, axis: Axis, uniforms: Floats) -> Floats:
    """NaN for a row with a point mass, or with a component so far out of bounds that its mass is lost."""
    first, last = inner_range(axis.lower, axis.upper, axis.step)
    bottom, top = score_range(axis.values, axis.scores, first, last, axis.step)
    out, parts = np.full(len(weights), np.nan), np.empty((weights.shape[1], 3))
    for i in range(len(weights)):
        count, below, smooth = 0, 0.0, True
        for k in range(weights.shape[1]):
            weight, mean, sd = weights[i, k], means[i, k], sds[i, k]
            if weight > 0:
                under = normal.cdf((bottom - mean) / sd)
                inside = normal.cdf((top - mean) / sd) - under
                parts[count, 0], parts[count, 1], parts[count, 2] = weight / inside, mean, sd
                count, below = count + 1, below + weight / inside * under
                smooth &= sd > 0 and inside > 1e-4
        if smooth:
            z = _root(parts[:count], below + uniforms[i], bottom, top)
            out[i] = min(max(rounded(to_value(axis.values, axis.scores, z), axis.step), first), last)
    return out


@kernel
def _root(parts: Floats, goal: float, low: float, high: float) -> float:
    """Solve Σ weight · Φ((z - mean) / sd) = goal, by Newton's method on its probit, within a bracket."""
    total, z, least, most = 0.0, 0.0, math.inf, -math.inf
    for k in range(len(parts)):
        total += parts[k, 0]
    aim = normal.quantile(min(max(goal / total, 1e-16), 1 - 1e-16))
    for k in range(len(parts)):
        alone = parts[k, 1] + aim * parts[k, 2]
        z, least, most = z + parts[k, 0] / total * alone, min(least, alone), max(most, alone)
    low, high, side = max(low, least), min(high, most), -1.0 if aim > 0 else 1.0
    for turn in range(90):
        z = z if low < z < high and turn % 8 < 7 else 0.5 * (low + high)
        tail = density = 0.0
        for k in range(len(parts)):
            t = (z - parts[k, 1]) / parts[k, 2]
            tail += parts[k, 0] * normal.cdf(side * t)
            density += parts[k, 0] / parts[k, 2] * math.exp(-0.5 * t * t)
        probit = side * normal.quantile(tail / total)
        if abs(aim - probit) < 1e-4:
            return z
        low, high = (z, high) if probit < aim else (low, z)
        z += (aim - probit) * total * math.exp(-0.5 * probit * probit) / density
    return 0.5 * (low + high)
