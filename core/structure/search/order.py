"""Order-based search (Teyssier and Koller 2005; Andrews et al. 2023), with restarts.

Scoring is slow and moving nodes is fast, so the two take turns: orders improve on the parent sets scored so
far, and then the sets that they used most have their neighbours scored.
"""

import numpy as np

from webbamt.core.base.arrays import Floats, Ints
from webbamt.core.base.compute import parallel_map
from webbamt.core.base.progress import Progress, portion
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import Graph, arcs, topological_order
from webbamt.core.structure.scores.base import NO_NODE, Score
from webbamt.core.structure.search.hill_climbing import STAGE, HillClimber
from webbamt.core.structure.search.parent_sets import MAX_CANDIDATES, ParentSetCache
from webbamt.core.structure.search.reordering import (
    CHOICE,
    ORDER,
    OrderSpace,
    iterated_local_search,
    state_of,
)

_CANDIDATES = 20
"""The fewest candidate parents of a node: well above the usual size of a Markov blanket."""
_PASSES = 4
"""The most times that candidates are chosen anew. A pass without gain ends the search sooner."""
_ROUNDS = 25
"""The most rounds of reordering and scoring in one pass, which bounds its time."""
_PATIENCE = 4
"""Rounds without gain that end a pass: one to look ahead, and the rest to explore."""
_LOOK_AHEAD = 3
"""Weak parents added together, to find causes that matter only jointly."""
_UNIFORMS = 4099
"""Random numbers for a round, which are reused cyclically. A prime, so that no pattern repeats."""
_SMALL_CACHE = 100
"""With more parent sets for each node, a round makes fewer perturbations."""
_WORK, _WORK_PER_NODE = 6e9, 2e7
"""The budget of a search, in rough nanoseconds. It is counted, so a slow machine finds the same graph."""
_EXPLORED_PER_NODE = (2.5, 40)
"""Sets explored in a round. Within these limits it grows with the square of the mean number of parents."""


def search_orders(
    score: Score,
    constraints: ArcConstraints,
    start: Graph,
    arc_cost: float,
    seed: int,
    progress: Progress,
    thorough: bool,
) -> Graph:
    """Never worse than hill climbing, which runs first and after every pass, and considers all columns."""
    best = HillClimber(score, constraints, start, arc_cost, portion(progress, 0, 0.3))
    first_gains, generator = best.gains.copy(), np.random.default_rng(seed)
    budget = _WORK + _WORK_PER_NODE * len(start)
    best.climb()
    for number in range(_PASSES if thorough else 1):
        graph, share = best.graph, portion(progress, 1 - 0.7 / 2**number, 1 - 0.35 / 2**number)
        cache = ParentSetCache(
            score, constraints, _candidates(graph, constraints, first_gains, best.gains), arc_cost, budget
        )
        orders = [np.array(topological_order(graph))]
        if thorough:
            orders.append(_random_order(constraints.required, generator))
        found = _search_cache(cache, graph, orders, generator, best.value, share)
        if found == graph:
            break
        rival = HillClimber(score, constraints, found, arc_cost)
        rival.climb()
        if rival.value <= best.value + score.tolerance:
            break
        best, budget = rival, cache.budget
        if budget <= 0:
            break
    return best.graph


def _candidates(graph: Graph, constraints: ArcConstraints, first_gains: Floats, gains: Floats) -> Ints:
    """[child, slot]: its Markov blanket, then the nodes with the best gains at the start or now."""
    size = len(graph)
    closeness = np.zeros((size, size), np.int64)
    for parents in graph:
        closeness[np.ix_(parents, parents)] = 1
    for parent, child in arcs(graph):
        closeness[parent, child], closeness[child, parent] = 2, 3
    free = constraints.permitted.T.copy()
    for parent, child in arcs(constraints.required):
        free[child, parent] = False
    # A descendant gains one way round without being a neighbour; a true neighbour gains both ways.
    mutual = np.minimum(gains, np.where(-np.inf < gains.T, gains.T, np.inf))
    ranks = np.minimum(_ranks(-first_gains.round(4)), _ranks(-mutual.round(4)))
    wanted = (free & (closeness > 0)).sum(axis=1) + _CANDIDATES // 2
    wanted = np.minimum(wanted.clip(_CANDIDATES, MAX_CANDIDATES), free.sum(axis=1))
    best = np.argsort(np.where(free, ranks - size * closeness, size), axis=1, kind="stable")[
        :, : wanted.max()
    ]
    return np.where(np.arange(best.shape[1]) < wanted[:, None], best, NO_NODE)


def _ranks(values: Floats) -> Ints:
    return np.argsort(np.argsort(values, axis=1, kind="stable"), axis=1)


def _random_order(required: Graph, generator: np.random.Generator) -> Ints:
    keys = generator.random(len(required))
    for node in topological_order(required):
        for parent in required[node]:
            keys[node] = max(keys[node], keys[parent] + 1e-9)
    return np.argsort(keys)


def _search_cache(
    cache: ParentSetCache,
    graph: Graph,
    orders: list[Ints],
    generator: np.random.Generator,
    shown: float,
    progress: Progress,
) -> Graph:
    """Improve some orders side by side, and return the best graph of any."""
    size, masks = len(graph), cache.masks(graph)
    nodes = np.arange(size)
    cache.explore(nodes, masks)

    def run(chain: tuple[Ints, Floats]) -> tuple[float, Ints, Ints]:
        sets, (order, uniforms) = cache.sets, chain
        visits = np.zeros(sets.masks.shape, np.int64)
        space = OrderSpace(
            sets.masks, sets.scores, cache.bits, cache.linked, cache.required, visits, cache.tolerance
        )
        state = state_of(space, order)
        # A dense graph has many parent sets, which are slow to scan, so it gains more from exploring.
        value = iterated_local_search(
            space, state, uniforms, int(size * min(1, (_SMALL_CACHE / sets.counts.mean()) ** 2))
        )
        visits[nodes, state[CHOICE]] += 1 << 30  # the sets in use come first
        return value, state, visits

    record, idle = -np.inf, 0
    for turn in range(_ROUNDS):
        values, states, visits = zip(
            *parallel_map(run, zip(orders, generator.random((len(orders), _UNIFORMS)), strict=True)),
            strict=True,
        )
        orders, idle = [state[ORDER] for state in states], idle + 1
        for value, state in zip(values, states, strict=True):
            if value > record + cache.tolerance:
                record, idle, masks = value, 0, cache.sets.masks[nodes, state[CHOICE]]
        progress(STAGE, turn / _ROUNDS, max(record, shown))
        if idle == _PATIENCE or cache.budget <= 0:
            break
        if idle == 1:
            cache.look_ahead(masks, _LOOK_AHEAD)
        else:
            per_node = np.clip(np.bitwise_count(masks).mean() ** 2 / 2, *_EXPLORED_PER_NODE)
            cache.explore_visited(np.sum(visits, axis=0), int(size * per_node))
    return cache.graph(masks)
