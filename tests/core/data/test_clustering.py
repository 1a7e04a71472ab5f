import numpy as np
import pytest

from webbamt.core.data.clustering import kmeans_plus_plus


@pytest.mark.parametrize("seed", range(5))
def test_separate_clusters_get_a_centre_each_and_rows_of_weight_zero_none(seed):
    random = np.random.default_rng(seed)
    truth = np.arange(400) % 4
    x = 1000 * truth + random.normal(size=400)
    centres, clusters, gaps = kmeans_plus_plus(lambda row: (x - x[row]) ** 2, 1.0 * (truth < 3), 3, random)
    assert sorted(truth[centres]) == [0, 1, 2]
    np.testing.assert_array_equal(truth[centres[clusters]], np.minimum(truth, 2))
    np.testing.assert_array_equal(gaps, (x - x[centres[clusters]]) ** 2)
