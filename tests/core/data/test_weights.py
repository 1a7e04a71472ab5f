"""A weighted table against the table of its repeated rows."""

import tracemalloc
from itertools import product

import numpy as np
import pytest
from scipy.stats import entropy

from tests.support.reading import read
from tests.support.structure import count_score, drawn
from tests.support.tables import arc_names, label, number, table
from webbamt.core.analysis import quality_report
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.data import weights
from webbamt.core.data.table import Table
from webbamt.core.io import model_file
from webbamt.core.learning import learn

GRAPH, MIXED, LABELS = ((), (0,), (0,), (1, 2)), (3, 0, 0, 2), (3, 2, 2, 2)


def with_counts(rows, counts):
    return table((number("n"), counts), *zip(rows.schema, rows.cells, strict=True))


def both_ways(sizes, blanks=0.0):
    """The table with a column of counts, and the same with its rows repeated."""
    rows, random = drawn(GRAPH, sizes, 200), np.random.default_rng(0)
    rows.cells[random.random(rows.cells.shape) < blanks] = np.nan
    counts = random.integers(4, size=rows.rows)
    return with_counts(rows, counts), Table.of(rows.schema, rows.cells.repeat(counts, axis=1))


def chain(total, blanks=0.0):
    """The expected counts of a → b → c beside an independent d, with blanks in b."""
    rows = [
        (a, np.nan if blank else b, c, d, (blanks if blank else 1 - blanks) * share * total)
        for a, b, c, d, blank in product((0, 1), repeat=5)
        for share in [(0.8 if a == b else 0.2) * (0.8 if b == c else 0.2) / 4]
    ]
    return table(*zip((*map(label, "abcd"), number("n")), np.array(rows).T.round(), strict=True))


def content(network):
    """The model file, but for what tells of the weights or the clock."""
    return model_file.dumps(network.reporting(options=None, notes=(), timings={}))


def edges(network):
    return {"".join(sorted(arc)) for arc in arc_names(network)}


@pytest.mark.parametrize(
    ("sizes", "blanks", "options"),
    [
        (MIXED, 0, {}),
        (MIXED, 0, {"search": "pc"}),
        (MIXED, 0.1, {"bootstrap": 2}),
        (LABELS, 0, {"bootstrap": 5}),
        (LABELS, 0.1, {"search": "pc", "bootstrap": 2}),
        (LABELS, 0, {"hidden": {"H": 2}, "em": {"restarts": 0}}),
        *((MIXED, 0, {"preset": "classic", "score": name}) for name in ("k2", "bic", "mi", "bdeu", "qnml")),
        *(
            pytest.param(MIXED, 0, {"preset": "classic", "continuous": name}, marks=pytest.mark.slow)
            for name in ("mixture", "experts", "elastic_net")
        ),
        *(
            pytest.param(MIXED, 0, {"continuous": name, "classifier": name}, marks=pytest.mark.slow)
            for name in ("tree", "forest", "boosted")
        ),
    ],
)
def test_counts_give_the_network_of_the_repeated_rows(sizes, blanks, options):
    counted, repeated = both_ways(sizes, blanks)
    network = learn(counted, LearnOptions(weights="n", **options))
    assert any(network.graph)
    assert content(network) == content(learn(repeated, LearnOptions(**options)))


@pytest.mark.slow
def test_counts_give_the_report_of_the_repeated_rows():
    counted, repeated = both_ways(MIXED, 0.05)
    options = {"preset": "classic", "columns": ["A", "B", "D"]}
    ours = quality_report(counted, LearnOptions(weights="n", **options))
    theirs = quality_report(repeated, LearnOptions(**options))
    assert ours.model_copy(update={"notes": ours.notes[:-1]}) == theirs


def test_a_far_value_is_a_gross_error_only_if_few_rows_have_it():
    values = np.append(np.random.default_rng(0).normal(50, 5, 300), 1e6)

    def errors(count):
        rows = table((number("x"), values), (number("n"), [1] * 300 + [count]))
        notes = learn(rows, LearnOptions(weights="n", continuous="gaussian")).learning_report.notes
        return [note[:28] for note in notes if note.startswith("x:")]

    assert (errors(2), errors(20)) == (["x: Learned without 2 values "], [])


@pytest.mark.parametrize("score", ["bic", "k2"])
def test_scores_use_counts_that_are_too_many_to_repeat(score):
    rows = chain(1e9)
    network = learn(rows, LearnOptions(weights="n", score=score))
    direct = rows.select(range(4)).reweighted(rows.cells[4])
    expected = sum(count_score(direct, node, parents, score) for node, parents in enumerate(network.graph))
    assert (network.learning_report.rows, edges(network)) == (10**9, {"ab", "bc"})
    assert network.learning_report.score.value == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("search", ["auto", "pc"])
def test_guessed_blanks_of_heavy_rows_make_no_arcs(search):
    network = learn(chain(1e9, blanks=0.2), LearnOptions(weights="n", search=search, bootstrap=2))
    report = network.learning_report
    assert edges(network) == {"".join(sorted((a.parent, a.child))) for a in report.bootstrap.averaged}
    assert (report.rows, edges(network)) == (10**9, {"ab", "bc"})
    assert any("arcs were chosen as if" in note for note in report.notes)
    per_row = 2 * np.log(2) + 0.8 * 2 * entropy([0.8, 0.2]) + 0.2 * entropy([0.68, 0.32])
    assert report.em.trace[-1] == pytest.approx(-1e9 * per_row, rel=0.001)


@pytest.mark.parametrize("model", ["auto", "gaussian", "mixture"])
@pytest.mark.slow
def test_heavy_rows_outweigh_light_ones_in_the_models_of_numbers(model):
    random = np.random.default_rng(0)
    kind, heavy = np.arange(4000) % 2, np.arange(4000) < 2000
    rows = table((label("kind"), kind), (number("x"), random.normal(3 * kind + 20 * ~heavy)))
    network = learn(with_counts(rows, np.where(heavy, 10**6, 1)), LearnOptions(weights="n", continuous=model))
    kinds, x = network.draw(slice(0, 20_000), seed=0)
    assert [x[kinds == k].mean() for k in (0, 1)] == pytest.approx([0, 3], abs=0.15)
    assert x.max() < 10


def test_a_rare_row_keeps_its_count_among_heavy_ones():
    rows = table((label("kind"), [0, 0, 1, 1]), (label("flag"), [0, 1, 0, 1]))
    options = LearnOptions(weights="n", constraints={"roots": ["kind"]})
    network = learn(with_counts(rows, [9e8, 1e8, 30, 270]), options)
    assert network.conditionals[1].as_table().probabilities[:, 1] == pytest.approx([0.1, 0.9], abs=0.005)


def test_memory_stops_growing_with_the_counts():
    def peak(total):
        tracemalloc.start()
        learn(chain(total), LearnOptions(weights="n", bootstrap=1))
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1e6)  # loads the kernels
    assert peak(weights.MAX_TOTAL / 2) < 1.1 * peak(1e6) < 100e6


def test_fractions_count_as_they_are():
    rows = with_counts(table((label("a"), [0, 1, 1])), [0.5, 10.25, 1.25])
    network = learn(rows, LearnOptions(weights="n", smoothing=0, min_count=1))
    assert network.learning_report.rows == 12
    assert network.conditionals[0].as_table().probabilities[0] == pytest.approx([0.5 / 12, 11.5 / 12])


def test_a_surveys_weights_correct_the_shares_and_add_no_certainty():
    cells = np.random.default_rng(0).integers(2, size=(4, 1000))
    rows = with_counts(table(*zip(map(label, "abcd"), cells, strict=True)), np.where(cells[0], 3000, 1000))
    network = learn(rows, LearnOptions(weights="n", weighting="sampling"))
    assert not any(network.graph)
    assert network.conditionals[0].as_table().probabilities[0, 1] == pytest.approx(0.75, abs=0.03)
    assert network.learning_report.rows == round(rows.cells[0].sum() / 3000)
    assert "`sampling`" in learn(rows, LearnOptions(weights="n")).learning_report.notes[0]


def test_weights_that_were_read_as_labels_count_by_their_value():
    rows = read("a,w\n" + "x,2\ny,5\n" * 6).table
    assert rows.schema[1].categorical
    assert learn(rows, LearnOptions(weights="w")).learning_report.rows == 42


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("10.5,,30", "'w' is blank in row 2 of the data"),
        ("10.5,-1,-3", "'w' is negative in row 2 and 1 more"),
        ("0,0,0", "'w' is 0 in every row"),
        ("few,many,few", "must be numbers, and 'w' holds labels"),
        ("1,2,4+,1,2,4+", "'w' is no number in row 3 and 1 more"),
        ("2024-01-05,2024-02-17,2024-03-21", "holds dates"),
        ("0.2,0.5,0.3", "'w' are shares"),
        ("1e13,20.5,30", "sum to over 1,000,000,000,000"),
    ],
)
def test_bad_weights_are_refused(cells, message):
    lines = [f"{'xy'[row % 2]},{cell}" for row, cell in enumerate(cells.split(","))]
    with pytest.raises(InputError, match=message):
        learn(read("\n".join(["a,w", *lines])).table, LearnOptions(weights="w"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "m"}, "no column named 'm'"),
        ({"weights": "n", "columns": ["n"]}, "no column to learn from"),
        ({"weights": "n", "constraints": {"roots": ["n"]}}, "'n'"),
        (
            {"weights": "n", "fixed": {"c": [{"probabilities": {"s0": 1}}]}},
            "8 rows of the data, such as row 5",
        ),
    ],
)
def test_options_that_contradict_the_weights_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        learn(chain(1000), LearnOptions(**options))
