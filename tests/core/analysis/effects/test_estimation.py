import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import ttest_ind

from tests.support.tables import label, number, table
from webbamt.core.analysis import EffectQuestion, estimate_effect
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import OTHER
from webbamt.core.graph.report import Arc, LearningReport
from webbamt.core.network import Network

ROWS = 1000


@pytest.fixture
def random():
    return np.random.default_rng(1)


def effect(columns, arcs=(), **question):
    """Of `t` on `y`, in a network with these arcs. Whole numbers are labels."""
    rows = table(
        *(
            (label(name, int(cells.max()) + 1) if cells.dtype.kind in "bi" else number(name), cells)
            for name, cells in columns.items()
        )
    )
    names = list(columns)
    graph = tuple(tuple(names.index(arc.parent) for arc in arcs if arc.child == name) for name in names)
    ends = ("s0", "s1") if rows.schema[names.index("t")].categorical else (0, 1)
    asked = {"treatment": "t", "outcome": "y", "from": ends[0], "to": ends[1]} | question
    network = Network(rows.schema, graph, (), (), LearningReport(arcs=arcs))
    return estimate_effect(network, rows, EffectQuestion.model_validate(asked))


def near(found, truth, width):
    """Within three standard errors, of an interval that is no wider than this."""
    return abs(found.estimate - truth) < 0.75 * (found.high - found.low) < 0.75 * width


def confounded(random, rows=ROWS):
    """The effect is 1 + x, so that of the treated is greater."""
    x = random.normal(size=rows)
    t = random.random(rows) < expit(x)
    return {"x": x, "t": t, "y": 2 * x + np.sin(2 * x) + t * (1 + x) + random.normal(size=rows)}


def test_with_nothing_to_adjust_for_it_is_welchs_comparison(random):
    columns = confounded(random)
    found, y, t = effect(columns, adjust=[]), columns["y"], columns["t"]
    interval = ttest_ind(y[t], y[~t], equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(interval, abs=0.01)
    assert "Not adjusted for 'x', which may come before 't'" in found.notes[0]


def test_everyone_the_treated_and_a_subgroup(random):
    columns = confounded(random, 3000)
    x, t = columns["x"], columns["t"]
    assert near(effect(columns), 1, 0.25)
    treated = effect(columns, among="treated")
    assert near(treated, 1 + x[t].mean(), 0.3)
    assert effect(columns, among={"t": "s1"}) == treated
    assert near(effect(columns, among={"t": "s0"}), 1 + x[~t].mean(), 0.3)
    subgroup = effect(columns, among={"x": {"max": 0}})
    assert near(subgroup, 1 + x[x <= 0].mean(), 0.35)
    assert subgroup.rows == np.sum(x <= 0)


def test_labels_of_several_states_match_standardisation_by_hand(random):
    x = random.integers(3, size=3000)
    t = random.binomial(2, 0.3 + 0.2 * x)
    y = random.binomial(2, 0.1 + 0.15 * x + 0.1 * t * x)
    for code, state in ((2, None), (0, "s0")):
        shares = [[np.mean(y[(x == i) & (t == j)] == code) for j in (0, 2)] for i in range(3)]
        found = effect({"x": x, "t": t, "y": y}, to="s2", state=state)
        assert found.estimate == pytest.approx(np.diff(shares)[x].mean(), abs=0.005)
        assert found.state == f"s{code}"


@pytest.mark.parametrize(
    ("response", "truth"),
    [(lambda t, x: 2 * t, 2), (lambda t, x: t * t, 1), (lambda t, x: t * (1 + x), 1)],
    ids=["line", "curve", "slope by row"],
)
def test_a_dose(random, response, truth):
    x, noise, error = random.normal(size=(3, ROWS))
    t = x + noise
    assert near(effect({"x": x, "t": t, "y": response(t, x) + 3 * x + error}), truth, 0.6)


def test_a_dose_moves_a_probability(random):
    x, noise = random.normal(size=(2, 3000))
    t = x + noise
    found = effect({"x": x, "t": t, "y": random.random(3000) < expit(t - x)})
    assert near(found, np.mean(expit(1 - x) - expit(-x)), 0.15)


def test_common_doses_are_compared_without_a_curve(random):
    x, noise = random.normal(size=(2, 3000))
    t = random.integers(-8, 8, 3000) * 1.0
    found = effect({"x": x, "t": t, "y": x + 0.3 * (t % 2) + noise})
    assert near(found, 0.3, 0.5)
    assert found.high - found.low > 0.3  # as for two groups of under 200 rows


def test_a_curve_that_misses_the_rows_or_crosses_a_gap_is_noted(random):
    x, noise = random.normal(size=(2, 900))
    t = random.integers(-10, 10, 900) * 1.0
    assert "misses the rows near 't' = 1" in effect({"x": x, "t": t, "y": 3 * (t == 1) + noise}).notes[0]
    assert len(effect({"t": t, "y": t + noise}).notes) == 1
    apart = np.where(x > 0, 10, 0) + random.normal(size=900) / 3
    assert "Next to no row comes near 't' = 5" in effect({"t": apart, "y": noise}, to=5).notes[0]


def test_a_dose_that_other_columns_nearly_fix_is_refused_but_a_long_tail_is_not(random):
    for _ in range(5):
        x, noise, y = random.normal(size=(3, 900))
        with pytest.raises(InputError, match="do not overlap"):
            effect({"x": x, "t": 2 * np.tanh(x) + noise / 30, "y": y}, **{"from": -1})
    assert near(effect({"x": x, "t": (t := np.exp(noise)), "y": t + y}, **{"from": 1, "to": 10}), 9, 4)


def test_a_random_dose_overlaps_from_its_least_value_to_its_greatest(random):
    x, noise = random.normal(size=(2, 3000))
    t = random.random(3000)
    found = effect({"x": x, "t": t, "y": x + t + noise}, **{"from": t.min(), "to": t.max()})
    assert near(found, 1, 1.5)
    assert not any("counterpart" in note for note in found.notes)


def test_a_mediator_too_weak_for_an_arc_is_only_assumed_to_come_before(random):
    t = random.random(ROWS) < 0.5
    m = 0.1 * t + random.normal(size=ROWS)
    columns = {"t": t, "m": m, "y": 5 * m + random.normal(size=ROWS)}
    found = effect(columns, [Arc(parent="m", child="y", settled=True, direction=1)])
    assert found.assumed_before == ("m",)
    assert near(found.if_after, 0.5, 1.5)


def test_columns_that_the_network_lacks_and_pooled_labels_are_noted(random):
    columns = confounded(random)
    shop = label("shop").model_copy(update={"states": ("main", OTHER)})
    rows = table(
        (label("t"), columns["t"]),
        (number("y"), columns["y"]),
        (shop, np.arange(ROWS) < 0.8 * ROWS),
        (number("x"), columns["x"]),
    )
    question = EffectQuestion(treatment="t", outcome="y", from_="s0", to="s1")
    notes = " ".join(estimate_effect(Network(rows.schema[:3], ((),) * 3, ()), rows, question).notes)
    assert "Not adjusted for 'x', which the table has" in notes
    assert "'shop' is adjusted for only in part: its rare labels, with 80%" in notes


@pytest.mark.slow
def test_intervals_cover(random):
    found = [effect(confounded(random, 400)) for _ in range(100)]
    assert 89 <= sum(each.low < 1 < each.high for each in found) <= 99


def test_a_mediator_is_left_out_if_settled_and_named_if_open(random):
    t = random.random(ROWS) < 0.5
    m = t + random.normal(size=ROWS)
    columns = {"t": t, "m": m, "y": m + random.normal(size=ROWS)}
    settled = [Arc(parent="t", child="m", settled=True, direction=1)]
    total = effect(columns, settled)
    assert near(total, 1, 0.4)
    assert total.adjusted_for == ()
    assert "Not adjusted for 'm'" in total.notes[0]
    assert "can hide a part of the effect" in effect(columns, settled, adjust=["m"]).notes[0]
    with pytest.raises(InputError, match="cannot choose rows by 'm'"):
        effect(columns, settled, among={"m": {"min": 0}})

    direct = effect(columns, [Arc(parent="t", child="m", settled=False, direction=0.5)])
    assert near(direct, 0, 0.4)
    assert (direct.assumed_before, direct.if_after.estimate) == (("m",), total.estimate)
    assert "do not settle the order of 'm'" in direct.notes[0]


@pytest.mark.parametrize(("blank", "cause"), [("x", "y"), ("y", "x"), ("t", "x")])
def test_blanks_that_depend_on_other_columns_do_not_bias_it(random, blank, cause):
    columns = confounded(random, 3000)
    rows = table((number("x"), columns["x"]), (label("t"), columns["t"]), (number("y"), columns["y"]))
    lost = random.random(3000) < np.where(columns[cause] > 0.5, 0.7, 0.1)
    rows.cells["xty".index(blank), lost] = np.nan
    question = EffectQuestion(treatment="t", outcome="y", from_="s0", to="s1")
    found = estimate_effect(Network(rows.schema, ((),) * 3, ()), rows, question)
    assert near(found, 1, 0.45)
    assert found.rows == np.sum(~lost)
    assert f"have blanks, in '{blank}'" in found.notes[0]


def test_numbers_that_do_not_apply(random):
    applies, x = random.random(ROWS) < 0.5, random.normal(size=ROWS)
    t = random.random(ROWS) < np.where(applies, expit(x), 0.2)
    y = t + np.where(applies, x, -3) + random.normal(size=ROWS)
    y[:50] = -99
    rows = table(
        (number("x", absent=-9), np.where(applies, x, -9)), (label("t"), t), (number("y", absent=-99), y)
    )
    question = EffectQuestion(treatment="t", outcome="y", from_="s0", to="s1")
    found = estimate_effect(Network(rows.schema, ((),) * 3, ()), rows, question)
    assert near(found, 1, 0.4)
    assert found.notes[0].startswith("y: It does not apply in 50 rows")


def test_groups_that_do_not_overlap_are_refused_with_the_cause(random):
    x, z, y = random.normal(size=(3, ROWS))
    region, coin = random.integers(8, size=ROWS), random.random(ROWS) < 0.5
    columns = {"x": x, "z": z, "region": region, "y": y}
    with pytest.raises(InputError, match="do not overlap: where 'x' is"):
        effect(columns | {"t": x > 0})
    with pytest.raises(InputError, match=r"where 'region' is 's3'.* no row has 't' = 's1'"):
        effect(columns | {"t": coin & (region != 3)})
    assert near(effect(columns | {"t": coin & (region != 3)}, among="treated"), 0, 0.3)
    with pytest.raises(InputError, match=r"do not overlap.*'[xz]' is"):
        effect(columns | {"t": x > z})
    with pytest.raises(InputError, match=r"do not overlap.*'x' is"):
        effect(columns | {"t": x + random.normal(size=ROWS) / 50})
    with pytest.raises(InputError, match="No row comes near 't' = 9"):
        effect(columns | {"t": random.normal(size=ROWS)}, to=9)


def test_a_corner_without_overlap_is_left_out_and_named(random):
    x, z, noise = random.normal(size=(3, 3000))
    corner = (x > 0) & (z > 0)
    t = (random.random(3000) < 0.5) & ~corner
    found = effect({"x": x, "z": z, "t": t, "y": t + 5 * corner * x * z + noise})
    assert near(found, 1, 0.4)
    assert 0.7 < found.share < 0.9
    assert "They are left out" in found.notes[0]


def test_a_small_trial_with_many_labels_is_not_refused(random):
    for _ in range(10):
        columns = {"x": random.normal(size=120), "site": random.integers(30, size=120)}
        assert effect(columns | {"t": np.arange(120) < 25, "y": random.normal(size=120)}).share == 1


def test_neither_the_order_of_the_columns_nor_their_units_matter(random):
    columns = confounded(random) | {"z": random.normal(size=ROWS)}
    found = effect(columns)
    assert effect(dict(reversed(columns.items()))).estimate == found.estimate
    scaled = columns | {"x": 1e9 + 1e6 * columns["x"], "y": 1e-8 * columns["y"]}
    assert effect(scaled).estimate == pytest.approx(1e-8 * found.estimate, rel=1e-4)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ({"outcome": "t"}, "both treatment and outcome"),
        ({"to": "s0"}, "the same value"),
        ({"state": "s1"}, "has no states"),
        ({"adjust": ["y"]}, "Take out 'y'"),
        ({"adjust": ["xx"]}, "Did you mean 'x'"),
        ({"among": {"y": 1}}, "cannot choose rows by 'y'"),
        ({"among": {"x": {"min": 2.5}}}, "needs 20 rows of the subgroup"),
        ({"treatment": "x", "from": 0, "to": 1, "among": "treated"}, "no group of rows is the treated one"),
        ({"outcome": "flat"}, "does not vary"),
    ],
)
def test_faulty_questions(random, question, words):
    with pytest.raises(InputError, match=words):
        effect(confounded(random) | {"flat": np.zeros(ROWS)}, **question)


@pytest.mark.parametrize("scale", [1, 10**6])
def test_a_table_of_counts_gives_the_effect_in_the_rows_that_it_stands_for(scale):
    x, t, y = np.indices((2, 2, 2)).reshape(3, -1)
    counts = np.array([720, 80, 140, 60, 100, 100, 240, 560]) * scale  # t adds 0.2 at each x
    rows = table((label("x", 2), x), (label("t", 2), t), (label("y", 2), y), (number("n"), counts))
    report = LearningReport(options=LearnOptions(weights="n"))
    question = EffectQuestion.model_validate({"treatment": "t", "outcome": "y", "from": "s0", "to": "s1"})
    found = estimate_effect(Network(rows.schema[:3], ((),) * 3, (), (), report), rows, question)
    assert found.estimate == pytest.approx(0.2, abs=0.01)
    assert found.rows == min(counts.sum(), 200_000)
