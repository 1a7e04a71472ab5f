import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reading import as_text, orders, read, values
from webbamt.core.base.errors import InputError
from webbamt.core.io.reading.matching import read_against
from webbamt.core.io.writing import stream, to_arrow

EXPECTED = values(read(as_text(orders())))
FRAME = pd.DataFrame(EXPECTED, index=[n * 7 % 40 for n in range(40)])
RECORDS = FRAME.to_dict("records")
ARRAYS = [list(record.values()) for record in RECORDS]
SHAPES = {
    **{orient: FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "table")},
    "lines": FRAME.to_json(orient="records", lines=True),
    "indented lines": "\r\n\r\n".join(json.dumps(record, indent=1) for record in RECORDS),
    "lists by column": json.dumps(EXPECTED),
    "arrays under a header": json.dumps([list(EXPECTED), *ARRAYS]),
    "lines of arrays": "\n".join(map(json.dumps, [list(EXPECTED), *ARRAYS])),
    "described columns": json.dumps({"columns": [{"name": name} for name in EXPECTED], "rows": ARRAYS}),
    "envelope": json.dumps({"ok": True, "result": {"total": 40, "tags": ["a"], "records": RECORDS}}),
    "bare envelope": json.dumps({"result": {"records": RECORDS, "total": 40}, "meta": {"page": 1}}),
    "after a summary": json.dumps([{"page": 1}, RECORDS]),
    "keyed by name": json.dumps({f"order {chr(65 + n)}": record for n, record in enumerate(RECORDS)}),
    "utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_table(shape):
    reading = read(SHAPES[shape])
    assert values(reading) == EXPECTED
    data = SHAPES[shape] if shape == "utf-16" else SHAPES[shape].encode()
    assert (read_against(data, reading.table.schema).cells == reading.table.cells).all()


def test_a_download_reads_back():
    rows = [
        ["zip", "'=x", "when", "x"],
        *([f"0{n % 3}", f"-a{n % 2}", f"2024-01-0{n} 10:30", n / 8] for n in (1, 2)),
    ]
    reading = read(as_text([*rows, ["", "", "", 1.125]]))
    download = b"".join(stream([to_arrow(reading.table.schema, reading.table.cells)], "json"))
    assert values(read(download)) == values(reading)


def test_nested_and_missing_fields():
    lines = ['{"at": null, "x": 1.234, "ok": true}'] * 9000
    lines += ['{"at": {"geo": {"lat": 1.5}}, "tags": ["é"], "x": NaN, "id": 12345678901234567891}']
    reading = read("\n".join(lines), decimal=",", columns={"id": {"kind": "categorical"}})
    assert {name: (cells[0], cells[-1]) for name, cells in values(reading).items()} == {
        "x": (1.234, None),
        "ok": ("TRUE", None),
        "at.geo.lat": (None, 1.5),
        "tags": (None, '["é"]'),
        "id": (None, "12345678901234567891"),
    }
    assert len(reading.profile.columns) == 5


def test_the_largest_table_is_read_unless_another_is_chosen():
    document = json.dumps({"links": [{"rel": "next"}], "data": {"orders": RECORDS}})
    profile = read(document).profile
    assert (profile.rows, profile.sheets, profile.settings.sheet) == (
        40,
        ("links", "data.orders"),
        "data.orders",
    )
    assert values(read(document, sheet="links")) == {"rel": ["next"]}


def test_one_object_is_one_row():
    row = json.dumps(RECORDS[0] | {"parts": [{"n": 1}]}).encode()
    assert read_against(row, read(SHAPES["records"]).table.schema).cells.shape == (5, 1)
    assert values(read('{"a": 1.5, "b": "x"}')) == {"a": [1.5], "b": ["x"]}


@pytest.mark.parametrize("header", ["[id],[name]", "[1],[2]x", "{a},b"])
def test_brackets_in_a_header_do_not_make_json(header):
    assert read(f"{header}\n1.5,x\n2.5,y\n").profile.rows == 2


@pytest.mark.parametrize(
    ("text", "limits", "message"),
    [
        ('{"a": 1}\n{"a": 2}\n{"a": ', {}, "cut off or not valid in line 3"),
        ("[]", {}, "no rows"),
        ('[{"a": 1, "a": 2}]', {}, "two values for 'a'"),
        ('[{"a.b": 1, "a": {"b": 2}}]', {}, "two values for 'a.b'"),
        ('{"a": [1, 2], "b": [1]}', {}, "2 values under 'a', and 1 under 'b'"),
        ('{"columns": ["a", "b"], "data": [[1, 2], [3]]}', {}, "Row 2 of the JSON has 1 value"),
        (r'[{"a": "\ud83d"}]', {}, "half of a character"),
        ('[{"a": ' + "9" * 5000 + "}]", {}, "thousands of digits"),
        ('[{"a": ' + "[" * 200_000, {}, "nested too deeply"),
        ('{"format": "webbamt", "nodes": [{"a": 1}]}', {}, "model, not a table"),
        (SHAPES["lines"], {"max_rows": 39}, "more than 39 rows"),
        (json.dumps([{str(n): n} for n in range(30)]), {"max_columns": 20}, "more than 20 columns"),
        (json.dumps([{"k" * 60: 1}]), {"max_cell_length": 50}, "longer than the limit of 50"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_refusals_name_the_cause(text, limits, message):
    with pytest.raises(InputError, match=message):
        read(text, limits)


KEYS = st.sampled_from(["a", "a.b", "", " ", "0", "1", "data", "columns", "schema", "__index__"])
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | KEYS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=200)
@given(st.lists(DOCUMENTS, min_size=1, max_size=2))
def test_any_document_is_read_or_refused_clearly(documents):
    try:
        profile, table = read("\n".join(map(json.dumps, documents)))
    except InputError:
        return
    assert table.cells.shape == (sum(column.kind != "ignored" for column in profile.columns), profile.rows)
