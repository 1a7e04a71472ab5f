"""`tree`, `forest` and `boosted`, as regressors or classifiers, with errors measured out of fold."""

from typing import Any, ClassVar, Self

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, StoredFloats
from webbamt.core.base.errors import require
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.plain import Plain
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions.prediction import Categorical, Mixture, Prediction
from webbamt.core.distributions.scale import Scale
from webbamt.core.nodes.base import Conditional
from webbamt.core.nodes.estimators.folds import MAX_FITTED_ROWS, SD_FLOOR, folds, out_of_fold
from webbamt.core.nodes.estimators.growing import grow, settings
from webbamt.core.nodes.estimators.trees import Trees
from webbamt.core.nodes.training_rows import TrainingRows

_MAX_BANDS, _BAND_ROWS = 8, 60
"""The noise is measured in bands of the prediction, with rows enough for an sd within about 10%."""
_SHRINKAGES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.75, 1])
"""The shares among which the out-of-fold likelihood chooses. None is 0, so no state is impossible."""


class ResidualNoise(Plain):
    """Gaussian noise, whose spread is piecewise linear in the predicted value, through (`levels`, `sds`)."""

    levels: StoredFloats
    sds: StoredFloats
    scale: Scale

    @classmethod
    def measure(cls, child: Column, cells: Floats, outputs: Floats) -> Self:
        count = min(max(len(cells) // _BAND_ROWS, 1), _MAX_BANDS)
        bands = np.array_split(np.argsort(outputs[:, 0], kind="stable"), count)
        squares = (cells - outputs[:, 0]) ** 2
        # One row of the overall error keeps a band that happens to fit perfectly from claiming certainty.
        sds = np.sqrt([(squares[band].sum() + squares.mean()) / (len(band) + 1) for band in bands])
        levels = np.maximum.accumulate([outputs[band, 0].mean() for band in bands])
        return cls(levels=levels, sds=np.maximum(sds, SD_FLOOR * (cells.std() or 1.0)), scale=Scale.of(child))

    def around(self, outputs: Floats) -> Prediction:
        return Mixture(np.ones_like(outputs), outputs, np.interp(outputs, self.levels, self.sds), self.scale)

    def check(self, child: Column) -> None:
        require(not child.categorical, "a regressor needs a numeric column")
        require(
            self.levels.ndim == 1 and self.levels.size and self.sds.shape == self.levels.shape,
            "each level needs a spread",
        )
        require(
            (self.sds > 0).all() and (np.diff(self.levels) >= 0).all(),
            "levels must rise, with positive spreads",
        )


class Shrinkage(Plain):
    """The trees' probabilities, with a `share` of the states' overall frequencies mixed in."""

    share: float
    pooled: StoredFloats

    @classmethod
    def measure(cls, child: Column, cells: Floats, outputs: Floats) -> Self:
        states = cells.astype(np.int64)
        pooled = (np.bincount(states, minlength=child.size) + 1 / child.size) / (len(states) + 1)
        blended = np.outer(1 - _SHRINKAGES, outputs[np.arange(len(states)), states]) + np.outer(
            _SHRINKAGES, pooled[states]
        )
        return cls(share=_SHRINKAGES[np.log(blended).sum(axis=1).argmax()], pooled=pooled)

    def around(self, outputs: Floats) -> Prediction:
        blended = (1 - self.share) * outputs + self.share * self.pooled
        return Categorical.by_row(blended / blended.sum(axis=1, keepdims=True))

    def check(self, child: Column) -> None:
        require(child.categorical and self.pooled.shape == (child.size,), "each state needs a frequency")
        require(
            0 < self.share <= 1 and ((self.pooled > 0) & (self.pooled <= 1)).all(), "a share is out of range"
        )


class _Ensemble(Conditional):
    trees: Trees
    error: ResidualNoise | Shrinkage

    @classmethod
    def fit(cls, family: Table, options: LearnOptions) -> Self:
        rows = TrainingRows.of(family, options.seed, MAX_FITTED_ROWS)
        cells, units = (
            (rows.cells, rows.units) if rows.count > 1 else (rows.cells.repeat(2, axis=1), np.arange(2))
        )
        child, parents = family.schema[0], family.schema[1:]
        # More rows than any `min_count` - 1 people have.
        leaf = int(np.sort(np.bincount(rows.people))[::-1][: options.min_count - 1].sum()) + 1

        def trial(setting: dict[str, Any]) -> tuple[float, dict[str, Any], ResidualNoise | Shrinkage]:
            def predict(fold: Bools) -> Floats:
                trees = grow(cls.name, setting, parents, cells[:, ~fold], child.size, options.seed)
                return cls._outputs(trees, cells[1:, fold])

            outputs = out_of_fold(folds(units), predict)
            error = (Shrinkage if child.categorical else ResidualNoise).measure(child, cells[0], outputs)
            return float(error.around(outputs).log_probability(cells[0]).sum()), setting, error

        _, setting, error = max(map(trial, settings(cls.name, len(units), leaf)), key=lambda tried: tried[0])
        return cls(trees=grow(cls.name, setting, parents, cells, child.size, options.seed), error=error)

    @classmethod
    def _outputs(cls, trees: Trees, parents: Floats) -> Floats:
        """[row, 1] with a number's mean, or [row, state] with probabilities."""
        outputs = trees.outputs(parents)
        return np.maximum(outputs, 0) if outputs.shape[1] > 1 else outputs

    def predict(self, parents: Floats) -> Prediction:
        return self.error.around(self._outputs(self.trees, parents))

    @property
    def linear(self) -> bool:
        """True of regression trees that split on categorical parents only."""
        categorical_splits = bool(np.take(self.trees.sizes, self.trees.tested).all())
        return isinstance(self.error, ResidualNoise) and self.error.scale.is_identity and categorical_splits

    def slope(self, place: int, parents: Floats) -> Floats:
        return np.zeros(parents.shape[1])

    @property
    def parameter_count(self) -> int:
        return len(self.trees.tested) + self.trees.leaves.size

    def describe(self, child: Column, parents: Schema) -> dict[str, Any]:
        count, leaves = len(self.trees.roots), len(self.trees.leaves)
        trees = "One tree" if count == 1 else f"{count} trees"
        trees += " with one leaf" if leaves == 1 else f" with {leaves:,} leaves"
        if isinstance(self.error, Shrinkage):
            return {"summary": f"{trees}, blended with {self.error.share:.1%} of the overall frequencies."}
        spreads = " to ".join(
            dict.fromkeys(f"{sd:.3g}" for sd in (self.error.sds.min(), self.error.sds.max()))
        )
        return {"summary": f"{trees}, and Gaussian noise with a standard deviation of {spreads}."}

    def check(self, child: Column, parents: Schema) -> None:
        self.trees.check(parents, child.size or 1)
        self.error.check(child)


class Tree(_Ensemble):
    name: ClassVar[str] = "tree"


class Forest(_Ensemble):
    name: ClassVar[str] = "forest"


class Boosted(_Ensemble):
    name: ClassVar[str] = "boosted"

    @classmethod
    def _outputs(cls, trees: Trees, parents: Floats) -> Floats:
        outputs = trees.outputs(parents)
        if outputs.shape[1] == 1:
            return outputs
        odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))
