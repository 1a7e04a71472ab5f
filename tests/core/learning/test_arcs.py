"""The default graph of tables with numbers, on mechanisms whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.structure import drawn, random_graph, table_of
from webbamt.core.base.options import LearnOptions
from webbamt.core.inference import sample
from webbamt.core.learning import learn
from webbamt.core.learning.adequacy import is_classical
from webbamt.core.structure.flexible import score


def learned(table, **settings):
    """Each arc, such as "AB", and whether it is settled."""
    network = learn(table, LearnOptions(**settings))
    return {arc.parent + arc.child: arc.settled for arc in network.learning_report.arcs}


def skewed_table(rows=2000, seed=0):
    a, b, *noise = np.random.default_rng(seed).gamma(2, size=(5, rows))
    c = a + b + noise[0]
    return table_of([a, b, c, c + 2 * noise[1], 2 * noise[2] - c], [0] * 5)


MECHANISMS = {
    "curve": lambda x, r: x + x**2 / 2 + r.normal(size=len(x)),
    "valley": lambda x, r: np.abs(x) + r.normal(size=len(x)) / 2,
    "skew": lambda x, r: x + r.exponential(size=len(x)),
    "spread": lambda x, r: x + np.exp(x / 2) * r.normal(size=len(x)),
}


@pytest.mark.parametrize("mechanism", MECHANISMS)
@pytest.mark.parametrize(("order", "arc"), [(1, "AB"), (-1, "BA")])
def test_the_mechanism_of_a_pair_settles_its_direction(mechanism, order, arc):
    random = np.random.default_rng(1)
    x = random.normal(size=2000)
    assert learned(table_of([x, MECHANISMS[mechanism](x, random)][::order], [0, 0])) == {arc: True}


@pytest.mark.parametrize("seed", range(5))
def test_a_linear_gaussian_pair_stays_open(seed):
    assert list(learned(drawn(((), (0,)), [0, 0], 2000, seed)).values()) == [False]


@pytest.mark.parametrize("seed", range(3))
def test_a_count_and_an_amount_that_is_often_zero_are_not_taken_for_causes(seed):
    random = np.random.default_rng(seed)
    x, noise = random.normal(size=(2, 3000))
    for child in (random.poisson(np.exp(0.8 * x)), np.maximum(x + noise, 0)):
        assert not learned(table_of([x, child], [0, 0])).get("BA")


def rounded(table, step):
    schema = tuple(c if c.categorical else c.model_copy(update={"step": step}) for c in table.schema)
    return replace(table, schema=schema)


@pytest.mark.parametrize("seed", range(4))
def test_a_wait_that_may_round_to_zero_keeps_its_place_in_a_chain(seed):
    random = np.random.default_rng(seed)
    region = random.integers(3, size=3000)
    wait = random.exponential(2 + 2 * region).round(1)
    rating = np.clip(np.round(3.2 - 0.3 * wait + 0.8 * random.normal(size=3000)), 0, 4)
    assert set(learned(rounded(table_of([region, wait, rating], [3, 0, 5]), 0.1))) == {"AB", "BC"}


def test_one_coincidence_with_a_rare_amount_settles_nothing():
    amount, flag = np.zeros((2, 40))
    amount[[0, 1, 2]], flag[[0, 5, 6]] = [95.5, 4.25, 7.1], 1
    assert not learned(rounded(table_of([flag, amount], [2, 0]), 0.01)).get("AB")


@pytest.mark.parametrize("seed", range(3))
def test_no_arc_stays_that_the_score_is_better_without(seed):
    random = np.random.default_rng(seed)
    state = random.integers(50, size=3000)
    a, b, c = random.normal(size=(3, 50))[:, state] + random.normal(size=(3, 3000)) / 2
    network = learn(table_of([state, np.exp(a / 2), b, c], [50, 0, 0, 0]), LearnOptions())
    assert min(arc.presence for arc in network.learning_report.arcs) >= 0.5


@pytest.mark.parametrize("blanks", [0, 30])
def test_a_label_that_changes_only_a_slope_is_surely_joined(blanks):
    random = np.random.default_rng(0)
    group, (x, noise) = random.integers(2, size=3000), random.normal(size=(2, 3000))
    table = table_of([group, x, x * (1 - 0.7 * group) + noise], [2, 0, 0])
    table.cells[1, :blanks] = np.nan
    arcs = learn(table, LearnOptions()).learning_report.arcs
    assert {arc.parent + arc.child for arc in arcs if arc.presence > 0.99} == {"AC", "BC"}


@pytest.mark.parametrize("seed", range(3))
def test_skewed_noise_adds_no_arcs(seed):
    assert learned(skewed_table(seed=seed)) == dict.fromkeys(["AC", "BC", "CD", "CE"], True)


def test_parents_that_act_only_together_are_found_and_followed():
    u, v = np.random.default_rng(0).normal(size=(2, 1500))
    network = learn(table_of([u, v, u * v > 0], [0, 0, 2]), LearnOptions())
    assert network.graph == ((), (), (0, 1))
    u, v, y = np.hstack(list(sample(network, 2000, 0)))
    assert np.mean(y == (u * v > 0)) > 0.93


def test_a_tight_sum_of_skewed_columns_has_just_its_terms_as_parents():
    random = np.random.default_rng(0)
    a, b = random.lognormal(size=(2, 3000))
    assert set(learned(table_of([a, b, a + b + random.normal(size=3000) / 50], [0] * 3))) == {"AC", "BC"}


@pytest.mark.slow
def test_a_rare_state_keeps_its_effect_in_a_table_that_is_sampled():
    random, rare = np.random.default_rng(0), np.arange(300_000) < 60
    amount = random.lognormal(3 + 2.5 * rare, 0.6).round(2)
    network = learn(table_of([rare, amount, random.normal(size=len(rare))], [2, 0, 0]), LearnOptions())
    flags, amounts, _ = np.hstack(list(sample(network, 2_000_000, 0)))
    assert flags.mean() == pytest.approx(rare.mean(), rel=0.2)
    assert np.median(amounts[flags == 1]) == pytest.approx(np.median(amount[rare]), rel=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_order_of_the_columns_nor_the_seed_changes_the_arcs(seed):
    table = drawn(random_graph(7, seed), [0, 3, 0, 2, 0, 0, 4], 300, seed)
    table.cells[2] = np.exp(table.cells[2] / 2)
    shuffled = table.select(np.random.default_rng(seed).permutation(7).tolist())
    first, second = (
        learn(t, LearnOptions(seed=s)).learning_report.arcs for t, s in ((table, 0), (shuffled, 9))
    )
    assert first
    assert set(first) == set(second)


@pytest.mark.parametrize(
    ("settings", "holds"),
    [
        ({"constraints": {"roots": ["C"]}}, lambda found: not any(arc[1] == "C" for arc in found)),
        ({"constraints": {"required": [["D", "A"]]}}, lambda found: found["DA"]),
        ({"constraints": {"forbidden": [["A", "C"]]}}, lambda found: "AC" not in found),
        ({"max_parents": 1}, lambda found: len({arc[1] for arc in found}) == len(found)),
    ],
)
def test_constraints_hold_against_the_evidence(settings, holds):
    assert holds(learned(skewed_table(500), **settings))


def test_an_exhausted_score_settles_fewer_arcs_and_no_wrong_one(monkeypatch):
    monkeypatch.setattr(score, "_WORK", 1)
    settled = {arc for arc, sure in learned(skewed_table()).items() if sure}
    assert settled < {"AC", "BC", "CD", "CE"}


@pytest.mark.parametrize("seed", range(5))
def test_a_table_is_classical_only_with_all_its_arcs_and_normal_noise(seed):
    graph = ((), (0,), (0, 1), (2,))
    table = drawn(graph, [3, 0, 0, 0], 3000, seed)
    assert is_classical(table, graph)
    assert not is_classical(table, ((), (0,), (0,), (2,)))
    assert not is_classical(skewed_table(seed=seed), ((), (), (0, 1), (2,), (2,)))


def test_a_number_that_some_states_fix_is_still_classical():
    random = np.random.default_rng(0)
    state = random.integers(3, size=3000)
    assert is_classical(table_of([state, state * random.normal(4, size=3000)], [3, 0]), ((), (0,)))


@pytest.mark.parametrize(
    ("constraints", "hub"), [({}, "A"), ({"leaves": ["A"]}, "B"), ({"required": [["B", "A"]]}, "B")]
)
def test_one_of_two_labels_that_repeat_each_other_has_all_their_arcs(constraints, hub):
    a, *others = drawn(((), *[(0,)] * 4), [3] * 5, 2000).cells
    found = learned(table_of([a, (a + 1) % 3, *others], [3] * 6), constraints=constraints)
    assert len(found) == 5
    assert all(hub in arc for arc in found)


@pytest.mark.parametrize("seed", range(3))
def test_noise_that_no_model_can_follow_settles_no_wrong_direction(seed):
    random = np.random.default_rng(seed)
    x, small = random.normal(size=(2, 3000))
    for noise in (random.standard_cauchy(3000), random.choice([-6, 6], 3000) + 0.4 * small):
        assert not learned(table_of([x, x + noise], [0, 0])).get("BA")
