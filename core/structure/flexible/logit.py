"""A label given its parents: a multinomial logit, with Laplace's approximation of its marginal likelihood.

The Hessian is taken as the Kronecker product of one across the states and one across the features, so that
one small inverse serves all states. Conjugate gradients make up for the difference.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import vector_kernel
from webbamt.core.base.singles import Singles, exp, single
from webbamt.core.structure.flexible.design import Design, Fit
from webbamt.core.structure.flexible.regression import Regression, regress

MAX_CLASSES = 12
"""A child's rarer states are pooled."""
_HESSIANS, _STEPS = 6, 3
"""At most so many Hessians, each with so many steps. Only separable states need them all."""
_CONVERGED = 1.0
"""A gain in log-likelihood that is not worth another Hessian."""
_DETERMINED = 0.02
"""A contrast with less of its variance left is all but determined. Magnified, its residuals would mislead."""


class _Child(NamedTuple):
    """`axes[state, contrast]` are coordinates in which the Fisher information without parents is 1."""

    states: Ints
    shares: Floats
    axes: Floats


class _Point(NamedTuple):
    """[state, row] `logits`; indicators less probabilities; and each row's relative Fisher information."""

    logits: Singles
    errors: Singles
    weights: Singles


def fit_label(classes: Floats, design: Design) -> Fit:
    """`classes` number the states, the commonest first."""
    target = _child(classes)
    fit = _fit(target, design, None)
    wider = design.interacting([[block] for block in design.factors], fit.residuals)
    return max(fit, _fit(target, wider, fit.regression), key=lambda each: each.evidence) if wider else fit


def _child(classes: Floats) -> _Child:
    states = np.minimum(classes, MAX_CLASSES - 1).astype(np.int64)
    shares = np.bincount(states) / len(states)
    return _Child(states, shares, _axes(tuple(shares)))


@lru_cache(1024)
def _axes(shares: tuple[float, ...]) -> Floats:
    """Each state against those before it."""
    before, ranks = np.cumsum(shares)[:-1], np.arange(len(shares))[:, None]
    contrasts = (ranks < ranks.T[:, 1:]) / before - (ranks == ranks.T[:, 1:]) / np.array(shares[1:])
    return np.asarray(contrasts / np.sqrt(np.array(shares) @ contrasts**2))


def _fit(child: _Child, design: Design, start: Regression | None) -> Fit:
    """The intercepts are the last feature and block. `start` is a fit to the first features."""
    (states, shares, axes), size = child, len(design.matrix)
    matrix = np.vstack([design.matrix, np.ones(len(states))], dtype=np.float32)
    blocks, priors = np.append(design.blocks, len(design.costs)), np.ones(len(design.costs) + 1)
    coefficients, gram = np.zeros((len(shares) - 1, size + 1)), np.zeros((size + 1, size + 1))
    gram[:size, :size], gram[size, size] = design.gram, len(states)
    if start:
        coefficients[:, np.r_[: len(start.covariance) - 1, size]] = start.coefficients
        priors[: len(start.priors) - 1] = start.priors[:-1]
    logits = (axes @ coefficients).astype(np.float32) @ matrix + np.log(shares, dtype=np.float32)[:, None]
    point = _Point(logits, np.empty_like(logits), np.empty(len(states), np.float32))
    likelihood, regression = _evaluate(child, point), None
    gradient = axes.T @ (point.errors @ matrix.T)
    for turn in range(bool(start), _HESSIANS if coefficients[:, :size].size else 0):
        if turn:
            # In single precision, many equal rows round alike, and the sum may not be positive definite.
            weighted = np.multiply(matrix, np.sqrt(point.weights), dtype=np.float64)
            gram = weighted @ weighted.T
        priors[-1] = 1
        regression = regress(gram, gradient + coefficients @ gram, blocks, priors, 2, 0)
        priors, before = regression.priors, likelihood
        precisions, direction, decrement = 1 / priors[blocks], 0 * coefficients, 1.0
        for _ in range(_STEPS if len(shares) > 2 else 1):
            slope = gradient - coefficients * precisions
            step = slope @ regression.covariance
            decrement, previous = float(np.vdot(slope, step)), decrement
            if decrement < _CONVERGED / 10:
                break
            direction = step + decrement / previous * direction
            change, pulled = (axes @ direction).astype(np.float32) @ matrix, direction * precisions
            pull, stiffness = float(np.vdot(coefficients, pulled)), float(np.vdot(direction, pulled))
            length, likelihood = _line_search(child, point, change, likelihood, pull, stiffness)
            coefficients += length * direction
            gradient = axes.T @ (point.errors @ matrix.T)
        if turn and abs(likelihood - before) < _CONVERGED:
            break
    residuals = axes.T.astype(np.float32) @ point.errors
    residuals /= np.sqrt(np.square(residuals).mean(axis=1, keepdims=True).clip(_DETERMINED))
    gains = np.log(np.maximum(1 - point.errors[states, np.arange(len(states))], 1e-7) / shares[states])
    if regression is None:
        return Fit(0.0, 0 * gains, residuals, None)
    # The prior is taken at the coefficients reached, not at those that the quadratic model foresaw.
    occam = regression.occam + float(np.sum((coefficients**2 - regression.coefficients**2) * precisions)) / 2
    regression = regression._replace(coefficients=coefficients, occam=occam)
    return Fit(float(gains.sum()) - design.penalty(regression), gains, residuals, regression)


@vector_kernel
def _evaluate(child: _Child, point: _Point) -> float:
    """The log-likelihood at the point's logits. Writes its errors and weights."""
    (logits, errors, weights), (count, rows) = point, point.logits.shape
    peaks, totals = logits[0].copy(), np.zeros(rows, np.float32)
    for k in range(1, count):
        for i in range(rows):
            peaks[i] = max(peaks[i], logits[k, i])
    for k in range(count):
        for i in range(rows):
            errors[k, i] = exp(max(logits[k, i] - peaks[i], single(-25)))
            totals[i] += errors[k, i]
    weights[:] = 0
    for k in range(count):
        scale = single(1 / (child.shares[k] * max(count - 1, 1)))
        for i in range(rows):
            probability = errors[k, i] / totals[i]
            weights[i] += probability * (single(1) - probability) * scale
            errors[k, i] = -probability
    likelihood, product = 0.0, 1.0
    for i in range(rows):
        errors[child.states[i], i] += 1
        likelihood, product = likelihood + (logits[child.states[i], i] - peaks[i]), product * totals[i]
        if product > 1e200:  # one logarithm serves many rows
            likelihood, product = likelihood - math.log(product), 1.0
    return likelihood - math.log(product)


@vector_kernel
def _line_search(
    child: _Child, point: _Point, change: Singles, likelihood: float, pull: float, stiffness: float
) -> tuple[float, float]:
    """Move the logits by Newton's step along `change`, or less if that loses. Returns the step's length and
    the log-likelihood. `pull` and `stiffness` are the derivatives of minus the log prior along the line."""
    (logits, errors, _), (count, rows) = point, change.shape
    slope, curvature, means = -pull, stiffness, np.zeros(rows, np.float32)
    for k in range(count):
        first, second = single(0), single(0)
        for i in range(rows):
            part = (single(child.states[i] == k) - errors[k, i]) * change[k, i]
            means[i] += part
            first += errors[k, i] * change[k, i]
            second += part * change[k, i]
        slope, curvature = slope + float(first), curvature + float(second)
    for i in range(rows):
        curvature -= means[i] * means[i]
    length, reached = slope / max(curvature, stiffness), 0.0
    for _ in range(8):
        move = single(length - reached)
        for k in range(count):
            for i in range(rows):
                logits[k, i] += move * change[k, i]
        value, reached = _evaluate(child, point), length
        if value - length * (pull + length * stiffness / 2) > likelihood - 0.01:
            break
        length /= 3
    return reached, value
