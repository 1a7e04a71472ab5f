import numpy as np
import pytest
from scipy import stats

from tests.support.tables import label, number, table
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.randomness import uniforms
from webbamt.core.nodes import Experts
from webbamt.core.nodes.neural.models import Neural


def branches(rows, seed):
    """y follows one of two curves of x, the upper more often as x grows. Gives its log density too."""
    random = np.random.default_rng(seed)
    x = random.uniform(0, 1, rows)
    y = np.where(random.random(rows) < x, 2 + np.sin(4 * x), -x) + 0.2 * random.normal(size=rows)
    density = x * stats.norm.pdf(y, 2 + np.sin(4 * x), 0.2) + (1 - x) * stats.norm.pdf(y, -x, 0.2)
    return table((number("y"), y), (number("x"), x)), np.log(density)


@pytest.fixture(scope="module")
def experts():
    return Experts.fit(branches(3000, 0)[0], LearnOptions())


def test_experts_come_close_to_the_true_density(experts):
    held, truth = branches(3000, 1)
    assert experts.log_probability(held.cells).mean() == pytest.approx(truth.mean(), abs=0.06)


def test_a_rows_prediction_does_not_depend_on_its_batch(experts):
    parents = np.random.default_rng(0).random((1, 150))
    whole = experts.predict(parents)
    for rows in (slice(0, 1), slice(63, 66), slice(70, 150)):
        part = experts.predict(parents[:, rows])
        for name in ("weights", "means", "sds"):
            np.testing.assert_array_equal(getattr(part, name), getattr(whole, name)[rows])


def test_the_share_of_zeros_follows_the_parent():
    random = np.random.default_rng(0)
    group = random.integers(2, size=2000)
    spent = random.lognormal(3, 1, 2000).round(2) * (random.random(2000) < np.where(group, 0.5, 0.05))
    family = table((number("spent", step=0.01, lower=0), spent), (label("group"), group))
    model = Experts.fit(family, LearnOptions())
    for state, share in enumerate((0.95, 0.5)):
        values = model.predict(np.full((1, 5000), float(state))).draw(uniforms(0, 0, 0, 5000))
        assert (values == 0).mean() == pytest.approx(share, abs=0.04)
    (mass,) = model.describe(family.schema[0], family.schema[1:])["point_masses"]
    assert mass == {"value": 0, "share": pytest.approx((spent == 0).mean())}


def test_a_neural_classifier_learns_what_no_logit_can():
    x = np.random.default_rng(0).normal(size=(2, 2000))
    family = table((label("y"), x[0] * x[1] > 0), (number("a"), x[0]), (number("b"), x[1]))
    corners = np.array([[1.0, -1, 1, -1], [1, -1, -1, 1]])
    probabilities = Neural.fit(family, LearnOptions()).predict(corners).probabilities
    np.testing.assert_allclose(probabilities[:, 1], [1, 1, 0, 0], atol=0.03)


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state["layers"][0].pop(),
        lambda state: state["layers"].pop(0),
        lambda state: state["layers"].clear(),
        lambda state: state["layers"][1][0].__setitem__(0, 1e30),
        lambda state: state.update(components=state["components"] + 1),
        lambda state: state.update(points=[1.0]),
        lambda state: state["encodings"][0].update(states=3),
        lambda state: state["encodings"][0]["knots"].reverse(),
        lambda state: state["encodings"][0]["levels"].pop(),
        lambda state: state["encodings"][0].update(knots=list(range(40)), levels=[[0] * 40] * 2),
    ],
)
def test_a_damaged_state_is_refused(experts, damage):
    state = experts.model_dump(mode="json")
    damage(state)
    with pytest.raises(ValueError, match=r"\w"):
        Experts.model_validate(state).check(number("y"), (number("x"),))
