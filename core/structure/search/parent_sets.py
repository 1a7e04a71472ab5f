"""The cache of scored parent sets, from which each node takes the best that an order allows."""

from typing import NamedTuple

import numpy as np

from webbamt.core.base.arrays import Bools, Floats, Ints
from webbamt.core.base.compute import kernel
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph, arcs
from webbamt.core.structure.scores.base import NO_NODE, Score, padded

MAX_CANDIDATES = 62
"""A set of candidates is a mask in a signed 64-bit integer."""
_MAX_ENTRIES = 6e6
"""The search stops exploring at about 100 MB of parent sets."""
_LARGE_FAMILY = 300
"""Parent configurations, at about three states each, from which counting has its full cost."""


class ParentSets(NamedTuple):
    """[node, entry], best first. A set that scores no better than one of its subsets is left out."""

    masks: Ints
    """One bit for each of the node's candidates. Required parents are in every set, and have no bit."""
    scores: Floats
    explored: Bools
    """Whether the set's neighbours have been scored too."""
    counts: Ints

    def doubled(self) -> "ParentSets":
        return ParentSets(
            np.tile(self.masks, 2), np.tile(self.scores, 2), np.tile(self.explored, 2), self.counts
        )


class ParentSetCache:
    def __init__(
        self, score: Score, constraints: ArcConstraints, candidates: Ints, arc_cost: float, budget: float
    ) -> None:
        """`candidates[node]` lists, padded, the nodes that may be its parents besides the required ones."""
        size = len(candidates)
        self._score, self._constraints, self._arc_cost = score, constraints, arc_cost
        self._candidates, self._required = candidates, padded(constraints.required)
        self.tolerance, self.budget = score.tolerance, budget
        """The work that is left, in steps of roughly a nanosecond."""
        self._shifts = np.arange(candidates.shape[1])
        self.bits = np.zeros((size, size), np.int64)
        """[child, parent]: the parent's bit in the child's masks, or 0."""
        children, slots = np.nonzero(candidates != NO_NODE)
        self.bits[children, candidates[children, slots]] = 1 << slots
        self.required = np.zeros((size, size), bool)
        for arc in arcs(constraints.required):
            self.required[arc] = True
        linked = self.required | (self.bits != 0)
        self.linked = np.ascontiguousarray(linked | linked.T)
        shape = (size, 64)
        self.sets = ParentSets(
            np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape, bool), np.zeros(size, np.int64)
        )
        self.explore(np.arange(size), np.zeros(size, np.int64))

    def masks(self, graph: Graph) -> Ints:
        return np.array([self.bits[child, list(parents)].sum() for child, parents in enumerate(graph)])

    def graph(self, masks: Ints) -> Graph:
        rows = self._parents(np.arange(len(masks)), masks).tolist()
        return tuple(tuple(sorted(set(row) - {NO_NODE})) for row in rows)

    def explore_visited(self, visits: Ints, count: int) -> None:
        """Explore the most visited of the sets that are still unexplored."""
        children, entries = np.nonzero(visits * ~self.sets.explored)
        chosen = np.argsort(-visits[children, entries], kind="stable")[:count]
        children, masks = children[chosen], self.sets.masks[children[chosen], entries[chosen]]
        if len(chosen):
            affordable = 1 + np.searchsorted(self._work(children, masks).cumsum(), self.budget)
            self.explore(children[:affordable], masks[:affordable])

    def look_ahead(self, masks: Ints, steps: int) -> None:
        """Add to each node's set, one by one, the best of the parents that gain nothing on their own.

        Several weak causes may gain together, as the inputs of an AND gate do.
        """
        nodes = np.arange(len(masks))
        gains = self.explore(nodes, masks)
        weak = (gains <= 0) & (gains > -np.inf) & ~self._members(masks)
        for _ in range(steps):
            going = (weak & (gains > -np.inf)).any(axis=1)
            if self.budget <= 0 or not going.any():
                return
            nodes, masks, weak = nodes[going], masks[going], weak[going]
            best = np.where(weak, gains[going], -np.inf).argmax(axis=1)
            masks, weak = masks | 1 << best, weak & (self._shifts != best[:, None])
            gains = self.explore(nodes, masks)

    def explore(self, children: Ints, masks: Ints) -> Floats:
        """Score these sets, and all that differ from them by one parent. Returns what each change gains."""
        parents, members = self._parents(children, masks), self._members(masks)
        counts = (parents != NO_NODE).sum(axis=1, keepdims=True)
        others = np.where(
            members | (counts < self._constraints.max_parents), self._candidates[children], NO_NODE
        )
        scores = self._score.neighbour_scores(children, parents, np.column_stack([others, children]))
        scores -= self._arc_cost * np.column_stack([counts + 1 - 2 * members, counts])
        if not np.isfinite(scores[:, -1]).all():  # every node must keep its empty set, where look-ups end
            raise FloatingPointError("A family's score is not finite.")
        self.budget -= self._work(children, masks).sum()
        done = 0
        while (done := _admit(self.sets, children, masks, scores, done, self.tolerance)) < len(children):
            self.sets = self.sets.doubled()
            if self.sets.masks.size > _MAX_ENTRIES:
                self.budget = 0
        return scores[:, :-1] - scores[:, -1:]

    def _work(self, children: Ints, masks: Ints) -> Floats:
        """The cost of exploring each set: counting its neighbours, and comparing them with the cache."""
        fixed, large = self._score.cost
        counting = fixed + large * np.minimum(3.0 ** np.bitwise_count(masks) / _LARGE_FAMILY, 1)
        work: Floats = (self._candidates[children] != NO_NODE).sum(axis=1) * (
            counting + self.sets.counts[children]
        )
        return work

    def _members(self, masks: Ints) -> Bools:
        return (masks[:, None] >> self._shifts & 1).astype(bool)

    def _parents(self, children: Ints, masks: Ints) -> Ints:
        chosen = np.where(self._members(masks), self._candidates[children], NO_NODE)
        parents = np.sort(np.hstack([chosen, self._required[children]]), axis=1)[:, ::-1]
        return parents[:, : (parents != NO_NODE).sum(axis=1).max()].copy()


@kernel
def _admit(
    sets: ParentSets, children: Ints, masks: Ints, scores: Floats, start: int, tolerance: float
) -> int:
    """Add each explored set (the last score) and its neighbours. Stops at the first that may not fit."""
    width = scores.shape[1] - 1
    for f in range(start, len(children)):
        child = children[f]
        own_masks, own_scores, explored = sets.masks[child], sets.scores[child], sets.explored[child]
        count = sets.counts[child]
        if count + width + 1 > len(own_masks):
            return f
        for slot in range(width, -1, -1):
            mask, score = masks[f] ^ (1 << slot if slot < width else 0), scores[f, slot]
            if score == -np.inf or (mask > masks[f] and score <= scores[f, width] + tolerance):
                continue
            beaten, entry = False, 0
            while not beaten and entry < count and own_scores[entry] >= score - tolerance:
                beaten = own_masks[entry] & ~mask == 0
                entry += 1
            if beaten:
                continue
            kept = 0
            for entry in range(count):
                if mask & ~own_masks[entry] or own_scores[entry] > score + tolerance:
                    own_masks[kept], own_scores[kept] = own_masks[entry], own_scores[entry]
                    explored[kept] = explored[entry]
                    kept += 1
            count = kept + 1
            while kept and own_scores[kept - 1] < score - tolerance:
                own_masks[kept], own_scores[kept] = own_masks[kept - 1], own_scores[kept - 1]
                explored[kept] = explored[kept - 1]
                kept -= 1
            own_masks[kept], own_scores[kept], explored[kept] = mask, score, False
        for entry in range(count):
            explored[entry] |= own_masks[entry] == masks[f]
        sets.counts[child] = count
    return len(children)
