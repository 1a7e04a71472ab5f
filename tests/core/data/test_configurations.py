import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.support.tables import label
from webbamt.core.data.configurations import Configurations


@given(st.integers(0, 1000), st.lists(st.integers(2, 40), min_size=1, max_size=6))
def test_configurations_find_the_seen_and_only_the_seen(seed, sizes):
    random = np.random.default_rng(seed)
    cells = np.array([random.integers(size, size=200) for size in sizes], float)
    known, index = Configurations.observe(tuple(label("p", size) for size in sizes), cells[:, :100].copy())
    numbers = {tuple(row): number for number, row in enumerate(known.states.tolist())}
    assert known.locate(cells).tolist() == [numbers.get(tuple(row), known.count) for row in cells.T.tolist()]
    assert index.tolist() == known.locate(cells)[:100].tolist()
