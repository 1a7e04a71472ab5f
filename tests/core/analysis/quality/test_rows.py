import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from webbamt.core.analysis.quality.rows import (
    closeness,
    copies,
    detection,
    detection_by_person,
    nearest,
    placements,
)


def test_auc_agrees_with_scikit_learn_on_ties():
    scores = np.random.default_rng(0).integers(0, 5, 60).astype(float)
    assert placements(scores[:25], scores[25:]).mean() == pytest.approx(
        roc_auc_score(np.arange(60) >= 25, scores)
    )


def test_detection_sees_a_lost_dependence():
    x, y, z = np.random.default_rng(0).normal(size=(3, 600))
    assert detection(np.array([x, x]), np.array([y, z])) > 0.85
    assert detection(np.array([x, x]), np.array([y, y])) == pytest.approx(0.5, abs=0.06)
    assert detection(np.array([x[:30]]), np.array([y[:30]])) is None


def test_closeness_agrees_with_brute_force():
    random = np.random.default_rng(0)
    training, held_out, synthetic = halves = random.random((3, 4, 700))
    halves[:, 0] = random.integers(0, 5, (3, 700))

    def least(real):
        return (cdist(synthetic[1:].T, real[1:].T) ** 2 + (synthetic[0][:, None] != real[0])).min(axis=1)

    assert closeness(training, held_out, synthetic) == pytest.approx(
        np.mean(least(training) < least(held_out))
    )
    assert closeness(training, held_out, training) == 1
    assert closeness(training, training, synthetic) == 0.5


def test_copies_match_blanks_and_zeros_however_spelt():
    training = np.array([[1, 2], [np.nan, 0.0]])
    assert copies(training, np.array([[1, 2, 2, 1], [-np.nan, -0.0, 0.0, 0.0]])) == 3


def test_detection_goes_by_person():
    """By row, the trees would know each real row from its twins in the other folds."""
    random = np.random.default_rng(0)
    people = random.permutation(np.repeat(np.arange(120), 10))
    real, synthetic = random.normal(size=(3, 120))[:, people], random.normal(size=(3, 1200))
    found, by_row = detection_by_person(real, people, synthetic), detection(real, synthetic)
    assert abs(found.value - 0.5) < 3 * found.error < 0.1
    assert by_row > 0.9


def test_the_nearest_row_is_never_ones_own_and_ignores_unknown_cells():
    random = np.random.default_rng(0)
    cells, owners = random.random((3, 700)), random.integers(50, size=700)
    points = np.vstack([cells[:2, :300], np.full(300, np.nan)])
    distances = np.where(owners[:300, None] == owners, np.inf, cdist(points[:2].T, cells[:2].T))
    np.testing.assert_array_equal(
        nearest(points, cells, (owners[:300], owners)).rows, distances.argmin(axis=1)
    )


def test_equal_points_share_out_the_equally_near_rows():
    cells = (np.arange(1200) % 3 == 0)[None] * 1.0
    np.testing.assert_array_equal(nearest(np.ones((1, 400)), cells).rows, np.arange(0, 1200, 3))
