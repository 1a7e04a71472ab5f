"""One sparse linear equation in all parents (Zou and Hastie 2005), with Gaussian noise."""

from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints, StoredFloats
from webbamt.core.base.errors import require
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions.prediction import Mixture
from webbamt.core.distributions.scale import Scale
from webbamt.core.nodes.base import Conditional
from webbamt.core.nodes.estimators.folds import (
    FOLDS,
    MAX_FITTED_ROWS,
    SD_FLOOR,
    design,
    features,
    folds,
    out_of_fold,
)
from webbamt.core.nodes.training_rows import TrainingRows

_PENALTIES = {"l1_ratio": [0.2, 0.9], "alphas": 30, "eps": 1e-5}
"""A coarse path from nearly ridge to nearly lasso, down to almost no penalty."""


class ElasticNet(Conditional):
    """`coefficients` has a slope for each numeric parent, and a shift for each state of the others."""

    name: ClassVar[str] = "elastic_net"

    sizes: tuple[int, ...]
    intercept: float
    coefficients: StoredFloats
    sd: float
    scale: Scale

    @classmethod
    def fit(cls, family: Table, options: LearnOptions) -> Self:
        rows, parents = TrainingRows.of(family, options.seed, MAX_FITTED_ROWS), family.schema[1:]
        x, y = design(parents, rows.cells[1:]), rows.cells[0]
        centres, level, unit = x.mean(axis=0), y.mean(), float(y.std()) or 1.0
        spreads = np.where((features(parents)[1] < 0) & (np.ptp(x, axis=0) > 0), x.std(axis=0), 1.0)
        slopes, error = _regress((x - centres) / spreads, (y - level) / unit, folds(rows.units))
        slopes *= unit / spreads
        return cls(
            sizes=tuple(parent.size for parent in parents),
            intercept=level - slopes @ centres,
            coefficients=slopes,
            sd=max(error, SD_FLOOR) * unit,
            scale=Scale.of(family.schema[0]),
        )

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(size or 1 for size in self.sizes)])

    def predict(self, parents: Floats) -> Mixture:
        means = np.full(parents.shape[1], self.intercept)
        for size, start, cells in zip(self.sizes, self._starts, parents, strict=False):
            means += (
                self.coefficients[start + cells.astype(np.int64)]
                if size
                else self.coefficients[start] * cells
            )
        ones = np.ones((len(means), 1))
        return Mixture(ones, means[:, None], ones * self.sd, self.scale)

    @property
    def linear(self) -> bool:
        return self.scale.is_identity

    def slope(self, place: int, parents: Floats) -> Floats:
        return np.full(parents.shape[1], self.coefficients[self._starts[place]])

    @property
    def parameter_count(self) -> int:
        return int(np.count_nonzero(self.coefficients)) + 2

    def describe(self, child: Column, parents: Schema) -> dict[str, Any]:
        terms = [
            term
            for parent in parents
            for term in [f"{parent.name} = {s}" for s in parent.states] or [parent.name]
        ]
        kept = {term: b for term, b in zip(terms, self.coefficients.tolist(), strict=True) if b}
        return {
            "equations": [{"given": {}, "intercept": self.intercept, "coefficients": kept, "sd": self.sd}]
        }

    def check(self, child: Column, parents: Schema) -> None:
        require(not child.categorical, "an elastic net needs a numeric column")
        require(self.sizes == tuple(parent.size for parent in parents), "the parents' sizes are wrong")
        require(self.coefficients.shape == (self._starts[-1],), "coefficients have a wrong shape")
        require(self.sd > 0, "the spread must be positive")


def _regress(x: Floats, y: Floats, fold: Ints) -> tuple[Floats, float]:
    """For standardised columns: slopes under a cross-validated penalty, and their error out of fold."""
    from sklearn import linear_model, model_selection

    if len(y) < 2 * FOLDS or not x.any():
        return np.zeros(x.shape[1]), 1.0
    # The weakest penalties need not converge to be ruled out. `computation` hides the warning.
    # The seed changes no result, but without one each fit draws from NumPy's global generator.
    splits = model_selection.PredefinedSplit(fold)
    search = linear_model.ElasticNetCV(cv=splits, random_state=0, **_PENALTIES).fit(x, y)

    def predict(held: Bools) -> Floats:
        best = linear_model.ElasticNet(alpha=search.alpha_, l1_ratio=search.l1_ratio_, random_state=0)
        return np.asarray(best.fit(x[~held], y[~held]).predict(x[held]))

    errors = y - out_of_fold(fold, predict)
    return np.array(search.coef_), float(np.sqrt(np.mean(errors**2)))
