import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import posteriors as known
from tests.support.tables import label, number
from webbamt.core.graph.report import LearningReport
from webbamt.core.inference import Question, answer


def learned_from(network, rows):
    return replace(network, learning_report=LearningReport(rows=rows))


def note(network, **question):
    notes = answer(network, Question.model_validate(question | {"targets": []})).notes
    return next((note for note in notes if "row is like this" in note), None)


NETWORK = known.network(
    (label("line", ["no", "yes"]), [], [0.3, 0.7]),
    (label("streams", ["no", "yes"]), ["line"], [[0.9995, 0.0005], [0.5, 0.5]]),
    (number("x"), [], known.line([0], 1)),
    (number("y"), ["x"], known.line([0, 1], 0.2)),
)
LEARNED = learned_from(NETWORK, 2000)


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ({"evidence": {"x": 6}}, "'x' ≥ 6"),
        ({"do": {"x": -6}}, "'x' ≤ -6"),
        ({"evidence": {"x": {"min": 4, "max": 5}}}, "'x' from 4 to 5"),
        ({"evidence": {"x": 1, "y": -1}}, "'x' ≥ 1 and 'y' ≤ -1"),
        ({"evidence": {"line": "no", "streams": "yes", "x": 0}}, "'line' = 'no' and 'streams' = 'yes'"),
        ({"evidence": {"line": "no"}, "do": {"streams": "yes"}}, "'line' = 'no' and 'streams' = 'yes'"),
    ],
)
def test_what_no_row_is_like_is_named(question, named):
    assert f"of the 2,000 that it was learned from to have {named}." in note(LEARNED, **question)
    assert note(NETWORK, **question) is None


def test_the_networks_own_rows_are_seldom_doubted():
    line, streams, x, y = NETWORK.draw(slice(0, 100), seed=9)
    rows = zip(*(np.array(["no", "yes"])[codes.astype(int)] for codes in (line, streams)), x, y, strict=True)
    small = learned_from(NETWORK, 300)
    doubts = [
        note(small, evidence=dict(zip(["line", "streams", "x", "y"], row, strict=True))) for row in rows
    ]
    assert sum(map(bool, doubts)) <= 3


@given(st.integers(0, 10**6))
def test_the_rarest_pair_is_named_only_within_the_bound_that_brute_force_gives(seed):
    network, rows = known.random_discrete(seed, size=4), 400
    cells, probabilities = known.joint(network)
    row = cells[:, probabilities.argmin()]
    found = note(learned_from(network, rows), evidence={f"n{node}": f"s{row[node]}" for node in range(4)})

    def expected(nodes):
        return rows * probabilities[(cells[nodes] == row[nodes, None]).all(axis=0)].sum()

    if found:
        bound = int(re.search(r"fewer than (\w+)", found)[1].replace("one", "1"))
        assert expected(list(map(int, re.findall(r"'n(\d)'", found)))) < 1.1 * bound
    else:
        assert min(expected([node]) for node in range(4)) > 2
