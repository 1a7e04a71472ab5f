from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from tests.support.tables import label, number, table
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.disclosure import protect, top_code
from webbamt.core.data.schema import NOT_APPLICABLE, OTHER, Condition


def protected(*pairs, people=None, **options):
    rows = table(*pairs)
    return protect(rows if people is None else replace(rows, people=people), LearnOptions(**options))


def labels(found, column=0):
    return [found.table.schema[column].states[int(cell)] for cell in found.table.cells[column]]


def test_rare_labels_are_pooled_and_counted_by_person():
    cells = [0] * 4 + [1] * 5 + [2, 3]
    found = protected((label("town", "abcd"), cells), people=np.array([0, 1, 2, 3, 4, 4, 4, 4, 4, 5, 6]))
    assert labels(found) == ["a"] * 4 + [OTHER] * 7
    assert found.notes[0] == "town: 3 rare labels became '(other)'."
    assert not found.altered.any()


def test_a_pool_that_is_still_rare_takes_the_label_of_the_most_similar_row():
    found = protected((label("town", "abc"), [0, 0, 0, 2, 2, 2, 1]), (number("x"), [1, 2, 3, 7, 8, 9, 8.5]))
    assert (labels(found), found.table.schema[0].states) == ([*"aaacccc"], ("a", "c"))
    assert np.argwhere(found.altered).tolist() == [[0, 6]]


def test_rare_counts_become_the_nearest_common_one():
    found = protected((label("children", "01279"), [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4]))
    assert labels(found) == [*"000111222222"]


def test_not_applicable_is_never_pooled_and_conditions_forget_rare_labels():
    condition = Condition(column="job", states=("none", "monk"), share=0.3)
    grade = label("grade", ["x", "y", NOT_APPLICABLE]).model_copy(
        update={"absent": 2, "absent_if": condition}
    )
    found = protected(
        (grade, [0, 1, 1, 1, 1, 1, 2, 2]), (label("job", ["none", "monk", "cook"]), [2] * 4 + [0] * 3 + [1])
    )
    column = found.table.schema[0]
    assert (column.states, column.absent, column.absent_if.states) == (("y", NOT_APPLICABLE), 1, ("none",))


def test_labels_that_a_fixed_table_names_stay():
    fixed = {"a": [{"probabilities": {"s0": 0.9, "s1": 0.1}}]}
    assert labels(protected((label("a"), [0, 0, 0, 1]), fixed=fixed))[-1] == "s1"


@pytest.mark.parametrize("side", [1, -1])
def test_two_peoples_extremes_are_capped_whatever_they_were(side):
    usual = np.random.default_rng(0).lognormal(5, 0.5, 300).round(2)
    found = [
        protected(
            (number("bill", step=0.01), side * np.r_[usual, [far] * 20, 2 * far]),
            people=np.r_[:300, [300] * 20, 301],
        )
        for far in (1e5, 1e7)
    ]
    cells = side * found[0].table.cells[0]
    assert np.array_equal(found[0].table.cells, found[1].table.cells)
    assert np.array_equal(cells[:300], usual)
    assert usual.max() < cells[300] == cells[-1] == round(cells[-1], 2) < 5 * usual.max()
    assert found[0].notes[0] == "bill: The extreme values of 2 people were capped."


@pytest.mark.parametrize(
    "source", [stats.norm(), stats.expon(), stats.lognorm(0.5)], ids=lambda s: s.dist.name
)
def test_light_tails_are_seldom_capped(source):
    samples = source.rvs((400, 1000), random_state=0)
    assert np.mean([values.max() > top_code(values, 3).limit for values in samples]) < 0.07


@pytest.mark.parametrize("source", [stats.lognorm(1.5), stats.pareto(2)], ids=lambda s: s.dist.name)
def test_heavy_tails_lose_their_lone_extremes_and_little_of_their_mean(source):
    samples = source.rvs((100, 1000), random_state=0)
    capped = np.sort([protected((number("x"), values)).table.cells[0] for values in samples])
    assert (capped[:, -1] <= 2.5 * capped[:, -3]).all()
    assert capped.mean() == pytest.approx(samples.mean(), rel=0.05)


def test_a_number_that_two_people_have_is_withheld():
    found = protected((number("dose"), [np.nan, np.nan, 7.25, 9.5]), (label("a"), [0, 0, 0, 0]))
    assert found.table.schema[0].states == (OTHER,)
    assert np.array_equal(found.table.cells[0], [np.nan, np.nan, 0, 0], equal_nan=True)


def test_one_person_cannot_outweigh_the_rest():
    people = np.r_[np.arange(100).repeat(np.arange(100) % 5 + 1), [100] * 3000]
    weights = protected((label("a"), people % 2), people=people).table.weights
    assert weights[people == 100].sum() < 20
    assert (weights[people < 100] == 1).all()


def test_too_few_people_are_refused():
    with pytest.raises(InputError, match=r"rows of 2 people.*`min_count`"):
        protected((number("x"), range(50)), people=np.arange(50) % 2)
