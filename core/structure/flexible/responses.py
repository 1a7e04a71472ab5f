"""A number as a child: the scales on which it is regressed, with likelihoods that can be compared."""

import math
from typing import NamedTuple, Self

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.data.schema import Column
from webbamt.core.distributions import normal
from webbamt.core.structure.flexible.noise import histogram_evidence, noise_density

_RANKS_COST = 3.0
"""The log prior odds against a scale that is neither the values nor their logarithms."""
_SMOOTHING_LOSS = 0.05
"""The log-likelihood per row that a smooth density loses at sharp edges, which a histogram must not gain."""
_HOPELESS = 1.5
"""A scale on which a smooth density loses more per row, as at a heap, is not tried."""


class Response(NamedTuple):
    """A number on one scale, standardised. `offset` makes a likelihood there relative to the column's own
    density, and `alone` is each row's log density there without parents."""

    values: Floats
    offset: float
    alone: Floats


class Ties(NamedTuple):
    """Each row's interval of normal scores, the log share of the rows in it, and a uniform place within."""

    lower: Floats
    upper: Floats
    log_shares: Floats
    places: Floats

    @classmethod
    def of(cls, counts: Ints, index: Ints, places: Floats) -> Self:
        cuts = np.r_[-np.inf, normal.quantiles(counts.cumsum()[:-1] / len(index)), np.inf]
        return cls(cuts[index], cuts[index + 1], np.log(counts / len(index))[index], places)

    def spread(self, means: Floats, sd: float) -> Response:
        """The scores drawn given a fit, as in stochastic EM for an ordered probit. Spread evenly instead, the
        ties of a count or a censored amount would pass for noise, and count against its true parents."""
        values, alone = _drawn(means, sd, *self)
        alone += math.log(values.std())
        return Response(standardised(values), -float(alone.sum()) - _RANKS_COST, alone)


def standardised(values: Floats) -> Floats:
    centred = values - values.mean(axis=-1, keepdims=True)
    centred /= np.maximum(np.abs(centred).max(axis=-1, keepdims=True), 1e-300)  # or squares may underflow
    return np.asarray(centred / np.maximum(centred.std(axis=-1, keepdims=True), 1e-300))


def responses_of(column: Column, cells: Floats, noise: Floats, heaped: bool) -> tuple[Response, ...]:
    """The scales on which noise may add: the values, their logarithms and, last, the normal scores.

    Equal values are spread out at random, since a density has no ties. Cells that are `heaped` on one value
    have only their scores: on another scale, explaining one other row would narrow the density of all.
    """
    rows = len(cells)
    scores = np.empty(rows)
    scores[np.lexsort((noise, cells))] = standardised(normal.quantiles((np.arange(rows) + 0.5) / rows))
    alone, evidence = noise_density(scores)
    by_rank = Response(scores, -evidence - _RANKS_COST, alone)
    if heaped or (cells == column.absent).any():
        return (by_rank,)
    gaps = np.diff(np.unique(cells))
    values = cells + (gaps.min() if len(gaps) else 1) * (noise - 0.5)
    if cells.min() == 0:  # a rounded zero is then a small amount, which has a logarithm like the others
        values = np.abs(values)
    values /= np.abs(values).max()
    scales = [(values, 0.0)]
    if values.min() > 0:
        scales.append((np.log(values), -float(np.log(values).sum())))
    found = []
    for scaled, log_jacobian in scales:
        z = standardised(scaled)
        alone, evidence = noise_density(z)
        log_jacobian -= rows * math.log(scaled.std())
        found.append((Response(z, log_jacobian, alone), evidence + log_jacobian))
    # The column's own density is the best of these or, if it has heaps or many modes, a histogram.
    best, own = max(found, key=lambda pair: pair[1])
    own = max(own, histogram_evidence(best.values) + best.offset - _SMOOTHING_LOSS * rows)
    kept = (response for response, evidence in found if evidence > own - _HOPELESS * rows)
    return (*(response._replace(offset=response.offset - own) for response in kept), by_rank)


@kernel
def _drawn(
    means: Floats, sd: float, lower: Floats, upper: Floats, log_shares: Floats, places: Floats
) -> tuple[Floats, Floats]:
    """Truncated normal draws, and the log of their density times their interval's share."""
    values, logs = np.empty(len(means)), np.empty(len(means))
    for i in range(len(means)):
        a, b = (lower[i] - means[i]) / sd, (upper[i] - means[i]) / sd
        z = normal.quantile_between(a, b, places[i])
        values[i] = means[i] + sd * z
        logs[i] = normal.log_pdf(z) - math.log(sd) - normal.log_mass(a, b) + log_shares[i]
    return values, logs
