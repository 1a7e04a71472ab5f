"""The E-step: every incomplete row becomes weighted, complete rows."""

from typing import NamedTuple

import numpy as np

from webbamt.core.base.compute import parallel_map
from webbamt.core.data.table import Table
from webbamt.core.inference.prior import draw_blanks
from webbamt.core.inference.sampled.effort import Effort
from webbamt.core.inference.sampled.groups import Groups
from webbamt.core.inference.sampled.patch import Batch, Cloud
from webbamt.core.inference.sampled.posterior import (
    LEAST_LOG,
    batch_spans,
    draws_of,
    impossible,
    infer,
    row_keys,
    settled_log_probabilities,
)
from webbamt.core.network import Network


class Completions(NamedTuple):
    """`exact` says that every row was enumerated. Otherwise the log-likelihood may be an estimate."""

    table: Table
    log_likelihood: float
    exact: bool


def complete(network: Network, table: Table, draws: int, seed: int, enumerate_up_to: int = 0) -> Completions:
    """A row with at most `draws` completions (or `enumerate_up_to`, if more) gets them all, with their
    posterior weights. Any other gets `draws` equally weighted draws from its posterior."""
    most = max(draws, enumerate_up_to)
    options = np.ones(table.rows)
    with np.errstate(over="ignore"):
        for column, missing in zip(network.schema, table.missing, strict=True):
            options[missing] *= column.size or np.inf
    listed = options <= most
    counts = np.where(listed, options, draws).astype(np.int64)
    sources, firsts = np.repeat(np.arange(table.rows), counts), np.concatenate([[0], np.cumsum(counts)])
    cells, weights = table.cells.take(sources, axis=1), (table.weights / counts)[sources]
    effort = Effort(configurations=max(most, 64), points=25, particles=max(16, 2 * draws))

    def fill(span: slice) -> float:
        known = np.ascontiguousarray(table.cells[:, span])
        groups = Groups.of(network, known, wanted=listed[None, span], whole=listed[span])
        batch = Batch(network, known, groups, row_keys(seed, range(span.start, span.stop)), {})

        def write(cloud: Cloud) -> float:
            patch = cloud.patch
            rows = patch.rows + span.start
            drawn = ~listed[rows]
            if drawn.any():
                own = drawn[patch.owners]
                places = firsts[rows[patch.owners[own]], None] + np.arange(draws)
                cells[patch.nodes[own, None], places] = draws_of(cloud, draws)[own]
            if not drawn.all():
                kept = ~drawn[:, None] & (np.arange(cloud.weights.shape[1]) < counts[rows, None])
                group, particle = np.nonzero(kept)
                weights[firsts[rows[group]] + particle] = (table.weights[rows, None] * cloud.weights)[kept]
                cell, particle = np.nonzero(kept[patch.owners])
                cells[patch.nodes[cell], firsts[rows[patch.owners[cell]]] + particle] = cloud.values[
                    cell, particle
                ]
            return float(
                table.weights[rows] @ np.where(impossible(cloud.log_evidence), LEAST_LOG, cloud.log_evidence)
            )

        of_groups = sum(infer(batch, effort, write))
        first, stop = int(firsts[span.start]), int(firsts[span.stop])
        draw_blanks(network, cells[:, first:stop], seed, first)
        settled = np.nan_to_num(settled_log_probabilities(batch), copy=False, neginf=LEAST_LOG)
        return of_groups + float(settled.sum(axis=0) @ table.weights[span])

    log_likelihood = sum(parallel_map(fill, batch_spans(network, table.rows)))
    completed = Table(table.schema, cells, weights, table.origins[sources])
    return Completions(
        completed if weights.all() else completed.take(weights > 0), log_likelihood, bool(listed.all())
    )
