"""Hill climbing and tabu search over single changes of an arc."""

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel, spans
from webbamt.core.base.progress import Progress, silent
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph
from webbamt.core.structure.scores.base import NO_NODE, Score

STAGE = "Searching for arcs"
_FAMILIES_PER_REPORT = 20_000
"""Families scored between two reports of progress, so that a wide table shows some at once."""
_TOGGLE, _REVERSE, _EITHER_WAY = range(3)
_MIN_TENURE, _MIN_PATIENCE = 10, 20
"""The length of the tabu list, and the moves without gain that end the search. Both grow with the nodes."""


class HillClimber:
    """A graph, and the score that each family would have with any one parent added or removed.

    Every arc costs `arc_cost`, besides what the score charges.
    """

    def __init__(
        self,
        score: Score,
        constraints: ArcConstraints,
        start: Graph,
        arc_cost: float = 0.0,
        progress: Progress = silent,
    ) -> None:
        size = len(start)
        self._score, self._constraints, self._arc_cost, self._progress = (
            score,
            constraints,
            arc_cost,
            progress,
        )
        self._parents = np.full((size, size), NO_NODE)
        self._counts = np.array([len(parents) for parents in start])
        self._others = np.where(constraints.permitted.T, np.arange(size), NO_NODE).copy(order="C")
        for child, parents in enumerate(start):
            self._parents[child, : len(parents)] = parents
            self._others[child, list(constraints.required[child])] = NO_NODE
        self._current = score.local_scores(start)
        self.gains = np.empty((size, size))
        """[child, other]: what toggling that parent would gain; minus infinity where that is not allowed."""
        self._bounds = np.empty(size)
        self._tabu = np.zeros((size, size), bool)
        for part in spans(size, max(2, _FAMILIES_PER_REPORT // size)):
            self._rescore(np.arange(part.start, part.stop))
            progress(STAGE, 0.3 * part.stop / size)

    @property
    def graph(self) -> Graph:
        rows = self._parents[:, : self._counts.max()].tolist()
        return tuple(
            tuple(sorted(row[:count])) for row, count in zip(rows, self._counts.tolist(), strict=True)
        )

    @property
    def value(self) -> float:
        return float(self._current.sum() - self._arc_cost * self._counts.sum())

    def climb(self, threshold: float = 0.0) -> Graph:
        """Hill climbing: take the best move until none gains more than the threshold."""
        steps = 0
        while self._step(threshold + self._score.tolerance):
            steps += 1
            self._progress(STAGE, 0.3 + 0.7 * steps / (steps + len(self._counts)), self.value)
        return self.graph

    def tabu_search(self) -> Graph:
        """Tabu search (Glover 1989): go on past a local maximum, barring recently changed pairs."""
        best, record = self.climb(), self.value
        tenure = min(_MIN_TENURE + len(best) // 2, len(best) * (len(best) - 1) // 4 + 1)
        recent: list[tuple[int, int]] = []
        idle, patience = 0, _MIN_PATIENCE + 2 * len(best)
        while idle < patience and (pair := self._step(-np.inf)):
            recent.append(pair)
            self._tabu[pair] = self._tabu[pair[::-1]] = True
            if len(recent) > tenure:
                pair = recent.pop(0)
                self._tabu[pair] = self._tabu[pair[::-1]] = False
            idle += 1
            if self.value > record + self._score.tolerance:
                best, record, idle = self.graph, self.value, 0
        return best

    def _step(self, least: float) -> tuple[int, int] | None:
        """Make the best move, if it gains more than `least`, and tell its two nodes."""
        child, other, kind = _best_move(
            self.gains, self._bounds, self._parents, self._counts, self._tabu, least, self._score.tolerance
        )
        if child == NO_NODE:
            return None
        if kind == _EITHER_WAY:
            self._join(child, other)
            return child, other
        self._toggle(child, other)
        if kind == _REVERSE:
            self._toggle(other, child)
        self._rescore(np.array([child, other] if kind == _REVERSE else [child]))
        return child, other

    def _join(self, first: int, second: int) -> None:
        """Add an arc that gains the same both ways, into the node where it does more for another parent.

        That is the mark of a v-structure, which hill climbing seldom recovers once its first arc points away.
        """
        pair = np.array([first, second])
        gains, bounds, current = self.gains[pair], self._bounds[pair], self._current[pair]
        self._toggle(first, second)
        self._toggle(second, first)
        self._rescore(pair)
        help_to_others = (self.gains[pair] - np.maximum(gains, 0)).max(axis=1)
        undone = int(help_to_others[1] <= max(help_to_others[0], 0) + self._score.tolerance)
        node = pair[undone]
        self._toggle(node, pair[1 - undone])
        self.gains[node], self._bounds[node], self._current[node] = (
            gains[undone],
            bounds[undone],
            current[undone],
        )

    def _toggle(self, child: int, other: int) -> None:
        old = self._parents[child, : self._counts[child]].tolist()
        new = sorted(set(old) ^ {other})
        self._current[child] += self.gains[child, other] + self._arc_cost * (len(new) - len(old))
        self._parents[child, : len(new) + 1] = [*new, NO_NODE]
        self._counts[child] = len(new)

    def _rescore(self, children: Ints) -> None:
        counts, others = self._counts[children], self._others[children]
        parents = self._parents[children, : counts.max()]
        for i in np.flatnonzero(counts >= self._constraints.max_parents):
            others[i, ~np.isin(others[i], parents[i])] = NO_NODE
        scores = self._score.neighbour_scores(children, parents, others)
        _record(scores, children, parents, self._current, self._arc_cost, self.gains, self._bounds)


@kernel
def _record(
    scores: Floats,
    children: Ints,
    parents: Ints,
    current: Floats,
    arc_cost: float,
    gains: Floats,
    bounds: Floats,
) -> None:
    for f, child in enumerate(children):
        for other in range(len(gains)):
            gains[child, other] = scores[f, other] - current[child] - arc_cost
        for parent in parents[f]:
            if parent != NO_NODE:
                gains[child, parent] += 2 * arc_cost
        bounds[child] = -np.inf
        for gain in gains[child]:
            bounds[child] = max(bounds[child], gain)


@kernel
def _ancestry(parents: Ints, counts: Ints) -> Ints:
    """[node, word]: a bitset of each node's ancestors, by depth-first search."""
    size = len(counts)
    ancestors = np.zeros((size, (size + 63) // 64), np.int64)
    done, stack = np.zeros(size, np.int64), np.empty(size + 1, np.int64)
    for root in range(size):
        stack[0], depth = root, 0
        while depth >= 0:
            node = stack[depth]
            if done[node] == counts[node]:
                depth -= 1
                continue
            parent = parents[node, done[node]]
            if done[parent] < counts[parent]:
                depth += 1
                stack[depth] = parent
                continue
            for word in range(ancestors.shape[1]):
                ancestors[node, word] |= ancestors[parent, word]
            ancestors[node, parent >> 6] |= 1 << (parent & 63)
            done[node] += 1
    return ancestors


@kernel
def _best_move(
    gains: Floats, bounds: Floats, parents: Ints, counts: Ints, tabu: Bools, least: float, tolerance: float
) -> tuple[int, int, int]:
    """The child, the parent to toggle, and the kind of move. Of tied moves, the first wins."""
    ancestors = _ancestry(parents, counts)
    move = (NO_NODE, NO_NODE, _TOGGLE)
    for child in range(len(counts) - 1, -1, -1):  # from the last: in a tie, arcs then run left to right
        if bounds[child] > least:
            for parent, gain in enumerate(gains[child]):
                if gain > least and not (
                    tabu[child, parent] or ancestors[parent, child >> 6] >> (child & 63) & 1
                ):
                    tied = abs(gains[parent, child] - gain) <= tolerance
                    tied &= ancestors[child, parent >> 6] >> (parent & 63) & 1 == 0
                    move, least = (child, parent, _EITHER_WAY if tied else _TOGGLE), gain + tolerance
    for child in range(len(counts)):
        for i in range(counts[child]):
            parent = parents[child, i]
            gain = gains[child, parent] + gains[parent, child]
            if gain > least and not tabu[child, parent]:
                detours = 0
                for j in range(counts[child]):
                    detours += ancestors[parents[child, j], parent >> 6] >> (parent & 63) & 1
                if detours == 0:
                    move, least = (child, parent, _REVERSE), gain + tolerance
    return move
