"""Rows given evidence: its ancestors are drawn from their posterior, and the rest forward from those."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.distributions.prediction import Mixture
from webbamt.core.inference.evidence import Evidence
from webbamt.core.inference.exact.discrete import Discrete, solve_discrete, solve_whole
from webbamt.core.inference.exact.linear import Linear, solve_linear
from webbamt.core.inference.prior import draw_blanks, per_network, prior_cells
from webbamt.core.inference.sampled.effort import Effort
from webbamt.core.inference.sampled.groups import Groups
from webbamt.core.inference.sampled.patch import Batch, Cloud
from webbamt.core.inference.sampled.posterior import (
    draws_of,
    impossible,
    infer,
    row_keys,
    settled_log_probabilities,
)
from webbamt.core.network import Network
from webbamt.core.nodes.tabular import Tabular

_ENOUGH = 0.25
MOST_WORK = 8e8
"""Particles times passes times `node_costs`, for one request or batch: a few seconds."""


class Draws(NamedTuple):
    """Equally many rows from each of some independent runs, and each run's estimate of the log evidence.

    That is -inf for a run that found nothing possible.
    """

    cells: Floats
    log_evidence: Floats
    passes: int = 1


@dataclass(frozen=True, eq=False)
class Sampler:
    """`exact` is the posterior of the evidence's ancestors. Where that cannot be had, particles stand in."""

    evidence: Evidence
    exact: Discrete | Linear | None

    @classmethod
    def of(cls, evidence: Evidence) -> "Sampler":
        causes = evidence.causes
        return cls(
            evidence,
            solve_whole(evidence) or solve_discrete(evidence, causes) or solve_linear(evidence, causes),
        )

    def draw(
        self,
        runs: range,
        size: int,
        seed: int,
        nodes: Collection[int] | None = None,
        extra_moves: int = 0,
        together: int = 1,
    ) -> Draws:
        """`size` rows from each of the numbered runs. Of the nodes that follow, only `nodes` are drawn.

        The work allowed is shared among `together` runs.
        """
        start = runs.start * size
        if self.exact is None:
            cost = node_costs(self.evidence.original)[list(self.evidence.causes)].sum()
            passes = max(int(MOST_WORK / (together * size * cost)), 12)
            effort = Effort(size, 0, size, _ENOUGH, passes, wide=True, extra_moves=extra_moves)
            draws = self._particles(row_keys(seed, runs), effort)
        else:
            cells = self.exact.draw(len(runs) * size, seed, start)
            draws = Draws(cells, np.full(len(runs), self.exact.log_evidence))
        draw_blanks(self.evidence.network, draws.cells, seed, start, nodes)
        return draws

    def _particles(self, keys: Ints, effort: Effort) -> Draws:
        evidence, size = self.evidence, effort.particles
        known = evidence.rows(len(keys))
        limited = np.isin(np.arange(len(known)), list(evidence.limits))[:, None]
        batch = Batch(
            evidence.network, known, Groups.of(evidence.network, known, limited), keys, evidence.limits
        )
        cells, of_groups = evidence.rows(len(keys) * size), np.zeros(len(batch.groups.rows))
        log_evidence = settled_log_probabilities(batch)[list(evidence.observed)].sum(axis=0)
        if log_evidence[0] == -np.inf:
            raise evidence.refusal()

        def write(cloud: Cloud) -> int:
            patch = cloud.patch
            cells.reshape(len(known), -1, size)[patch.nodes, patch.rows[patch.owners]] = draws_of(cloud, size)
            of_groups[patch.members] = np.where(impossible(cloud.log_evidence), -np.inf, cloud.log_evidence)
            return cloud.passes

        passes = max(infer(batch, effort, write), default=1)
        return Draws(cells, log_evidence + np.bincount(batch.groups.rows, of_groups, len(keys)), passes)


@per_network
def node_costs(network: Network) -> Floats:
    """Roughly what one draw of each node costs, in look-ups of a table. A clock would make answers vary."""
    cells, costs = prior_cells(network)[:, :1], []
    for node, conditional in enumerate(network.conditionals):
        prediction = network.predict(node, cells)
        components = prediction.weights.shape[1] if isinstance(prediction, Mixture) else 0
        model = (
            0.0 if isinstance(conditional, Tabular) else math.sqrt(min(conditional.parameter_count, 1e5)) / 2
        )
        costs.append(1 + 3 * components + model)
    return np.array(costs)
