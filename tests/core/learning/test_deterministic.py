import numpy as np
import pytest

from tests.support.tables import drawn, label, number, table
from webbamt.core.analysis import describe
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.table import Table
from webbamt.core.inference import predict_cells
from webbamt.core.io import model_file
from webbamt.core.learning import learn
from webbamt.core.nodes import Formula, Recoding


def orders(rows=600):
    random = np.random.default_rng(0)
    price, count = random.lognormal(2, 0.5, rows).round(2), random.integers(1, 30, rows)
    postage, town = random.gamma(4, 3, rows).round(2), random.integers(8, size=rows)
    net = (price * count).round(2)
    return table(
        (number("total", step=0.01, lower=0), (net + postage).round(2)),
        (number("price", step=0.01, lower=0), price),
        (number("count", step=1, lower=0), count),
        (number("net", step=0.01, lower=0), net),
        (number("postage", step=0.01, lower=0), postage),
        (label("region", 3), town % 3),
        (label("town", 8), town),
        (label("size", 3), np.digitize(count, [10, 20])),
    )


def assert_exact(cells):
    total, price, count, net, postage, region, town, size = cells
    np.testing.assert_allclose(net, price * count, atol=1e-6)
    np.testing.assert_allclose(total, net + postage, atol=1e-6)
    np.testing.assert_array_equal(region, town % 3)
    np.testing.assert_array_equal(size, np.digitize(count, [10, 20]))


@pytest.fixture(scope="module")
def network():
    return learn(orders(), LearnOptions())


def test_sums_products_recodings_and_bands_hold_in_every_sampled_row(network):
    assert_exact(drawn(model_file.loads(model_file.dumps(network)), 20_000))


def test_they_hold_when_the_source_has_blanks():
    source = orders()
    cells = np.where(np.random.default_rng(1).random(source.cells.shape) < 0.05, np.nan, source.cells)
    assert_exact(drawn(learn(Table.of(source.schema, cells), LearnOptions()), 5000, blanks=False))


def test_part_of_a_table_with_blanks_can_be_learned():
    source = orders()
    source.cells[4, ::10] = np.nan
    assert_exact(drawn(learn(source.take(np.arange(300, 600)), LearnOptions()), 500, blanks=False))


def test_they_are_written_out(network):
    assert describe(network, [0])[0]["formula"] == "total = net + postage"
    assert describe(network, [3])[0]["formula"] == "net = count × price"
    assert (
        describe(network, [7])[0]["formula"] == "size recodes count: up to 9 → s0; up to 19 → s1; above → s2"
    )


def test_an_input_is_predicted_from_the_sum(network):
    cells = orders().cells[:, :20].copy()
    np.testing.assert_allclose(predict_cells(network, cells, 4).mean, cells[4], atol=0.011)


def test_a_row_that_breaks_a_rule_is_very_unlikely_but_possible(network):
    cells = orders().cells[:, :1].copy()
    cells[0] += 1
    cells[5] = (cells[5] + 1) % 3
    scores = network.log_probabilities(cells)[[0, 5], 0]
    assert ((scores > -60) & (scores < -20)).all()


def test_a_rounded_change_of_units_is_a_formula():
    celsius = np.random.default_rng(0).normal(15, 9, 300).round(1)
    source = table((number("F", step=1), np.round(32 + 1.8 * celsius)), (number("C", step=0.1), celsius))
    fahrenheit, celsius = drawn(learn(source, LearnOptions()), 3000)
    assert np.abs(fahrenheit - 32 - 1.8 * celsius).max() < 0.51


@pytest.mark.parametrize("distance", [3, 5, 12])
def test_groups_that_merely_lie_apart_and_near_sums_are_not_rules(distance):
    random = np.random.default_rng(0)
    group, a, b = random.integers(2, size=400), random.normal(size=400), random.normal(size=400)
    columns = {
        "x": distance * group + random.normal(size=400),
        "a": a,
        "b": b,
        "c": a + b + random.normal(0, 1e-3, 400),
    }
    source = table((label("group"), group), *((number(name), cells) for name, cells in columns.items()))
    assert not any(
        isinstance(model, Formula | Recoding) for model in learn(source, LearnOptions()).conditionals
    )


def test_a_table_that_the_parents_settle_is_not_smoothed():
    a, b = np.random.default_rng(0).integers(2, size=(2, 300))
    a, b, both = drawn(
        learn(table((label("a"), a), (label("b"), b), (label("both"), a & b)), LearnOptions()), 20_000
    )
    np.testing.assert_array_equal(both, a * b)


def test_an_expert_can_overrule_a_formula():
    network = learn(orders(), LearnOptions(constraints={"roots": ["total"]}))
    assert network.graph[0] == ()


@pytest.mark.parametrize(
    "damage", [{"place": 5}, {"values": [0, 1, 7]}, {"cuts": [2.0, 1.0]}, {"values": [0]}]
)
def test_a_damaged_recoding_is_refused(network, damage):
    model = Recoding.model_validate(network.conditionals[7].model_dump() | damage)
    with pytest.raises(ValueError, match=r"\w"):
        model.check(network.schema[7], network.parent_columns(7))


def test_a_product_of_few_values_is_not_taken_for_a_recoding_of_its_factor():
    random = np.random.default_rng(0)
    price, count = random.choice([4.99, 12.5, 29.99, 71, 120.1], 600), random.integers(1, 9, 600)
    columns = {"price": price, "total": (price * count).round(2), "count": count}
    source = table(*((number(name, step=0.01, lower=0), cells) for name, cells in columns.items()))
    price, total, count = drawn(learn(source, LearnOptions()), 5000)
    np.testing.assert_allclose(total, price * count, atol=0.0051)


def test_a_column_applies_exactly_where_another_says_so():
    random = np.random.default_rng(0)
    returned, area = random.random(400) < 0.3, random.integers(20, 90, 400) * (random.random(400) < 0.2)
    refund = np.where(returned, random.lognormal(3, 1, 400).round(), -1)
    quality = label("quality", ["fair", "good", "(not applicable)"]).model_copy(update={"absent": 2})
    source = table(
        (label("returned"), returned),
        (number("refund", step=1, lower=0, absent=-1), refund),
        (number("area", step=1, lower=0), area),
        (quality, np.where(area > 0, random.integers(2, size=400), 2)),
    )
    network = model_file.loads(model_file.dumps(learn(source, LearnOptions())))
    returned, refund, area, quality = drawn(network, 30_000)
    np.testing.assert_array_equal(refund == -1, returned == 0)
    np.testing.assert_array_equal(quality == 2, area == 0)


def test_a_total_of_ratings_that_are_read_as_labels_is_a_formula():
    codes = np.random.default_rng(0).integers(5, size=(3, 300))
    items = ((label(name, list("12345")), cells) for name, cells in zip("abc", codes, strict=True))
    network = learn(table((number("total", step=1), codes.sum(axis=0) + 3), *items), LearnOptions())
    assert describe(network, [0])[0]["formula"] == "total = a + b + c"
    cells = drawn(network, 2000)
    np.testing.assert_array_equal(cells[0], cells[1:].sum(axis=0) + 3)
