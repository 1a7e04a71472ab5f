from dataclasses import replace

import numpy as np
import pytest

from tests.support.tables import label, number, table
from webbamt.core.data.intraclass import Clustering, intraclass_correlation


def panel(people, each, **columns):
    rows = table(*((label(name) if x.dtype == bool else number(name), x) for name, x in columns.items()))
    return replace(rows, people=np.arange(people).repeat(each))


def test_the_correlation_by_hand():
    # The variance within people is (2 + 8) / 2, and the whole (25 + 9 + 4 + 36) / 3.
    scores = np.array([[1.0, 3, 8, 12, np.nan]])
    assert intraclass_correlation(scores, np.array([0, 0, 1, 1, 1])) == pytest.approx(1 - 5 / (74 / 3))


def test_the_design_effect_is_by_how_much_chance_correlations_grow():
    random = np.random.default_rng(0)

    def column(share, tables):
        own = random.normal(size=(tables, 300)).repeat(8, axis=1)
        return share**0.5 * own + (1 - share) ** 0.5 * random.normal(size=own.shape)

    shares = 1, 0.5, 0
    found = Clustering.of(panel(300, 8, **{f"x{share}": column(share, 1)[0] for share in shares}))
    for i, j in ((0, 1), (0, 2), (1, 2)):
        products = (column(shares[i], 1000) * column(shares[j], 1000)).mean(axis=1)
        assert found.design_effects[i, j] == pytest.approx(2400 * products.var(), rel=0.25)
    assert found.worths == pytest.approx([1 / 8, 9 / 16, 1], abs=0.05)


def test_a_persons_level_is_seen_behind_a_strong_cause():
    random = np.random.default_rng(0)
    dose, sex = random.normal(size=2000), random.random(200).repeat(10) < 0.5
    level = 2 * dose + 0.5 * random.normal(size=200).repeat(10) + 0.5 * random.normal(size=2000)
    assert Clustering.of(panel(200, 10, sex=sex, dose=dose, level=level)).design_effects[0, 2] > 4


def test_blanks_leave_a_constant_column_constant():
    random = np.random.default_rng(0)
    x, y = np.where(random.random((2, 500)) < 0.3, np.nan, random.normal(size=(2, 100)).repeat(5, axis=1))
    assert Clustering.of(panel(100, 5, x=x, y=y)).design_effects == pytest.approx(5)
