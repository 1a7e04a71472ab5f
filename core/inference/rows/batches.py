"""The posterior of uploaded rows, batch by batch. A row's result depends on that row alone."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel, parallel_map, spans, thread_count
from webbamt.core.base.progress import Progress
from webbamt.core.inference.exact.discrete import whole
from webbamt.core.inference.exact.propagation import Program, calibrate_row, state_posteriors
from webbamt.core.inference.sampled.effort import Effort
from webbamt.core.inference.sampled.groups import Groups
from webbamt.core.inference.sampled.patch import Batch, Cloud
from webbamt.core.inference.sampled.posterior import batch_spans, impossible, infer, settled_log_probabilities
from webbamt.core.network import Network

EFFORT = Effort(configurations=512, points=40, particles=128, enough=0.25, passes=24)


@dataclass(frozen=True, eq=False)
class Summed:
    """Rows of a categorical network with too many blanks to enumerate, summed by its junction tree."""

    rows: Ints
    posteriors: Floats
    """[row, state], with the states of all nodes end to end."""
    starts: Ints
    log_likelihoods: Floats

    @classmethod
    def of(cls, batch: Batch) -> "Summed":
        rows = np.unique(batch.groups.rows[batch.groups.configurations > EFFORT.configurations])
        plan = whole(batch.network) if len(rows) else None
        if plan is None:
            return cls(rows[:0], np.empty((0, 0)), np.zeros(len(batch.cells) + 1, np.int64), np.empty(0))
        program = plan.tree.program
        parts = parallel_map(
            lambda s: _sum_rows(program, plan.log_potentials, batch.cells, rows[s]), spans(len(rows), 256)
        )
        posteriors, log_masses = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        possible = log_masses > -np.inf
        return cls(rows[possible], posteriors[possible], program.state_starts, log_masses[possible])

    def probabilities(self, node: int) -> Floats:
        return self.posteriors[:, self.starts[node] : self.starts[node + 1]]


def batch_of(network: Network, cells: Floats, wanted: Bools) -> Batch:
    """`wanted` says of each node whether its blanks matter even if nothing observed depends on them."""
    cells = np.ascontiguousarray(cells)
    return Batch(network, cells, Groups.of(network, cells, wanted[:, None]), _fingerprints(cells), {})


class Solved(NamedTuple):
    summed: Summed
    log_likelihoods: Floats
    """Of each row, less the part of any group left out."""
    settled: Floats
    """[node, row]: the part of each family that is wholly observed."""


def solve(
    batch: Batch, use: Callable[[Cloud], None] = lambda cloud: None, only: Bools | None = None
) -> Solved:
    """Give `use` the posterior of the groups (`only` some), except in the rows that come back summed."""
    summed, groups = Summed.of(batch), batch.groups
    of_groups = np.zeros(len(groups.rows))

    def note(cloud: Cloud) -> None:
        of_groups[cloud.patch.members] = np.where(impossible(cloud.log_evidence), -np.inf, cloud.log_evidence)
        use(cloud)

    waiting = ~np.isin(groups.rows, summed.rows)
    infer(batch, EFFORT, note, waiting if only is None else waiting & only)
    settled = settled_log_probabilities(batch)
    totals = settled.sum(axis=0) + np.bincount(groups.rows, of_groups, settled.shape[1])
    totals[summed.rows] = summed.log_likelihoods
    return Solved(summed, totals, settled)


def each_span(
    network: Network, rows: int, work: Callable[[slice], None], progress: Progress, stage: str
) -> None:
    batches = batch_spans(network, rows, 1 << 13)
    for few in spans(len(batches), 2 * thread_count()):
        progress(stage, few.start / len(batches))
        parallel_map(work, batches[few])


def state_shares(values: Floats, weights: Floats, states: int) -> Floats:
    """[cell, state], from [cell, particle] arrays."""
    places = values.astype(np.int64) + states * np.arange(len(values))[:, None]
    return np.bincount(places.ravel(), weights.ravel(), states * len(values)).reshape(-1, states).clip(0, 1)


def applicable_mean(values: Floats, weights: Floats, absent: Floats | float) -> tuple[Floats, Floats]:
    """Each cell's mean over the particles that apply (NaN if none), and the weights, 0 for the others."""
    weights = np.where(values == absent, 0.0, weights)
    centres = values[np.arange(len(values)), weights.argmax(axis=1)]  # so that a certain value stays exact
    with np.errstate(invalid="ignore"):
        return centres + ((values - centres[:, None]) * weights).sum(axis=1) / weights.sum(axis=1), weights


@kernel
def _sum_rows(program: Program, loaded: Floats, cells: Floats, rows: Ints) -> tuple[Floats, Floats]:
    posteriors, log_masses = np.empty((len(rows), program.state_starts[-1])), np.empty(len(rows))
    for i in range(len(rows)):
        cliques, log_masses[i] = calibrate_row(program, loaded, cells, rows[i])
        for place, probability in enumerate(state_posteriors(program, cliques)):
            posteriors[i, place] = min(probability, 1.0)
    return posteriors, log_masses


@kernel
def _fingerprints(cells: Floats) -> Ints:
    """A hash of each row, to seed its draws."""
    bits, keys = cells.view(np.int64), np.zeros(cells.shape[1], np.int64)
    for column in range(len(cells)):
        for row in range(cells.shape[1]):
            key = keys[row] ^ (bits[column, row] if cells[column, row] == cells[column, row] else -1)
            keys[row] = (key ^ (key >> 31)) * 0x2545F4914F6CDD1D + column
    return keys
