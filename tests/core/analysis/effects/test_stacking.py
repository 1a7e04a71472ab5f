import numpy as np
import pytest
from scipy.interpolate import CubicSpline
from scipy.optimize import minimize

from tests.support.tables import number, table
from webbamt.core.analysis.effects.splines import Spline
from webbamt.core.analysis.effects.stacking import Stack, _convex_weights, assign_folds


def test_the_basis_spans_the_natural_cubic_splines():
    random, knots = np.random.default_rng(0), np.array([-2, -0.5, 0, 1, 3.0])
    x = np.linspace(-2, 3, 50)
    curve = CubicSpline(knots, random.normal(size=5), bc_type="natural")(x)
    terms = np.vstack([np.ones(50), Spline(knots)(x)]).T
    assert terms @ np.linalg.lstsq(terms, curve)[0] == pytest.approx(curve)


def test_the_weights_are_the_best_convex_ones():
    random = np.random.default_rng(0)
    errors = random.normal(size=(4, 50)) * [[1], [2], [0.5], [1]] + random.normal(size=50) * [
        [1],
        [3],
        [1],
        [1],
    ]
    best = minimize(
        lambda w: np.mean((w @ errors) ** 2),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    assert _convex_weights(errors) == pytest.approx(best.x, abs=1e-4)


def test_each_fold_has_its_share_of_each_stratum():
    strata = np.random.default_rng(0).permutation(np.arange(300) < 20) * 1.0
    assert set(np.bincount(assign_folds(strata, np.arange(300), 1), strata)) == {2}


def test_a_persons_rows_are_in_one_fold():
    folds = assign_folds(np.arange(300) % 2, np.arange(300) // 3, 1).reshape(-1, 3)
    assert (folds == folds[:, :1]).all()
    assert np.bincount(folds[:, 0]).tolist() == [10] * 10


@pytest.mark.parametrize("rows", [400, 2000])
def test_curves_and_products_are_followed_and_no_row_predicts_itself(rows):
    x = np.random.default_rng(0).normal(size=(3, rows))
    truth, folds = np.sin(2 * x[0]) + x[0] * x[1], assign_folds(np.zeros(rows), np.arange(rows), 0)

    def fitted(y):
        return Stack(table((number("y"), y), (number("a"), x[0]), (number("b"), x[1])), folds, 0).fitted[0]

    assert np.mean((fitted(truth + x[2] / 2) - truth) ** 2) < 0.05
    assert np.corrcoef(fitted(x[2]), x[2])[0, 1] < 0.05
