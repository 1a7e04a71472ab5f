"""Evidence goes by person, and no model rests on fewer than `min_count` people."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.tables import arc_names, drawn, label, number, table
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.people import with_people
from webbamt.core.data.schema import OTHER
from webbamt.core.inference import Question, answer
from webbamt.core.io.model_file import dumps, loads
from webbamt.core.learning import learn
from webbamt.core.nodes import TrainingRows
from webbamt.core.structure import resample


def panel(seed, count=120, each=12):
    """Six traits that are independent, but for t0 → t1; and dose → level, which change from row to row."""
    random, people = np.random.default_rng(seed), np.arange(count).repeat(each)
    traits = random.normal(size=(6, count))
    traits[1] += traits[0]
    dose = random.normal(size=len(people))
    level = 0.15 * dose + 0.7 * random.normal(size=count)[people] + 0.7 * random.normal(size=len(people))
    rows = table(
        *((number(f"t{j}"), traits[j, people]) for j in range(4)),
        *((label(f"t{j}", 3), np.digitize(traits[j, people], [-0.5, 0.5])) for j in (4, 5)),
        (number("dose"), dose),
        (number("level"), level),
    )
    return replace(rows, people=people)


def pairs(network):
    return {frozenset(arc) for arc in arc_names(network)}


TRUE_PAIRS = {frozenset(("t0", "t1")), frozenset(("dose", "level"))}


@pytest.mark.parametrize("settings", [{}, {"score": "bic"}, {"search": "pc"}], ids=str)
def test_arcs_between_traits_need_people_and_those_within_a_person_need_rows(settings):
    found = [pairs(learn(panel(seed), LearnOptions(**settings))) for seed in range(5)]
    assert sum(len(each & TRUE_PAIRS) for each in found) >= 9
    assert sum(len(each - TRUE_PAIRS) for each in found) <= 3
    assert len(pairs(learn(panel(0), LearnOptions(entity=[], **settings))) - TRUE_PAIRS) >= 3


def test_repeating_every_row_adds_no_confidence():
    random = np.random.default_rng(0)
    x, noise = random.normal(size=(2, 150))
    once = table((number("x"), x), (number("y"), 0.4 * x + noise))
    (alone,), (repeated,) = (
        learn(once.take(np.arange(150).repeat(times)), LearnOptions()).learning_report.arcs
        for times in (1, 5)
    )
    assert repeated.presence == pytest.approx(alone.presence, abs=0.03)
    assert repeated.strength == pytest.approx(alone.strength, abs=0.01)


def test_the_bootstrap_draws_people():
    rows = panel(0)
    again = resample(rows, 0, 0)
    assert (np.bincount(again.people)[again.people] == 12).all()
    assert again.total == rows.total
    assert 65 < again.headcount < 90
    averaged = learn(rows, LearnOptions(score="bic", bootstrap=20)).learning_report.bootstrap.averaged
    assert len({frozenset((arc.parent, arc.child)) for arc in averaged} ^ TRUE_PAIRS) <= 1


def test_held_out_rows_are_other_peoples():
    rows = TrainingRows.of(panel(0), seed=0)
    assert len(rows.held) == 18 * 12
    assert {*rows.people[rows.held]}.isdisjoint(rows.people[rows.fitted])
    assert len(rows.held) + len(rows.fitted) == rows.count


@pytest.mark.parametrize(
    "model", ["auto", "gaussian", "mixture", "experts", "tree", "forest", "boosted", "elastic_net"]
)
def test_repeated_rows_let_no_model_learn_more_by_heart(model):
    constraints = {"required": [["t0", "t2"], ["t3", "t2"]]}
    options = LearnOptions(continuous=model, search="none", constraints=constraints)
    seen, fresh = (panel(seed, count, 1).cells[[2, 0, 3]] for seed, count in ((1, 100), (2, 2000)))

    def overfit(each):
        learned = learn(panel(1, 100, each).select([2, 0, 3]), options).conditionals[0]
        return np.median(learned.log_probability(seen)) - np.median(learned.log_probability(fresh))

    assert overfit(20) < overfit(1) + 0.2


def customers(model, odd):
    """Spending adds up over plan and region. Two people have the last of both, and spend `odd` 40 times."""
    random = np.random.default_rng(0)
    cells = np.array([pair for pair in random.integers(3, size=(600, 2)) if pair.sum() < 4] + [[2, 2]] * 40).T
    y = np.r_[(10 * cells[0] + 3 * cells[1])[:-40] + random.normal(size=cells.shape[1] - 40), [odd] * 40]
    child = (label("y"), y > 18) if model == "table" else (number("y"), y)
    if model == "hurdle":
        child = (number("y", absent=-20), np.where(np.arange(len(y)) < 100, -20, y))
    rows = table(child, (label("plan", 3), cells[0]), (label("region", 3), cells[1]))
    settings = {"continuous": "mixture" if model == "mixture" else "gaussian", "search": "none"}
    settings["constraints"] = {"required": [["plan", "y"], ["region", "y"]]}
    people = np.r_[: len(y) - 40, [1000, 1001] * 20]
    return loads(dumps(learn(replace(rows, people=people), LearnOptions(**settings))))


@pytest.mark.parametrize("model", ["table", "gaussian", "mixture", "hurdle"])
def test_a_combination_of_two_people_is_guessed_from_the_others(model):
    question = Question(evidence={"plan": "s2", "region": "s2"}, targets=["y"])
    for odd in (5, 22):
        network = customers(model, odd)
        found = answer(network, question).marginals["y"]
        if model == "table":
            assert found.probabilities["s1"] > 0.9
        else:
            assert (found.mean, found.sd) == pytest.approx((26, 1.1), abs=0.5)
        assert "'y' is guessed" in network.learning_report.notes[-1]


def test_an_answer_says_when_its_parents_states_hardly_meet():
    random = np.random.default_rng(0)
    plan, region = random.random((2, 1000)) < 0.03
    rows = table(
        (label("plan"), plan),
        (label("region"), region),
        (number("y"), 9 * plan + 5 * region + random.normal(size=1000)),
    )
    network = learn(rows, LearnOptions())
    assert "row is like this" in answer(network, Question(evidence={"plan": "s1", "region": "s1"})).notes[0]
    assert not answer(network, Question(evidence={"plan": "s1", "region": "s0"})).notes


def test_an_outcome_of_two_events_is_not_called_certain():
    network = learn(table((label("died"), np.arange(500) < 2), (number("x"), range(500))), LearnOptions())
    assert "'died' is not certain" in answer(loads(dumps(network)), Question()).notes[0]


@pytest.mark.parametrize("seed", range(3))
def test_a_few_people_of_many_rows_hide_no_arc(seed):
    rows = panel(seed, 120, 80)
    rows = rows.take((np.arange(rows.rows) % 80 < 2) | (rows.people < 10))
    noise = np.random.default_rng(seed).normal(size=rows.rows)
    rows = replace(
        rows, cells=np.vstack([rows.cells[:-1], rows.cells[-1] + 0.3 * rows.cells[-2] + 0.1 * noise])
    )
    assert len(pairs(learn(rows, LearnOptions())) ^ TRUE_PAIRS) <= 1


def test_a_sparse_table_loses_just_its_rare_configurations():
    random = np.random.default_rng(0)
    a, b = random.integers(40, size=(2, 4000))
    rows = table((label("y", 79), a + b), (label("a", 40), a), (label("b", 40), b))
    model = learn(
        rows, LearnOptions(search="none", constraints={"required": [["a", "y"], ["b", "y"]]}, min_count=1)
    ).conditionals[0]
    common = np.bincount(a * 40 + b)[a * 40 + b] >= 3
    before, after = (
        each.predict(rows.cells[1:]).probabilities for each in (model, model.suppressed(rows, 3))
    )
    assert np.allclose(after, np.where(common[:, None], before, model.pooled))


def orders(rare):
    """Twenty products that many customers buy, and `rare` ones that one customer each does."""
    random = np.random.default_rng(0)
    products = np.r_[random.integers(20, size=400), np.arange(20, 20 + rare).repeat(4)]
    prices = random.uniform(5, 90, 20 + rare).round(2)
    columns = (label("product", 20 + rare), products), (number("price", step=0.01), prices[products])
    rows = table(*columns, (label("aisle", 3), products % 3))
    return replace(rows, people=np.r_[np.arange(400) % 100, np.arange(rare).repeat(4)]), prices


@pytest.mark.parametrize("rare", [0, 2, 8])
def test_a_price_list_stays_exact_but_for_what_few_people_bought(rare):
    rows, prices = orders(rare)
    network = learn(rows, LearnOptions())
    products, drawn_prices, aisles = drawn(network, 5000)
    named = products < 20
    assert network.schema[0].states[20:] == ((OTHER,) if rare > 2 else ())
    assert np.array_equal(drawn_prices[named], prices[products[named].astype(int)])
    assert np.array_equal(aisles[named], products[named] % 3)
    assert np.isin(drawn_prices, prices[20:]).mean() < 0.002
    assert rare < 3 or drawn_prices[~named].std() > 5


def test_some_rows_of_a_table_can_be_protected_too():
    rows = orders(2)[0].take(np.arange(200, 408))
    assert learn(rows, LearnOptions()).schema[0].size <= 20


def test_a_row_without_the_named_key_stays_with_the_person_that_was_found():
    rows = replace(
        table((number("key"), [7, np.nan, 8, 9, np.nan, np.nan, np.nan])),
        people=np.array([0, 0, 1, 1, 2, 2, 3]),
    )
    assert with_people(rows, LearnOptions(entity="key"))[0].people.tolist() == [0, 0, 1, 2, 3, 3, 4]
