import re
from dataclasses import replace

import numpy as np
import pytest

from webbamt.core.analysis.effects.overlap import refuse_gaps
from webbamt.core.base.errors import InputError
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table


def panel(random, count):
    """Each person's number, and the rows of people who come back unequally often."""
    people, x = np.repeat(np.arange(count), random.geometric(0.15, count)), random.normal(size=count).round(2)
    return x, replace(
        Table.of((Column(name="x", kind="numeric", step=0.01),), x[None, people]), people=people
    )


def check(table, treated):
    refuse_gaps(table, np.ones(table.rows, bool), treated[table.people], "the drug", "")


def test_a_few_untreated_people_with_many_rows_are_no_gap():
    random, refused = np.random.default_rng(0), 0
    for _ in range(200):
        x, table = panel(random, 100)
        try:
            check(table, random.random(100) < 1 / (1 + np.exp(-x)))
        except InputError:
            refused += 1
    assert refused <= 2


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("treated", "ranges"), [(lambda x: x > 0.3, 1), (lambda x: abs(x) < 0.4, 2)])
def test_a_real_gap_among_people_is_refused_in_true_words(seed, treated, ranges):
    x, table = panel(np.random.default_rng(seed), 200)
    with pytest.raises(InputError) as refusal:
        check(table, treated(x))
    said, cells = str(refusal.value), table.cells[0]
    ends = re.findall(r"'x' is (\S+) to ([-\d.]+)", said)
    inside = np.any([(float(low) <= cells) & (cells <= float(high)) for low, high in ends], axis=0)
    assert len(ends) == ranges
    assert not treated(cells[inside]).any()
    assert f"{inside.mean():.0%} of the rows" in said
