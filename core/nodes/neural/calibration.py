"""Marginal calibration: move a scale's knots so that the mean prediction matches the column's CDF."""

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import vector_kernel
from webbamt.core.base.singles import Singles, single
from webbamt.core.distributions import normal
from webbamt.core.distributions.prediction import Mixture
from webbamt.core.distributions.scale import Scale
from webbamt.core.distributions.smoothed_cdf import prune_knots
from webbamt.core.nodes.neural.likelihood import tail

_GRID = 256
"""The most knots at which the two CDFs are compared, which bounds the time."""
_REACH = 4.5
"""The score at which the correction ends, just beyond those of the clipped CDF."""
_MIN_GAIN_ROWS = 500
"""A correction must add this over the number of rows to the log-likelihood: small tables overfit it."""


def calibrated(mixture: Mixture, normal_scores: Floats) -> Scale:
    """Give each knot the score G⁻¹(Φ(its normal score)), where G is the rows' mean distribution function.

    Only differences too large for chance are corrected: the others would roughen a tight relation.
    """
    scale, smooth = mixture.scale, mixture.sds > 0
    weights, means, sds = (
        part[smooth].astype(np.float32) for part in (mixture.weights, mixture.means, mixture.sds)
    )
    knots = np.unique(np.linspace(1, len(normal_scores) - 2, _GRID).round().astype(np.int64))
    grid, wanted = scale.scores[knots], normal_scores[knots]
    reached = normal.quantiles(np.clip(_mean_cdf(weights, means, sds, grid), 1e-5, 1 - 1e-5))
    reached = np.maximum.accumulate(reached) + 1e-6 * wanted
    reached, wanted = (np.concatenate([[-_REACH], part, [_REACH]]) for part in (reached, wanted))
    grid = np.concatenate([[min(scale.scores[0], grid[0] - 1)], grid, [max(scale.scores[-1], grid[-1] + 1)]])
    rows = float(weights.sum())
    kept = prune_knots(reached, wanted, np.diff(normal.cdfs(wanted)) * rows, _MIN_GAIN_ROWS / rows)
    moved = np.interp(np.interp(reached, reached[kept], wanted[kept]), reached, grid)
    scores = np.interp(scale.scores, grid, moved)
    return scale.with_scores(0.999 * scores + 0.001 * scale.scores)


@vector_kernel
def _mean_cdf(weights: Singles, means: Singles, sds: Singles, grid: Floats) -> Floats:
    out, whole = np.empty(len(grid)), 0.0
    for i in range(len(weights)):
        whole += weights[i]
    for g in range(len(grid)):
        total, x = 0.0, single(grid[g])
        for i in range(len(weights)):
            beyond = tail((x - means[i]) / sds[i])[1]
            total += weights[i] * (beyond if x < means[i] else single(1) - beyond)
        out[g] = total / whole
    return out
