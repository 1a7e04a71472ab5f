import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm

from tests.support import posteriors as known
from tests.support.tables import label, number
from webbamt.core.inference import response_curves
from webbamt.core.nodes.logit import Logit

seeds = st.integers(0, 10**6)


def every(network):
    return response_curves(network, range(len(network.schema)))


@given(seeds)
def test_labels_match_enumeration(seed):
    network = known.random_discrete(seed, zeros=0.2)
    cells, masses = known.joint(network)
    for (parent, child), response in every(network).items():
        for state, figures in enumerate(response.figures):
            joint = np.bincount(cells[child], masses * (cells[parent] == state), len(figures))
            if joint.any():
                assert figures == pytest.approx(joint / joint.sum(), abs=1e-12)
            elif len(network.graph[child]) > 1:
                assert np.isnan(figures).all()
        assert not np.any(response.errors)


@given(seeds)
@settings(max_examples=20)
def test_gaussians_match_the_conditioned_joint(seed):
    network, mean, covariance = known.random_linear(seed)
    for (parent, child), response in every(network).items():
        slope = covariance[child, parent] / covariance[parent, parent]
        middle = mean[child] + slope * (response.cells - mean[parent])
        reach = norm.ppf(0.95) * np.sqrt(covariance[child, child] - slope * covariance[child, parent])
        assert (
            pytest.approx(np.array([middle, middle - reach, middle + reach]), abs=1e-5) == response.figures.T
        )


def shop():
    """Only those with a line can have a filter, and `left` depends on both and on a bent number."""
    logit = Logit(sizes=(2, 2, 0), coefficients=np.outer([-2, 0, 3, 0, -1.5, 0.5], [0, 1]))
    return known.network(
        (label("line"), [], [0.3, 0.7]),
        (label("filter"), ["line"], [[1, 0], [0.6, 0.4]]),
        (number("bill"), ["line"], lambda line: [(0.5, 2 * line - 1, 0.5), (0.5, 2 * line, 1)]),
        (label("left"), ["line", "filter", "bill"], logit),
    )


def test_other_parents_follow_the_finding():
    line, has, bill = np.ix_([0, 1], [0, 1], np.linspace(-7, 9, 1601))

    def joint(bill):
        masses = np.array([[0.3, 0], [0.42, 0.28]])[..., None]
        masses = masses * (norm.pdf(bill, 2 * line - 1, 0.5) + norm.pdf(bill, 2 * line, 1))
        return masses, masses * expit(-2 + 3 * line - 1.5 * has + 0.5 * bill)

    found = response_curves(shop(), [3])
    for parent, axes in enumerate([(1, 2), (0, 2), (0, 1)]):
        response = found[parent, 3]
        everyone, leavers = joint(response.cells if parent == 2 else bill)
        misses = np.abs(response.figures[:, 1] - leavers.sum(axes) / everyone.sum(axes))
        assert (misses < 4 * response.errors + 1e-6).all()
        assert response.errors.max() < 0.01


def test_a_parent_that_a_formula_determines():
    ledger = known.ledger(step=0.01)
    tip = (number("tip"), ["a", "total"], lambda a, total: [(1, a + 0 * total, 5)])
    nodes = [(ledger.schema[j], ["a", "b"] * (j == 2), ledger.conditionals[j]) for j in range(3)]
    response = response_curves(known.network(*nodes, tip), [3])[2, 3]
    # a ~ N(300, 100²) and total = a + N(500, 200²).
    assert (np.abs(response.figures[:, 0] - 300 - (response.cells - 800) / 5) < 4 * response.errors).all()
    assert response.errors.max() < 7


def test_a_number_is_summarised_where_it_applies_and_an_impossible_state_is_not():
    network = known.network(
        (label("pool", ["no", "yes", "never"]), [], [0.75, 0.25, 0]),
        (number("plot"), [], lambda: [(1, 0, 3)]),
        (
            number("area", absent=-99),
            ["pool", "plot"],
            lambda pool, plot: [(1 - pool / 2, -99, 0), (pool / 2, 40 + plot, 4)],
        ),
    )
    without, within, never = response_curves(network, [2])[0, 2].figures
    assert np.isnan([without, never]).all()
    assert within == pytest.approx([40, *norm.ppf([0.05, 0.95], 40, 5)], abs=0.5)
