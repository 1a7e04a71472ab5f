"""What every engine's `Posterior` must do."""

import numpy as np
import pytest

from tests.support import posteriors as known
from webbamt.core.inference import Evidence, Scenario, infer
from webbamt.core.inference.exact.discrete import DiscretePosterior
from webbamt.core.inference.exact.gaussian import GaussianPosterior
from webbamt.core.inference.sampled.monte_carlo import MonteCarloPosterior

CASES = {
    "junction tree": (DiscretePosterior, known.random_discrete(1), {"evidence": {"n0": "s1", "n3": ["s0"]}}),
    "closed form": (GaussianPosterior, known.random_linear(1)[0], {"evidence": {"n2": 3}, "do": {"n4": 1}}),
    "forward from exact": (MonteCarloPosterior, known.bent(), {"evidence": {"x": 0.5}}),
    "particles": (MonteCarloPosterior, known.bent(), {"evidence": {"z": {"min": 6}, "flag": "s1"}}),
}


@pytest.fixture(params=CASES.values(), ids=CASES)
def posterior(request):
    engine, network, scenario = request.param
    found = infer(Evidence.of(network, Scenario.model_validate(scenario)), range(len(network.schema)))
    assert type(found) is engine
    return found


def test_draws_follow_the_marginals(posterior):
    schema = posterior.evidence.network.schema
    cells = posterior.draw(slice(0, 8000), seed=1)
    for node, marginal in posterior.marginals(range(len(schema))).items():
        if schema[node].categorical:
            shares = np.bincount(cells[node].astype(int), minlength=schema[node].size) / 8000
            assert shares == pytest.approx(list(marginal.probabilities.values()), abs=0.03)
        else:
            assert cells[node].mean() == pytest.approx(marginal.mean, abs=0.06 * marginal.sd + 1e-9)
            assert cells[node].std() == pytest.approx(marginal.sd, rel=0.08, abs=1e-9)


def test_the_slice_and_the_seed_fix_the_draws(posterior):
    first = posterior.draw(slice(0, 200), seed=1)
    assert np.array_equal(first, posterior.draw(slice(0, 200), seed=1))
    assert not np.array_equal(first, posterior.draw(slice(200, 400), seed=1))
    assert not np.array_equal(first, posterior.draw(slice(0, 200), seed=2))


def test_only_an_estimate_has_draws_and_errors(posterior):
    estimated = isinstance(posterior, MonteCarloPosterior)
    assert (posterior.draws > 0, posterior.effective_error > 0) == (estimated, estimated)
    assert -np.inf < posterior.log_evidence < 0


def test_marginals_come_in_the_order_asked(posterior):
    assert list(posterior.marginals([3, 0, 1])) == [3, 0, 1]
