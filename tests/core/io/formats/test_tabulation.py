import numpy as np
import pytest
from scipy.stats import norm

from tests.support.exchange import mixed_network, posterior
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.data.schema import NOT_APPLICABLE, Column
from webbamt.core.data.table import Table
from webbamt.core.inference import sample
from webbamt.core.io.formats.discrete import to_network
from webbamt.core.io.formats.tabulation import tabulate
from webbamt.core.learning import learn
from webbamt.core.network import Network
from webbamt.core.nodes import Constant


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


@pytest.mark.parametrize("limit", [{"max_table": 60}, {"max_total": 110}])
def test_bins_get_coarser_before_a_limit_is_passed(limit):
    nodes, notes = tabulate(mixed_network(), **limit)
    sizes = [node.table.size for node in nodes]
    assert 40 <= max(sizes) <= 60
    assert sum(sizes) <= limit.get("max_total", 200)
    assert "fewer bins" in notes[1]


def test_then_the_node_is_refused_by_name():
    with pytest.raises(InputError, match=r"'sold', with its 2 parents, would have 8 entries.*limit is 7"):
        tabulate(mixed_network(), max_table=7)
