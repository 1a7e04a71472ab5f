"""The interface that every inference engine implements."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from webbamt.core.base.arrays import Floats
from webbamt.core.inference.evidence import Evidence
from webbamt.core.inference.marginals import Marginal, of_cell
from webbamt.core.inference.prior import fill_forward

ROUGH = 0.05
"""The `effective_error` above which an estimate is too rough to rely on."""


@dataclass(eq=False)
class Posterior(ABC):
    """The distribution of a network's nodes given some evidence, as `infer` returns it."""

    evidence: Evidence

    @property
    @abstractmethod
    def log_evidence(self) -> float:
        """The log probability of the evidence, or its log density where an unrounded number is observed."""

    @property
    def log_evidence_error(self) -> float:
        """The standard error of `log_evidence`."""
        return 0.0

    @property
    def draws(self) -> int:
        """The number of draws behind the estimates; 0 if the posterior is exact."""
        return 0

    @property
    def effective_error(self) -> float:
        """About 1 / √(effective sample size): the largest standard error of a marginal, in its sds."""
        return 0.0

    def is_exact(self, nodes: Collection[int]) -> bool:
        """Whether `log_evidence` and the marginals of these unknown nodes are free of sampling noise."""
        return True

    def marginals(self, nodes: Sequence[int]) -> dict[int, Marginal]:
        """The marginal of each node. The nodes must be among the targets that `infer` was given."""
        network, known = self.evidence.original, self.evidence.known
        found = self._marginals([node for node in nodes if node not in known])
        return {node: of_cell(network, node, known[node]) if node in known else found[node] for node in nodes}

    def draw(self, rows: slice, seed: int, nodes: Collection[int] | None = None) -> Floats:
        """`cells[column, row]` for the numbered rows, which the same slice and seed always reproduce.

        Consecutive slices of equal length, from 0 on, are independent. Given an ancestral set of `nodes`, the
        cells of other nodes may be left as NaN.
        """
        cells = self._draw_ancestral(rows, seed)
        fill_forward(self.evidence.network, cells, seed, rows.start, nodes)
        return cells

    @abstractmethod
    def _marginals(self, nodes: Sequence[int]) -> dict[int, Marginal]:
        """The marginals of at least these nodes, none of which is known."""

    @abstractmethod
    def _draw_ancestral(self, rows: slice, seed: int) -> Floats:
        """Rows in which an ancestral set that includes the evidence is filled, and the rest is NaN."""


@dataclass(eq=False)
class ExactPosterior(Posterior):
    """The joint distribution of `nodes`, which together with the known nodes form an ancestral set."""

    nodes: Sequence[int]
    log_normaliser: float

    @property
    def log_evidence(self) -> float:
        return self.log_normaliser
