"""Columns of many labels: sparse tables and deferred predictions give the numbers of dense ones."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from tests.support.tables import drawn, label, number, table
from webbamt.core.analysis import describe
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.distributions import deferred
from webbamt.core.distributions.sparse import SparseCells
from webbamt.core.inference import Question, answer
from webbamt.core.io.model_file import dumps, loads
from webbamt.core.learning import learn
from webbamt.core.network import Network
from webbamt.core.nodes import Presence, Tabular, logit, tabular
from webbamt.core.nodes.logit import Logit


def family(rows=400):
    """Weighted rows in which some states and configurations are unseen, and one configuration weighs 0."""
    random = np.random.default_rng(0)
    first, second = random.integers(9, size=rows), random.integers(7, size=rows)
    child = (3 * first + random.integers(3, size=rows)) % 40
    rows = table((label("c", 40), child), (label("a", 10), first), (label("b", 7), second))
    return rows.reweighted(random.random(rows.rows) * ((first > 0) | (second > 0)))


@pytest.fixture
def sparse(monkeypatch):
    """Makes every table that is mostly empty a sparse one."""
    monkeypatch.setattr(tabular, "DENSE_CELLS", 0)


def assert_same_on_some_states(ours, theirs, cells, uniforms):
    allowed = 1.0 * (np.arange(theirs.table.shape[1]) % 4 == 1)
    np.testing.assert_allclose(ours.below(cells), theirs.below(cells), atol=1e-12)
    np.testing.assert_allclose(ours.within(allowed), theirs.within(allowed))
    np.testing.assert_array_equal(ours.draw_within(uniforms, allowed), theirs.draw_within(uniforms, allowed))


@pytest.mark.parametrize("smoothing", [0, 1e-12, 1, 30])
def test_a_sparse_table_predicts_and_draws_as_the_dense_one(monkeypatch, smoothing):
    rows, options, random = family(), LearnOptions(smoothing=smoothing), np.random.default_rng(1)
    dense = Tabular.fit(rows, options)
    monkeypatch.setattr(tabular, "DENSE_CELLS", 0)
    model = Tabular.fit(rows, options)
    assert isinstance(model.entries, SparseCells)
    model.check(rows.schema[0], rows.schema[1:])
    np.testing.assert_allclose(model.probabilities, dense.probabilities, rtol=1e-13)

    cells = random.integers([[40], [10], [7]], size=(3, 5000)).astype(np.float64)
    ours, theirs, uniforms = model.predict(cells[1:]), dense.predict(cells[1:]), random.random(5000)
    np.testing.assert_allclose(ours.table[ours.index], theirs.probabilities, rtol=1e-13)
    np.testing.assert_allclose(ours.take(np.array([7, 7, 2])).probabilities, theirs.probabilities[[7, 7, 2]])
    np.testing.assert_allclose(ours.log_probability(cells[0]), theirs.log_probability(cells[0]), atol=1e-12)
    np.testing.assert_array_equal(ours.draw(uniforms), theirs.draw(uniforms))
    assert_same_on_some_states(ours, theirs, cells[0], uniforms)
    np.testing.assert_allclose(model.peaks, dense.peaks)
    assert model.predict(cells[1:, :0]).probabilities.shape == (0, 40)


def test_em_from_sparse_tables_ends_as_from_dense_ones(monkeypatch):
    rows = family()
    rows.cells[0, ::9] = rows.cells[1, ::13] = np.nan
    options = LearnOptions(search="none", constraints={"required": [["a", "c"], ["b", "c"]]})
    dense = learn(rows, options).learning_report.em.trace
    monkeypatch.setattr(tabular, "DENSE_CELLS", 0)
    monkeypatch.setattr("webbamt.core.learning.em.parameters.DENSE_CELLS", 0)
    sparse = learn(rows, options).learning_report.em.trace
    assert sparse[0] == pytest.approx(dense[0])
    assert sparse[-1] == pytest.approx(dense[-1], rel=0.01)


def network_of(rows, model):
    roots = [Tabular.fit(rows.select([parent]), LearnOptions()) for parent in (1, 2)]
    return Network(rows.schema, ((1, 2), (), ()), (model, *roots))


@pytest.mark.parametrize(
    ("field", "damage", "cause"),
    [
        ("cells", lambda cells: cells[::-1], "out of order"),
        ("cells", lambda cells: [-1, *cells[1:]], "out of range"),
        ("cells", lambda cells: [*cells[:-1], 2**62], "out of range"),
        ("cells", lambda cells: [cells], "wrong shape"),
        ("weights", lambda weights: weights[1:], "wrong shape"),
        ("weights", lambda weights: [-1, *weights[1:]], "negative"),
        ("backoff", lambda backoff: backoff[1:], "wrong shape"),
        ("backoff", lambda backoff: [2, *backoff[1:]], "sum to 1"),
    ],
)
def test_a_damaged_sparse_table_is_refused(sparse, field, damage, cause):
    file = json.loads(dumps(network_of(family(), Tabular.fit(family(), LearnOptions()))))
    listed = file["nodes"][0]["conditional"]["probabilities"]
    listed[field] = damage(listed[field])
    with pytest.raises(InputError, match=cause):
        loads(json.dumps(file).encode())


@pytest.mark.parametrize("model", [Tabular, Presence])
def test_pages_join_up_to_the_whole_table(sparse, model):
    rows = family()
    rows = replace(rows, schema=(rows.schema[0].model_copy(update={"absent": 39.0}), *rows.schema[1:]))
    network = network_of(rows, model.fit(rows, LearnOptions()))
    whole = describe(network, [0])[0]
    pages = [describe(network, [0], offset, 25)[0]["table"] for offset in (0, 25, 50, 75)]
    assert list(map(len, pages)) == [25, 25, whole["configurations"] - 50, 0]
    assert [row for page in pages for row in page] == whole["table"]


def test_memory_follows_the_rows_of_two_columns_of_5000_labels():
    random = np.random.default_rng(0)
    a = np.arange(30_000) % 5000
    b = np.where(random.random(len(a)) < 0.7, (a + 1) % 5000, random.integers(5000, size=len(a)))
    rows = table((label("a", 5000), a), (label("b", 5000), b))

    def use():
        file = dumps(learn(rows, LearnOptions(constraints={"required": [["a", "b"]]}, min_count=1)))
        network = loads(file)
        assert len(file) < 1_000_000
        first, second = drawn(network, 5000)
        assert np.mean(second == (first + 1) % 5000) == pytest.approx(0.7 * 6 / 7, abs=0.03)
        for evidence in ({}, {"a": "s1"}, {"b": "s2"}):
            answer(network, Question(evidence=evidence))
        assert len(describe(network, [1])[0]["table"]) == 20

    use()  # which loads the kernels
    tracemalloc.start()
    use()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6  # The dense table alone takes 200 MB.


def mixed_family(states, labels, rows=3000):
    random = np.random.default_rng(0)
    parent, x = random.integers(labels, size=rows), random.normal(size=rows)
    child = np.floor(parent + x + random.normal(size=rows)) % states
    return table((label("c", states), child), (label("a", labels), parent), (number("x"), x))


def test_a_logit_predicts_the_same_in_blocks(monkeypatch):
    rows = mixed_family(6, 4)
    model, uniforms = Logit.fit(rows, LearnOptions()), np.random.default_rng(1).random(rows.rows)
    whole = model.predict(rows.cells[1:])
    monkeypatch.setattr(deferred, "BLOCK_CELLS", 6 * 700)
    blocks = model.predict(rows.cells[1:])
    np.testing.assert_array_equal(blocks.draw(uniforms), whole.draw(uniforms))
    np.testing.assert_allclose(blocks.log_probability(rows.cells[0]), whole.log_probability(rows.cells[0]))
    assert_same_on_some_states(blocks, whole, rows.cells[0], uniforms)
    assert "table" not in vars(blocks)
    np.testing.assert_allclose(blocks.table[blocks.index], whole.probabilities)
    np.testing.assert_allclose(blocks.take(np.array([9, 9, 1])).probabilities, whole.probabilities[[9, 9, 1]])


@pytest.mark.parametrize("states", [2, 5])
def test_a_logit_too_wide_for_its_hessian_reaches_the_same_fit(monkeypatch, states):
    rows = mixed_family(states, 30)
    full = Logit.fit(rows, LearnOptions()).log_probability(rows.cells)
    monkeypatch.setattr(logit, "HESSIAN_CELLS", 0)
    monkeypatch.setattr(np.linalg, "inv", None)
    assert Logit.fit(rows, LearnOptions()).log_probability(rows.cells) == pytest.approx(full, abs=0.05)


def test_a_logit_of_too_many_coefficients_is_refused():
    with pytest.raises(InputError, match=r"'c' .* 25,010,000 coefficients"):
        Logit.fit(mixed_family(5000, 5000, rows=10), LearnOptions())
