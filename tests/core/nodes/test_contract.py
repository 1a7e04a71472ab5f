"""What every node model must do, whichever option chose it."""

import json
from typing import get_args

import numpy as np
import pytest
from pydantic import TypeAdapter

from tests.support.tables import label, number, table
from webbamt.core.base.options import Classifier, LearnOptions, Regressor
from webbamt.core.base.randomness import uniforms
from webbamt.core.distributions.prediction import Categorical
from webbamt.core.graph.constraints import Rules
from webbamt.core.learning.fitting import fit_network
from webbamt.core.nodes.base import StoredConditional

CASES = [("continuous", name) for name in get_args(Regressor)] + [
    ("classifier", name) for name in get_args(Classifier)
]
STORED = TypeAdapter(StoredConditional)


def family(option, rows, seed):
    random = np.random.default_rng(seed)
    group, x = random.integers(3, size=rows), random.normal(size=rows)
    signal = 2 * x + group + 0.5 * random.normal(size=rows)
    if option == "continuous":
        child = number("y", step=0.5, lower=0, upper=40), np.clip(np.round(2 * np.exp(signal / 3)) / 2, 0, 40)
    else:
        child = label("y", 3), np.digitize(signal, [0, 2])
    return table(child, (label("group", 4), group), (number("x"), x))


def fitted(rows, options, parents=(1, 2)):
    options = LearnOptions(search="none", **options)
    return fit_network(rows, (parents, (), ()), options, Rules.of(rows.schema, options)).conditionals[0]


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def case(request):
    option, name = request.param
    return fitted(family(option, 500, 0), {option: name}), family(option, 500, 1), {option: name}


def test_probabilities_sum_to_one_and_draws_follow_them(case):
    model, held, _ = case
    grid = np.arange(3.0) if held.schema[0].categorical else np.arange(81) / 2
    for parents in ([0, 0.3], [3, -1], [1, 1e6]):  # usual, a state never seen, and far from all rows
        cells = np.array(parents, float)[:, None]
        probabilities = np.exp(model.predict(cells.repeat(len(grid), axis=1)).log_probability(grid))
        assert probabilities.sum() == pytest.approx(1)
        draws = model.predict(cells.repeat(20_000, axis=1)).draw(uniforms(0, 0, 0, 20_000))
        np.testing.assert_allclose((draws == grid[:, None]).mean(axis=1), probabilities, atol=0.015)


def test_parents_improve_the_held_out_likelihood(case):
    model, held, options = case
    alone = fitted(family(*options, 500, 0), options, ())
    assert model.log_probability(held.cells).mean() > alone.log_probability(held.cells[:1]).mean() + 0.2


def test_rows_of_weight_zero_count_for_nothing(case):
    model, held, options = case
    rows = family(*options, 500, 0)
    both = rows.take(np.tile(np.arange(500), 2)).reweighted(np.repeat([1.0, 0.0], 500))
    both.cells[0, 500:] = rows.cells[0, ::-1]
    weighted = fitted(both, options).log_probability(held.cells).mean()
    assert weighted == pytest.approx(model.log_probability(held.cells).mean(), abs=0.1)


def test_its_state_is_lossless_plain_data(case):
    model, held, _ = case
    again = STORED.validate_python(json.loads(STORED.dump_json(model)))
    again.check(held.schema[0], held.schema[1:])
    np.testing.assert_array_equal(again.log_probability(held.cells), model.log_probability(held.cells))


def test_it_refuses_other_columns_than_its_own(case):
    model, held, _ = case
    with pytest.raises(ValueError, match=r"\w"):
        model.check(held.schema[0], held.schema[1:2])


def test_it_describes_itself_and_predicts_no_rows(case):
    model, held, _ = case
    assert json.loads(json.dumps(model.describe(held.schema[0], held.schema[1:]), allow_nan=False))
    assert model.parameter_count > 0
    nothing = model.predict(np.empty((2, 0)))
    assert len(nothing.index if isinstance(nothing, Categorical) else nothing.weights) == 0
