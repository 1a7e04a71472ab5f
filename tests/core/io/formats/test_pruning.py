import numpy as np
import pytest

from webbamt.core.graph.dag import arcs
from webbamt.core.io.formats.pruning import prune, total_entries


def fixed(costs, asked=None):
    """Losses that depend on the parent alone."""

    def losses(node, kept):
        if asked is not None:
            asked.add(node)
        return {parent: costs[parent] for parent in kept}

    return losses


@pytest.mark.parametrize("seed", range(30))
def test_the_tables_fit_and_no_dropped_arc_would(seed):
    random = np.random.default_rng(seed)
    graph = tuple(tuple(np.flatnonzero(random.random(node) < 0.6).tolist()) for node in range(9))
    sizes = random.integers(1, 9, 9).tolist()
    budget = int(total_entries(sizes, graph) ** random.uniform(0.5, 1.1))
    pruned = prune(graph, sizes, fixed(random.normal(0.05, 0.05, 9)), budget)
    assert total_entries(sizes, pruned) <= budget or not any(pruned)
    assert {*arcs(pruned)} <= {*arcs(graph)}
    for parent, child in {*arcs(graph)} - {*arcs(pruned)}:
        restored = (*pruned[:child], (*pruned[child], parent), *pruned[child + 1 :])
        assert total_entries(sizes, restored) > budget


@pytest.mark.parametrize(("budget", "kept"), [(3000, (1, 2, 3)), (250, (0, 1, 3))])
def test_a_large_parent_goes_only_if_its_room_is_needed(budget, kept):
    graph, sizes = ((), (), (), (), (0, 1, 2, 3)), [2, 4, 40, 5, 2]
    assert prune(graph, sizes, fixed([0.02, 0.05, 0.04, 0.5]), budget)[-1] == kept


def test_a_smaller_table_gives_way_if_that_costs_less_and_a_tiny_one_is_left_alone():
    graph, sizes, asked = ((), (), (), (0,), (1,), (2,)), [100, 50, 2, 100, 100, 2], set()
    assert prune(graph, sizes, fixed([1, 0.01, 0], asked), 12_000) == ((), (), (), (0,), (), (2,))
    assert asked == {3, 4}
