from dataclasses import replace

import numpy as np
import pytest

from tests.support import posteriors as known
from tests.support.tables import drawn
from webbamt.core.base.errors import InputError
from webbamt.core.inference import Scenario, sample_given
from webbamt.core.network import MissingnessModel
from webbamt.core.nodes import Tabular


def rows_given(network, rows, seed=0, **scenario):
    return np.hstack(list(sample_given(network, Scenario.model_validate(scenario), rows, seed)))


@pytest.mark.parametrize("seed", range(4))
def test_rows_given_states_follow_the_joint_posterior(seed):
    network = known.random_discrete(seed, size=6)
    cells, masses = known.joint(network)
    masses *= (cells[0] == 1) & (cells[3] == 0)
    rows = rows_given(network, 30_000, evidence={"n0": "s1", "n3": ["s0"]})
    places = np.ravel_multi_index(rows.astype(int), cells.max(axis=1) + 1)
    assert np.bincount(places, minlength=len(masses)) / 30_000 == pytest.approx(
        masses / masses.sum(), abs=0.01
    )


def test_rows_given_far_out_numbers_follow_the_joint_normal():
    network, mean, covariance = known.random_linear(1)
    rows = rows_given(network, 20_000, evidence={"n2": 60})
    centre, spread, _ = known.condition(mean, covariance, np.where(np.arange(6) == 2, 60, np.nan))
    assert np.delete(rows, 2, axis=0).mean(axis=1) == pytest.approx(centre, abs=0.08)
    assert np.cov(np.delete(rows, 2, axis=0)) == pytest.approx(spread, rel=0.05, abs=0.1)


def test_unlikely_evidence_still_gives_distinct_rows_from_the_posterior():
    masses, xs, _ = known.bent_grid(z_above=45)
    rows = rows_given(known.bent(), 5000, evidence={"z": {"min": 45}})
    assert masses.sum() < 1e-6
    assert rows.shape == (5, 5000)
    assert rows[3].min() >= 45
    assert rows[1].mean() == pytest.approx(masses.sum(axis=(0, 2)) @ xs / masses.sum(), abs=0.02)
    assert len(np.unique(rows[1])) > 4000


def test_a_seed_fixes_the_rows_whatever_their_number_and_the_threads(monkeypatch):
    scenario = {"evidence": {"z": 4}, "do": {"kind": "s1"}}
    many = rows_given(known.bent(), 9000, 7, **scenario)
    monkeypatch.setenv("WEBBAMT_THREADS", "1")
    assert np.array_equal(many[:, :4200], rows_given(known.bent(), 4200, 7, **scenario))
    assert not np.array_equal(many[:, :10], rows_given(known.bent(), 10, 8, **scenario))
    assert (many[0] == 1).all()


def test_an_intervention_leaves_the_causes_alone():
    kind, x, y, _, _ = rows_given(known.bent(), 20_000, do={"x": 2})
    assert kind.mean() == pytest.approx(0.3, abs=0.015)
    assert (x == 2).all()
    assert y.mean() == pytest.approx(0.8 * 2 - 0.2 * 2, abs=0.05)


def test_no_scenario_is_plain_sampling():
    assert np.array_equal(rows_given(known.bent(), 50, 3), drawn(known.bent(), 50, 3))


def test_given_cells_are_never_blanked():
    half = Tabular.dense(np.array([0.5, 0.5]))
    rules = tuple(
        MissingnessModel(column=column, parents=(), blank_parents=(), conditional=half) for column in (0, 1)
    )
    rows = rows_given(replace(known.bent(), missingness=rules), 2000, evidence={"kind": "s0"})
    assert (rows[0] == 0).all()
    assert np.isnan(rows[1]).mean() == pytest.approx(0.5, abs=0.05)


def test_impossible_evidence_is_refused_before_any_row():
    with pytest.raises(InputError, match="probability zero"):
        sample_given(known.pools(), Scenario.model_validate({"evidence": {"fee": {"max": -1}}}), 10, 0)
