"""Minibatch gradient descent on an MLP's conditional likelihood."""

import math
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel, vector_kernel
from webbamt.core.base.singles import Singles, index, single
from webbamt.core.nodes.neural.layers import backward, forward
from webbamt.core.nodes.neural.likelihood import activate, differentiate

BATCH = 64
"""Rows in a minibatch: a multiple of the vector width, and small enough to stay in cache."""
WEIGHTS, AVERAGE, PRIOR_MEAN, MOMENTUM, VARIANCE = range(5)
"""The planes of an optimiser's state, each in the shape of the weights."""
_BETA1, _BETA2 = 0.9, 0.99
"""Adam's decay rates. The second is lower than usual, because training takes only hundreds of steps."""
_EPSILON = 0.1
"""Adam's ε, large so that weights with hardly any gradient stay where they are."""


class TrainingData(NamedTuple):
    """`inputs[row, input]`, `targets[row]` as `differentiate` takes them, and the MLP's shape."""

    inputs: Singles
    targets: Singles
    offsets: Ints
    points: int
    components: int


@kernel
def _workspace(data: TrainingData) -> tuple[Singles, Singles, Singles, Singles]:
    outputs = data.points + 3 * data.components
    return (
        np.zeros((BATCH, data.offsets[-1]), np.float32),
        np.zeros((outputs, BATCH), np.float32),
        np.zeros((3, BATCH), np.float32),
        np.zeros((data.components + 2, BATCH), np.float32),
    )


@kernel
def _run_batch(
    data: TrainingData,
    weights: Singles,
    rows: Ints,
    first: int,
    workspace: tuple[Singles, Singles, Singles, Singles],
) -> None:
    """Score BATCH of the `rows` from `first` on, going round to the start if they run out."""
    inputs, offsets = data.inputs, data.offsets
    units, outputs, targets, scratch = workspace
    for i in range(BATCH):
        row = index(rows[first + i if first + i < len(rows) else (first + i) % len(rows)])
        for j in range(inputs.shape[1]):
            units[i, j] = inputs[row, j]
        for j in range(3):
            targets[j, i] = data.targets[row, j]
    forward(units, weights, offsets)
    last = index(offsets[-2])
    for j in range(len(outputs)):
        for i in range(BATCH):
            outputs[j, i] = units[i, last + index(j)]
    activate(outputs, data.points, data.components, scratch)
    differentiate(outputs, targets, data.points, data.components, scratch)


@kernel
def row_log_likelihoods(data: TrainingData, weights: Singles, rows: Ints) -> Floats:
    workspace, out = _workspace(data), np.empty(len(rows))
    for first in range(0, len(rows), BATCH):
        _run_batch(data, weights, rows, first, workspace)
        for i in range(min(BATCH, len(rows) - first)):
            out[first + i] = math.log(workspace[3][0, i])
    return out


@vector_kernel
def _adam(state: Singles, gradient: Singles, decays: Singles, rate: float, step: int, memory: float) -> None:
    """AdamW (Loshchilov and Hutter 2019) with decay towards the prior mean, and Polyak averaging."""
    size = single(rate * math.sqrt(1 - _BETA2**step) / (1 - _BETA1**step))
    fresh = single(1 / memory)
    for i in range(len(gradient)):
        weights, average, prior_mean = state[WEIGHTS, i], state[AVERAGE, i], state[PRIOR_MEAN, i]
        momentum, variance, slopes = state[MOMENTUM, i], state[VARIANCE, i], gradient[i]
        decay = single(rate * decays[i])
        for j in range(len(slopes)):
            slope = slopes[j] + single(1e-12)  # or idle moments become subnormal numbers, which are slow
            momentum[j] += single(1 - _BETA1) * (slope - momentum[j])
            variance[j] += single(1 - _BETA2) * (slope * slope - variance[j])
        for j in range(len(slopes)):
            move = size * momentum[j] / (np.sqrt(variance[j]) + single(_EPSILON))
            weights[j] -= move + decay * (weights[j] - prior_mean[j])
        for j in range(len(slopes)):
            average[j] += fresh * (weights[j] - average[j])


@kernel
def train_steps(
    data: TrainingData, state: Singles, decays: Singles, rows: Ints, rates: Floats, done: int, memory: float
) -> None:
    """One step for each of the `rates`, on consecutive batches of `rows`, after `done` earlier steps."""
    workspace = _workspace(data)
    units, outputs = workspace[0], workspace[1]
    weights, last = state[WEIGHTS], index(data.offsets[-2])
    slopes = np.zeros(units.shape, np.float32)
    gradient = np.zeros(weights.shape, np.float32)
    transposed = np.zeros((weights.shape[1], weights.shape[0]), np.float32)
    for step in range(len(rates)):
        _run_batch(data, weights, rows, step * BATCH, workspace)
        for i in range(BATCH):
            for j in range(len(outputs)):
                slopes[i, last + index(j)] = outputs[j, i]
        backward(units, weights, data.offsets, slopes, transposed, gradient)
        _adam(state, gradient, decays, rates[step], done + step + 1, memory)
