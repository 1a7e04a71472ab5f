import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from tests.support import posteriors as known
from tests.support.tables import label, number, table
from webbamt.core.analysis import UNUSUAL, find_anomalies
from webbamt.core.analysis.tails import tail_log_odds
from webbamt.core.base.options import LearnOptions
from webbamt.core.io import model_file
from webbamt.core.learning import learn


def test_log_odds_are_those_of_a_logistic_through_the_quantiles():
    network = known.network(
        (number("x"), [], known.line([0], 10)), (number("y"), ["x"], known.line([0, 1], 1))
    )
    found = tail_log_odds(network, np.array([[0, 0, 5, np.nan], [1, 4, -1, 4]]))
    per_sd = logit(0.95) / norm.ppf(0.95)
    assert found[1] == pytest.approx([-np.inf, 4 * per_sd, 6 * per_sd, -np.inf])


def parcels(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(4, size=600)
    gross = np.exp(rng.normal(2 + size / 3, 0.6))
    net = gross * rng.beta(5, 4, 600)
    moisture = rng.gamma(9, 2, 600) + size
    return size, gross.round(1), net.round(1), moisture.round(2)


def learned_scores(size, *numbers):
    columns = (
        number(name, step=step, lower=0) for name, step in (("gross", 0.1), ("net", 0.1), ("wet", 0.01))
    )
    rows = table((label("size", 4), size), *zip(columns, numbers, strict=True))
    return find_anomalies(learn(rows, LearnOptions()), rows.cells)


@pytest.mark.parametrize("seed", range(3))
def test_errors_that_recur_cannot_hide_in_the_model_that_learned_from_them(seed):
    size, gross, net, moisture = parcels(seed)
    assert (learned_scores(size, gross, net, moisture).scores > UNUSUAL).mean() < 0.03
    moisture[:15] = (moisture[:15] / 100).round(2)
    gross[15:30], net[15:30] = net[15:30].copy(), gross[15:30].copy()
    found = learned_scores(size, gross, net, moisture)
    assert roc_auc_score(np.arange(600) < 30, found.scores) > 0.95
    assert all(3 in found.blamed[row] for row in range(15))


@pytest.mark.parametrize("factor", [1000, -1000])
def test_outliers_stand_out_when_they_fill_the_tail(factor):
    size, gross, _, moisture = parcels(0)
    moisture[:54] *= factor
    rows = table((label("size", 4), size), (number("gross"), gross), (number("wet"), moisture))
    network = model_file.loads(model_file.dumps(learn(rows, LearnOptions())))
    assert (find_anomalies(network, rows.cells).scores[:54] > UNUSUAL).all()


def test_a_class_that_fills_the_tail_is_not_beyond_it():
    size, _, _, moisture = parcels(0)
    size[54:], size[:54], moisture[:54] = size[54:] % 3, 3, moisture[:54] * 1000
    rows = table((label("size", 4), size), (number("wet"), moisture))
    assert np.median(tail_log_odds(learn(rows, LearnOptions()), rows.cells)[1, :54]) < 2 * logit(0.95)
