import numpy as np
import pytest
from scipy.stats import entropy, norm

from tests.support.exchange import fitted_network, mixed_network, posterior, random_tables
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import NOT_APPLICABLE, Column
from webbamt.core.data.table import Table
from webbamt.core.inference import sample
from webbamt.core.io.formats.discrete import to_network
from webbamt.core.io.formats.discretisation import Bins
from webbamt.core.io.formats.families import Family
from webbamt.core.io.formats.tabulation import Tabulation
from webbamt.core.learning import learn
from webbamt.core.network import Network
from webbamt.core.nodes import Constant
from webbamt.core.nodes.gaussian import Gaussian
from webbamt.core.nodes.logit import Logit


def tabulate(network, budget=10**6):
    tabulation = Tabulation(network, budget)
    return tabulation.nodes(network.graph), tabulation.notes()


def upper_ends(node):
    return [float(state.split()[-1]) for state in node.states[:-1]]


def test_a_gaussian_gets_its_own_probabilities():
    values = np.random.default_rng(0).normal(50, 10, (1, 400))
    network = learn(Table.of((Column(name="x", kind="numeric"),), values), LearnOptions(preset="classic"))
    (node,), _ = tabulate(network)
    fitted = network.conditionals[0].predict(np.empty((0, 1)))
    expected = np.diff([0, *norm(fitted.means[0, 0], fitted.sds[0, 0]).cdf(upper_ends(node)), 1])
    assert node.table == pytest.approx(expected, abs=1e-12)
    assert node.table == pytest.approx([0.1] * 10, abs=0.015)


def test_binned_posteriors_follow_the_network():
    network = mixed_network()
    nodes, _ = tabulate(network)
    binned, cells = to_network(nodes), np.hstack(list(sample(network, 200_000, seed=5)))
    for at in (1, 2):
        cells[at] = np.searchsorted(upper_ends(nodes[at]), cells[at])
    for at in range(3):
        shares = np.bincount(cells[at, cells[3] == 1].astype(int)) / (cells[3] == 1).sum()
        assert posterior(binned, at, {3: 1}) == pytest.approx(shares, abs=0.012)


def test_heaps_dates_and_cells_that_do_not_apply():
    random = np.random.default_rng(0)
    pool = random.random(2000) < 0.3
    schema = (
        Column(name="pool", kind="categorical", states=("no", "yes")),
        Column(name="depth", kind="numeric", step=0.1, lower=0, absent=-1),
        Column(name="debt", kind="numeric", lower=0),
        Column(name="sold", kind="datetime", clock="date", step=86_400),
    )
    cells = [
        pool,
        np.where(pool, random.normal(2, 0.3, 2000).round(1), -1),
        np.where(random.random(2000) < 0.9, 0, random.lognormal(5, 1, 2000)),
        random.integers(19_800, 19_900, 2000) * 86_400,
    ]
    options = LearnOptions(search="none", constraints={"required": [["pool", "depth"]]})
    (_, depth, debt, sold), _ = tabulate(learn(Table.of(schema, np.array(cells)), options))
    assert depth.states[-1] == NOT_APPLICABLE
    assert depth.table[:, -1] == pytest.approx([1, 0], abs=0.01)
    assert (debt.states[0], debt.table[0]) == ("0", pytest.approx(0.9, abs=0.02))
    assert len(debt.states) == 10
    assert sold.states[0].startswith("<= 2024-03-")


def test_a_constant_number_is_one_exact_state():
    column = Column(name="g", kind="numeric", step=0.01)
    (node,), _ = tabulate(Network((column,), ((),), (Constant.at(column, 9.81),)))
    assert (node.states, node.table.tolist()) == (("9.81",), [1])


def test_bins_get_coarser_to_fit_the_budget():
    nodes, notes = tabulate(mixed_network(), budget=130)
    assert 100 <= sum(node.table.size for node in nodes) <= 130
    assert "fewer bins" in notes[1]


def tangle(seed):
    """A network whose last node has three dependent parents, and the joint distribution of all four."""
    states = {"a": "xy", "b": "xyz", "c": "wxyz", "d": "xyz"}
    network = random_tables(states, {"a": "", "b": "a", "c": "ab", "d": "abc"}, seed)
    a, b, c, d = (model.probabilities for model in network.conditionals)
    return network, np.einsum("a,ab,abc,abcd->abcd", a[0], b, c.reshape(2, 3, 4), d.reshape(2, 3, 4, 3))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kept", [(), (0,), (2,), (0, 2), (1, 2)])
def test_summing_out_agrees_with_the_enumerated_joint(kept, seed):
    network, joint = tangle(seed)
    family = joint.sum(axis=tuple({0, 1, 2} - {*kept}))
    weights = family.sum(axis=-1, keepdims=True)
    *others, node = Tabulation(network, 1000).nodes((*network.graph[:3], kept))
    assert node.parents == tuple("abc"[parent] for parent in kept)
    # Four standard errors of a mean of probabilities, over the rows that a configuration gets.
    assert (abs(node.table - family / weights) < 4 * 0.5 / np.sqrt(250_000 * weights)).all()
    for other, model in zip(others, network.conditionals, strict=False):
        assert np.array_equal(other.table.ravel(), model.probabilities.ravel())


def test_a_summed_out_number_keeps_its_dependence_on_the_kept_one():
    network = mixed_network()
    _, size, _, sold = Tabulation(network, 1000).nodes((*network.graph[:3], (1,)))
    cells = np.hstack(list(sample(network, 400_000, seed=5)))
    codes = np.searchsorted(upper_ends(size), cells[1])
    assert sold.table[:, 1] == pytest.approx(np.bincount(codes, cells[3]) / np.bincount(codes), abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_loss_is_the_conditional_mutual_information(seed):
    network, joint = tangle(seed)
    drawn = network.draw(slice(0, 30_000), seed=0)
    bins = [Bins(column, cells, 10) for column, cells in zip(network.schema, drawn, strict=True)]

    def uncertainty(given):
        family = joint.sum(axis=tuple({0, 1, 2} - given))
        return entropy(family.ravel()) - entropy(family.sum(axis=-1).ravel())

    for kept in ({0, 1, 2}, {0, 2}):
        expected = {gone: uncertainty(kept - {gone}) - uncertainty(kept) for gone in kept}
        assert Family(network, bins, 3).losses(sorted(kept), drawn) == pytest.approx(expected, abs=0.02)


def test_the_strong_parents_stay_in_a_table_far_larger_than_any_sample():
    random, strong = np.random.default_rng(0), (3, 8, 13)
    schema = [Column(name=f"x{at}", kind="numeric") for at in range(16)]
    schema = (*schema, Column(name="y", kind="categorical", states=("no", "yes")))
    causes = random.normal(size=(16, 2000))
    effect = np.where(np.isin(range(16), strong), 1.5, 0.2) @ causes + random.logistic(size=2000) > 0
    table, graph = Table.of(schema, np.vstack([causes, effect])), ((),) * 16 + (tuple(range(16)),)
    network = fitted_network(table, graph, [Gaussian] * 16 + [Logit])
    assert Tabulation(network, 400).pruned(400)[-1] == strong
