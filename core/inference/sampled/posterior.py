"""The posterior of the unknown cells of many rows. Each group is enumerated, integrated or sampled."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import parallel_map, spans
from webbamt.core.base.randomness import uniforms
from webbamt.core.inference.prior import cells_at
from webbamt.core.inference.sampled.effort import Effort
from webbamt.core.inference.sampled.groups import SETTLED
from webbamt.core.inference.sampled.patch import NEVER, Batch, Cloud, Patch
from webbamt.core.inference.sampled.quadrature import integrate
from webbamt.core.inference.sampled.smc import pick, temper
from webbamt.core.network import Network

Result = TypeVar("Result")
_Job = tuple[Ints, Callable[[Patch], list[Cloud]]]

LEAST_LOG = -745.0
"""What an impossible part of a row adds to a total log-likelihood: the log of the least positive number."""
_PATCH_PARTICLES = 1 << 16
_PATCH_VALUES = 1 << 21
_BATCH_CELLS = 1 << 21


def batch_spans(network: Network, rows: int, most: int = 1 << 14) -> list[slice]:
    return spans(rows, min(most, max(1, _BATCH_CELLS // len(network.schema))))


def row_keys(seed: int, rows: range) -> Ints:
    """Keys that give each numbered row its own random numbers."""
    return (uniforms(seed, -2, rows.start, len(rows)) * 2.0**52).astype(np.int64)


def infer(
    batch: Batch, effort: Effort, use: Callable[[Cloud], Result], only: Bools | None = None
) -> list[Result]:
    """`use` of the posterior of each patch, called from any thread. `only` picks among the groups."""

    def run(job: _Job) -> list[Result]:
        members, method = job
        return [use(cloud) for cloud in method(Patch(batch, members))]

    jobs = _jobs(batch, effort, np.ones(len(batch.groups.rows), bool) if only is None else only)
    return [result for results in parallel_map(run, jobs) for result in results]


def settled_log_probabilities(batch: Batch) -> Floats:
    """[node, row]: the log probability of each cell whose whole family is observed, and 0 for the others."""
    network, out = batch.network, np.zeros(batch.cells.shape)

    def score(node: int) -> None:
        rows = np.flatnonzero(batch.groups.labels[node] == SETTLED)
        if len(rows):
            family = cells_at(batch.cells, (node, *network.graph[node]), rows)
            out[node, rows] = network.conditionals[node].log_probability(family)

    parallel_map(score, range(len(out)))
    return out


def impossible(log_evidence: Floats) -> Bools:
    """Of groups: whether every filling broke some family."""
    return log_evidence < NEVER / 2


def _jobs(batch: Batch, effort: Effort, waiting: Bools) -> Iterator[_Job]:
    groups = batch.groups

    def patches(chosen: Bools | Ints, particles: int) -> list[Ints]:
        members = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.int64)
        load = np.maximum(groups.sizes[members] / _PATCH_VALUES, 1 / _PATCH_PARTICLES) * particles
        cuts = np.flatnonzero(np.diff((np.cumsum(load) - load).astype(np.int64))) + 1
        return np.split(members, cuts) if len(members) else []

    listed = waiting & (groups.configurations <= effort.configurations)
    sampled, lone = waiting & ~listed, {}
    if effort.points:
        for node in np.flatnonzero([not column.categorical for column in batch.network.schema]).tolist():
            free = groups.slots[node] == 0
            labels = groups.labels[node, free & (batch.solved[node] < 0) if node in batch.solved else free]
            lone[node] = labels[sampled[labels] & (groups.sizes[labels] == 1)]
            sampled[lone[node]] = False
    for members in patches(sampled, effort.particles):
        yield members, lambda patch: [temper(patch, effort)]
    for labels in lone.values():
        for members in patches(labels, effort.points):
            yield members, lambda patch: integrate(patch, effort.points)
    widths = np.ceil(np.log2(groups.configurations))
    for width in np.unique(widths[listed]):
        for members in patches(listed & (widths == width), 2 ** int(width)):
            yield members, lambda patch: [_enumerate(patch)]


def _enumerate(patch: Patch) -> Cloud:
    """Particle k is k written in the mixed radix of the group's states; those past the last weigh nothing."""
    counts = patch.batch.groups.configurations[patch.members]
    states = np.array([column.size for column in patch.batch.network.schema])[patch.nodes]
    before = np.cumsum(np.log(states)) - np.log(states)
    radices = np.rint(np.exp(before - before[patch.starts[patch.owners]])).astype(np.int64)
    numbers = np.arange(int(counts.max()))
    values = (numbers // radices[:, None] % states[:, None]).astype(np.float64)
    log_weights = np.where(numbers < counts[:, None], patch.score(values, unknown_too=True), -np.inf)
    return Cloud.weighed(patch, values, log_weights)


def draws_of(cloud: Cloud, count: int) -> Floats:
    """[cell, draw]: equally weighted draws."""
    picks = pick(cloud.weights, cloud.patch.keys, 2, count)
    return np.take_along_axis(cloud.values, picks[cloud.patch.owners], axis=1)
