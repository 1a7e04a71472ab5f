"""A count given its parents: negative binomial regression with a log link, whose limit is Poisson's."""

import math

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.distributions import normal
from webbamt.core.structure.flexible.design import Design, Fit
from webbamt.core.structure.flexible.location_scale import residuals_of
from webbamt.core.structure.flexible.regression import regress
from webbamt.core.structure.flexible.responses import Ties

_STEPS = 6
"""Of Fisher scoring. Each moves a log mean by at most 1, so that none overflows."""
_LEAST_DISPERSION = 1e-6


def fit_count(counts: Floats, ties: Ties, design: Design) -> Fit:
    """The variance is mean + dispersion · mean². Residuals are randomised quantiles (Dunn and Smyth 1996)."""
    from scipy.special import betainc, gammaln

    means, priors = np.full(len(counts), counts.mean()), np.full(len(design.costs), 0.3)
    for _ in range(_STEPS):
        weights = means / (1 + _dispersion(counts, means) * means)
        working = np.log(means) + (counts - means) / means
        centred = design.matrix - (design.matrix @ weights / weights.sum())[:, None]
        weighted = centred * weights
        regression = regress(weighted @ centred.T, (weighted @ working)[None], design.blocks, priors, 2, 0)
        fitted = np.average(working, weights=weights) + regression.coefficients[0] @ centred
        means, priors = means * np.exp((fitted - np.log(means)).clip(-1, 1)), regression.priors
    size = 1 / _dispersion(counts, means)
    failure = means / (size + means)
    logs = gammaln(counts + size) - gammaln(counts + 1) - math.lgamma(size)
    logs += size * np.log1p(-failure) + counts * np.log(failure)
    levels = 1 - betainc(counts + 1, size, failure) - ties.places * np.exp(logs)
    errors, gains = normal.quantiles(levels.clip(1e-9, 1 - 1e-9)), logs - ties.log_shares
    overfit = (len(np.unique(counts)) - 1) / 2  # by which the observed shares beat the true ones
    evidence = float(gains.sum()) + overfit - design.penalty(regression)
    return Fit(evidence, gains, residuals_of(errors), regression)


def _dispersion(counts: Floats, means: Floats) -> float:
    """By the method of moments."""
    return max(float(np.sum((counts - means) ** 2 - counts) / (means @ means)), _LEAST_DISPERSION)
