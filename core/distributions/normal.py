"""The standard normal distribution on an interval, accurate far into the tails."""

import math

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import kernel

LOG_ROOT_TAU = 0.5 * math.log(2 * math.pi)
_ROOT_HALF = math.sqrt(0.5)
NEGLIGIBLE = 8.3
"""Beyond this many standard deviations, a tail is below the rounding error of 1."""


@kernel
def cdf(z: float) -> float:
    return 0.5 * math.erfc(-z * _ROOT_HALF)


@kernel
def log_pdf(z: float) -> float:
    return -0.5 * z * z - LOG_ROOT_TAU


@kernel
def _log_cdf(z: float) -> float:
    """Below -35, where Φ underflows, its asymptotic series: φ(z)/|z| · (1 - z⁻² + 3z⁻⁴)."""
    if z > -35:
        return math.log(cdf(z))
    return log_pdf(z) - math.log(-z) + math.log1p((3 / (z * z) - 1) / (z * z))


@kernel
def log_mass(a: float, b: float) -> float:
    """log(Φ(b) - Φ(a))."""
    if not a < b:
        return -math.inf
    if a < -NEGLIGIBLE and b > NEGLIGIBLE:
        return 0.0
    if a + b > 0:
        a, b = -b, -a
    width = b - a
    if width * (1 - a) < 0.02:  # the difference would cancel, and a series about the middle is exact enough
        middle = 0.5 * (a + b)
        return log_pdf(middle) + math.log(width * (1 + width * width * (middle * middle - 1) / 24))
    if b > -35:
        return math.log(cdf(b) - cdf(a))
    top = _log_cdf(b)
    return top + math.log1p(-math.exp(_log_cdf(a) - top)) if top > -math.inf else top


@kernel
def quantile(p: float) -> float:
    """Φ⁻¹(p): the tail guess of Abramowitz and Stegun (26.2.23), then one fourth-order correction."""
    tail = min(p, 1 - p)
    if tail < 1e-300:
        return math.copysign(math.inf, p - 0.5)
    t = math.sqrt(-2 * math.log(tail))
    z = (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t
    e = (tail - cdf(z)) * math.exp(-log_pdf(z))
    z += e * (1 + e * (0.5 * z + e * (2 * z * z + 1) / 6))
    return z if p < 0.5 else -z


@kernel
def quantile_between(a: float, b: float, u: float) -> float:
    """The `u` quantile of the normal distribution truncated to [a, b]."""
    if a < -NEGLIGIBLE and b > NEGLIGIBLE:
        return quantile(u)
    sign = 1.0
    if a + b > 0:
        a, b, u, sign = -b, -a, 1 - u, -1.0
    if b > -35:
        low = cdf(a)
        z = quantile(low + u * (cdf(b) - low))
    else:  # so far out, the tail is exponential
        z = b - math.log(u + (1 - u) * math.exp((b - a) * b)) / b
    return sign * min(max(z, a), b)


@kernel
def quantiles(levels: Floats) -> Floats:
    """Φ⁻¹ of each level."""
    out = np.empty(len(levels))
    for i in range(len(levels)):
        out[i] = quantile(levels[i])
    return out


@kernel
def cdfs(scores: Floats) -> Floats:
    """Φ of each score."""
    out = np.empty(len(scores))
    for i in range(len(scores)):
        out[i] = cdf(scores[i])
    return out
