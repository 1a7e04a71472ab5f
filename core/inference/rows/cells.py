"""Predictions, fillings and likelihoods for `cells[column, row]`, where NaN is an unknown cell."""

from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.progress import Progress, silent
from webbamt.core.distributions.prediction import Mixture
from webbamt.core.distributions.scale import Scale
from webbamt.core.inference.prior import cells_at
from webbamt.core.inference.rows.batches import (
    EFFORT,
    applicable_mean,
    batch_of,
    each_span,
    solve,
    state_shares,
)
from webbamt.core.inference.sampled.formulas import formulas
from webbamt.core.inference.sampled.patch import Batch, Cloud
from webbamt.core.inference.sampled.posterior import infer
from webbamt.core.network import Network

INTERVAL = (0.05, 0.95)
_CLASH = 15.0
"""A loss of log probability which shows that cells, each the best alone, do not go together."""


class StateForecast(NamedTuple):
    """In an `impossible` row, the forecast rests on as much of the row as can hold."""

    probabilities: Floats
    impossible: Bools


class NumberForecast(NamedTuple):
    """The mean and a 90% interval, given that a value applies; NaN where none can."""

    mean: Floats
    low: Floats
    high: Floats
    not_applicable: Floats
    impossible: Bools


def predict_cells(
    network: Network, cells: Floats, target: int, progress: Progress = silent
) -> StateForecast | NumberForecast:
    """The target's posterior in each row, given all the other cells. Its own cells are ignored."""
    column, rows = network.schema[target], cells.shape[1]
    results, impossible = np.empty((rows, column.size or 4)), np.empty(rows, bool)

    def work(span: slice) -> None:
        known, out = cells[:, span].copy(), results[span]
        known[target] = np.nan
        batch = batch_of(network, known, np.arange(len(known)) == target)
        labels, only = batch.groups.labels[target], np.zeros(len(batch.groups.rows), bool)
        only[labels] = True
        if not column.categorical:
            alone = np.flatnonzero((batch.groups.labels == labels).sum(axis=0) == 1)
            only[labels[alone]] = False
            out[alone] = _unaffected(batch, target, alone)

        def write(cloud: Cloud) -> None:
            values = cloud.values[cloud.patch.nodes == target]
            if column.categorical:
                out[cloud.patch.rows] = state_shares(values, cloud.weights, column.size)
            else:
                out[cloud.patch.rows] = _summaries(values, cloud.weights, column.absent)

        summed, log_likelihoods, _ = solve(batch, write, only)
        if len(summed.rows):
            out[summed.rows] = summed.probabilities(target)
        impossible[span] = log_likelihoods == -np.inf

    each_span(network, rows, work, progress, "Predicting")
    if column.categorical:
        return StateForecast(results, impossible)
    mean, low, high, not_applicable = results.T.copy()
    return NumberForecast(mean, low, high, not_applicable, impossible)


def impute_cells(network: Network, cells: Floats, progress: Progress = silent) -> tuple[Floats, Bools]:
    """Every unknown cell at its likeliest state or rounded mean, and which rows are impossible."""
    filled, impossible = cells.copy(), np.empty(cells.shape[1], bool)

    def work(span: slice) -> None:
        batch, out = batch_of(network, cells[:, span], np.ones(len(cells), bool)), filled[:, span]

        def write(cloud: Cloud) -> None:
            patch = cloud.patch
            out[patch.nodes, patch.rows[patch.owners]] = _reconciled(cloud, _best_guesses(cloud))

        summed, log_likelihoods, _ = solve(batch, write)
        if len(summed.rows):
            modes = np.array(
                [summed.probabilities(node).argmax(axis=1) for node in range(len(cells))], np.float64
            )
            out[:, summed.rows] = modes
            clashing = summed.rows[network.log_probabilities(modes).sum(axis=0) == -np.inf]
            infer(batch, EFFORT, write, np.isin(batch.groups.rows, clashing))
        impossible[span] = log_likelihoods == -np.inf

    each_span(network, cells.shape[1], work, progress, "Filling blanks")
    return filled, impossible


def log_likelihoods(network: Network, cells: Floats, progress: Progress = silent) -> Floats:
    """The log probability of each row's observed cells, with its blanks summed out."""
    totals = np.empty(cells.shape[1])

    def work(span: slice) -> None:
        totals[span] = solve(batch_of(network, cells[:, span], np.zeros(len(cells), bool))).log_likelihoods

    each_span(network, cells.shape[1], work, progress, "Scoring rows")
    return totals


def _unaffected(batch: Batch, node: int, rows: Ints) -> Floats:
    """With its parents observed and no descendant, a node's posterior is its own prediction."""
    network = batch.network
    prediction = network.conditionals[node].predict(cells_at(batch.cells, network.graph[node], rows))
    assert isinstance(prediction, Mixture)
    absent = np.where(
        (prediction.sds == 0) & (prediction.means == prediction.scale.absent), prediction.weights, 0
    )
    return np.column_stack([prediction.mean(), *map(prediction.quantile, INTERVAL), absent.sum(axis=1)])


def _summaries(values: Floats, weights: Floats, absent: float | None) -> Floats:
    mean, applicable = applicable_mean(values, weights, np.nan if absent is None else absent)
    order, rows = values.argsort(axis=1), np.arange(len(values))
    reached = np.take_along_axis(applicable, order, axis=1).cumsum(axis=1)
    places = [order[rows, (reached < level * reached[:, -1:]).sum(axis=1)] for level in INTERVAL]
    ends = [np.where(np.isnan(mean), np.nan, values[rows, place]) for place in places]
    return np.column_stack([mean, *ends, (weights - applicable).sum(axis=1).clip(0, 1)])


def _best_guesses(cloud: Cloud) -> Floats:
    patch, guesses = cloud.patch, np.empty(len(cloud.values))
    for node, groups, _ in patch.visits:
        column, places = patch.batch.network.schema[node], patch.places(node, groups)
        values, weights = cloud.values[places], cloud.weights[groups]
        if column.categorical:
            guesses[places] = state_shares(values, weights, column.size).argmax(axis=1)
        elif len(groups):
            absent = np.nan if column.absent is None else column.absent
            mean, applicable = applicable_mean(values, weights, absent)
            applies = applicable.sum(axis=1)
            # One wild outlier can drag a mean to where no value lies, so it is kept within the interval.
            above = (applicable * (values > mean[:, None])).sum(axis=1)
            astray = np.flatnonzero(np.minimum(above, applies - above) < INTERVAL[0] * applies)
            _, low, high, _ = _summaries(values[astray], weights[astray], column.absent).T
            mean[astray] = mean[astray].clip(low, high)
            guesses[places] = np.where(applies < 0.5, absent, Scale.of(column).nearest(mean))
    return guesses


def _reconciled(cloud: Cloud, guesses: Floats) -> Floats:
    """Where a group's guesses break a rule among states or a formula, the nearest particle instead."""
    patch, network = cloud.patch, cloud.patch.batch.network
    if len(guesses) == len(patch.rows):
        return guesses
    cells, weights = np.arange(len(guesses)), cloud.weights[patch.owners]
    misses = cloud.values - guesses[:, None]
    misses = (
        np.where(np.array([c.categorical for c in network.schema])[patch.nodes, None], misses != 0, misses)
        ** 2
    )
    distances = np.add.reduceat(
        misses / ((misses * weights).sum(axis=1, keepdims=True) + 1e-300), patch.starts[:-1]
    )
    likely = cloud.weights >= 0.01 * cloud.weights.max(axis=1, keepdims=True)
    nearest = cloud.values[cells, np.where(likely, distances, np.inf).argmin(axis=1)[patch.owners]]
    ruled = {
        *formulas(network).nodes,
        *(node for node, column in enumerate(network.schema) if column.categorical),
    }
    scores = patch.score(np.column_stack([guesses, nearest]), unknown_too=True, nodes=ruled)
    return np.where((scores[:, 0] < scores[:, 1] - _CLASH)[patch.owners], nearest, guesses)
