import numpy as np
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.stats.contingency import association, crosstab

from webbamt.core.analysis.quality.columns import associations, column_fits, jensen_shannon
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table


def test_jensen_shannon_agrees_with_scipy():
    found = jensen_shannon(np.array([0, 0, 1, 2]), np.array([1, 3, 3]))
    assert found == pytest.approx(jensenshannon([2, 1, 1, 0], [0, 1, 0, 2], base=2))
    assert jensen_shannon(np.array([0]), np.array([1])) == 1


def test_a_missed_heap_and_missed_blanks_count():
    random = np.random.default_rng(0)
    schema = (Column(name="x", kind="numeric"),)
    training, real, good = np.where(random.random((3, 1, 4000)) < 0.5, 0, random.random((3, 1, 4000)))
    smeared, holed = good + random.normal(0, 0.01, 4000), np.where(random.random(4000) < 0.3, np.nan, good)
    fits = [column_fits(Table.of(schema, training), real, cells)[0] for cells in (good, smeared, holed)]
    assert fits[0].distance < 0.06
    assert min(fits[1].distance, fits[2].distance) > 0.25
    assert (fits[2].real_blank, fits[2].synthetic_blank) == (0, pytest.approx(0.3, abs=0.03))
    assert fits[0].real[fits[0].levels.index(0.75)] == pytest.approx(0.5, abs=0.05)


def test_associations_of_every_kind_of_pair():
    random = np.random.default_rng(0)
    a, x = random.integers(0, 3, 5000), random.normal(size=5000)
    b = np.where(random.random(5000) < 0.6, a, random.integers(0, 4, 5000))
    schema = (
        *(Column(name=name, kind="categorical", states=tuple("pqrs")) for name in "ab"),
        *(Column(name=name, kind="numeric") for name in ("x", "square", "constant")),
    )
    table = Table.of(schema, np.array([a, b, x, x**2, 0 * x]))
    matrix = associations(table, table.cells)
    assert matrix[0, 1] == pytest.approx(association(crosstab(a, b).count), abs=0.003)
    assert matrix[2, 3] > 0.55
    assert max(matrix[0, 2], matrix[1, 3], matrix[2, 4]) < 0.03
