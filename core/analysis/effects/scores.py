"""Doubly robust estimates: an outcome model's answer, corrected by its residuals (Chernozhukov et al. 2018).

Each takes a `family` of complete rows: the outcome, the treatment, then the columns to adjust for.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from webbamt.core.analysis.effects.overlap import Overlap, inverse_weights
from webbamt.core.analysis.effects.question import Estimate
from webbamt.core.analysis.effects.splines import Spline, knot_count
from webbamt.core.analysis.effects.stacking import Stack, assign_folds
from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.data.people import renumbered
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table
from webbamt.core.distributions.prediction import Mixture, Prediction

_TINY = 1e-12
_NODES = 15
"""Of the quadrature over a predicted dose."""
_RARE_DOSE = 0.001
"""A dose is out of a row's reach if it lies in a tail of this probability."""
_EDGE = 0.01
"""Doses in this tail of all are judged as its inner end, since the last ones lie in every row's tail."""
_NEIGHBOURS, _MISFIT = 20, 3.5
"""A curve misses a dose if the mean residual of so many nearest rows is so many standard errors from 0."""


class Scores(NamedTuple):
    """The estimate is Σ weights · values / Σ weights · target. `overlaps` are those of the two treatments."""

    values: Floats
    target: Bools
    weights: Floats
    people: Ints
    overlaps: Sequence[Overlap]
    missed: tuple[float, ...] = ()
    """Those of two doses at which the fitted curve misses the rows."""

    def estimate(self) -> Estimate:
        """With Student's interval, whose degrees of freedom fall if a few people dominate (Satterthwaite)."""
        total = self.weights @ self.target
        estimate = self.weights @ self.values / total
        rows = self.weights * (self.values - estimate * self.target) / total
        influence = np.bincount(renumbered(self.people), rows)
        error = np.linalg.norm(influence)
        freedom = min(2 / np.sum((influence / error) ** 4), len(influence) - 1) if error else 1
        reach = stdtrit(freedom, 0.975) * error
        return Estimate(estimate=estimate, low=estimate - reach, high=estimate + reach)


def label_scores(family: Table, ends: tuple[float, float], target: Bools, seed: int) -> Scores:
    """Augmented inverse probability weighting. The `target` rows are all that have certain treatments.

    Where a group has a gap, the rows that it cannot stand for are trimmed (after Crump et al. 2009).
    """
    treatment = family.cells[1]
    # States are told apart only as far as the question does, however many there are.
    kinds = np.select([treatment == ends[0], treatment == ends[1], target], [0, 1, 2], 3)
    groups = np.unique(kinds, return_inverse=True)[1]
    column = Column(name="group", kind="categorical", states=tuple(map(str, range(groups.max() + 1))))
    schema, cells = (family.schema[0], column, *family.schema[2:]), family.cells.copy()
    cells[1] = groups
    family, folds = replace(family, schema=schema, cells=cells), assign_folds(groups, family.people, seed)
    outcome, propensity = Stack(family, folds, seed), Stack(family.select(range(1, len(schema))), folds, seed)
    in_target = propensity.fitted[np.unique(groups[target])].sum(axis=0)
    weights, overlaps = zip(
        *(
            inverse_weights((in_target + _TINY) / (propensity.fitted[g] + _TINY), target, groups == g)
            for g in (0, 1)
        ),
        strict=True,
    )
    kept = ~np.any([overlap.thin & overlap.gap for overlap in overlaps], axis=0)
    target, residuals, means = target & kept, family.cells[0] - outcome.fitted[-1], []
    for group, own in enumerate(weights):
        scale = (family.weights @ target) / (family.weights @ (own * kept) + _TINY)
        means.append(target * outcome.predict(first=group)[-1] + scale * own * kept * residuals)
    return Scores(means[1] - means[0], target, family.weights, family.people, overlaps)


def number_scores(family: Table, ends: tuple[float, float], seed: int) -> Scores:
    """The outcome's residuals are regressed on those of a spline in the dose (after Robinson 1988).

    The spline has the knots of the outcome's model, so that the interval covers the noise in that curve. Its
    slope may vary with a row's predicted effect, and with its expected dose: otherwise a slope that differs
    between rows would pass for a curve.
    """
    doses, everyone = family.cells[1], np.ones(family.rows, bool)
    folds, spline = (
        assign_folds(np.zeros(family.rows), family.people, seed),
        Spline.of(doses, knot_count(family.rows)),
    )
    terms = spline(doses)
    unit = terms.std(axis=1, keepdims=True)
    inner = np.clip(ends, *np.quantile(doses, [_EDGE, 1 - _EDGE]))

    def expected_terms(prediction: Prediction) -> Floats:
        assert isinstance(prediction, Mixture)
        return np.asarray(_expectation(prediction, spline) / unit)

    def out_of_reach(prediction: Prediction) -> Floats:
        """The models vote, since a mean of their tails would be that of the widest."""
        assert isinstance(prediction, Mixture)
        tails = [[prediction.log_between(-np.inf, end), prediction.log_between(end, np.inf)] for end in inner]
        return np.asarray(np.min(tails, axis=1) < np.log(_RARE_DOSE), np.float64)

    outcome = Stack(family, folds, seed)
    dose = Stack(family.select(range(1, len(family.schema))), folds, seed, expected_terms, terms / unit)
    effects = outcome.predict(first=ends[1])[-1] - outcome.predict(first=ends[0])[-1]
    surprises = terms / unit - dose.fitted
    contrast = np.diff(spline(np.array(ends)) / unit)[:, 0]
    shares = family.weights / family.total
    if len(family.schema) > 2:
        modifiers = np.array([dose.fitted[0], (effects - effects[0]) / (effects.std() or 1)])
        modifiers -= (modifiers @ shares)[:, None]
        surprises, contrast = np.vstack([surprises, surprises[0] * modifiers]), np.append(contrast, [0, 0])
    inverse = np.linalg.pinv(surprises * shares @ surprises.T, 1e-10, hermitian=True)
    residuals = family.cells[0] - outcome.fitted[-1]
    slopes = inverse @ (surprises * shares @ residuals)
    residuals -= slopes @ surprises
    values = effects + contrast @ slopes + contrast @ inverse @ surprises * residuals
    # A Gaussian model understates a skewed dose's tail, so the surprises that occur must agree with it.
    needed = spline(inner)[0, :, None] / unit[0] - dose.fitted[0]
    low, high = np.quantile(surprises[0], [_RARE_DOSE, 1 - _RARE_DOSE])
    beyond = (dose.predict(out_of_reach) > 0.5) & ((needed < low) | (needed > high))
    overlaps = [Overlap(everyone, ~thin, thin) for thin in beyond]
    missed = tuple(end for end in ends if _misses(residuals, np.abs(doses - end)))
    return Scores(values, everyone, family.weights, family.people, overlaps, missed)


def _misses(residuals: Floats, distances: Floats) -> bool:
    near = residuals[distances <= np.partition(distances, _NEIGHBOURS)[_NEIGHBOURS]]
    return bool(abs(near.sum()) > _MISFIT * max(near.std(), residuals.std()) * np.sqrt(len(near)))


def _expectation(prediction: Mixture, spline: Spline) -> Floats:
    """[term, row]: by Gauss–Hermite quadrature over the normal scores of the quantiles."""
    scores, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    quantiles = np.array([prediction.quantile(level) for level in ndtr(scores)])
    return np.asarray(np.tensordot(spline(quantiles), weights / weights.sum(), (1, 0)))
