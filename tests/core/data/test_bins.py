import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from webbamt.core.data.bins import cut_points, quantile_bins


def test_bins_hold_equal_shares():
    assert cut_points(np.arange(1.0, 101), 4, 1).tolist() == [25, 50, 75]


def test_a_heap_in_the_middle_gets_a_bin_to_itself():
    values = np.concatenate([np.zeros(500), np.random.default_rng(0).normal(size=500)])
    bins = cut_points(values, 5, 0).searchsorted(values)
    assert (bins == bins[0]).sum() == 500


@given(
    st.lists(st.integers(-5, 5).map(float) | st.floats(-1e12, 1e12), min_size=1, max_size=60),
    st.integers(2, 12),
    st.sampled_from([0, 1]),
)
def test_no_bin_is_empty(values, count, step):
    values = np.round(values) if step else np.array(values)
    cuts = cut_points(values, count, step)
    assert set(cuts.searchsorted(values)) == set(range(len(cuts) + 1))
    assert len(cuts) < 2 * count


@pytest.mark.parametrize(
    ("values", "weights", "absent", "expected"),
    [
        ([5, 1, 4, 2, 3, 6], [1] * 6, None, [2, 0, 1, 0, 1, 2]),
        ([1, 2, 3, 4, 5], [4, 1, 1, 1, 5], None, [0, 1, 1, 1, 2]),
        ([0, 0, 0, 0, 0, 0, 7, 8], [1] * 8, None, [0, 0, 0, 0, 0, 0, 1, 2]),
        ([-1, 1, 2, 3, 4, 5, 6], [1] * 7, -1, [0, 1, 1, 2, 2, 3, 3]),
        ([0] * 20 + [1, 2, 3, 4], [1] * 24, None, [0] * 20 + [1] * 4),
    ],
)
def test_three_quantile_bins(values, weights, absent, expected):
    codes, count = quantile_bins(np.array(values, float), np.array(weights, float), 3, absent)
    assert (codes.tolist(), count) == (expected, max(expected) + 1)
