"""Node models of rising flexibility for one family: constant, linear, additive with products, and an MLP."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from webbamt.core.analysis.effects.splines import Spline
from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions.prediction import Categorical, Prediction
from webbamt.core.nodes import Encoding, MlpTrainer, TrainingRows, final_model, fit_family

_KNOTS_POWER, _MAX_KNOTS = 0.3, 16
"""A spline has rows^0.3 knots: more than would predict best, since an effect suffers from bias, not noise."""
_ROWS_PER_TERM, _MAX_TERMS = 6, 400
"""A regression with fewer rows is too noisy to earn any weight, and one with more terms is slow."""
_MAX_PRODUCTS = 20
_TERM = Column(name="term", kind="numeric")
_OPTIONS = LearnOptions()

Predictor: TypeAlias = Callable[[Floats], Prediction]


class Learner(NamedTuple):
    fit: Callable[[Bools], Predictor]
    """To these rows of the family. The predictor reads the `design`."""
    design: Callable[[Floats], Floats] = lambda parents: parents
    """[term, row], from `parents[parent, row]`."""


def mean_of(prediction: Prediction) -> Floats:
    """[term, row]: the probability of each state, or a number's mean."""
    return prediction.probabilities.T if isinstance(prediction, Categorical) else prediction.mean()[None]


def learners(family: Table, seed: int) -> Iterator[Learner]:
    yield _regression(family, lambda parents: parents[:0])
    if len(family.schema) == 1:
        return
    yield _mlp(family, seed)
    lines, numbers = line_count(family.schema[1:]), sum(not column.categorical for column in family.schema[1:])
    if lines <= _MAX_TERMS:
        yield _regression(family, _additive(family, 2))
    if (room := min(family.rows // _ROWS_PER_TERM, _MAX_TERMS) - lines) >= 0:
        knots = min(round(family.rows**_KNOTS_POWER), _MAX_KNOTS, 2 + room // max(numbers, 1))
        yield _regression(family, _additive(family, knots), lines)


def line_count(parents: Schema) -> int:
    """The terms of a linear model in these parents."""
    return sum(column.size - 1 if column.size else 1 + (column.absent is not None) for column in parents)


def _mlp(family: Table, seed: int) -> Learner:
    """The parents are encoded once for all folds, which tells a model nothing of the child."""
    encodings = [Encoding.of(parent) for parent in TrainingRows.of(family, seed).empirical[1:]]

    def fit(chosen: Bools) -> Predictor:
        rows, rng = TrainingRows.of(family.take(chosen), seed), np.random.default_rng(seed)
        child, parents = rows.empirical[0], rows.cells[1:]
        trainer = MlpTrainer.start(child, encodings, parents, rows.fitted, rng)
        return final_model(trainer.trained(rows.fitted, rows.held, rng), child, parents, rng).predict

    return Learner(fit)


def _additive(family: Table, knots: int) -> Callable[[Floats], Floats]:
    """First each number and a flag for each state but one, or for "not applicable". Then the curves."""
    columns = family.schema[1:]
    splines = {
        j: Spline.of(cells[cells != column.absent], knots)
        for j, (column, cells) in enumerate(zip(columns, family.cells[1:], strict=True))
        if not column.categorical
    }

    def design(parents: Floats) -> Floats:
        lines, curves = [], []
        for j, (column, cells) in enumerate(zip(columns, parents, strict=True)):
            if column.categorical:
                lines.append(cells == np.arange(1, column.size)[:, None])
                continue
            terms = splines[j](cells)
            if column.absent is not None:
                terms = terms * (cells != column.absent)
                lines.append(cells[None] == column.absent)
            lines.append(terms[:1])
            curves.append(terms[1:])
        return np.vstack([*lines, *curves], dtype=np.float64)

    return design


def _regression(family: Table, design: Callable[[Floats], Floats], factors: int = 0) -> Learner:
    """A logit or a Gaussian without bounds. It may add products of its first so many terms."""
    child = family.schema[0] if family.schema[0].categorical else _TERM
    terms = design(family.cells[1:])
    centres = terms[:factors].mean(axis=1, keepdims=True)

    def fit(chosen: Bools) -> Predictor:
        rows, own = family.select([0]).take(chosen), terms.compress(chosen, axis=1)

        def fitted(terms: Floats) -> Predictor:
            schema, cells = (child, *[_TERM] * len(terms)), np.vstack([rows.cells, terms])
            return fit_family(replace(rows, schema=schema, cells=cells), _OPTIONS).predict

        additive = fitted(own)
        if factors < 2:
            return additive
        first, second = _interactions(own[:factors] - centres, observed(rows) - mean_of(additive(own)))
        if not len(first):
            return additive

        def with_products(terms: Floats) -> Floats:
            return np.vstack([terms, (terms[first] - centres[first]) * (terms[second] - centres[second])])

        model = fitted(with_products(own))
        return lambda terms: model(with_products(terms))

    return Learner(fit, design)


def observed(family: Table) -> Floats:
    """What `mean_of` predicts: a flag for each of the child's states, or its number."""
    child, cells = family.schema[0], family.cells[:1]
    return 1.0 * (cells == np.arange(child.size)[:, None]) if child.categorical else cells


def _interactions(factors: Floats, residuals: Floats) -> tuple[Ints, Ints]:
    """The pairs whose product goes with the residuals, by a score test at the level that suits so many."""
    first, second = np.triu_indices(len(factors), 1)
    squares = factors * factors
    statistics = np.max(
        [(factors * r @ factors.T) ** 2 / (squares * r**2 @ squares.T + 1e-300) for r in residuals], axis=0
    )[first, second]
    best = np.argsort(-statistics)[:_MAX_PRODUCTS]
    best = best[statistics[best] > 2 * math.log(len(first) + 1)]
    return first[best], second[best]
