import numpy as np
import pytest

from tests.support.reading import as_text, as_workbook, orders, read
from webbamt.core.base.errors import InputError
from webbamt.core.data.schema import NOT_APPLICABLE, OTHER, Column, Spelling
from webbamt.core.data.values import to_cell
from webbamt.core.io.reading.matching import read_against
from webbamt.core.io.reading.options import ReadOptions

SCHEMA = (
    Column(name="town", kind="categorical", states=("Oslo", "Rome", OTHER)),
    Column(name="zip", kind="categorical", states=("0", "02116", "NA")),
    Column(name="pool", kind="categorical", states=("good", NOT_APPLICABLE), absent=1),
    Column(
        name="net_price", kind="numeric", step=0.01, lower=0, spelling=Spelling(missing=("999",), decimal=",")
    ),
    Column(name="due", kind="datetime", clock="date", step=86_400, spelling=Spelling(date_order="dmy")),
    Column(name="secret", kind="categorical", states=("a", "b"), hidden=True),
)


def match(text, schema=SCHEMA, **options):
    return read_against(text.encode(), schema, ReadOptions(**options))


@pytest.mark.parametrize(
    ("position", "cells", "expected", "flagged"),
    [
        (0, [" oslo", "Bergen", "", "n/a"], ["Oslo", OTHER, None, None], {}),
        (1, ["2116", "0.0", "NA", "", "7"], ["02116", "0", "NA", None, None], {"unknown state": [4]}),
        (2, ["GOOD", "", "bad"], ["good", NOT_APPLICABLE, None], {"unknown state": [2]}),
        (3, ["1.234", "999", "?"], [1234, None, None], {}),
        (3, ["1.25", "cheap", "-4"], [1.25, None, None], {"not a number": [1], "outside the bounds": [2]}),
        (4, ["03/04/2024", "soon"], ["2024-04-03", None], {"not a date": [1]}),
        (4, ["03/04/2024", "03/31/2024 10:00"], ["2024-03-04", "2024-03-31"], {}),
        (4, ["45322"], ["2024-01-31"], {}),
    ],
)
def test_cells_are_read_as_at_learning(position, cells, expected, flagged):
    column = SCHEMA[position]
    matched = match(as_text([["extra", column.name], *(["x", cell] for cell in cells)], ";"))
    np.testing.assert_array_equal(matched.cells[position], [to_cell(column, value) for value in expected])
    assert np.isnan(np.delete(matched.cells, position, axis=0)).all()
    assert {flag.reason: flag.rows.tolist() for flag in matched.flags} == flagged


def test_every_row_and_column_comes_back_as_written():
    matched = match("Report\nid,Net Price,zip,secret\n007,$1.50,x,a\n,,,\n008,oops,y,'=b\n")
    assert matched.original.to_pydict() == {
        "id": ["007", None, "008"],
        "Net Price": ["$1.50", None, "oops"],
        "zip": ["x", None, "y"],
        "secret": ["a", None, "=b"],
    }
    assert any(note.startswith("secret: It is hidden") for note in matched.notes)
    assert matched.present == (None, "zip", None, "Net Price", None, None)
    assert [
        (matched.schema[flag.column].name, flag.reason, flag.rows.tolist()) for flag in matched.flags
    ] == [
        ("zip", "unknown state", [0, 2]),
        ("net_price", "not a number", [2]),
    ]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("zip\n0\n\n02116\n", 3),
        ('zip\n0\n""\n\n\n', 2),
        ("zip,town\n0,Oslo\n,\n,\n\n", 3),
        ("zip\ttown\n0\tOslo\n\t\n", 2),
        ("net_price,town\ncheap,\n1.5,Oslo\n2.5,Oslo\n", 3),
        ("town,net_price\nOslo,1.5\nOslo,1.5\nSome place far away,\n", 3),
    ],
)
def test_odd_rows_are_not_taken_for_units_or_remarks(text, rows):
    assert match(text).original.num_rows == rows


def test_the_training_file_gives_the_training_cells():
    rows = orders()
    table = read(as_text(rows)).table
    for file in (as_text(rows).encode(), as_workbook(S=[row[::-1] for row in rows])):
        np.testing.assert_array_equal(read_against(file, table.schema).cells, table.cells)


def test_the_year_comes_first_as_at_learning_unless_it_cannot():
    schema = (SCHEMA[4].model_copy(update={"spelling": Spelling(date_order="ymd")}),)
    for cell, expected in [("24/01/31", "2024-01-31"), ("24/01/2031", "2031-01-24")]:
        assert match(f"due\n{cell}\n", schema).cells[0, 0] == to_cell(schema[0], expected)


def test_refusals():
    with pytest.raises(InputError, match="none of the network's columns"):
        match("a,b\n1,2\n")
    schema = (Column(name="due", kind="datetime", clock="date"),)
    with pytest.raises(InputError, match=r"'due'.*`date_order`"):
        match("due\n03/04/2024\n", schema)
    assert match("due\n01/02/1970\n", schema, date_order="mdy").cells[0, 0] == 86_400
