"""Precise values that samples repeat, in tables whose repeated people were not noticed."""

import numpy as np
import pytest

from webbamt.core.analysis import quality_report
from webbamt.core.analysis.quality.coding import synthetic_cells
from webbamt.core.analysis.quality.repeats import repeated_columns
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.wording import listed
from webbamt.core.data.schema import Column
from webbamt.core.data.table import Table
from webbamt.core.learning import learn


def table_of(step=1, **columns):
    schema = tuple(Column(name=name, kind="numeric", step=step) for name in columns)
    return Table.of(schema, np.array([*columns.values()]))


def copied(table, random):
    """By a generator that copies all columns but `noise`."""
    cells = table.cells[:, random.integers(table.rows, size=5000)]
    if table.schema[-1].name == "noise":
        random.shuffle(cells[-1])
    return repeated_columns(table, cells)


def test_people_who_were_taken_for_strangers_are_never_safe():
    random = np.random.default_rng(0)
    born, salary = np.repeat([random.integers(20_000, size=200), random.normal(5e4, 1e4, 200).round()], 8, 1)
    table = table_of(born=born, salary=salary, pressure=random.normal(130, 10, 1600).round())
    network = learn(table, LearnOptions())
    drawn = synthetic_cells(network, table.schema, 2000, 1)
    leaked = [
        name for name, at in (("born", 0), ("salary", 1)) if np.isin(drawn[at], table.cells[at]).mean() > 0.2
    ]
    safety = quality_report(table, LearnOptions(), network=network).safety
    assert safety.level != "safe"
    assert f"of {listed(leaked)}, far" in safety.text
    assert "may be one person's" in safety.text


@pytest.mark.parametrize("seed", range(5))
def test_repeated_values_are_found_alone_and_in_pairs(seed):
    random = np.random.default_rng(seed)
    pay, height, weight = np.repeat(random.normal(0, [[9000], [12], [12]], (3, 150)).round(), 4, 1)
    noise = random.normal(0, 20, 600).round()
    assert copied(table_of(pay=pay, noise=noise), random) == ["pay"]
    assert copied(table_of(height=height, noise=noise), random) == []
    assert copied(table_of(height=height, weight=weight, noise=noise), random) == ["height", "weight"]


def test_values_that_samples_do_not_repeat_or_that_one_known_person_has_raise_no_doubt():
    random = np.random.default_rng(0)
    table = table_of(pay=np.repeat(random.normal(5e4, 9000, 200).round(), 4))
    assert repeated_columns(table, table.cells + random.normal(0, 300, 800).round()) == []
    assert (
        copied(Table(table.schema, table.cells, table.weights, table.origins, table.origins // 4), random)
        == []
    )


@pytest.mark.parametrize("seed", range(5))
def test_round_numbers_and_what_is_computed_from_them_raise_no_doubt(seed):
    random = np.random.default_rng(seed)

    def population(rows):
        age, pay = random.integers(18, 80, rows) * 1.0, random.lognormal(10, 0.5, rows).round()
        pay = np.where(random.random(rows) < 0.6, pay.round(-3), pay)
        hours = np.where(random.random(rows) < 0.5, 40, random.integers(5, 60, rows))
        return table_of(0, age=age, square=age**2, pay=pay, log=np.log(pay), hours=hours / 60)

    assert repeated_columns(population(2000), population(5000).cells) == []
