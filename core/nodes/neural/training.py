"""One network on its way from a linear start, through early stopping and pruning, to its final weights."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.random import Generator

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.distributions.empirical import EmpiricalDistribution
from webbamt.core.distributions.scale import Scale
from webbamt.core.nodes.neural.encoding import Encoding, Layout
from webbamt.core.nodes.neural.matrix import Singles, padded
from webbamt.core.nodes.neural.ridge import regress
from webbamt.core.nodes.neural.sgd import (
    AVERAGE,
    BATCH,
    PRIOR_MEAN,
    WEIGHTS,
    TrainingData,
    descend,
    log_likelihoods,
)

FEW_ROWS = 1000
"""Below this, a network is half the size."""
RATE, PATIENCE = 0.007, 4
DECAY, INPUT_DECAY = 800, 0.3
"""The weight decay times the rows, and the share of it that a typical input bears."""


@dataclass(frozen=True, eq=False)
class MlpTrainer:
    """Weights decay towards `prior_mean`, the linear start. `steps` is how long they have been trained."""

    encodings: tuple[Encoding, ...]
    points: Floats
    scale: Scale | None
    data: TrainingData
    weights: Floats
    prior_mean: Floats
    steps: int = 0

    @classmethod
    def start(
        cls,
        child: EmpiricalDistribution,
        encodings: Sequence[Encoding],
        parents: Floats,
        rows: Ints,
        rng: Generator,
    ) -> Self:
        """The child's frequencies, and for a number a ridge regression, both fitted to `rows`."""
        layout = Layout.of(tuple(encodings))
        inputs = layout.encode(parents)
        numeric = not child.column.categorical
        points = child.points if numeric else np.arange(child.column.size, dtype=np.float64)
        hidden, components = ([32, 32], 9) if len(rows) >= FEW_ROWS else ([16, 16], 5)
        hidden = hidden if encodings else []
        components = numeric * (components if encodings and not child.listed else 1)
        offsets = np.cumsum([inputs.shape[1], *hidden, padded(len(points) + 3 * components)])
        prior_mean = np.zeros((offsets[-2], offsets[-1] - offsets[0]))
        outputs = prior_mean[:, offsets[-2] - offsets[0] :]
        targets = np.zeros((len(inputs), 3), np.float32)
        targets[:, 0] = _point_numbers(points, child.cells) if numeric else child.cells
        counts = np.bincount(targets[rows, 0].astype(np.int64) + 1, minlength=len(points) + 1) + 0.2
        outputs[0, : len(points)] = np.log(counts[1:] / counts.sum())
        scale = None
        if numeric:
            scales = child.scales if encodings else [child.normal_scale]
            scale, slopes, targets[:, 1:] = regress(
                scales, child.cells, inputs, layout.starts, rows[targets[rows, 0] < 0]
            )
            logits, means, spreads = (
                slice(*ends) for ends in pairwise(len(points) + components * np.arange(4))
            )
            outputs[0, logits] = math.log(counts[0] / counts.sum() / components)
            outputs[: len(slopes), means] = slopes[:, None]
            if components > 1:
                outputs[0, means] += np.linspace(-0.8, 0.8, components)
                outputs[0, spreads] = math.log(0.8)
        weights = prior_mean.copy()
        for start, stop in pairwise(offsets[:-1]):
            spread = 0.5 / math.sqrt(len(encodings) + 1 + (start - offsets[0]) / 2)
            weights[:start, start - offsets[0] : stop - offsets[0]] = rng.normal(
                0, spread, (start, stop - start)
            )
        weights[: offsets[0]][~inputs.any(axis=0)] = 0
        data = TrainingData(inputs, targets, offsets, len(points), components)
        return cls(tuple(encodings), points, scale, data, weights, prior_mean)

    def trained(self, rows: Ints, held: Ints, rng: Generator) -> Self:
        """Descend on `rows` until the running mean of the weights stops improving on `held`."""
        if not self.encodings:
            return self
        data, state, basis = self._prepare()
        most = int(10 * len(rows) ** 0.7)
        stride = max(most // 20, 15)
        rates = np.full(stride, RATE)
        best, steps, kept = log_likelihoods(data, state[AVERAGE], held).sum(), 0, state[AVERAGE].copy()
        for done in range(0, most, stride):
            batches = _shuffled(rows, stride, rng)
            descend(data, state, self._decays(state, len(rows)), batches, rates, done, stride / 2)
            score = log_likelihoods(data, state[AVERAGE], held).sum()
            if score > best:
                best, steps, kept = score, done + stride, state[AVERAGE].copy()
            elif done + stride >= steps + PATIENCE * stride:
                break
        return replace(self, weights=_rebased(basis, kept), steps=steps)

    def fine_tuned(self, rng: Generator) -> Self:
        """A last descent on all rows, held-out ones too, at a rate that falls to zero."""
        data, state, basis = self._prepare()
        rows = np.arange(len(data.inputs))
        steps = max(self.steps // 5, 2 * len(rows) // BATCH, 20)
        rates = RATE * np.linspace(1, 0, steps) * np.minimum(np.arange(1, steps + 1) / 10, 1)
        descend(
            data, state, self._decays(state, len(rows)), _shuffled(rows, steps, rng), rates, 0, 0.3 * steps
        )
        if self.encodings:  # errors on the rows that were fitted are too small, so widen the spreads
            first = data.offsets[-2] - data.offsets[0] + data.points + 2 * data.components
            state[AVERAGE, 0, first : first + data.components] += 2 / math.sqrt(len(rows))
        return replace(self, weights=_rebased(basis, state[AVERAGE]))

    def pruned(self, costs: Mapping[int, float], rows: Ints, most: int) -> tuple[Self, list[int]]:
        """Without the parents whose log-likelihood on `rows` is under their `costs`; and the places kept.

        A parent is left out by putting in place of its inputs their regression on the others' inputs.
        Parents go in rising order of gain, and in any case until at most `most` are left.
        """
        inputs, starts = self.data.inputs, Layout.of(self.encodings).starts
        precision = np.linalg.inv(inputs.T @ inputs + (0.1 + 1e-5 * len(inputs)) * np.eye(inputs.shape[1]))
        weights, prior_mean, kept = self.weights, self.prior_mean, list(range(len(self.encodings)))

        def shift(parent: int) -> Floats:
            """The matrix that moves a parent's weights to the other inputs."""
            own = slice(starts[parent], starts[parent + 1])
            return np.asarray(np.linalg.solve(precision[own, own], precision[own]).T)

        def moved(matrix: Floats, parent: int, by: Floats) -> Floats:
            matrix = matrix.copy()
            matrix[: len(by)] -= by @ matrix[starts[parent] : starts[parent + 1]]
            return matrix

        def score(weights: Floats) -> float:
            return float(log_likelihoods(self.data, weights.astype(np.float32), rows).sum())

        best = score(weights)
        alone = {parent: score(moved(weights, parent, shift(parent))) for parent in costs}
        doubtful = [p for p in costs if alone[p] > best - 5 * costs[p] or len(kept) > most]
        for parent in sorted(doubtful, key=alone.__getitem__, reverse=True):
            by = shift(parent)
            fewer = moved(weights, parent, by)
            if (rest := score(fewer)) > best - costs[parent] or len(kept) > most:
                weights, prior_mean, precision = (
                    fewer,
                    moved(prior_mean, parent, by),
                    moved(precision, parent, by),
                )
                best = rest
                kept.remove(parent)
        return replace(self, weights=weights, prior_mean=prior_mean)._only(kept, starts), kept

    def _only(self, parents: list[int], starts: Ints) -> Self:
        used = np.concatenate(
            [np.zeros(1, np.int64), *(np.arange(starts[j], starts[j + 1]) for j in parents)]
        )
        offsets, width = self.data.offsets, padded(len(used))
        inputs = np.zeros((len(self.data.inputs), width), np.float32)
        inputs[:, : len(used)] = self.data.inputs.take(used, axis=1)
        padding = np.zeros((width - len(used), self.weights.shape[1]))
        weights, prior_mean = (
            np.vstack([m[used], padding, m[offsets[0] :]]) for m in (self.weights, self.prior_mean)
        )
        return replace(
            self,
            encodings=tuple(self.encodings[j] for j in parents),
            data=self.data._replace(inputs=inputs, offsets=offsets - offsets[0] + width),
            weights=weights,
            prior_mean=prior_mean,
        )

    def _prepare(self) -> tuple[TrainingData, Singles, Floats]:
        """The problem on centred and partly whitened inputs, an optimiser's state, and their basis."""
        inputs = self.data.inputs
        moments = (inputs.T @ inputs).astype(np.float64) / len(inputs)
        used = np.flatnonzero(moments.diagonal())[1:]
        block, means = np.ix_(used, used), moments[0, used]
        variances, axes = np.linalg.eigh(moments[block] - np.outer(means, means))
        spreads = np.sqrt(np.maximum(variances, 0) + 0.2)
        basis, inverse = np.eye(len(moments)), np.eye(len(moments))
        basis[block], inverse[block] = axes / spreads @ axes.T, axes * spreads @ axes.T
        basis[0, used], inverse[0, used] = -means @ basis[block], means
        state = np.zeros((5, *self.weights.shape), np.float32)
        state[WEIGHTS] = state[AVERAGE] = _rebased(inverse, self.weights)
        state[PRIOR_MEAN] = _rebased(inverse, self.prior_mean)
        return self.data._replace(inputs=inputs @ basis.astype(np.float32)), state, basis

    def _decays(self, state: Singles, rows: int) -> Singles:
        """Each unit's weight decay: that of a fixed prior, and more for inputs that mattered less."""
        inputs = self.data.offsets[0]
        sizes = np.square(state[AVERAGE, 1:inputs] - state[PRIOR_MEAN, 1:inputs]).sum(axis=1)
        typical = sizes.sum() / max(np.count_nonzero(sizes > 1e-6), 1) + 1e-9
        decays = np.ones(len(self.weights), np.float32)
        decays[0], decays[1:inputs] = 0, INPUT_DECAY * np.sqrt(typical / (sizes + 0.02 * typical))
        return np.asarray(np.minimum(decays * DECAY / rows, 30), np.float32)


def _rebased(basis: Floats, weights: Floats | Singles) -> Floats:
    return np.concatenate([basis @ weights[: len(basis)], weights[len(basis) :]])


def _shuffled(rows: Ints, steps: int, rng: Generator) -> Ints:
    """Enough rows for so many steps, each as often as any other."""
    return rng.permuted(np.tile(rows, (-(-steps * BATCH // len(rows)), 1)), axis=1).ravel()


def _point_numbers(points: Floats, cells: Floats) -> Ints:
    """Which of the points each cell is, or -1."""
    return np.asarray((cells[:, None] == points) @ np.arange(1, len(points) + 1) - 1)
