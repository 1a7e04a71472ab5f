"""`experts` and `neural`: an MLP that predicts a Gaussian mixture, or the probabilities of states."""

from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np

from webbamt.core.base.arrays import Floats, Ints, StoredFloats
from webbamt.core.base.compute import kernel
from webbamt.core.base.errors import require
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.singles import Singles, index
from webbamt.core.data.schema import Column, Schema
from webbamt.core.data.table import Table
from webbamt.core.distributions.empirical import EmpiricalDistribution
from webbamt.core.distributions.prediction import Categorical, Mixture
from webbamt.core.distributions.scale import Scale
from webbamt.core.nodes.base import Conditional
from webbamt.core.nodes.neural.calibration import calibrated
from webbamt.core.nodes.neural.encoding import LARGEST, Encoding, Layout, encode
from webbamt.core.nodes.neural.layers import forward
from webbamt.core.nodes.neural.likelihood import activate
from webbamt.core.nodes.neural.matrix import LANES, ROWS, padded
from webbamt.core.nodes.neural.training import MlpTrainer
from webbamt.core.nodes.training_rows import TrainingRows

_BLOCK = 64
"""Rows whose units stay in the processor's cache."""
_MAX_LAYERS, _MAX_UNITS, _MAX_PARTS = 3, 256, 128
"""Limits for a model file, above anything that training makes, which bound a prediction's memory."""
_DECIMALS = 5
"""Of a stored weight. More would be training noise, and enlarge the model file."""
_CALIBRATION_COST = 0.01
"""The log-likelihood per row that may be lost for a marginal distribution closer to the column's."""


class _Mlp(Conditional):
    """`layers[i][unit, own unit]` holds the weights into a layer from the inputs and all earlier layers."""

    encodings: tuple[Encoding, ...]
    layers: tuple[StoredFloats, ...]

    @classmethod
    def fit(cls, family: Table, options: LearnOptions) -> Self:
        rows = TrainingRows.of(family, options.seed, min_count=options.min_count)
        child, *parents = rows.empirical
        rng = np.random.default_rng(options.seed)
        start = MlpTrainer.start(child, [Encoding.of(p) for p in parents], rows.cells[1:], rows.fitted, rng)
        model = final_model(start.trained(rows.fitted, rows.held, rng), child, rows.cells[1:], rng)
        assert isinstance(model, cls)
        return model

    @cached_property
    def _packed(self) -> tuple[Layout, Singles, Ints]:
        layout = Layout.of(self.encodings)
        inputs = int(layout.starts[-1])
        offsets = np.cumsum([layout.width, *(padded(layer.shape[1]) for layer in self.layers)])
        weights = np.zeros((offsets[-2], offsets[-1] - offsets[0]), np.float32)
        for layer, start in zip(self.layers, offsets, strict=False):
            columns = slice(start - offsets[0], start - offsets[0] + layer.shape[1])
            weights[:inputs, columns], weights[offsets[0] : start, columns] = layer[:inputs], layer[inputs:]
        return layout, weights, offsets

    @property
    def parameter_count(self) -> int:
        return sum(layer.size for layer in self.layers)

    def _check(self, parents: Schema, outputs: int) -> None:
        require(len(self.encodings) == len(parents), "the number of parents is wrong")
        for encoding, parent in zip(self.encodings, parents, strict=True):
            encoding.check(parent)
        require(1 <= len(self.layers) <= _MAX_LAYERS, f"a neural net has 1 to {_MAX_LAYERS} layers")
        units = 1 + sum(encoding.width for encoding in self.encodings)
        for layer in self.layers:
            require(layer.ndim == 2 and len(layer) == units and layer.size, "a layer has a wrong shape")
            require(np.abs(layer).max() <= LARGEST, "a weight is too large")
            units += layer.shape[1]
        require(all(layer.shape[1] % LANES == 0 for layer in self.layers[:-1]), "a layer has a wrong width")
        require(units - self.layers[-1].shape[1] - len(self.layers[0]) <= _MAX_UNITS, "too many hidden units")
        require(self.layers[-1].shape[1] == outputs, "the neural net has a wrong number of outputs")

    def _size(self) -> str:
        return f"a neural net of {sum(layer.shape[1] for layer in self.layers[:-1])} hidden units"


class Neural(_Mlp):
    """An MLP classifier."""

    name: ClassVar[str] = "neural"

    def predict(self, parents: Floats) -> Categorical:
        points = np.zeros(self.layers[-1].shape[1])
        return Categorical.by_row(_predict(*self._packed, np.ascontiguousarray(parents), points, 0)[0])

    def shifted(self, log_odds: Floats) -> "Neural":
        """With so much added to each state's logit."""
        last = self.layers[-1].copy()
        last[0] += log_odds
        return Neural(encodings=self.encodings, layers=(*self.layers[:-1], last))

    def describe(self, child: Column, parents: Schema) -> dict[str, Any]:
        return {"summary": f"The probabilities of the states come from {self._size()}."}

    def check(self, child: Column, parents: Schema) -> None:
        require(child.categorical, "a neural classifier needs a categorical column")
        self._check(parents, child.size)


class Experts(_Mlp):
    """A mixture density model: masses at `points`, which held `shares` of the rows, and Gaussians."""

    name: ClassVar[str] = "experts"

    points: StoredFloats
    shares: StoredFloats
    components: int
    scale: Scale

    def predict(self, parents: Floats) -> Mixture:
        parts = _predict(*self._packed, np.ascontiguousarray(parents), self.points, self.components)
        return Mixture(*parts, self.scale)

    def describe(self, child: Column, parents: Schema) -> dict[str, Any]:
        masses = [
            {"value": None if value == child.absent else value, "share": share}
            for value, share in zip(self.points.tolist(), self.shares.tolist(), strict=True)
        ]
        summary = (
            f"A mixture of {self.components} Gaussians, on a scale that follows the column's own shape. "
            f"Their weights, means and spreads come from {self._size()}."
        )
        return {"summary": summary if parents else "The column's own smoothed shape.", "point_masses": masses}

    def check(self, child: Column, parents: Schema) -> None:
        require(
            not child.categorical and self.components > 0, "experts need a numeric column and a component"
        )
        require(self.points.ndim == 1 and self.points.shape == self.shares.shape, "each point needs a share")
        require(len(self.points) + self.components <= _MAX_PARTS, "too many points and components")
        self._check(parents, len(self.points) + 3 * self.components)


def final_model(
    trainer: MlpTrainer, child: EmpiricalDistribution, parents: Floats, rng: np.random.Generator
) -> Experts | Neural:
    """The model after fine-tuning on all rows and, for a number, marginal calibration."""
    model = to_model(trainer.fine_tuned(rng))
    if isinstance(model, Neural) or len(model.scale.values) != len(child.normal_scale.values):
        return model
    mixture = model.predict(parents)
    moved = replace(mixture, scale=calibrated(mixture, child.normal_scale.scores))
    before, after = (np.maximum(each.log_probability(child.cells), -1e3).mean() for each in (mixture, moved))
    # Where the parents nearly determine the child, knots that move by more than the noise do harm.
    return model.model_copy(update={"scale": moved.scale}) if after > before - _CALIBRATION_COST else model


def to_model(trainer: MlpTrainer) -> Experts | Neural:
    """The model with the trainer's current weights, less their padding."""
    data, offsets = trainer.data, trainer.data.offsets
    inputs = 1 + sum(encoding.width for encoding in trainer.encodings)
    weights = np.clip(trainer.weights, -LARGEST, LARGEST).round(_DECIMALS)
    layers = [
        weights[np.r_[:inputs, offsets[0] : start], start - offsets[0] : stop - offsets[0]]
        for start, stop in pairwise(offsets)
    ]
    layers[-1] = layers[-1][:, : data.points + 3 * data.components]
    if trainer.scale is None:
        return Neural(encodings=trainer.encodings, layers=tuple(layers))
    counts = np.bincount(data.targets[:, 0].astype(np.int64) + 1, minlength=data.points + 1)
    return Experts(
        encodings=trainer.encodings,
        layers=tuple(layers),
        points=trainer.points,
        shares=counts[1:] / counts.sum(),
        components=data.components,
        scale=trainer.scale,
    )


@kernel
def _predict(
    layout: Layout, weights: Singles, offsets: Ints, parents: Floats, points: Floats, components: int
) -> tuple[Floats, Floats, Floats]:
    """[row, choice]: the probabilities of the points and components and, for a number, means and spreads."""
    rows, choices = parents.shape[1], len(points) + components
    block = min(_BLOCK, (rows + ROWS) // ROWS * ROWS)
    units = np.zeros((block, offsets[-1]), np.float32)
    # Always a whole block wide, so that every row takes the same vector instructions and gets the same bits.
    outputs = np.zeros((choices + 2 * components, _BLOCK), np.float32)
    scratch = np.zeros((2, _BLOCK), np.float32)
    shares = np.empty((rows, choices))
    means, sds = (
        np.empty((rows if components else 0, choices)),
        np.zeros((rows if components else 0, choices)),
    )
    for first in range(0, rows, block):
        encode(layout, parents, first, units, offsets[0])
        forward(units, weights, offsets)
        for j in range(len(outputs)):
            for i in range(block):
                outputs[j, i] = units[i, index(offsets[-2] + j)]
        activate(outputs, len(points), components, scratch)
        for i in range(min(block, rows - first)):
            row, total = index(first + i), 0.0
            for k in range(choices):
                total += outputs[k, i]
            for k in range(choices):
                shares[row, k] = outputs[k, i] / total
            for k in range(len(points) if components else 0):
                means[row, k] = points[k]
            for k in range(components):
                means[row, index(len(points) + k)] = outputs[index(choices + k), i]
                sds[row, index(len(points) + k)] = outputs[index(choices + components + k), i]
    return shares, means, sds
