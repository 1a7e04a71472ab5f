import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.tables import arc_names, drawn, label, number, table
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.learning import learn
from webbamt.core.learning.em import parameters, structural

ANSWERS = table((label("A", ["wrong", "right"]), np.arange(100_000) < 44_014))


def knowledge(right_if_known=1.0, right_if_not=0.2, **em):
    rows = [
        {"given": {"K": state}, "probabilities": {"right": right, "wrong": 1 - right}}
        for state, right in (("yes", right_if_known), ("no", right_if_not))
    ]
    start = {"K": [{"probabilities": {"yes": 0.001, "no": 0.999}}]}
    em = {"initial": start, "tolerance": 1e-6, **em}
    network = learn(ANSWERS, LearnOptions(hidden={"K": ["no", "yes"]}, fixed={"A": rows}, smoothing=0, em=em))
    return network.conditionals[1].probabilities[0, 1], network.learning_report


def test_the_knowledge_example_takes_the_steps_of_a_hand_calculation():
    steps = [knowledge(max_iterations=count)[0] for count in range(1, 6)]
    assert steps == pytest.approx([0.002192, 0.004782, 0.010326, 0.021823, 0.044170], abs=5e-7)
    share, findings = knowledge()
    assert share == pytest.approx(0.300174, abs=5e-7)
    assert (findings.em.iterations, findings.em.converged, findings.notes) == (24, True, ())
    assert not knowledge(max_iterations=5)[1].em.converged


def test_the_knowledge_example_with_slips_reaches_the_closed_form():
    assert knowledge(0.9)[0] == pytest.approx((0.44014 - 0.2) / (0.9 - 0.2), abs=1e-5)


def test_rows_that_a_fixed_table_rules_out_are_refused():
    with pytest.raises(InputError, match="probability zero"):
        knowledge(1.0, 1.0)


def classes(count, columns, rows=3000, seed=0):
    random = np.random.default_rng(seed)
    hidden = random.integers(count, size=rows)
    noisy = (
        np.where(random.random(rows) < 0.75, hidden, random.integers(count, size=rows))
        for _ in range(columns)
    )
    return table(*((label(f"c{j}", count), cells) for j, cells in enumerate(noisy)))


def test_a_hidden_variable_leaves_the_symmetric_point_and_bic_finds_its_states():
    network = learn(classes(3, 5), LearnOptions(hidden={"H": "auto"}))
    assert network.schema[-1].size == 3
    assert arc_names(network) == {("H", f"c{j}") for j in range(5)}
    np.testing.assert_allclose(network.conditionals[0].probabilities.max(axis=1), 0.75 + 0.25 / 3, atol=0.05)
    assert len(network.learning_report.em.restarts) == 5
    assert not any("cannot identify" in note for note in network.learning_report.notes)


def test_a_hidden_variable_finds_clusters_of_numbers():
    random = np.random.default_rng(0)
    x = random.normal(size=(2, 1000)) + 4 * (random.random(1000) < 0.3)
    network = learn(table((number("x"), x[0]), (number("y"), x[1])), LearnOptions(hidden={"H": 2}))
    assert network.conditionals[2].probabilities.min() == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize(
    "rows",
    [
        classes(2, 2),
        table(*((label(n), np.random.default_rng(j).integers(2, size=900)) for j, n in enumerate("abcd"))),
    ],
)
def test_a_hidden_variable_that_the_data_cannot_identify_is_said_to_be_so(rows):
    network = learn(rows, LearnOptions(hidden={"H": 2}, search="none"))
    assert any("cannot identify the hidden variable 'H'" in note for note in network.learning_report.notes)


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_exact_em_never_lowers_the_likelihood(seed):
    rows = classes(2, 4, 300, seed)
    rows.cells[np.random.default_rng(seed).random(rows.cells.shape) < 0.2] = np.nan
    options = LearnOptions(hidden={"H": 2}, search="none", smoothing=0, seed=seed, em={"restarts": 0})
    assert np.diff(learn(rows, options).learning_report.em.trace).min() > -1e-8


@pytest.mark.parametrize("preset", ["best", "classic"])
def test_em_recovers_numbers_that_complete_rows_get_wrong(preset):
    random = np.random.default_rng(0)
    y = random.normal(size=6000)
    x = y + 0.7 * random.normal(size=6000)
    z = x + random.normal(size=6000)
    blank = random.random((2, 6000)) < np.where(y > 0, 0.75, 0.15)
    rows = table(
        (number("x"), np.where(blank[0], np.nan, x)),
        (number("y"), y),
        (number("z"), np.where(blank[1], np.nan, z)),
    )
    assert rows.missing.mean() == pytest.approx(0.3, abs=0.01)
    assert x[~blank.any(axis=0)].mean() < -0.5
    network = learn(rows, LearnOptions(preset=preset, constraints={"required": [["x", "y"]]}))
    cells = drawn(network, 50_000, blanks=False)
    np.testing.assert_allclose(cells.mean(axis=1), 0, atol=0.07)
    np.testing.assert_allclose(np.cov(cells), np.cov([x, y, z]), atol=0.13)


@pytest.mark.parametrize("preset", ["best", "classic"])
def test_em_recovers_tables_that_complete_rows_get_wrong(preset):
    random = np.random.default_rng(0)
    a = random.random(20_000) < 0.4
    b = random.random(20_000) < np.where(a, 0.8, 0.1)
    blank = random.random(20_000) < np.where(b, 0.9, 0.4)
    assert a[~blank].mean() < 0.25
    network = learn(
        table((label("a"), np.where(blank, np.nan, a)), (label("b"), b)), LearnOptions(preset=preset)
    )
    filled = drawn(network, 50_000, blanks=False)
    assert filled[0].mean() == pytest.approx(0.4, abs=0.02)
    assert filled[1, filled[0] == 1].mean() == pytest.approx(0.8, abs=0.02)
    sampled = drawn(network, 50_000)
    assert np.isnan(sampled[0, sampled[1] == 1]).mean() == pytest.approx(0.9, abs=0.02)
    assert not np.isnan(sampled[1]).any()


@pytest.mark.parametrize("preset", ["best", "classic"])
def test_a_table_with_no_complete_row_still_shows_its_structure(preset):
    random = np.random.default_rng(3)
    cells = np.cumsum(random.normal(size=(5, 600)), axis=0)
    cells[random.integers(5, size=600), np.arange(600)] = np.nan
    network = learn(
        table(*((number(f"x{j}"), row) for j, row in enumerate(cells))), LearnOptions(preset=preset)
    )
    assert {frozenset((f"x{j}", f"x{j + 1}")) for j in range(4)} <= set(map(frozenset, arc_names(network)))
    assert network.learning_report.rows == 600


def test_guessed_cells_of_a_skewed_column_keep_its_shape():
    random = np.random.default_rng(4)
    x = random.normal(size=3000)
    y = np.round(np.exp(1.5 * x + 0.5 * random.normal(size=3000)), 2) * (random.random(3000) < 0.6)
    rows = table(
        (number("x"), x), (number("y", step=0.01, lower=0), np.where(random.random(3000) < 0.5, np.nan, y))
    )
    sampled = drawn(learn(rows, LearnOptions()), 30_000, blanks=False)[1]
    assert (sampled == 0).mean() == pytest.approx(0.4, abs=0.04)
    assert np.quantile(sampled, 0.7) == pytest.approx(np.quantile(y, 0.7), rel=0.2)


def overlapping(rows):
    random = np.random.default_rng(0)
    kind = random.random(rows) < 0.3
    return table(*((number(name), 1.2 * kind + random.normal(size=rows)) for name in "xyz"))


TWO_CLASSES = LearnOptions(hidden={"K": 2}, search="none", smoothing=0, em={"restarts": 0})


def test_extrapolation_climbs_as_high_as_plain_em_in_fewer_steps(monkeypatch):
    quick = learn(overlapping(2000), TWO_CLASSES).learning_report.em
    monkeypatch.setattr(parameters, "_extrapolated", lambda completed, reach: completed[-1])
    plain = learn(overlapping(2000), TWO_CLASSES).learning_report.em
    assert quick.converged
    assert np.diff(quick.trace).min() > -1e-6
    assert quick.trace[-1] > plain.trace[-1] - 0.01
    assert quick.iterations < 0.7 * plain.iterations


def test_a_hidden_variable_found_on_some_rows_is_finished_on_all(monkeypatch):
    direct = learn(overlapping(2000), TWO_CLASSES).learning_report.em
    monkeypatch.setattr(structural, "PILOT_ROWS", 400)
    scouted = learn(overlapping(2000), TWO_CLASSES).learning_report.em
    assert scouted.restarts[0] > direct.restarts[0] / 2
    assert scouted.trace[-1] == pytest.approx(direct.trace[-1], abs=0.1)
