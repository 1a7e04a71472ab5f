import numpy as np
import pytest

from tests.support.tables import arc_names, drawn, label, number, table
from webbamt.core.base.options import LearnOptions
from webbamt.core.graph.dag import arcs
from webbamt.core.io import model_file
from webbamt.core.learning import learn


def labels(network):
    return [model.display_name for model in network.conditionals]


def links(network):
    return {frozenset(arc) for arc in arc_names(network)}


def shop(rows=1500, seed=0):
    """Skewed, with a point mass, a dependence that no line shows, and a column apart from the rest."""
    random = np.random.default_rng(seed)
    member, hour = random.integers(2, size=rows), random.uniform(-1, 1, rows).round(2)
    visits = np.exp(2 * hour**2 + member + 0.3 * random.normal(size=rows)).round(1)
    spent = (visits * random.lognormal(1, 0.3, rows)).round(2) * (random.random(rows) < 0.1 + 0.5 * member)
    return table(
        (label("member"), member),
        (number("hour", step=0.01), hour),
        (number("visits", step=0.1, lower=0), visits),
        (number("spent", step=0.01, lower=0), spent),
        (number("apart", lower=0), random.exponential(size=rows)),
    )


@pytest.fixture(scope="module")
def network():
    return learn(shop(), LearnOptions())


@pytest.mark.parametrize("rows", [400, 5000])
@pytest.mark.parametrize("seed", range(3))
def test_a_conditional_gaussian_table_keeps_its_graph_and_classical_models(rows, seed):
    random = np.random.default_rng(seed)
    a, noise = random.integers(2, size=rows), random.normal(size=(3, rows))
    b, x = a ^ (random.random(rows) < 0.2), 2 * a + noise[0]
    y = x + noise[1]
    columns = (
        (label("a"), a),
        (label("b"), b),
        (number("x"), x),
        (number("y"), y),
        (number("z"), y + noise[2]),
    )
    network = learn(table(*columns), LearnOptions())
    assert links(network) == {frozenset(pair) for pair in ("ab", "ax", "xy", "yz")}
    assert set(labels(network)) <= {"table", "gaussian", "logit"}


@pytest.mark.parametrize("seed", range(3))
def test_independent_columns_of_any_shape_get_no_arcs(seed):
    random = np.random.default_rng(seed)
    numbers = [(number(f"x{power}"), random.exponential(size=500) ** power) for power in (1, 2, 3)]
    states = [(label(f"c{size}", size), random.integers(size, size=500)) for size in (2, 3, 6)]
    assert arcs(learn(table(*numbers, *states), LearnOptions()).graph) == []


def test_a_dependence_that_the_search_cannot_see_becomes_an_arc(network):
    assert frozenset(("hour", "visits")) in links(network)
    assert not any("apart" in link for link in links(network))
    cells = drawn(network, 5000)
    assert np.corrcoef(cells[1] ** 2, np.log(cells[2] + 0.01))[0, 1] > 0.6


def test_a_wide_table_of_few_rows_gets_few_chance_parents():
    random = np.random.default_rng(0)
    chain = np.zeros((150, 200))
    for j in range(len(chain)):
        chain[j] = 0.7 * chain[j - 1] + 0.7 * random.normal(size=200)
    network = learn(
        table(*((number(f"x{j}"), np.exp(row / 2)) for j, row in enumerate(chain))), LearnOptions()
    )
    assert len(arcs(network.graph)) < 2 * len(chain)


def test_independent_parents_of_one_child_stay_apart():
    linked = 0
    for seed in range(10):
        random = np.random.default_rng(seed)
        a, x, u = random.integers(3, size=400), random.lognormal(size=400), random.gamma(2, size=400)
        y = np.log(x) * (1 + a) + a + u + random.standard_t(4, 400) / 2
        rows = table((label("a", 3), a), (number("x"), x), (number("u"), u), (number("y"), y))
        linked += any(learn(rows, LearnOptions()).graph[:3])
    assert linked <= 1


def test_bounds_skew_zeros_and_rounding_survive(network):
    real, cells = shop().cells, drawn(network, 20_000)
    assert cells[2:].min() >= 0
    np.testing.assert_array_equal(cells[3], cells[3].round(2))
    assert (cells[3] == 0).mean() == pytest.approx((real[3] == 0).mean(), abs=0.02)
    levels = [0.1, 0.5, 0.9, 0.98]
    np.testing.assert_allclose(
        np.quantile(cells[2:], levels, axis=1), np.quantile(real[2:], levels, axis=1), rtol=0.15
    )


def test_values_that_a_parents_exact_value_rules_out_stay_rare():
    random = np.random.default_rng(0)
    x = random.integers(20, size=3000)
    y = x + 3 * random.binomial(8, 0.5, 3000)
    source = table((number("x", step=1), x), (number("y", step=1), y))
    x, y = drawn(learn(source, LearnOptions(constraints={"required": [["x", "y"]]})), 3000)
    assert ((y - x) % 3 == 0).mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_short_lag_between_dates_that_span_years_survives(seed):
    random = np.random.default_rng(seed)
    ordered = random.integers(730, size=600)
    source = table(
        (number("ordered", step=1), ordered),
        (number("shipped", step=1), ordered + random.integers(6, size=600)),
    )
    lags = np.diff(drawn(learn(source, LearnOptions()), 5000), axis=0)
    assert lags.mean() == pytest.approx(2.5, abs=0.4)
    assert lags.std() == pytest.approx(1.7, abs=0.4)


def test_defaults_beat_the_classical_models_on_fresh_rows(network):
    fresh = shop(seed=1).cells
    classical = learn(shop(), LearnOptions(preset="classic"))
    assert (
        network.log_probabilities(fresh).sum(axis=0).mean()
        > classical.log_probabilities(fresh).sum(axis=0).mean() + 2
    )


def test_the_model_file_holds_no_value_of_an_unrounded_column(network):
    text = model_file.dumps(network).decode()
    assert not any(repr(value)[:12] in text for value in shop().cells[4].tolist())


def test_the_network_does_not_depend_on_the_threads(network, monkeypatch):
    for threads in "13":
        monkeypatch.setenv("WEBBAMT_THREADS", threads)
        assert model_file.dumps(learn(shop(), LearnOptions())) == model_file.dumps(network)


@pytest.mark.parametrize(
    ("options", "holds"),
    [
        ({"max_parents": 1}, lambda graph: max(map(len, graph)) == 1),
        ({"logit": False}, lambda graph: graph[0] == ()),
        ({"constraints": {"required": [["apart", "visits"]]}}, lambda graph: 4 in graph[2]),
        ({"constraints": {"tiers": [["spent"], ["visits"]]}}, lambda graph: 2 not in graph[3]),
        ({"constraints": {"allowed": [["member", "spent"]]}}, lambda graph: arcs(graph) == [(0, 3)]),
        ({"search": "none"}, lambda graph: arcs(graph) == []),
    ],
)
def test_added_arcs_keep_the_rules(options, holds):
    assert holds(learn(shop(), LearnOptions(**options)).graph)


def test_naming_a_score_leaves_the_graph_to_the_search():
    classical = learn(shop(), LearnOptions(score="bic", continuous="gaussian", classifier="logit"))
    automatic = learn(shop(), LearnOptions(score="bic"))
    assert automatic.graph == classical.graph
    assert "experts" in labels(automatic)
    assert set(labels(classical)) <= {"table", "gaussian", "logit"}


@pytest.mark.parametrize("continuous", ["auto", "gaussian", "mixture", "experts", "elastic_net", "tree"])
def test_a_number_that_does_not_apply_works_as_child_and_as_parent(continuous):
    random = np.random.default_rng(0)
    pool = random.random(600) < 0.4
    area = np.where(pool, random.normal(50, 8, 600).round(), -1)
    price = np.where(pool, 2 * area, 150) + random.normal(0, 3, 600)
    source = table(
        (label("pool"), pool), (number("area", step=1, lower=0, absent=-1), area), (number("price"), price)
    )
    required = {"required": [["pool", "area"], ["area", "price"]], "forbidden": [["pool", "price"]]}
    network = learn(source, LearnOptions(continuous=continuous, constraints=required))
    pool, area, price = drawn(model_file.loads(model_file.dumps(network)), 4000)
    assert ((area == -1) == (pool == 0)).mean() > 0.98
    assert price[area == -1].mean() == pytest.approx(150, abs=1.5)
    assert np.std((price - 2 * area)[area >= 0]) < 6


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_units_and_one_wild_cell_leave_results_finite(unit):
    source = shop(300)
    cells = source.cells[1:] * unit
    cells[1, 0] *= 1e9
    network = learn(table(*((number(f"x{j}"), row) for j, row in enumerate(cells))), LearnOptions())
    assert np.isfinite(drawn(network, 2000)).all()
    assert np.isfinite(network.log_probabilities(cells)).all()
