"""The mean and quantiles of Gaussian mixtures, given that a value applies."""

import math

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import kernel
from webbamt.core.distributions import normal
from webbamt.core.distributions.scale import Axis, inner_range, rank, rounded, score_range, to_value

_MOST_PIECES = 40
_NODES = np.linspace(-4.8, 4.8, 49)
_NODE_WEIGHTS = np.exp(-0.5 * _NODES**2)


@kernel
def means_of(weights: Floats, means: Floats, sds: Floats, axis: Axis) -> Floats:
    values, scores, step, lower, upper, absent = axis
    first, last = inner_range(lower, upper, step)
    bottom, top = score_range(values, scores, first, last, step)
    out = np.empty(len(weights))
    for i in range(len(weights)):
        total = applicable = 0.0
        for k in range(weights.shape[1]):
            weight, mean, sd = weights[i, k], means[i, k], sds[i, k]
            if weight > 0 and (sd > 0 or mean != absent):
                applicable += weight
                total += weight * (_component_mean(values, scores, mean, sd, bottom, top) if sd else mean)
        out[i] = total / applicable
    return out


@kernel
def _component_mean(
    values: Floats, scores: Floats, mean: float, sd: float, bottom: float, top: float
) -> float:
    """Over each piece of the scale, the value at the Gaussian's mean there: μ + σ(φ(a) - φ(b)) / mass.

    Across many pieces, the trapezoid rule is much quicker, and closer than the knots themselves are.
    """
    centre = min(max(mean, bottom), top)
    low, high = max(bottom, centre - 8 * sd), min(top, centre + 8 * sd)
    first = min(max(rank(scores, low, True), 1), len(scores) - 1)
    last = min(max(rank(scores, high, True), 1), len(scores) - 1)
    total = whole = 0.0
    if last - first > _MOST_PIECES and bottom < mean - 2 * sd and mean + 2 * sd < top:
        for node in range(len(_NODES)):
            if bottom <= mean + sd * _NODES[node] <= top:
                whole += _NODE_WEIGHTS[node]
                total += _NODE_WEIGHTS[node] * to_value(values, scores, mean + sd * _NODES[node])
        return total / whole
    whole = normal.log_mass((bottom - mean) / sd, (top - mean) / sd)
    if not (low < high and whole > -math.inf):
        return to_value(values, scores, centre)
    for piece in range(first, last + 1):
        start, stop = scores[piece - 1] if piece > first else low, scores[piece] if piece < last else high
        a, b = (start - mean) / sd, (stop - mean) / sd
        if a < b:
            mass = normal.log_mass(a, b)
            shift = math.exp(normal.log_pdf(a) - mass) - math.exp(normal.log_pdf(b) - mass)
            total += math.exp(mass - whole) * to_value(
                values, scores, min(max(mean + sd * shift, start), stop)
            )
    return total


@kernel
def quantiles_of(weights: Floats, means: Floats, sds: Floats, axis: Axis, level: float) -> Floats:
    """A point mass if the level falls within one; else the value where the Gaussians make up the rest."""
    values, scores, step, lower, upper, absent = axis
    first, last = inner_range(lower, upper, step)
    bottom, top = score_range(values, scores, first, last, step)
    out = np.full(len(weights), np.nan)
    for i in range(len(weights)):
        w, m, s = weights[i], means[i], sds[i]
        goal = passed = 0.0
        for k in range(len(w)):
            goal += level * w[k] * (s[k] > 0 or m[k] != absent)
        ceiling = math.inf
        for k in range(len(w)):
            if s[k] == 0 and m[k] != absent and w[k] > 0:
                through = _below(w, m, s, score_range(values, scores, m[k], m[k], step)[1], bottom, top)[0]
                for other in range(len(w)):
                    through += w[other] * (s[other] == 0 and m[other] <= m[k] and m[other] != absent)
                if through < goal:
                    passed += w[k]
                else:
                    ceiling = min(ceiling, m[k])
        if goal > 0:
            z = _solve(w, m, s, goal - passed, bottom, top)
            smooth = min(max(rounded(to_value(values, scores, z), step), first), last) if z < math.inf else z
            out[i] = min(smooth, ceiling)
    return out


@kernel
def _below(
    weights: Floats, means: Floats, sds: Floats, z: float, bottom: float, top: float
) -> tuple[float, float]:
    """The mass of the truncated Gaussians up to the score `z`, and roughly their density there."""
    mass = density = 0.0
    for k in range(len(weights)):
        if sds[k] > 0 and z > bottom:
            a, x, b = (
                (bottom - means[k]) / sds[k],
                (min(z, top) - means[k]) / sds[k],
                (top - means[k]) / sds[k],
            )
            whole = normal.log_mass(a, b)
            if whole > -math.inf:
                mass += weights[k] * (math.exp(normal.log_mass(a, x) - whole) if whole else normal.cdf(x))
                density += weights[k] * math.exp(normal.log_pdf(x) - whole) / sds[k]
    return mass, density


@kernel
def _solve(weights: Floats, means: Floats, sds: Floats, goal: float, bottom: float, top: float) -> float:
    """The score with `goal` of the mass below it, by Newton's method within a shrinking bracket."""
    low, high, whole, z, narrowest = math.inf, -math.inf, 0.0, 0.0, math.inf
    for k in range(len(weights)):
        if sds[k] > 0:
            centre = min(max(means[k], bottom), top)
            low, high = min(low, max(centre - 9 * sds[k], bottom)), max(high, min(centre + 9 * sds[k], top))
            whole, z, narrowest = whole + weights[k], z + weights[k] * centre, min(narrowest, sds[k])
    if not goal < whole:
        return math.inf
    z /= whole
    for _ in range(100):
        mass, density = _below(weights, means, sds, z, bottom, top)
        low, high = (z, high) if mass < goal else (low, z)
        move = (goal - mass) / density
        if abs(move) < 1e-7 * narrowest:
            return z + move
        z = z + move if low < z + move < high else 0.5 * (low + high)
    return z
