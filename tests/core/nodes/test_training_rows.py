from dataclasses import replace

import numpy as np

from tests.support.tables import number, table
from webbamt.core.nodes import TrainingRows


def test_a_row_comes_as_often_as_its_weight_says():
    weights = np.array([3.0, 0, 1, 200])
    rows = TrainingRows.of(table((number("x"), range(4))).reweighted(weights), seed=0)
    np.testing.assert_array_equal(np.bincount(rows.cells[0].astype(int)), weights)
    assert sorted([*rows.held, *rows.fitted]) == list(range(204))


def test_an_incomplete_row_comes_once_and_its_completions_by_their_weights():
    completed = table((number("x"), np.tile([0, 1], 2000))).reweighted(np.tile([0.8, 0.2], 2000))
    origins = np.arange(4000) // 2
    rows = TrainingRows.of(replace(completed, origins=origins, people=origins), seed=0)
    assert sorted(rows.origins) == list(range(2000))
    assert abs(rows.cells.mean() - 0.2) < 0.03


def test_a_large_table_is_sampled_from_end_to_end():
    rows = TrainingRows.of(table((number("x"), np.linspace(0, 1, 10_000))), seed=0, most=1000)
    assert len(np.unique(rows.cells)) == 1000
    assert abs(rows.cells.mean() - 0.5) < 0.03
