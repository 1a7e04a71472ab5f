"""Ranges over open directions, against brute force over every orientation of small networks."""

import itertools
from dataclasses import replace
from graphlib import CycleError

import numpy as np
import pytest

from tests.support import posteriors as known
from tests.support.tables import label, number
from webbamt.core.data.schema import Column
from webbamt.core.graph.dag import ancestors, arcs, from_arcs, topological_order
from webbamt.core.graph.report import Arc
from webbamt.core.inference import Evidence, Question, Scenario, answer, sample_notes
from webbamt.core.inference.ida import g_formula, orientations, ranges
from webbamt.core.inference.ida.adjustments import Step, adjustments, as_drawn
from webbamt.core.inference.ida.screening import widest

NOISY = [[0.8, 0.2], [0.3, 0.7]]


def ask(network, **question):
    return answer(network, Question.model_validate(question))


def opened(network, pairs=None, **fields):
    """With these arcs reported as unsettled: all by default."""
    names, drawn = [column.name for column in network.schema], arcs(network.graph)
    pairs = drawn if pairs is None else pairs
    report = [Arc(parent=names[a], child=names[b], settled=(a, b) not in pairs, **fields) for a, b in drawn]
    return network.reporting(arcs=tuple(report))


def reorientations(graph, free):
    for turns in itertools.product([1, -1], repeat=len(free)):
        turned = [pair[::turn] for pair, turn in zip(free, turns, strict=True)]
        other = from_arcs(len(graph), [*(set(arcs(graph)) - set(free)), *turned])
        try:
            topological_order(other)
        except CycleError:
            continue
        yield other


def v_structures(graph):
    pairs = (
        (a, b, child) for child, parents in enumerate(graph) for a, b in itertools.combinations(parents, 2)
    )
    return {(a, b, child) for a, b, child in pairs if a not in graph[b] and b not in graph[a]}


def equivalents(graph, rng):
    """The Markov equivalent graphs that keep a few random arcs, and the arcs on which they differ."""
    free = [pair for pair in arcs(graph) if rng.random() < 0.9]
    alike = [other for other in reorientations(graph, free) if v_structures(other) == v_structures(graph)]
    return alike, [(a, b) for a, b in free if any(b in other[a] for other in alike)]


def truncated(network, graph, do, seen):
    """Each node's probabilities by the truncated factorisation, with the joint factorised by `graph`."""
    cells, masses = known.joint(network)
    table, sizes = masses.reshape([column.size for column in network.schema]), range(len(graph))
    weights = table.copy()
    for node in do:
        family = table.sum(tuple(set(sizes) - {node, *graph[node]}), keepdims=True)
        weights *= family.sum(node, keepdims=True) / family
    weights = weights.ravel()
    for node, states in (seen | {node: [state] for node, state in do.items()}).items():
        weights = weights * np.isin(cells[node], states)
    return [np.bincount(row, weights) / weights.sum() for row in cells]


def ends(result, name):
    """[state, end], also where there is no range."""
    if name in result.ranges:
        return np.array(list(result.ranges[name].probabilities.values()))
    return np.array([[share, share] for share in result.marginals[name].probabilities.values()])


def check_equivalents(seed, interventions, findings, tolerance):
    rng, network = np.random.default_rng(seed), known.random_discrete(seed, size=6)
    alike, free = equivalents(network.graph, rng)
    nodes = sorted(rng.permutation(6).tolist(), key=lambda node: not any(node in pair for pair in free))
    do = dict.fromkeys(nodes[:interventions], 1)
    seen = {node: [0, 1][: network.schema[node].size - 1] for node in rng.permutation(nodes[2:])[:findings]}
    result = ask(
        opened(network, free),
        do={f"n{node}": "s1" for node in do},
        evidence={f"n{node}": "s0" if len(states) == 1 else ["s0", "s1"] for node, states in seen.items()},
    )
    answers = [truncated(network, graph, do, seen) for graph in alike]
    for node, shares in enumerate(zip(*answers, strict=True)):
        expected = np.array([np.min(shares, axis=0), np.max(shares, axis=0)]).T
        noise = result.ranges[f"n{node}"].error if f"n{node}" in result.ranges else 0
        assert ends(result, f"n{node}") == pytest.approx(expected, abs=tolerance + 4 * noise), seed
    assert bool(result.ranges) == bool(result.unsettled_arcs) == bool(result.notes)
    return bool(result.ranges)


@pytest.mark.parametrize(("interventions", "findings"), [(1, 0), (1, 1), (2, 0), (2, 2)])
def test_the_range_is_that_of_the_equivalent_graphs(interventions, findings):
    assert sum(check_equivalents(seed, interventions, findings, 1e-9) for seed in range(40)) > 20


@pytest.mark.slow
@pytest.mark.parametrize(("interventions", "findings"), [(1, 0), (1, 1), (2, 2)])
def test_sampling_finds_the_same_range_within_its_noise(interventions, findings, monkeypatch):
    monkeypatch.setattr(g_formula, "solved", lambda *arguments: None)
    assert sum(check_equivalents(seed, interventions, findings, 0.005) for seed in range(8)) > 4


def test_the_range_holds_every_orientation_where_v_structures_are_open_too():
    tight = []
    for seed in range(60):
        rng, network = np.random.default_rng(seed), known.random_discrete(seed, size=6)
        free, cause = [pair for pair in arcs(network.graph) if rng.random() < 0.7], seed % 6
        alike = [
            g for g in reorientations(network.graph, free) if v_structures(g) == v_structures(network.graph)
        ]
        reversible = {frozenset((a, b)) for a, b in free if any(b in other[a] for other in alike)}
        plausible = [
            graph
            for graph in reorientations(network.graph, free)
            if not any(
                reversible >= {frozenset((a, c)), frozenset((b, c))} for a, b, c in v_structures(graph)
            )
        ]
        prior, result = truncated(network, (), {}, {}), ask(opened(network, free), do={f"n{cause}": "s1"})
        adjusted = {p: truncated(network, [p] * 6, {cause: 1}, {}) for p in {g[cause] for g in plausible}}
        for node in range(6):
            shares = [
                (adjusted[g[cause]] if cause in ancestors(g, [node]) else prior)[node] for g in plausible
            ]
            low, high = ends(result, f"n{node}").T
            assert np.clip(shares, low, high) == pytest.approx(np.array(shares)), seed
            tight.append(np.allclose([low, high], [np.min(shares, axis=0), np.max(shares, axis=0)]))
    assert np.mean(tight) > 0.95


@pytest.mark.parametrize("seed", range(8))
def test_linear_gaussian_ranges_are_those_of_the_regressions(seed):
    network, mean, covariance = known.random_linear(seed, size=5)
    alike, free = equivalents(network.graph, np.random.default_rng(seed))
    cause, sds = (
        max(range(5), key=lambda node: sum(node in pair for pair in free)),
        np.diag(covariance) ** 0.5,
    )
    result = ask(opened(network, free), do={f"n{cause}": mean[cause] + sds[cause]})
    for node in set(range(5)) - {cause}:
        families = [[cause, *graph[cause]] for graph in alike]
        slopes = [np.linalg.solve(covariance[np.ix_(f, f)], covariance[f, node])[0] for f in families]
        expected = mean[node] + sds[cause] * np.array([min(slopes), max(slopes)])
        spread = result.ranges.get(f"n{node}")
        found = spread.mean if spread else [result.marginals[f"n{node}"].mean] * 2
        assert found == pytest.approx(expected, abs=0.08 * sds[node])


def chains():
    return known.network(
        (label("a"), [], [0.5, 0.5]),
        (label("b"), ["a"], NOISY),
        (label("c"), ["b"], NOISY),
        (label("d"), [], [0.5, 0.5]),
        (label("e"), ["d"], NOISY),
    )


def named(network, **question):
    return [arc.parent + arc.child for arc in ask(network, **question).unsettled_arcs]


def test_the_arcs_that_matter_are_named():
    network = opened(chains())
    assert named(network, do={"b": "s0"}) == ["ab", "bc"]
    assert named(network, do={"b": "s0"}, targets=["a"]) == ["ab"]
    assert named(network, do={"a": "s0"}, targets=["c"]) == ["ab", "bc"]
    assert named(network, do={"b": "s0"}, targets=["e"]) == named(network, evidence={"b": "s0"}) == []


def test_an_arc_that_the_intervention_cuts_gives_a_range():
    result = ask(opened(chains()), do={"b": "s0"}, targets=["a"])
    assert result.marginals["a"].probabilities["s0"] == pytest.approx(0.5)
    assert result.ranges["a"].probabilities["s0"] == pytest.approx((0.5, 0.8 / 1.1))
    assert result.notes == ("This answer depends on directions that the data cannot settle: a → b.",)


def test_a_stated_direction_is_not_open_though_the_arc_may_be_absent():
    assert named(opened(chains(), presence=0.6, direction=1), do={"b": "s0"}) == []
    assert named(opened(chains(), presence=0.6, direction=0.6), do={"b": "s0"}) == ["ab", "bc"]


def test_samples_get_the_note_only_under_an_open_direction():
    network, scenario = opened(chains(), [(0, 1)]), Scenario(do={"b": "s0"})
    (note,) = sample_notes(network, scenario)
    assert note.endswith("cannot settle: a → b.")
    assert sample_notes(chains(), scenario) == sample_notes(network, Scenario(do={"d": "s0"})) == []


def test_dates_and_numbers_that_may_not_apply_get_ranges():
    day = Column(name="day", kind="datetime", clock="date", step=86_400)
    network = known.network(
        (label("a"), [], [0.5, 0.5]), (day, ["a"], lambda a: [(1, 864_000 * (1 + a), 1e4)])
    )
    assert ask(opened(network), do={"a": "s1"}).ranges["day"].mean == ("1970-01-16", "1970-01-21")
    area = ask(opened(known.pools()), do={"pool": "no"}).ranges["area"]
    assert area.not_applicable == pytest.approx((0.75, 1), abs=0.02)
    assert area.mean == pytest.approx((40, 40), abs=1)


def test_a_value_that_never_occurs_leaves_the_range_incomplete():
    network = known.network((label("a"), [], [0.5, 0.5]), (label("b"), ["a"], [[1, 0], [1, 0]]))
    result = ask(opened(network), do={"b": "s1"})
    assert (result.ranges, len(result.unsettled_arcs)) == ({}, 1)
    assert "may be wider" in result.notes[1]


def dense(seed, size=8):
    """Every pair is joined, so any set of nodes may be the parents of another."""
    rng, names = np.random.default_rng(seed), [f"n{node}" for node in range(size)]

    def table(parents):
        signs = np.array(list(itertools.product([-1, 1], repeat=parents)))
        chances = 1 / (1 + np.exp(signs @ rng.normal(0, 0.4, parents)))
        return np.stack([chances, 1 - chances], axis=-1).reshape(*[2] * parents, 2)

    return opened(known.network(*((label(name), names[:n], table(n)) for n, name in enumerate(names))))


@pytest.mark.parametrize("seed", range(3))
def test_a_dense_graph_gets_nearly_its_whole_range_from_a_few_adjustments(seed, monkeypatch):
    network = dense(seed)
    whole = ask(network, do={"n3": "s1"})
    monkeypatch.setattr(ranges, "_MAX_EXACT", 16)
    monkeypatch.setattr(orientations, "MAX_ORIENTATIONS", 100)
    screened = ask(replace(network), do={"n3": "s1"})
    for name in whole.ranges:
        assert ends(screened, name) == pytest.approx(ends(whole, name), abs=0.02)
    assert [len(whole.notes), len(screened.notes)] == [1, 2]


def test_a_few_adjustments_are_worked_out_though_a_line_finds_one_enough():
    network = dense(0)
    evidence = Evidence.of(network, Scenario(do={"n3": "s1"}))
    found = {steps: nodes for steps, nodes in adjustments(evidence, [7])[0].items() if not as_drawn(steps)}
    chosen = widest(evidence, found, 16)
    assert len(set(chosen)) == len(chosen) >= 6
    assert (Step(3, frozenset()),) in chosen


@pytest.mark.parametrize(("noise", "rough"), [(0.05, True), (2, False)])
def test_a_value_that_many_cases_cannot_have_makes_a_range_rough(noise, rough):
    network = known.network(
        (number("x"), [], lambda: [(1, 0, 1)]),
        (number("z"), ["x"], lambda x: [(1, x, noise)]),
        (number("y"), ["x", "z"], lambda x, z: [(1, x + z, 1)]),
    )
    notes = ask(opened(network, [(0, 1)]), do={"x": 1}, targets=["y"]).notes
    assert any("more than its sampling noise" in note for note in notes) == rough


def test_ranges_do_not_depend_on_the_thread_count(monkeypatch):
    answers = []
    for threads in "13":
        monkeypatch.setenv("WEBBAMT_THREADS", threads)
        answers.append(ask(opened(known.bent()), do={"x": 1}, evidence={"z": {"min": 2}}))
    assert answers[0].ranges
    assert answers[0] == answers[1]
