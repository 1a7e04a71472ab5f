"""PC-stable: with a perfect test, on tables, and in what is reported of its arcs."""

from itertools import combinations, permutations

import numpy as np
import pytest

from tests.support.structure import acyclic, drawn, learned, orientations, random_graph, table_of
from tests.support.tables import number
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.constraints import ArcConstraints
from webbamt.core.graph.dag import ancestors, arcs, from_arcs
from webbamt.core.graph.equivalence import distance
from webbamt.core.learning import learn
from webbamt.core.structure.independence import IndependenceTest
from webbamt.core.structure.search.pc import pc_stable

SPRINKLER = ((), (0,), (0,), (1, 2), (3,))
KINDS = {"labels": (2, 3, 2, 3, 2), "numbers": (0,) * 5, "mixed": (3, 0, 0, 0, 2)}


class Oracle(IndependenceTest):
    """Answers by `separated(x, y, given)`."""

    def __init__(self, separated):
        self.separated = separated

    def log_p(self, x, y, given):
        tests = zip(x.tolist(), y.tolist(), given.tolist(), strict=True)
        return np.array([0.0 if self.separated(a, b, {*rest} - {-1}) else -50.0 for a, b, rest in tests])


def d_separation(graph):
    def separated(x, y, given):
        """Whether no path joins them in the moral graph of the ancestors, outside `given`."""
        families = [{node, *graph[node]} - given for node in ancestors(graph, [x, y, *given])]
        reached = {x}
        while more := {node for family in families if family & reached for node in family} - reached:
            reached |= more
        return y not in reached

    return Oracle(separated)


def constraints_on(size, **options):
    return ArcConstraints.of(tuple(number(chr(65 + j)) for j in range(size)), LearnOptions(**options))


def shuffled_graph(size, seed, most):
    order = np.random.default_rng(seed).permutation(size).tolist()
    return from_arcs(size, ((order[a], order[b]) for a, b in arcs(random_graph(size, seed, most))))


def colliders(graph):
    pairs = ((a, c, b) for c, parents in enumerate(graph) for a, b in combinations(parents, 2))
    return {(a, c, b) for a, c, b in pairs if a not in graph[b] and b not in graph[a]}


def names(pairs):
    return [(chr(65 + a), chr(65 + b)) for a, b in pairs]


@pytest.mark.parametrize("seed", range(40))
def test_a_perfect_test_gives_the_true_equivalence_class(seed):
    truth = shuffled_graph(14, seed, most=3)
    assert distance(pc_stable(d_separation(truth), 0.01, constraints_on(14)).graph, truth) == 0


@pytest.mark.parametrize("seed", range(40))
def test_the_undirected_arcs_are_those_that_an_equivalent_graph_within_the_constraints_reverses(seed):
    truth = shuffled_graph(6, seed, most=3)
    known = [arc for arc in arcs(truth) if np.random.default_rng([seed, *arc]).random() < 0.2]
    given = {"required": names(known[::2]), "forbidden": names((b, a) for a, b in known[1::2])}
    constraints = constraints_on(6, constraints=given)
    rivals = [g for g in orientations(truth) if colliders(g) == colliders(truth) and constraints.allows(g)]
    graph, undirected, notes = pc_stable(d_separation(truth), 0.01, constraints)
    assert graph in rivals
    assert not notes
    assert set(arcs(undirected)) == {(a, b) for a, b in arcs(graph) if any(b in g[a] for g in rivals)}


def test_the_collider_that_a_chordless_cycle_needs_stays_undirected():
    opposite = Oracle(lambda x, y, given: (x - y) % 2 == 0 and len(given) == 2)
    graph, undirected, _ = pc_stable(opposite, 0.01, constraints_on(4))
    assert (len(list(arcs(graph))), len(colliders(graph))) == (4, 1)
    assert undirected == graph


@pytest.mark.parametrize("sizes", KINDS.values(), ids=KINDS)
def test_a_table_gives_its_graph_and_only_compelled_arcs_have_a_direction(sizes):
    network = learn(drawn(SPRINKLER, sizes, 5000, seed=1), LearnOptions(search="pc", continuous="gaussian"))
    assert distance(network.graph, SPRINKLER) == 0
    reported = network.learning_report.arcs
    assert {arc.parent + arc.child for arc in reported if arc.direction > 0.5} == {"BD", "CD", "DE"}
    assert [arc.settled for arc in reported if arc.direction <= 0.5] == [False, False]


@pytest.mark.parametrize("bootstrap", [0, pytest.param(20, marks=pytest.mark.slow)])
def test_no_arc_of_an_undirected_cycle_is_settled(bootstrap):
    precision = np.eye(4)
    for node, tie in enumerate((0.6, 0.3, 0.6, 0.1)):
        precision[node, node - 1] = precision[node - 1, node] = -tie
    cells = np.random.default_rng(0).multivariate_normal(np.zeros(4), np.linalg.inv(precision), 20_000).T
    options = LearnOptions(search="pc", continuous="gaussian", bootstrap=bootstrap)
    report = learn(table_of(cells, (0,) * 4), options).learning_report
    assert [arc.settled for arc in report.arcs] == [False] * 4
    assert not bootstrap or not any(arc.settled for arc in report.bootstrap.averaged)


@pytest.mark.parametrize("seed", range(30))
def test_constraints_hold_even_against_the_data(seed):
    random = np.random.default_rng(seed)
    table = drawn(random_graph(8, seed, most=3), random.choice([0, 2, 3], 8).tolist(), 400, seed)
    a, b, c, d, e, f, g, h = random.permutation(list("ABCDEFGH")).tolist()
    given = {"required": [(a, b), (b, c)], "forbidden": [(c, d), (e, d)], "roots": [g], "leaves": [h]}
    given["tiers"] = [[a, d], [e, f]]
    if seed % 3 == 0:
        given["allowed"] = [arc for arc in permutations("ABCDEFGH", 2) if random.random() < 0.5]
    options = {"constraints": given, "max_parents": 1 + seed % 4, "logit": bool(seed % 2)}
    graph = learned(table, search="pc", **options)
    assert acyclic(graph)
    assert ArcConstraints.of(table.schema, LearnOptions(**options)).allows(graph)


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_the_columns_changes_nothing(seed):
    random = np.random.default_rng(seed)
    table = drawn(random_graph(10, seed, most=3), random.choice([0, 2, 3], 10).tolist(), 200, seed)
    order = random.permutation(10).tolist()
    moved = learned(table.select(order), search="pc")
    assert {(order[a], order[b]) for a, b in arcs(moved)} == set(arcs(learned(table, search="pc")))


def test_alpha_is_the_share_of_independent_pairs_that_are_joined():
    tables = [drawn(((), ()), (0, 3), 100, seed) for seed in range(200)]
    joined = [sum(any(learned(t, search="pc", alpha=alpha)) for t in tables) for alpha in (0.01, 0.3)]
    assert joined[0] <= 6
    assert 42 <= joined[1] <= 78


def test_tests_that_never_separate_end_within_the_budget_and_say_so():
    graph, undirected, (note,) = pc_stable(Oracle(lambda *_: False), 0.01, constraints_on(30), budget=1e6)
    assert "too many tests" in note
    assert acyclic(graph)
    assert undirected == graph


def test_blanks_are_learned_around():
    table = drawn(SPRINKLER, KINDS["numbers"], 3000, seed=2)
    table.cells[np.random.default_rng(0).random(table.cells.shape) < 0.05] = np.nan
    assert distance(learn(table, LearnOptions(search="pc", continuous="gaussian")).graph, SPRINKLER) == 0
