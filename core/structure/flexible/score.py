"""The flexible score. A fit is dear, so score tests and Wald tests pick the few that are worth making."""

import math
from collections.abc import Collection, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph
from webbamt.core.structure.flexible.design import INTERACTION_COST, Design, interactions
from webbamt.core.structure.flexible.family import fit_family, work
from webbamt.core.structure.flexible.features import Features
from webbamt.core.structure.flexible.location_scale import SPREAD_COST, sharp_evidence
from webbamt.core.structure.flexible.misfit import misfit
from webbamt.core.structure.flexible.regression import block_evidence, invert
from webbamt.core.structure.local import Families, LocalScore, Parents

MAX_CANDIDATES = 40
"""In a wider table, a node considers only so many of the columns, those most associated with it."""
_GROUPS = 64
"""Rows are summed in so many groups, whose scatter gives the standard error of a difference."""
_TRIED = 2
"""Of the additions that tests suggest. If the best few fail, so do the others."""
_OCCAM_ERROR = 0.15
"""The share by which other priors, as reasonable, would change a family's log Occam factor."""
_BIAS, _PROBIT_BIAS = 0.002, 0.007
"""The log-likelihood per row that a model may lose unseen, and that an ordered probit loses on counts."""
_WORK = 12_000
"""For each node: about a hundred fits of an average family, and many times what a sparse graph needs."""
_KEPT_ROWS = 1 << 21
"""Of recent fits, whose residuals the tests read."""


class _Summary(NamedTuple):
    evidence: float
    groups: Floats
    occam: float
    work: int


class FlexibleScore(LocalScore):
    def __init__(self, features: Features, constraints: ArcConstraints) -> None:
        super().__init__(constraints)
        self._features, self._rows = features, features.matrix.shape[1]
        # The log prior odds against an arc grow with the number of pairs that chance can pick from.
        self._arc_cost = 2 + math.log(math.comb(len(features.variables), 2) + 1) / 2
        self._fit = lru_cache(max(_KEPT_ROWS // self._rows, 64))(partial(fit_family, features))
        self._summaries: dict[tuple[int, Parents], _Summary] = {}
        self._misfits: dict[tuple[int, Parents], float] = {}

    def candidates(self) -> Graph:
        associations = np.where(self.constraints.permitted.T, self._features.associations(), -np.inf)
        return tuple(map(tuple, np.argsort(-associations, kind="stable")[:, :MAX_CANDIDATES].tolist()))

    @property
    def exhausted(self) -> bool:
        return sum(summary.work for summary in self._summaries.values()) > _WORK * len(
            self._features.variables
        )

    def value(self, child: int, parents: Parents) -> float:
        return self._summary(child, parents).evidence - self._arc_cost * len(parents)

    def error(self, first: Families, second: Families) -> float:
        """From the scatter of the rows' log-likelihood ratios (Vuong 1989), the priors and the bias."""
        pairs = [(self._summary(n, first[n]), self._summary(n, second[n])) for n in first]
        ratios = np.sum([a.groups - b.groups for a, b in pairs], axis=0)
        priors = (_OCCAM_ERROR * a.occam for a, _ in pairs)
        probit = any(self._features.variables[n].ties and {*second[n]} - {*first[n]} for n in first)
        bias = (_PROBIT_BIAS if probit else _BIAS) * self._rows
        return math.hypot(float(ratios.std(ddof=1)) * math.sqrt(len(ratios)), bias, *priors)

    def misfit(self, child: int, parents: Parents) -> float:
        if (child, parents) not in self._misfits:
            own, *others = (self._features.variables[node] for node in (child, *parents))
            self._misfits[child, parents] = misfit(self._fit(child, parents), own, others)
        return self._misfits[child, parents]

    def handicap(self, child: int, parents: Parents) -> float:
        variable = self._features.variables[child]
        if not variable.responses or variable.beside_heap is not None:
            return variable.roughness
        sharp = sharp_evidence(variable.responses, Design.of(self._features, parents, np.float64))
        return max(variable.roughness, sharp - self._summary(child, parents).evidence)

    def proposals(self, child: int, parents: Parents, others: Parents) -> Iterator[Collection[int]]:
        features, fit, cost = self._features, self._fit(child, parents), self._arc_cost
        number = bool(features.variables[child].responses)
        if not len(fit.residuals):
            yield from ([parent] for parent in parents)
            return
        if others:
            products = np.hstack([fit.residuals @ features.block(o).T for o in others], dtype=np.float64)
            own, places = features.places(parents), features.places(others)
            gains = _score_tests(features.gram, own, places, self._starts(others), products, number)
            yield from ([others[i]] for i in np.argsort(-gains)[:_TRIED] if gains[i] > cost - 1)
        if fit.regression:
            losses = _wald_tests(
                fit.regression.coefficients, fit.regression.covariance, self._starts(parents)
            )
            yield from ([parents[i]] for i in np.argsort(losses) if losses[i] < 2 * cost)
        if others and len(members := (*parents, *others)) > 1:
            # A column may act only together with another, as in y = u · v.
            factors = [features.variables[member].factors for member in members]
            pairs = interactions(factors, fit.residuals[:1] if number else fit.residuals)
            news = ((gain, {members[a], members[b]} - {*parents}) for gain, a, b in pairs)
            yield from [new for gain, new in news if new and gain > INTERACTION_COST + len(new) * cost - 2][
                :_TRIED
            ]

    def _starts(self, variables: Parents) -> Ints:
        return np.append(0, np.diff(self._features.starts)[list(variables)].cumsum())

    def _summary(self, child: int, parents: Parents) -> _Summary:
        if (child, parents) not in self._summaries:
            fit = self._fit(child, parents)
            groups = np.bincount(np.arange(self._rows) % _GROUPS, fit.rows).astype(np.float64)
            occam, done = (
                fit.regression.occam if fit.regression else 0.0,
                work(self._features, child, parents),
            )
            self._summaries[child, parents] = _Summary(fit.evidence, groups, occam, done)
        return self._summaries[child, parents]


@kernel
def _score_tests(
    gram: Floats, own: Ints, places: Ints, starts: Ints, products: Floats, number: bool
) -> Floats:
    """The evidence for each block of `places`, from its `products` with the residuals of a fit to `own`."""
    inner = np.empty((len(own), len(own)))
    for i in range(len(own)):
        for j in range(len(own)):
            inner[i, j] = gram[own[i], own[j]] + (i == j)
    inverse, gains = invert(inner)[0], np.zeros(len(starts) - 1)
    for c in np.flatnonzero(starts[1:] > starts[:-1]):
        block = places[starts[c] : starts[c + 1]]
        covariance, slopes = np.empty((len(block), len(block))), np.empty(len(own))
        for a in range(len(block)):
            for i in range(len(own)):
                slopes[i] = 0
                for j in range(len(own)):
                    slopes[i] += inverse[i, j] * gram[block[a], own[j]]
            for b in range(len(block)):
                covariance[a, b] = gram[block[a], block[b]] + (a == b)
                for i in range(len(own)):
                    covariance[a, b] -= slopes[i] * gram[block[b], own[i]]
        statistics = products[:, starts[c] : starts[c + 1]].copy()
        gains[c] = block_evidence(statistics[: 1 if number else len(statistics)], covariance)
        if number:
            gains[c] += max(block_evidence(statistics[1:], covariance) - SPREAD_COST, 0)
    return gains


@kernel
def _wald_tests(coefficients: Floats, covariance: Floats, starts: Ints) -> Floats:
    """The evidence for each block of coefficients."""
    losses = np.zeros(len(starts) - 1)
    for p in np.flatnonzero(starts[1:] > starts[:-1]):
        own = slice(starts[p], starts[p + 1])
        losses[p] = block_evidence(coefficients[:, own].copy(), covariance[own, own].copy())
    return losses
