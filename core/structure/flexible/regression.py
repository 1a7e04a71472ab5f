"""Bayesian linear regression whose blocks of coefficients each have their own prior variance.

The variances maximise the marginal likelihood (automatic relevance determination; MacKay 1992), so a block
that explains nothing costs next to nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel, vector_kernel

MIN_VARIANCE = 1e-8
"""Of residuals, as a share of the response's, so that an exact relation has a finite likelihood."""
_PRIOR_RANGE = 1e-9, 100.0
"""Of a prior variance. The top keeps the coefficients of separable states finite."""


class Regression(NamedTuple):
    coefficients: Floats
    """[output, feature]."""
    covariance: Floats
    """Of each output's coefficients."""
    priors: Floats
    """Each block's prior variance."""
    freedom: Floats
    """Each block's effective number of parameters, for one output."""
    occam: float
    """The log-likelihood less the log marginal likelihood."""


@vector_kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def invert(matrix: Floats) -> tuple[Floats, float]:
    """The inverse of a positive definite matrix by Cholesky's method, and its log determinant."""
    size, log_determinant = len(matrix), 0.0
    lower, upper, inverse = np.zeros((size, size)), np.zeros((size, size)), np.empty((size, size))
    for i in range(size):
        for j in range(i):
            lower[i, j] = (matrix[i, j] - _dot(lower[i, :j], lower[j, :j])) / lower[j, j]
        pivot = max(matrix[i, i] - _dot(lower[i, :i], lower[i, :i]), 1e-13 * matrix[i, i])
        lower[i, i], log_determinant = math.sqrt(pivot), log_determinant + math.log(pivot)
        for j in range(i + 1):
            upper[j, i] = ((i == j) - _dot(lower[i, j:i], upper[j, j:i])) / lower[i, i]
    for i in range(size):
        for j in range(i + 1):
            inverse[i, j] = inverse[j, i] = _dot(upper[i, i:], upper[j, i:])
    return inverse, log_determinant


@kernel
def regress(
    gram: Floats, products: Floats, blocks: Ints, priors: Floats, steps: int, rows: int
) -> Regression:
    """From XᵀX and `products[output]` = Xᵀy, updating the `priors` so many times.

    The noise has variance 1 or, given the number of `rows` of one standardised output, it is estimated too.
    """
    (outputs, size), priors, noise = products.shape, priors.copy(), 1.0
    coefficients, precision = np.empty((outputs, size)), np.empty((size, size))
    for step in range(steps + 1):
        for i in range(size):
            for j in range(size):
                precision[i, j] = gram[i, j] / noise + (i == j) / priors[blocks[i]]
        covariance, log_determinant = invert(precision)
        squares, freedom, occam = np.zeros(len(priors)), np.zeros(len(priors)), outputs * log_determinant
        for i in range(size):
            prior = priors[blocks[i]]
            for output in range(outputs):
                coefficients[output, i] = _dot(covariance[i], products[output]) / noise
                squares[blocks[i]] += coefficients[output, i] ** 2
                occam += math.log(prior) + coefficients[output, i] ** 2 / prior
            freedom[blocks[i]] += 1 - covariance[i, i] / prior
        if step == steps:
            break
        for block in range(len(priors)):
            estimate = squares[block] / (outputs * max(freedom[block], 1e-12))
            priors[block] = min(max(estimate, _PRIOR_RANGE[0]), _PRIOR_RANGE[1])
        if rows:
            unexplained = float(rows)
            for i in range(size):
                unexplained -= coefficients[0, i] * (2 * products[0, i] - _dot(gram[i], coefficients[0]))
            noise = max(unexplained / max(rows - freedom.sum(), 1.0), MIN_VARIANCE)
    return Regression(coefficients, covariance, priors, freedom, occam / 2)


@kernel
def evidence_of(chi_square: float, freedom: float) -> float:
    """The log Bayes factor for a block with this test statistic, under its best prior variance."""
    return (
        0.5 * (chi_square - freedom - freedom * math.log(chi_square / freedom))
        if chi_square > freedom
        else 0.0
    )


@kernel
def block_evidence(statistics: Floats, covariance: Floats) -> float:
    """The same from `statistics[output, feature]`, for the first feature or for all, if that is more."""
    inverse, whole, first = invert(covariance)[0], 0.0, 0.0
    for output in range(len(statistics)):
        first += statistics[output, 0] ** 2 / covariance[0, 0]
        for i in range(len(inverse)):
            whole += statistics[output, i] * _dot(inverse[i], statistics[output])
    return max(evidence_of(first, len(statistics)), evidence_of(whole, statistics.size))
