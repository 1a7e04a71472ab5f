import numpy as np

from tests.support import posteriors as known
from tests.support.tables import drawn
from webbamt.core.analysis import find_anomalies


def test_planted_cells_get_the_highest_scores_and_the_blame():
    network = known.random_linear(3, size=8, noise=(0.3, 1.0))[0]
    rows = known.blanked(drawn(network, 1000), 0.05)
    rows[:, :9] = drawn(network, 9, seed=1)
    rows[range(8), range(8)] += 12
    rows[[1, 6], 8] -= 12
    found = find_anomalies(network, rows)
    assert set(np.argsort(-found.scores)[:9]) == set(range(9))
    assert [found.blamed[row] for row in range(8)] == [[node] for node in range(8)]
    assert set(found.blamed[8]) == {1, 6}
    assert (found.scores[9:] > 3).mean() < 0.03
    assert sum(map(bool, found.blamed.values())) < 60


def test_one_odd_cell_stands_out_among_hundreds_of_columns():
    network = known.random_linear(0, size=400)[0]
    rows = drawn(network, 300)
    rows[network.order[-1], 7] += 9 * network.conditionals[network.order[-1]].sds[0]
    found = find_anomalies(network, rows)
    assert found.scores.argmax() == 7
    assert found.blamed[7] == [network.order[-1]]
