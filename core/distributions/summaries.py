"""The mean and quantiles of Gaussian mixtures, given that a value applies."""

import math

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import kernel
from webbamt.core.distributions import normal
from webbamt.core.distributions.scale import Axis, rank, rounded, score_range, support, to_value

_MAX_PIECES = 40
"""Across more pieces of a scale, quadrature is quicker than the closed form."""
_NODES = np.linspace(-4.8, 4.8, 49)
"""The trapezoid rule's points, in standard deviations. They miss about a millionth of the mass."""
_NODE_WEIGHTS = np.exp(-0.5 * _NODES**2)
_REACH = 9
"""Beyond this many standard deviations a Gaussian has no mass that a float can resolve."""
_MIN_LOG_INSIDE = -9.0
"""With less log mass within the bounds, a difference of two values of Φ loses too many digits."""
_TOLERANCE = 1e-3
"""A Newton step this small, in sds, is the last: the error that it leaves is about its square."""
_MAX_ITERATIONS, _BISECT_EVERY = 100, 8
"""Newton's method can cycle between separated modes, so a bisection is forced now and then."""


@kernel
def means_of(weights: Floats, means: Floats, sds: Floats, axis: Axis) -> Floats:
    values, scores, _, _, _, absent = axis
    _, _, bottom, top = support(axis)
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
    low, high = max(bottom, centre - _REACH * sd), min(top, centre + _REACH * sd)
    first = min(max(rank(scores, low, True), 1), len(scores) - 1)
    last = min(max(rank(scores, high, True), 1), len(scores) - 1)
    total = whole = 0.0
    if last - first > _MAX_PIECES and bottom < mean - 2 * sd and mean + 2 * sd < top:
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
def quantiles_of(weights: Floats, means: Floats, sds: Floats, axis: Axis, levels: Floats) -> Floats:
    """Each row's quantile at its level: a point mass if the level falls in one, else a Gaussians' value."""
    values, scores, step, _, _, absent = axis
    first, last, bottom, top = support(axis)
    out, scratch = np.full(len(weights), np.nan), np.empty((weights.shape[1], 6))
    for i in range(len(weights)):
        w, m, s = weights[i], means[i], sds[i]
        goal = passed = 0.0
        for k in range(len(w)):
            goal += levels[i] * w[k] * (s[k] > 0 or m[k] != absent)
        ceiling = math.inf
        for k in range(len(w)):
            if s[k] == 0 and m[k] != absent and w[k] > 0:
                end = min(score_range(values, scores, m[k], m[k], step)[1], top)
                through = (
                    _cdf(_truncated(w, m, s, bottom, top, 1.0, scratch), end)[0] if end > bottom else 0.0
                )
                for other in range(len(w)):
                    through += w[other] * (s[other] == 0 and m[other] <= m[k] and m[other] != absent)
                if through < goal:
                    passed += w[k]
                else:
                    ceiling = min(ceiling, m[k])
        if goal > 0:
            z = _inverse_cdf(w, m, s, goal - passed, bottom, top, scratch)
            smooth = min(max(rounded(to_value(values, scores, z), step), first), last) if z < math.inf else z
            out[i] = min(smooth, ceiling)
    return out


@kernel
def _truncated(
    weights: Floats, means: Floats, sds: Floats, bottom: float, top: float, sign: float, out: Floats
) -> Floats:
    """The truncated Gaussians, mirrored if `sign` is -1, as the first rows of `out`.

    A row holds the weight, mean and sd, the standardised lower bound a, Φ(a), and the log mass in bounds.
    """
    count = 0
    for k in range(len(weights)):
        if sds[k] > 0 and weights[k] > 0:
            a, b = sign * (bottom - means[k]) / sds[k], sign * (top - means[k]) / sds[k]
            a, b = min(a, b), max(a, b)
            out[count, 0], out[count, 1], out[count, 2] = weights[k], sign * means[k], sds[k]
            out[count, 3], out[count, 4], out[count, 5] = a, normal.cdf(a), normal.log_mass(a, b)
            count += 1
    return out[:count]


@kernel
def _cdf(gaussians: Floats, z: float) -> tuple[float, float]:
    """The mass of some `_truncated` Gaussians up to a score within their bounds, and their density there."""
    mass = density = 0.0
    for k in range(len(gaussians)):
        weight, sd, log_inside = gaussians[k, 0], gaussians[k, 2], gaussians[k, 5]
        x = (z - gaussians[k, 1]) / sd
        if log_inside > _MIN_LOG_INSIDE:
            mass += weight * (normal.cdf(x) - gaussians[k, 4]) * (math.exp(-log_inside) if log_inside else 1)
        elif log_inside > -math.inf:
            mass += weight * math.exp(normal.log_mass(gaussians[k, 3], x) - log_inside)
        else:
            continue
        density += weight * math.exp(normal.log_pdf(x) - log_inside) / sd
    return mass, density


@kernel
def _inverse_cdf(
    weights: Floats, means: Floats, sds: Floats, goal: float, bottom: float, top: float, scratch: Floats
) -> float:
    """The score with `goal` of the Gaussians' mass below it; infinite if they have no more than that.

    Newton's method runs on the probit of the nearer tail, which is nearly linear, within a shrinking bracket.
    """
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * (sds[k] > 0)
    if not goal < total:
        return math.inf
    sign = 1.0 if goal < total / 2 else -1.0
    gaussians = _truncated(weights, means, sds, bottom, top, sign, scratch)
    bottom, top = min(sign * bottom, sign * top), max(sign * bottom, sign * top)
    aim = normal.quantile(min(goal, total - goal) / total)
    z, low, high, narrowest = 0.0, math.inf, -math.inf, math.inf
    for k in range(len(gaussians)):
        centre, sd = min(max(gaussians[k, 1], bottom), top), gaussians[k, 2]
        low, high = min(low, max(centre - _REACH * sd, bottom)), max(high, min(centre + _REACH * sd, top))
        z, narrowest = z + gaussians[k, 0] / total * (centre + aim * sd), min(narrowest, sd)
    for iteration in range(1, _MAX_ITERATIONS):
        z = z if low < z < high and iteration % _BISECT_EVERY else 0.5 * (low + high)
        mass, density = _cdf(gaussians, z)
        probit = normal.quantile(mass / total)
        low, high = (z, high) if probit < aim else (low, z)
        move = (aim - probit) * total * math.exp(normal.log_pdf(probit)) / density
        if abs(move) < _TOLERANCE * narrowest and abs(aim - probit) < _TOLERANCE:
            return sign * (z + move)
        z += move
    return sign * 0.5 * (low + high)
