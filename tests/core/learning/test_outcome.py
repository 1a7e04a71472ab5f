"""The column that comes after all the others."""

import numpy as np
import pytest

from tests.support.tables import label, number, table
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.inference import Question, answer
from webbamt.core.learning import learn, validate

HALVES = {"s0": 0.5, "s1": 0.5}
OF_CHURN = {"plan": [{"given": {"churn": state}, "probabilities": HALVES} for state in HALVES]}


def customers(rows=400):
    """Churn is really the cause of both others, so the data alone would not put it last."""
    random = np.random.default_rng(0)
    churn = random.integers(2, size=rows)
    plan, spend = churn ^ (random.random(rows) < 0.2), random.normal(3 * churn)
    return table((label("churn"), churn), (label("plan"), plan), (number("spend"), spend))


@pytest.mark.parametrize(
    "options", [{}, {"preset": "classic"}, {"constraints": {"tiers": [["plan"], ["churn", "spend"]]}}]
)
def test_the_outcome_has_no_children_and_its_directions_are_not_open(options):
    network = learn(customers(), LearnOptions(outcome="churn", **options))
    assert (network.children[0], bool(network.graph[0])) == ((), True)
    assert not answer(network, Question(do={"churn": "s0"})).ranges
    assert network.learning_report.options.constraints.leaves == ()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"outcome": "chrun"}, "Did you mean 'churn'"),
        ({"columns": ["plan", "spend"]}, "'churn' is not among the `columns`"),
        ({"constraints": {"roots": ["churn"]}}, "cannot be a root"),
        ({"constraints": {"tiers": [["churn"], [], ["plan"]]}}, "earlier tier than 'plan'"),
        ({"constraints": {"required": [["churn", "plan"]]}}, "required arc churn → plan"),
        ({"constraints": {"start": [["churn", "plan"]]}}, "start arc churn → plan"),
        ({"fixed": OF_CHURN}, "parent in the table of 'plan'"),
        ({"em": {"initial": OF_CHURN}}, "parent in the table of 'plan'"),
    ],
)
def test_contradictions_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        validate(customers(5).schema, LearnOptions(**{"outcome": "churn"} | options))
