"""A number given its parents: y = mean(x) + spread(x) · noise, on the likeliest of its scales."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.singles import Singles
from webbamt.core.structure.flexible.design import Design, Fit
from webbamt.core.structure.flexible.noise import histogram_evidence, noise_density
from webbamt.core.structure.flexible.regression import MIN_VARIANCE, Regression, regress
from webbamt.core.structure.flexible.responses import Response, Ties

SPREAD_COST = 2.0
"""The log prior odds against a parent's effect on the spread."""
_WIDEST = 6.0
"""Caps an error's size in standard deviations, and a log spread, so that one row cannot steer the fit."""
_SCALES = 2
"""The likeliest under an additive mean, which go on to interactions and a spread. The third seldom wins."""
_EM_STEPS = 3
"""Of the ordered probit. Enough where half of the values are equal."""


class _Mean(NamedTuple):
    """`evidence` is that with Gaussian noise, but for a constant. `errors` are in units of `sd`."""

    response: Response
    evidence: float
    errors: Floats
    sd: float
    regression: Regression


def fit_number(responses: Sequence[Response], ties: Ties | None, design: Design) -> Fit:
    means = [_mean(response, design) for response in responses]
    if ties and design.factors:
        for _ in range(_EM_STEPS):
            last = means[-1]
            fitted = last.response.values - last.sd * last.errors
            means[-1] = _mean(ties.spread(fitted, last.sd), design)
    means.sort(key=lambda mean: -mean.evidence - noise_density(mean.errors)[1])
    fits = (_with_noise(_with_interactions(mean, design), design) for mean in means[:_SCALES])
    return max(fits, key=lambda fit: fit.evidence)


def sharp_evidence(responses: Sequence[Response], design: Design) -> float:
    """That of additive noise with a histogram for its density, which can follow sharp modes."""
    means = (_mean(response, design) for response in responses[:-1])
    return max((mean.evidence + histogram_evidence(mean.errors) for mean in means), default=-math.inf)


def _mean(response: Response, design: Design) -> _Mean:
    y, priors = response.values, np.full(len(design.costs), 0.3)
    regression = regress(design.gram, (design.matrix @ y)[None], design.blocks, priors, 7, len(y))
    errors = y - regression.coefficients[0] @ design.matrix
    sd = math.sqrt(max(errors @ errors / len(y), MIN_VARIANCE))
    evidence = response.offset - len(y) * math.log(sd) - design.penalty(regression)
    return _Mean(response, evidence, errors / sd, sd, regression)


def _with_interactions(mean: _Mean, design: Design) -> _Mean:
    """A parent may interact through its own values, or through what it adds to the mean."""
    if len(design.factors) < 2:
        return mean
    own = design.blocks // 2 == np.arange(len(design.factors))[:, None]
    terms = (own * mean.regression.coefficients) @ design.matrix
    terms /= np.sqrt(np.einsum("ji,ji->j", terms, terms) / terms.shape[1])[:, None] + 1e-300
    factors = list(zip(design.factors, terms.clip(-3, 3)[:, None], strict=True))
    wider = design.interacting(factors, mean.errors[None].astype(np.float32))
    return max(mean, _mean(mean.response, wider), key=lambda each: each.evidence) if wider else mean


def _with_noise(mean: _Mean, design: Design) -> Fit:
    z = mean.errors
    logs, evidence = noise_density(z)
    if len(design.matrix) and (spread := _log_spreads(z, design)):
        log_sds, penalty = spread
        scaled = z * np.exp(-log_sds)
        scaled -= scaled.mean()
        size = math.sqrt(scaled @ scaled / len(z))
        log_sds += math.log(size)
        varied, rival = noise_density(scaled / size)
        if (rival := rival - float(log_sds.sum()) - penalty) > evidence:
            z, logs, evidence = scaled / size, varied - log_sds, rival
    rows = logs - mean.response.alone - math.log(mean.sd)
    return Fit(mean.evidence + evidence, rows, residuals_of(z), mean.regression)


def residuals_of(errors: Floats) -> Singles:
    """Standardised errors, and their sizes."""
    sizes = np.minimum(np.abs(errors), _WIDEST)
    sizes -= sizes.mean()
    return np.array([errors, sizes / math.sqrt(sizes @ sizes / len(errors) + 1e-12)], np.float32)


def _log_spreads(errors: Floats, design: Design) -> tuple[Floats, float] | None:
    """A gamma regression of the errors' sizes by Fisher scoring, and its penalty; None if it is idle."""
    sizes, log_sds, priors = np.abs(errors) + 1e-9, np.zeros(len(errors)), np.full(len(design.costs), 0.01)
    for _ in range(4):
        ratios = sizes * np.exp(-log_sds)
        ratios *= len(ratios) / ratios.sum()
        dispersion = ratios @ ratios / len(ratios) - 1 + 1e-6
        products = design.matrix @ (log_sds + np.minimum(ratios, _WIDEST)) / dispersion
        regression = regress(design.gram / dispersion, products[None], design.blocks, priors, 4, 0)
        penalty, priors = design.penalty(regression, SPREAD_COST), regression.priors
        if regression.coefficients[0] @ products < penalty:  # about twice the gain
            return None
        log_sds, before = (regression.coefficients[0] @ design.matrix).clip(-_WIDEST, _WIDEST), log_sds
        if np.abs(log_sds - before).mean() < 0.03:
            break
    return log_sds, penalty
