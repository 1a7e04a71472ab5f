"""What an MLP's outputs mean, and the likelihood of a cell under them.

The outputs are: a logit for each point (a state, or a number with a mass of its own), then for each Gaussian
component a logit, then their means, then their log spreads (Bishop 1994, mixture density networks).
"""

import numpy as np

from webbamt.core.base.compute import vector_kernel
from webbamt.core.base.singles import Singles, exp, single

MIN_SD = single(0.01)
"""In units of the linear start's error. It keeps a component from collapsing on one row."""
_TINY = single(1e-25)
"""Added to each likelihood, so that its logarithm is finite."""
_STEEPEST = single(8)
"""Gradient clipping, so that one outlier cannot derail a step."""


@vector_kernel
def activate(outputs: Singles, points: int, components: int, scratch: Singles) -> None:
    """Turn the logits of `outputs[output, row]` into probabilities and the log spreads into spreads."""
    rows, choices = outputs.shape[1], points + components
    for i in range(rows):
        scratch[0, i], scratch[1, i] = outputs[0, i], 0
    for k in range(choices):
        for i in range(rows):
            scratch[0, i] = max(scratch[0, i], outputs[k, i])
    for k in range(choices):
        for i in range(rows):
            outputs[k, i] = exp(max(outputs[k, i] - scratch[0, i], single(-40)))
            scratch[1, i] += outputs[k, i]
    for k in range(choices):
        for i in range(rows):
            outputs[k, i] /= scratch[1, i]
    for k in range(components):
        spreads = outputs[choices + components + k]
        for i in range(rows):
            spreads[i] = MIN_SD + exp(min(spreads[i], single(5)))


@vector_kernel
def tail(z: np.float32) -> tuple[np.float32, np.float32]:
    """φ(z) and Φ(-|z|), by Abramowitz and Stegun 26.2.17."""
    density = single(0.39894228) * exp(max(single(-0.5) * z * z, single(-50)))
    t = single(1) / (single(1) + single(0.2316419) * abs(z))
    series = single(1.781477937) + t * (single(-1.821255978) + t * single(1.330274429))
    return density, density * t * (single(0.31938153) + t * (single(-0.356563782) + t * series))


@vector_kernel
def differentiate(outputs: Singles, targets: Singles, points: int, components: int, scratch: Singles) -> None:
    """Put each row's likelihood in `scratch[0]`, and replace activated outputs by the slopes of -log of it.

    `targets[:, row]` is the number of a point, or else -1 and an interval [a, b] of the latent axis, whose
    likelihood is Σ πₖ (Φ((b - μₖ) / σₖ) - Φ((a - μₖ) / σₖ)).
    """
    rows, choices = outputs.shape[1], points + components
    point, low, high, total = targets[0], targets[1], targets[2], scratch[0]
    for i in range(rows):
        total[i] = _TINY
    for k in range(points):
        shares = outputs[k]
        for i in range(rows):
            hit = single(point[i] == single(k))
            total[i] += hit * shares[i]
            shares[i] -= hit
    for k in range(components):
        shares, joint = outputs[points + k], scratch[1 + k]
        means, spreads = outputs[choices + k], outputs[choices + components + k]
        for i in range(rows):
            inverse, share = single(1) / spreads[i], shares[i] * single(point[i] < 0)
            a, b = (low[i] - means[i]) * inverse, (high[i] - means[i]) * inverse
            (density_a, tail_a), (density_b, tail_b) = tail(a), tail(b)
            joint[i] = share * (abs(tail_a - tail_b) if a * b > 0 else single(1) - tail_a - tail_b)
            means[i] = share * (density_b - density_a) * inverse
            spreads[i] = share * (b * density_b - a * density_a) * (single(1) - MIN_SD * inverse)
        for i in range(rows):
            total[i] += joint[i]
    for k in range(components):
        shares, joint = outputs[points + k], scratch[1 + k]
        for i in range(rows):
            shares[i] -= joint[i] / total[i]
    for k in range(2 * components):
        slopes = outputs[choices + k]
        for i in range(rows):
            slopes[i] = min(max(slopes[i] / total[i], -_STEEPEST), _STEEPEST)
