import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.tables import drawn, label, number, table
from webbamt.core.analysis import quality_report
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.outliers import find_outliers
from webbamt.core.io.reading.dataset import read_table
from webbamt.core.learning import learn


def trips(rows, seed=0):
    rng = np.random.default_rng(seed)
    distance = np.where(rng.random(rows) < 0.4, 4, 11) + rng.normal(size=rows) / 2
    return distance.round(1), (30 + 4 * distance + 5 * rng.normal(size=rows)).round()


def trip_table(distance, minutes):
    return table((number("distance", step=0.1, lower=0), distance), (number("minutes", step=1), minutes))


@given(st.integers(0, 10**6), st.integers(25, 2000), st.sampled_from([-1e5, 1e5]), st.floats(1e-6, 1e6))
def test_a_wild_value_is_found_wherever_it_is_and_in_any_units(seed, rows, wild, unit):
    values = trips(rows, seed)[1]
    values[seed % rows] = wild
    (found,) = find_outliers(table((number("x"), (values + 500) * unit)), [0])
    assert (found.rows.tolist(), found.errors) == ([seed % rows], True)


@pytest.mark.parametrize(
    ("draw", "most"),
    [
        (lambda rng, n: rng.normal(size=n), 0),
        (lambda rng, n: rng.lognormal(size=n), 2),
        (lambda rng, n: rng.poisson(0.3, n), 2),
        (lambda rng, n: rng.lognormal(3, 1, n).round() * (rng.random(n) < 0.1), 2),
        (lambda rng, n: rng.pareto(1.2, n), 12),
    ],
)
def test_long_tails_are_not_errors(draw, most):
    rng = np.random.default_rng(0)
    columns = (table((number("x"), draw(rng, rows))) for rows in [20, 100, 3000] * 100)
    assert sum(bool(find_outliers(column, [0])) for column in columns) <= most


def test_a_rare_class_and_a_recurring_value_are_kept():
    rng = np.random.default_rng(0)
    weights, kinds = rng.normal(20, 3, (2, 2000)), np.zeros(2000)
    weights[0, :3], weights[1, 100:140], kinds[:3] = 5000, 9999, 1
    found = find_outliers(
        table((number("a"), weights[0]), (number("b"), weights[1]), (label("c"), kinds)), [0, 1]
    )
    assert [(len(rows), errors) for _, rows, errors in found] == [(3, False), (40, False)]


@pytest.mark.parametrize(
    ("rows", "place"), [(25, 0), (25, 17), *((200, place) for place in range(0, 200, 25))]
)
def test_a_typo_does_not_bend_the_model(rows, place):
    distance, minutes = trips(rows)
    clean = minutes.copy()
    minutes[place] = 8888
    network = learn(trip_table(distance, minutes), LearnOptions())
    sample = drawn(network, 4000)[1]
    assert sample.mean() == pytest.approx(clean.mean(), abs=2)
    assert sample.std() == pytest.approx(clean.std(), rel=0.2)
    assert "minutes: Learned without 1 value" in network.learning_report.notes[0]
    assert len(network.learning_report.notes) == 1


@pytest.mark.parametrize("place", range(0, 200, 10))
def test_a_typo_that_is_kept_leaves_the_median(place):
    distance, minutes = trips(200)
    minutes[place] = 8888
    sample = drawn(learn(trip_table(distance, minutes), LearnOptions(outliers="keep", min_count=1)), 4000)[1]
    assert np.median(sample) == pytest.approx(np.median(minutes), abs=5)
    assert sample.max() > 200


def test_outliers_that_are_kept_do_not_excuse_a_wilder_one():
    distance, minutes = trips(500)
    minutes[10::25], minutes[3] = 2000, 1e9
    found = find_outliers(trip_table(distance, minutes), [1])
    assert [(rows.tolist(), errors) for _, rows, errors in found] == [
        ([3], True),
        (list(range(10, 500, 25)), False),
    ]


@pytest.mark.parametrize("options", [{}, {"bootstrap": 2, "hidden": {"K": 2}}])
def test_an_error_sets_neither_the_precision_nor_the_bound(options):
    waits = np.random.default_rng(0).exponential(6, 28).round()
    waits[9] = -4321.75
    lines = (f"{wait},{length}" for wait, length in zip(waits, trips(28)[0], strict=True))
    source = read_table("\n".join(["wait,length", *lines]).encode()).table
    sample = drawn(learn(source, LearnOptions(**options)), 2000)[0]
    assert sample.min() == 0
    assert (sample == sample.round()).all()


@pytest.mark.parametrize("place", range(4))
def test_a_typo_in_either_half_leaves_the_report_as_it_was(place):
    distance, minutes = trips(90)
    sound = quality_report(trip_table(distance, minutes), LearnOptions())
    minutes[place] = 88888
    report = quality_report(trip_table(distance, minutes), LearnOptions())
    for found, expected in ((report.network, sound.network), (report.baseline, sound.baseline)):
        assert found.likelihood.per_row == pytest.approx(expected.likelihood.per_row, abs=0.5)


def test_the_reader_points_to_the_cell():
    minutes = trips(60)[1]
    minutes[41] = 8888
    reading = read_table("\n".join(["minutes", *map(str, minutes)]).encode())
    assert "8888 in row 42 of the data. Learning takes that for an error" in reading.profile.notes[0]
    assert reading.table.cells[0, 41] == 8888
