import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.structure import count_score, drawn, learned, table_of
from webbamt.core.base.options import LearnOptions
from webbamt.core.structure import score_report
from webbamt.core.structure.scores.base import NO_NODE, padded
from webbamt.core.structure.scores.multinomial import regret
from webbamt.core.structure.scores.named import choose_score

WEIGHTS = {
    "unit": lambda random, rows: np.ones(rows),
    "whole": lambda random, rows: 1 + random.poisson(0.5, rows) * (np.arange(rows) > 0),
    "mostly unit": lambda random, rows: np.where(random.random(rows) < 0.8, 1, random.random(rows)),
    "all different": lambda random, rows: 1 + random.random(rows),
}


def test_unobserved_configurations_add_nothing_to_k2():
    table = table_of([[0, 0, 1, 1, 0, 1], [0, 0, 1, 1, 0, 1], [0, 1, 2, 0, 0, 2]], [2, 2, 3])
    report = score_report(table, ((), (), (0, 1)), LearnOptions(score="k2"))
    assert report.nodes["C"] == pytest.approx(2 * math.log(1 / 30), abs=1e-12)
    assert report.value == pytest.approx(sum(report.nodes.values()))


@pytest.mark.parametrize("weighting", WEIGHTS)
@given(
    name=st.sampled_from(["k2", "bdeu", "bic", "aic", "mi"]),
    sizes=st.lists(st.sampled_from([1, 2, 2, 3, 5, 30, 200]), min_size=5, max_size=5),
    rows=st.sampled_from([1, 9, 700]),
    parents=st.lists(st.integers(1, 4), unique=True),
)
def test_every_toggle_matches_the_formula(weighting, name, sizes, rows, parents):
    random = np.random.default_rng(rows)
    cells = [np.floor(size * random.random(rows) ** 2) for size in sizes]
    table = table_of(cells, sizes, WEIGHTS[weighting](random, rows))
    score = choose_score(table, LearnOptions(score=name)).score
    found = score.neighbour_scores(np.array([0]), padded([parents]), np.array([[0, 1, 2, 3, 4, NO_NODE]]))[0]
    expected = [count_score(table, 0, (set(parents) ^ {other}) - {0}, name) for other in range(5)]
    assert found.tolist() == pytest.approx([*expected, -math.inf], rel=1e-10, abs=1e-8)


def test_rows_in_several_blocks_are_all_counted():
    table = drawn(((), (0,), (0, 1)), [2, 3, 4], 70_001)
    found = score_report(table, ((), (), (0, 1)), LearnOptions(score="bdeu")).nodes["C"]
    assert found == pytest.approx(count_score(table, 2, (0, 1), "bdeu"), rel=1e-12)


@pytest.mark.parametrize("cells", [2, 7, 500, 20_000])
def test_regret_is_close_to_the_exact_normaliser(cells):
    rows = 200
    splits = (math.comb(rows, k) * (k / rows) ** k * (1 - k / rows) ** (rows - k) for k in range(rows + 1))
    ratio = sum(splits)
    exact = math.log(ratio)
    for size in range(1, cells - 1):  # C(k + 2) = C(k + 1) + N/k · C(k)
        ratio = 1 + rows / size / ratio
        exact += math.log(ratio)
    assert regret(float(rows), float(cells)) == pytest.approx(exact, abs=0.15)


def test_qnml_is_the_likelihood_less_a_difference_of_regrets():
    table = drawn(((), (0,)), [3, 4], 300)
    expected = count_score(table, 1, (0,), "mi") - regret(300.0, 12.0) + regret(300.0, 3.0)
    assert score_report(table, ((), (0,)), LearnOptions(score="qnml")).nodes["B"] == pytest.approx(expected)


def test_mutual_information_is_reported_times_the_rows():
    report = score_report(table_of([[0, 1] * 5] * 2, [2, 2]), ((), (0,)), LearnOptions(score="mi"))
    assert report.nodes == pytest.approx({"A": 0, "B": 10 * math.log(2)})


@pytest.mark.parametrize("name", ["k2", "bic", "auto"])
def test_memory_follows_the_rows_not_the_configurations(name):
    table = table_of(np.random.default_rng(0).integers(20, size=(7, 500)), [20] * 7)
    settings = {"score": name, "constraints": {"required": [[parent, "F"] for parent in "ABCDE"]}}
    learned(table, **settings)
    tracemalloc.start()
    graph = learned(table, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert set(graph[5]) >= {0, 1, 2, 3, 4}
    assert peak < 20**5
