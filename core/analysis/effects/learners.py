"""Node models of rising flexibility for one family: constant, linear, additive, and an MLP."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from webbamt.core.analysis.effects.splines import knot_count
from webbamt.core.analysis.effects.terms import Design, additive, extension, line_count
from webbamt.core.base.arrays import Bools, Floats
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table
from webbamt.core.distributions.prediction import Categorical, Prediction
from webbamt.core.nodes import FEW_ROWS, Encoding, MlpTrainer, TrainingRows, final_model, fit_family

_ROWS_PER_TERM, _MAX_TERMS = 6, 400
"""A regression with fewer rows is too noisy to earn any weight, and one with more terms is slow."""
_TERM = Column(name="term", kind="numeric")

Predictor: TypeAlias = Callable[[Floats], Prediction]


class Learner(NamedTuple):
    fit: Callable[[Bools], Predictor]
    """To these rows of the family. The predictor reads what `design` makes of the parents."""
    design: Design = lambda parents: parents


def mean_of(prediction: Prediction) -> Floats:
    """[term, row]: the probability of each state, or a number's mean."""
    return prediction.probabilities.T if isinstance(prediction, Categorical) else prediction.mean()[None]


def observed(family: Table) -> Floats:
    """What `mean_of` predicts: a flag for each of the child's states, or its number."""
    child, cells = family.schema[0], family.cells[:1]
    return 1.0 * (cells == np.arange(child.size)[:, None]) if child.categorical else cells


def learners(family: Table, seed: int) -> Iterator[Learner]:
    """With few rows an MLP adds only noise to the additive model, and so it does for a single label."""
    columns, parents = family.schema[1:], family.cells[1:]
    lines, numbers = line_count(columns), sum(not column.categorical for column in columns)
    yield _regression(family, lambda parents: parents[:0])
    if 0 < lines <= _MAX_TERMS:
        yield _regression(family, additive(columns, parents, 2))
    if numbers or len(columns) > 1 or lines > _MAX_TERMS:
        if (room := min(family.rows // _ROWS_PER_TERM, _MAX_TERMS) - lines) >= 0:
            knots = min(knot_count(family.rows), 2 + room // max(numbers, 1))
            yield _regression(family, additive(columns, parents, knots), lines)
        if family.rows >= FEW_ROWS or room < 0:
            yield _mlp(family, seed)


def _regression(family: Table, design: Design, lines: int = 0) -> Learner:
    """A logit, or a Gaussian without bounds. It may add products and steps of its first so many terms."""
    child = family.schema[0] if family.schema[0].categorical else _TERM
    all_terms, options = design(family.cells[1:]), LearnOptions()

    def fit(chosen: Bools) -> Predictor:
        rows, terms = family.select([0]).take(chosen), all_terms.compress(chosen, axis=1)

        def fitted(terms: Floats) -> Predictor:
            schema, cells = (child, *[_TERM] * len(terms)), np.vstack([rows.cells, terms])
            return fit_family(replace(rows, schema=schema, cells=cells), options).predict

        plain = fitted(terms)
        if lines and (extended := extension(terms[:lines], observed(rows) - mean_of(plain(terms)))):
            model = fitted(extended(terms))
            return lambda terms: model(extended(terms))
        return plain

    return Learner(fit, design)


def _mlp(family: Table, seed: int) -> Learner:
    """The parents are encoded once for all folds, which tells a model nothing of the child."""
    encodings = [Encoding.of(parent) for parent in TrainingRows.of(family, seed).empirical[1:]]

    def fit(chosen: Bools) -> Predictor:
        rows, rng = TrainingRows.of(family.take(chosen), seed), np.random.default_rng(seed)
        child, parents = rows.empirical[0], rows.cells[1:]
        trainer = MlpTrainer.start(child, encodings, parents, rows.fitted, rng)
        return final_model(trainer.trained(rows.fitted, rows.held, rng), child, parents, rng).predict

    return Learner(fit)
