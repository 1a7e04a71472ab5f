"""The interface of a decomposable score: local scores of families and of their neighbours, in batches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import kernel, parallel_map, spans, thread_count
from webbamt.core.graph.dag import Graph

NO_NODE = -1
"""Pads a list of nodes."""
_STEPS_PER_TASK = 4e6  # about a third of a millisecond: less is not worth waking a thread for
_MIN_PIECE, _MAX_TASKS = 8, 64
"""The fewest neighbours of a family in one task, and about the most tasks, which bound the overhead."""


class Score(ABC):
    """A sum over families, in natural logs; higher is better."""

    total: float
    """The sample size."""
    cost: tuple[float, float] = (0, 0)
    """Roughly the nanoseconds that any family takes, and that counting a large one adds."""

    @abstractmethod
    def neighbour_scores(self, children: Ints, parents: Ints, others: Ints) -> Floats:
        """[family, i]: the family's score after `others[family, i]` joins its parents, or leaves them.

        The child itself stands for no change, and NOTHING gives minus infinity.
        `parents[family]` is padded with NOTHING at the end.
        """

    @property
    def tolerance(self) -> float:
        """Differences below this are rounding noise, and count as ties."""
        return 1e-9 * max(self.total, 1.0)

    def local_scores(self, graph: Graph) -> Floats:
        """The score of each node's family."""
        nodes = np.arange(len(graph))
        return self.neighbour_scores(nodes, padded(graph), nodes[:, None].copy())[:, 0]


class KernelScore(Score):
    """A score whose families are independent work for compiled code, and so are shared among threads."""

    effort: float
    """Roughly the steps that one family takes."""

    @abstractmethod
    def _fill(self, children: Ints, parents: Ints, others: Ints, scores: Floats) -> None:
        """Replace the NaNs in `scores`."""

    def neighbour_scores(self, children: Ints, parents: Ints, others: Ints) -> Floats:
        scores = np.where(others == NO_NODE, -np.inf, np.nan)
        count, width = others.shape
        per_task = int(_STEPS_PER_TASK / self.effort) + 1
        if others.size < 2 * per_task:
            self._fill(children, parents, others, scores)
            return scores

        def work(task: tuple[slice, slice]) -> None:
            part = np.ascontiguousarray(scores[task])
            self._fill(children[task[0]], parents[task[0]], np.ascontiguousarray(others[task]), part)
            scores[task] = part

        # Every piece of a family repeats the work on its parents, so only a lone family is cut up.
        # Each score is computed whole, so where the cuts fall changes no result.
        pieces = spans(width, max(per_task, _MIN_PIECE, -(-width // thread_count())) if count == 1 else width)
        groups = spans(count, max(1, per_task // width, count // _MAX_TASKS))
        parallel_map(work, [(group, piece) for group in groups for piece in pieces])
        return scores


def padded(lists: Sequence[Sequence[int]]) -> Ints:
    """Lists of nodes as the rows of one array."""
    array = np.full((len(lists), max(map(len, lists), default=0)), NO_NODE)
    for row, nodes in zip(array, lists, strict=True):
        row[: len(nodes)] = nodes
    return array


@kernel
def removed_parent(parents: Ints, family: int, child: int, other: int) -> int:
    """The parent that toggling `other` removes from a family, or else the child, which stands for none."""
    for place in range(parents.shape[1]):
        if parents[family, place] == other:
            return other
    return child
