"""Fitting a Gaussian mixture to weighted points by EM, and choosing its number of components."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import kernel, vector_kernel
from webbamt.core.base.options import MixtureOptions
from webbamt.core.base.randomness import subsample
from webbamt.core.data.clustering import kmeans_plus_plus
from webbamt.core.distributions.normal import LOG_ROOT_TAU

TOLERANCE = 5e-4
"""The gain in log-likelihood per row at which EM stops."""
TRIAL_ROWS, FINAL_ROWS, FIT_ROWS = 600, 2500, 20_000
"""Subsamples that save time: all splits are tried on the first, four on the second, one on the third."""
_BLOCK = 256
"""Rows whose responsibilities stay in the processor's cache."""
_TRIAL_ITERATIONS, _MAX_ITERATIONS = 4, 100
"""Enough to rank the splits, and to converge."""
_NESTING = 0.9
"""A nested split has variances of 1 ± this times the original's: a narrow core and a wide tail."""


class Components(NamedTuple):
    weights: Floats
    means: Floats
    covariances: Floats


def select_mixture(points: Floats, weights: Floats, floors: Floats, options: MixtureOptions) -> Components:
    """Greedy mixture learning: add one component at a time, until the criterion has worsened twice.

    `points[variable, row]` are standardised, and `floors` are added to each variance.
    """
    size, total = len(points), weights.sum()
    least = 2 * size + 2  # a component on fewer rows would replay them
    subsets = (subsample(np.arange(len(weights)), rows, 0) for rows in (TRIAL_ROWS, FINAL_ROWS, FIT_ROWS))
    trial, final, most = ((points.take(rows, axis=1), weights[rows]) for rows in subsets)
    penalties = {"bic": [math.log(total) / 2], "aic": [1.0], "mean": [math.log(total) / 2, 1.0]}[
        options.criterion
    ]
    parameters = 1 + size + size * (size + 1) // 2

    def quality(rows: tuple[Floats, Floats], iterations: int, mixture: Components) -> tuple[bool, float]:
        likelihood = mixture_em(*rows, *mixture, floors, iterations, TOLERANCE)
        return mixture.weights.min() * total >= least, likelihood

    current = Components(np.ones(1), np.zeros((1, size)), np.eye(size)[None].copy())
    path, likelihoods = [], []
    while True:
        mixture_em(*most, *current, floors, _MAX_ITERATIONS, TOLERANCE)
        likelihood = mixture_em(points, weights, *current, floors, 2, 0.0)
        path.append(current)
        likelihoods.append(
            likelihood if len(path) == 1 or current.weights.min() * total >= least else -np.inf
        )
        best = [
            int(np.argmax(likelihoods - penalty * parameters * np.arange(len(path)))) for penalty in penalties
        ]
        if len(path) > max(best) + 2 or len(path) >= min(options.max_components, total // least):
            break
        briefly = partial(quality, trial, _TRIAL_ITERATIONS)
        finalists = [*sorted(_halved(current), key=briefly)[-2:], max(_nested(current), key=briefly)]
        finalists.append(_seeded(*trial, len(path) + 1))
        current = max(finalists, key=partial(quality, final, _MAX_ITERATIONS))
    count = sum(best) // len(best)
    return path[count if np.isfinite(likelihoods[count]) else min(best)]


def _halved(mixture: Components) -> list[Components]:
    """Each component cut in two halves across its longest axis, and the heaviest also across its shortest."""
    spreads, axes = np.linalg.eigh(mixture.covariances)
    cuts = [(k, -1) for k in range(len(spreads))]
    cuts += [(int(mixture.weights.argmax()), 0)] * (spreads.shape[1] > 1)
    # The mean of a half-normal is √(2/π) deviations out.
    shifts = [(k, axes[k, :, axis] * math.sqrt(max(spreads[k, axis], 0) * 2 / math.pi)) for k, axis in cuts]
    return [_split(mixture, k, shift, 0.0) for k, shift in shifts]


def _nested(mixture: Components) -> list[Components]:
    """Each component as a narrow core inside a wide tail."""
    return [_split(mixture, k, np.zeros(len(mean)), _NESTING) for k, mean in enumerate(mixture.means)]


def _seeded(points: Floats, weights: Floats, count: int) -> Components:
    """A fresh k-means++ start, for an optimum that no split of the current mixture leads to."""

    def distances(row: int) -> Floats:
        return np.asarray(((points - points[:, row, None]) ** 2).sum(axis=0))

    centres, _, gaps = kmeans_plus_plus(distances, weights, count, np.random.default_rng(count))
    covariance = (np.average(gaps, weights=weights) / len(points) + 1e-6) * np.eye(len(points))
    return Components(
        np.full(count, 1 / count), points[:, centres].T.copy(), np.tile(covariance, (count, 1, 1))
    )


def _split(mixture: Components, k: int, shift: Floats, stretch: float) -> Components:
    """Component k as two, which together keep its mean and covariance."""
    weights, means, covariances = (part[[*range(len(part)), k]] for part in mixture)
    for place, side in ((k, -1), (-1, 1)):
        weights[place] /= 2
        means[place] += side * shift
        covariances[place] = (1 + side * stretch) * (covariances[place] - shift[:, None] * shift)
    return Components(weights, means, covariances)


@kernel
def whiten(covariance: Floats, out: Floats) -> float:
    """Write L⁻¹, where L Lᵀ = covariance and L is lower triangular, and return log det L⁻¹."""
    size = len(covariance)
    lower = np.zeros((size, size))
    log_determinant = 0.0
    for a in range(size):
        for b in range(a + 1):
            rest = covariance[a, b]
            for c in range(b):
                rest -= lower[a, c] * lower[b, c]
            lower[a, b] = math.sqrt(max(rest, 1e-14)) if a == b else rest / lower[b, b]
        for b in range(size):
            rest = 1.0 if a == b else 0.0
            for c in range(b, a):
                rest -= lower[a, c] * out[c, b]
            out[a, b] = rest / lower[a, a]
        log_determinant -= math.log(lower[a, a])
    return log_determinant


@vector_kernel
def exp_negative(x: float) -> float:
    """eˣ for x ≤ 0 as (Taylor series of x/64)⁶⁴, good to 1e-13. Unlike the library's, it vectorises."""
    t = max(x, -40.0) / 64
    high = 1 / 40320 + t * (1 / 362880 + t * (1 / 3628800 + t * (1 / 39916800 + t / 479001600)))
    e = 1 + t * (
        1
        + t * (1 / 2 + t * (1 / 6 + t * (1 / 24 + t * (1 / 120 + t * (1 / 720 + t * (1 / 5040 + t * high))))))
    )
    for _ in range(6):
        e *= e
    return e


@vector_kernel
def _add_log_density(centred: Floats, whitener: Floats, work: Floats, out: Floats, rows: int) -> None:
    for a in range(len(centred)):
        for i in range(rows):
            work[i] = 0.0
        for b in range(a + 1):
            factor = whitener[a, b]
            for i in range(rows):
                work[i] += factor * centred[b, i]
        for i in range(rows):
            out[i] -= 0.5 * work[i] * work[i]


@vector_kernel
def _add_moments(
    centred: Floats, shares: Floats, work: Floats, first: Floats, second: Floats, rows: int
) -> None:
    for a in range(len(centred)):
        total = 0.0
        for i in range(rows):
            work[i] = shares[i] * centred[a, i]
            total += work[i]
        first[a] += total
        for b in range(a + 1):
            total = 0.0
            for i in range(rows):
                total += work[i] * centred[b, i]
            second[a, b] += total


@vector_kernel
def _responsibilities(
    shares: Floats, weights: Floats, peaks: Floats, totals: Floats, masses: Floats
) -> float:
    """Turn log densities [component, row] into weighted responsibilities; return the log-likelihood."""
    rows = len(weights)
    for i in range(rows):
        peaks[i], totals[i] = shares[0, i], 0.0
    for k in range(1, len(shares)):
        for i in range(rows):
            peaks[i] = max(peaks[i], shares[k, i])
    for k in range(len(shares)):
        for i in range(rows):
            shares[k, i] = exp_negative(shares[k, i] - peaks[i])
            totals[i] += shares[k, i]
    likelihood = 0.0
    for i in range(rows):
        likelihood += weights[i] * (peaks[i] + math.log(totals[i]))
    for i in range(rows):
        totals[i] = weights[i] / totals[i]
    for k in range(len(shares)):
        mass = 0.0
        for i in range(rows):
            shares[k, i] *= totals[i]
            mass += shares[k, i]
        masses[k] += mass
    return likelihood


@kernel
def mixture_em(
    points: Floats,
    weights: Floats,
    priors: Floats,
    means: Floats,
    covariances: Floats,
    floors: Floats,
    iterations: int,
    tolerance: float,
) -> float:
    """Update the mixture in place (Dempster, Laird and Rubin 1977); return the last E-step's log-likelihood.

    With responsibilities r, a component gets prior Σwr / Σw, mean Σwrx / Σwr and the matching covariance.
    """
    count, size = means.shape
    whiteners, constants = np.zeros((count, size, size)), np.zeros(count)
    centred, shares, work = np.zeros((count, size, _BLOCK)), np.zeros((count, _BLOCK)), np.zeros((2, _BLOCK))
    likelihood = -math.inf
    for _ in range(iterations):
        for k in range(count):
            constants[k] = math.log(priors[k]) + whiten(covariances[k], whiteners[k]) - size * LOG_ROOT_TAU
        masses, first, second = np.zeros(count), np.zeros((count, size)), np.zeros((count, size, size))
        previous, likelihood = likelihood, 0.0
        for start in range(0, len(weights), _BLOCK):
            block = weights[start : start + _BLOCK]
            for k in range(count):
                for a in range(size):
                    source, target, mean = points[a, start:], centred[k, a], means[k, a]
                    for i in range(len(block)):
                        target[i] = source[i] - mean
                shares[k, :] = constants[k]
                _add_log_density(centred[k], whiteners[k], work[0], shares[k], len(block))
            likelihood += _responsibilities(shares, block, work[0], work[1], masses)
            for k in range(count):
                _add_moments(centred[k], shares[k], work[0], first[k], second[k], len(block))
        total = 0.0
        for mass in masses:
            total += mass
        for k in range(count):
            priors[k] = masses[k] / total
            for a in range(size):
                means[k, a] += first[k, a] / masses[k]
                for b in range(a + 1):
                    value = (second[k, a, b] - first[k, a] * first[k, b] / masses[k]) / masses[k]
                    covariances[k, a, b] = covariances[k, b, a] = value + (floors[a] if a == b else 0.0)
        if abs(likelihood - previous) < tolerance * total:
            break
    return likelihood
