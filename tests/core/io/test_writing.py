import csv
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.reading import read, values
from webbamt.core.base.errors import InputError
from webbamt.core.data.schema import NOT_APPLICABLE, Column
from webbamt.core.io.writing import FORMATS, check_size, stream, to_arrow

LABELS = ("<b>x</b>", "=1+1", "a/b", 'a"b', "'=2", "@x", "-1", "a,b", "x\ny", "<r>x</r>", "02116", "да")
SCHEMA = (
    Column(name="label", kind="categorical", states=("0", "true", NOT_APPLICABLE), absent=2),
    Column(name="whole", kind="numeric", step=1, absent=-5),
    Column(name="real", kind="numeric"),
    Column(name="day", kind="datetime", clock="date", step=86_400),
    Column(name="moment", kind="datetime", clock="datetime", step=1),
    Column(name="time", kind="datetime", clock="time", step=60),
)
CELLS = np.array(
    [
        [0, 3e12, 0.1 + 0.2, 86_400, 3661, 60],
        [1, 7, 1e-7, -86_400 * 36_500, 1e9, 86_340],
        [2, -5, 12345678901.5, np.nan, np.nan, np.nan],
    ]
).T


def written(schema, cells, format, **options):
    return b"".join(stream([to_arrow(schema, cells)], format, **options))


def test_csv_is_spelled_plainly():
    assert written(SCHEMA, CELLS, "csv").decode().splitlines() == [
        "label,whole,real,day,moment,time",
        "0,3000000000000,0.30000000000000004,1970-01-02,1970-01-01 01:01:01,00:01:00",
        "true,7,0.0000001,1870-01-25,2001-09-09 01:46:40,23:59:00",
        ",,12345678901.5,,,",
    ]


def test_every_format_holds_the_same_values():
    rows = json.loads(written(SCHEMA, CELLS, "json"))
    expected = {column.name: [row[column.name] for row in rows] for column in SCHEMA}
    assert expected["real"] == CELLS[2].tolist()
    for format in ("csv", "parquet", "xlsx"):
        assert values(read(written(SCHEMA, CELLS, format))) == expected


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_labels_and_names_stay_text_and_survive_a_new_upload(format):
    schema = tuple(Column(name=name, kind="categorical", states=LABELS) for name in LABELS)
    # Each label twice, for a column in which every value differs is taken for an id.
    cells = np.tile(np.arange(len(LABELS), dtype=float), (len(LABELS), 2))
    assert values(read(written(schema, cells, format))) == {name: 2 * list(LABELS) for name in LABELS}


def test_formulas_are_escaped_unless_asked_not_to():
    schema = (Column(name="+a", kind="categorical", states=("=1+1", "-2+3", "-1.5", "\t=x", "a;=b")),)
    cells = np.array([[0, 1, 2, 3, 4, np.nan]])
    assert written(schema, cells, "csv") == b'\'+a\n\'=1+1\n\'-2+3\n-1.5\n"\'\t=x"\n"a;=b"\n""\n'
    assert written(schema, cells, "csv", escape=False).startswith(b"+a\n=1+1\n-2+3\n")


@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=1, max_size=5))
def test_any_text_is_read_back_by_the_standard_library(texts):
    table = pa.table({"a": texts, texts[0] + "b": pa.array(texts).dictionary_encode()})
    text = b"".join(stream([table], "csv", escape=False)).decode()
    assert list(csv.DictReader(io.StringIO(text, newline=""))) == table.to_pylist()
    assert json.loads(b"".join(stream([table], "json"))) == table.to_pylist()


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
def test_batches_are_sent_as_they_come(format):
    schema, drawn = SCHEMA[1:2], []

    def batches():
        for start in range(0, 60_000, 20_000):
            drawn.append(start)
            yield to_arrow(schema, np.arange(start, start + 20_000.0)[None])

    pieces = [(len(drawn), piece) for piece in stream(batches(), format)]
    assert sum(len(piece) for seen, piece in pieces if seen == 1) > 20_000
    data = b"".join(piece for _, piece in pieces)
    found = {
        "csv": lambda: list(map(int, data.split()[1:])),
        "json": lambda: [row["whole"] for row in json.loads(data)],
        "parquet": lambda: pq.read_table(io.BytesIO(data))["whole"].to_pylist(),
    }
    assert found[format]() == list(range(60_000))


def test_no_rows_still_make_a_file():
    files = {format: written(SCHEMA, CELLS[:, :0], format) for format in FORMATS}
    assert (files["csv"].count(b"\n"), json.loads(files["json"])) == (1, [])
    assert pq.read_table(io.BytesIO(files["parquet"])).num_columns == 6


def test_a_long_workbook_can_be_given_up_before_all_rows_are_drawn():
    batch = to_arrow((Column(name="x", kind="numeric"),), np.zeros((1, 30_000)))
    batches = iter([batch] * 5)
    pieces = stream(batches, "xlsx")
    assert next(pieces) == b""
    pieces.close()
    assert len(list(batches)) == 3


def test_xlsx_refuses_more_rows_than_a_sheet_holds():
    check_size("xlsx", 1_048_575, 5)
    check_size("csv", 10**7, 5)
    with pytest.raises(InputError, match="1,048,575 rows"):
        check_size("xlsx", 1_048_576, 5)


@pytest.mark.parametrize("format", ["csv", "json"])
def test_long_labels_make_short_slices(format, monkeypatch):
    monkeypatch.setattr("webbamt.core.io.writing.SLICE_BYTES", 50_000)
    column = Column(name="note", kind="categorical", states=("x" * 10_000, "y"))
    pieces = list(stream([to_arrow((column,), np.zeros((1, 100)))], format))
    assert max(map(len, pieces)) < 70_000
    assert b"".join(pieces).count(b"x") == 1_000_000
