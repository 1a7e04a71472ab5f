import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from webbamt.core.analysis.quality.rows import auc, closeness, copies, detection


def test_auc_agrees_with_scikit_learn_on_ties():
    scores = np.random.default_rng(0).integers(0, 5, 60).astype(float)
    assert auc(scores[:25], scores[25:]) == pytest.approx(roc_auc_score(np.arange(60) >= 25, scores))


def test_detection_sees_a_lost_dependence():
    x, y, z = np.random.default_rng(0).normal(size=(3, 600))
    assert detection(np.array([x, x]), np.array([y, z])) > 0.85
    assert detection(np.array([x, x]), np.array([y, y])) == pytest.approx(0.5, abs=0.06)
    assert detection(np.array([x[:30]]), np.array([y[:30]])) is None


def test_closeness_agrees_with_brute_force():
    random = np.random.default_rng(0)
    training, held_out, synthetic = halves = random.random((3, 4, 700))
    halves[:, 0] = random.integers(0, 5, (3, 700))

    def nearest(real):
        return (cdist(synthetic[1:].T, real[1:].T) ** 2 + (synthetic[0][:, None] != real[0])).min(axis=1)

    assert closeness(training, held_out, synthetic) == pytest.approx(
        np.mean(nearest(training) < nearest(held_out))
    )
    assert closeness(training, held_out, training) == 1
    assert closeness(training, training, synthetic) == 0.5


def test_copies_match_blanks_and_zeros_however_spelt():
    training = np.array([[1, 2], [np.nan, 0.0]])
    assert copies(training, np.array([[1, 2, 2, 1], [-np.nan, -0.0, 0.0, 0.0]])) == 3
