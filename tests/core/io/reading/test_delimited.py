import csv
import gzip
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reading import as_text, orders, read, values
from webbamt.core.base.errors import InputError

ROWS = orders()
CLEAN = as_text(ROWS)
EXPECTED = {
    name: [kind(row[position]) for row in ROWS[1:]]
    for position, (name, kind) in enumerate(zip(ROWS[0], [str, str, float, int, str], strict=True))
}
HEADER, BODY = CLEAN.split("\n", 1)


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"'


SAVED = {
    "clean": CLEAN,
    "semicolons": as_text(ROWS, ";"),
    "tabs": as_text(ROWS, "\t"),
    "bars": as_text(ROWS, "|"),
    "spaces": as_text(ROWS, " "),
    "aligned": "".join(" ".join(f"{quoted(cell):>16}" for cell in row) + " \n" for row in ROWS),
    "space after separator": "".join(", ".join(map(quoted, row)) + "\n" for row in ROWS),
    "all quoted": as_text(ROWS, quoting=csv.QUOTE_ALL),
    "declared separator": "sep=;\n" + as_text(ROWS, ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": as_text(ROWS, "\t").encode("utf-16"),
    "utf-16 without bom": CLEAN.encode("utf-16-le"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "trailing separator in the header": HEADER + ",\n" + BODY,
    "leading separator": as_text([["", *row] for row in ROWS]),
    "title": "Orders, by town\n\n" + CLEAN,
    "padded title": "Orders,,,,\n,,,,\n" + CLEAN,
    "export details": "Exported,2024-05-01\nBy,accounts\nRows,40\n" + CLEAN,
    "comments": "# orders, towns, dates, sums, remarks\n# second line\n" + CLEAN,
    "group names": "Where,,What,,\n" + CLEAN,
    "repeated group names": "Where,Where,What,What,What\n" + CLEAN,
    "units": HEADER + "\n,,EUR,pcs,\n" + BODY,
    "one unit": HEADER + "\n-,-,[EUR],-,-\n" + BODY,
    "blank rows": as_text([*ROWS[:5], [], [""] * 5, [" "], *ROWS[5:], [""] * 5, []]),
    "totals": CLEAN + "Total,,99999.5,12345,\n",
    "totals without a word": CLEAN + f",,{sum(EXPECTED['amount']):.2f},{sum(EXPECTED['items'])},\n",
    "footnote": CLEAN + "\nSource: the order book\n",
    "repeated header": as_text([*ROWS[:9], ROWS[0], *ROWS[9:]]),
    "code fence": "```csv\n" + CLEAN + "```\n",
    "row names as R writes them": as_text([ROWS[0], *([i, *row] for i, row in enumerate(ROWS[1:], 1))], " "),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_is_saved(way):
    assert values(read(SAVED[way])) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "towns"),
    [
        ("cp1251", ("Москва", "Тверь", "Нижний Новгород")),
        ("cp1251", ("да", "нет")),
        ("cp1252", ("Genève", "Málaga", "Tromsø")),
        ("cp1252", ("España", "Français", "voilà")),
        ("cp1252", ("café", "tea")),
        ("cp1252", ("Zürich", "Straße")),
        ("cp1252", ("20 °C room", "£ zone", "it’s")),
        ("cp1252", ("€", "$")),
    ],
)
def test_code_pages(encoding, towns):
    text = as_text(orders(towns=towns))
    reading = read(text.encode(encoding))
    assert values(reading) == values(read(text))
    assert "set `encoding`" in reading.profile.notes[0]


@pytest.mark.parametrize("seed", range(8))
def test_a_first_row_whose_labels_recur_is_data(seed):
    draw = random.Random(seed)
    labels = [["yes", "no"], ["yes", "no"], ["oak", "ash", "elm"], [f"tree {a}" for a in "abcdefghijklmnopq"]]
    rows = [[draw.choice(column) for column in labels[: seed % 4 + 1]] for _ in range(draw.choice([25, 300]))]
    assert read(as_text(rows)).profile.rows == len(rows)
    header = ["smoker", "ill", "oak", "plot"][: len(rows[0])]  # A name may also be one of the labels.
    assert list(values(read(as_text([header, *rows[:9], header, *rows[9:]])))) == header


@pytest.mark.parametrize(
    "labels",
    [
        {"jam": ["jam", ""], "rye": ["rye", ""], "figs": ["figs", "figs", ""]},
        {"owner": ["owner", "non-owner"], "urban": ["urban", "not urban"]},
        {"shift": ["early", "late"], "owner": ["owner", "tenant"], "urban": ["urban", "rural"]},
    ],
    ids=["ticked boxes", "denials", "one plain name"],
)
def test_a_header_stays_though_its_names_are_labels(labels):
    draw = random.Random(1)
    rows = [[draw.choice(column) for column in labels.values()] for _ in range(90)]
    assert list(values(read(as_text([list(labels), *rows])))) == list(labels)


def test_the_encoding_separator_and_header_row_can_be_chosen():
    data = "x\nмир:b\nΩ:1\n".replace("Ω", "ё").encode("koi8-r")
    assert values(read(data, encoding="koi8-r", separator=":", header_row=2)) == {"мир": ["ё"], "b": [1]}
    assert values(read("a,b\nc,d\n", header_row=0)) == {"column 1": ["a", "c"], "column 2": ["b", "d"]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("town\nNew York\nSan Jose\nNew York\n", {"town": ["New York", "San Jose", "New York"]}),
        ("home town\nNew York\nSan Jose\n", {"home town": ["New York", "San Jose"]}),
        ("x\n1,5\n2,25\n3\n", {"x": [1.5, 2.25, 3]}),
        ("due\n13 FEB 2023\n2 MAR 2023\n9 MAR 2023\n", {"due": ["2023-02-13", "2023-03-02", "2023-03-09"]}),
        (
            "due by\n2023-02-13 10:30\n2023-02-14 11:00\n",
            {"due by": ["2023-02-13T10:30:00", "2023-02-14T11:00:00"]},
        ),
        ("net load\n70 kg\n81 kg\n93 kg\n64 kg\n", {"net load": [70, 81, 93, 64]}),
        ("[[Survey]]\na,b\nx,1.5\ny,2.5\nx,3.5\n", {"a": ["x", "y", "x"], "b": [1.5, 2.5, 3.5]}),
        ("x\n10.5\n-3\n", {"x": [10.5, -3]}),
        ("a, kg;b, m\n1,5;2,5\n3,5;4,5\n", {"a, kg": [1.5, 3.5], "b, m": [2.5, 4.5]}),
        ("tags,n\na;b,1.5\nc;d,2.5\n", {"tags": ["a;b", "c;d"], "n": [1.5, 2.5]}),
        ('a,b\n"x\ny",1.5\nz,2.5\n', {"a": ["x\ny", "z"], "b": [1.5, 2.5]}),
        ('a,b\n5" nail,1.5\nz,2.5\n', {"a": ['5" nail', "z"], "b": [1.5, 2.5]}),
        ('a,b\nz,1.5\n5" nail,2.5\n', {"a": ["z", '5" nail'], "b": [1.5, 2.5]}),
        ("a,b,c\nx,1.5\ny,2.5,u\nx,3.5\n", {"a": list("xyx"), "b": [1.5, 2.5, 3.5], "c": [None, "u", None]}),
        ("1.5,x\n2.5,y\n3.5,x\n", {"column 1": [1.5, 2.5, 3.5], "column 2": list("xyx")}),
        (
            "land,2019,2020\nx,1.5,2.5\ny,3.5,4.5\n",
            {"land": list("xy"), "2019": [1.5, 3.5], "2020": [2.5, 4.5]},
        ),
        ("A,B\nA,B\nB,A\nA,A\n", {"A": list("ABA"), "B": list("BAA")}),
        ("a,,c\nx,u,p\ny,u,q\n", {"a": list("xy"), "column 2": list("uu"), "c": list("pq")}),
        ("# a b\n1.5 2.5\n3.5 4.5\n", {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ("# of cars,b\n1.5,x\n2.5,y\n", {"# of cars": [1.5, 2.5], "b": list("xy")}),
        ("By,me\nOn,Monday\n\nx,y\n1.5,2.5\n3.5,4.5\n5.5,6\n", {"x": [1.5, 3.5, 5.5], "y": [2.5, 4.5, 6]}),
        ("a,b,c\nx,,\ny,,\nz,1.5,u\n", {"a": list("xyz"), "b": [None, None, 1.5], "c": [None, None, "u"]}),
        ("On,2024-05-01\nx,y\n1.5,2.5\n3.5,4.5\n5.5,6\n", {"x": [1.5, 3.5, 5.5], "y": [2.5, 4.5, 6]}),
        ("By,me\n\na,b\nx,u\ny,v\nx,u\n", {"a": list("xyx"), "b": list("uvu")}),
        ("By,me\na,b,c\nx,u,p\ny,v,p\nx,u,q\n", {"a": list("xyx"), "b": list("uvu"), "c": list("ppq")}),
        ("a,b\n(x/y),(u/v)\nx,u\ny,v\nx,u\n", {"a": list("xyx"), "b": list("uvu")}),
        ("a,b\nx,u\n\ny,v\nx,u\n", {"a": list("xyx"), "b": list("uvu")}),
        ("a,b\nx,1.5\n\ny,c\nz,2\nw,3\n", {"a": list("xyzw"), "b": ["1.5", "c", "2", "3"]}),
        ("kind,n\nmin,1.5\nmax,2.5\nmean,4\n", {"kind": ["min", "max", "mean"], "n": [1.5, 2.5, 4]}),
    ],
)
def test_small_and_odd_tables(text, expected):
    assert values(read(text)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (" \n\n", "empty"),
        ("a,b\n", "no rows of data"),
        ("a,b,a\n1,2,3\n4,5,6\n", "Columns 1 and 3 are both named 'a'"),
        ("a,a\nx,y\nu,v\n", "both named 'a'"),
        ("a,b\n" + "1,2\n" * 30 + "1,2,3,4\n1,2\n", "Line 32 has 4 cells, but the table has 2 columns"),
        ("a,b\n" + "x,2\n" * 30 + "p,q,r,s\n" * 2, "Line 32 has 4 cells, but the table has 2 columns"),
        ("a,b\n1,2\n1,2,3,4\n", "Line 3 has 4 cells, but the table has 2 columns"),
        ("a,b\nx,y,z,w\nx,y\n", "Line 2 has 4 cells, but the table has 2 columns"),
        ("a,b\n1,2\n1,2,3,4\n1,2\n", "Line 3 has 4 cells, but the table has 2 columns"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 has 3 cells, but the table has 2 columns"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "Line 2 has 4 cells"),
        ("a,b\n1,2,3\n4,5\n6,7\n", "Line 2 has 3 cells"),
        ("a,b\nx,y,z\nu,v\nu,y\n", "Line 2 has 3 cells"),
        ("Title\n\n" + CLEAN + "\n" + ",".join("123456") + "\n", "Line 45 has 6 cells"),
        (CLEAN + "Köln,2024-0", "Line 42 has 2 cells.*cut off"),
        (CLEAN + "Kö", "Line 42 has 1 cell.*cut off"),
        ((CLEAN + "Kö").encode()[:-1], "Line 42 .*cut off"),
        (CLEAN + 'Köln,2024-01-01,1.5,2,"late, ag', "quote opens in line 42"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quote opens in line 2"),
        ('a,b\n1,"x\n2,"y\n3,z\n', "quote opens in line 2"),
        ('a,b\nx,1\n"say \\"hi\\", ok",1\nx,2\nx,3\n', "Line 3 has 3 cells"),
        (gzip.compress(CLEAN.encode())[:-20], "gzip file is cut off"),
        (random.Random(0).randbytes(5000), "not a table"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
        (bytes(1000), "not a table"),
        ("<!DOCTYPE html>\n<p>a,b</p>\n", "not a table"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "no text encoding named 'klingon'"),
        ({"encoding": "zip"}, "no text encoding named 'zip'"),
        ({"encoding": "ascii"}, "Line 2 is not valid ascii"),
        ({"header_row": 500}, "Row 500 is empty"),
        ({"columns": {"amont": {}}}, "Did you mean 'amount'"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)


@pytest.mark.parametrize(
    ("content", "limits", "message"),
    [
        (CLEAN, {"max_bytes": 1000}, "limit of 1,000 bytes"),
        (gzip.compress(b"a,b\n" + b"1,2\n" * 100_000), {"max_bytes": 5000}, "limit of 5,000 bytes"),
        (CLEAN, {"max_rows": 39}, "more than 39 rows"),
        (CLEAN, {"max_columns": 4}, "more than 4 columns"),
        ("a,b\n1,2\n3," + "x" * 51, {"max_cell_length": 50}, "line 3 is longer than the limit of 50"),
        ("a,b\n" + "1,2\n" * 500 + "3," + "x" * 51, {"max_cell_length": 50}, "row 501 of column 'b'"),
    ],
    ids=["bytes", "unpacked", "rows", "columns", "cell", "late cell"],
)
def test_limits(content, limits, message):
    with pytest.raises(InputError, match=message):
        read(content, limits)


def test_a_table_at_the_limits_is_read():
    limits = {"max_bytes": len(CLEAN.encode()), "max_rows": 40, "max_columns": 5, "max_cell_length": 11}
    assert values(read(CLEAN, limits)) == EXPECTED


PIECES = [*',,,;\t\n\n\n\r"" #-.1205aé', "NA", "1.234", "1,5", "03/04/2024", "10:30", "1e999", "Total", "\0"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_is_read_or_refused_clearly(text):
    try:
        profile, table = read(text)
    except InputError:
        return
    assert table.cells.shape == (sum(column.kind != "ignored" for column in profile.columns), profile.rows)


@pytest.mark.parametrize(
    ("cells", "last", "noted"),
    [
        (["north", "south"], "sou", True),
        (["12.50", "31.25"], "17.", True),
        (["2024-03-01", "2024-11-30"], "2024-1", True),
        (["north", "south"], "south", False),
        (["north", "south"], "west", False),
        (["north", "south"], "sou\n", False),
        (["12.5", "31"], "17", False),
        (["no", "none"], "no", False),
    ],
)
def test_a_file_that_ends_inside_a_cell_gets_a_note(cells, last, noted):
    text = "n,v\n" + "".join(f"{n % 7},{cell}\n" for n, cell in enumerate(cells * 20)) + f"1,{last}"
    assert any("cut off" in note for note in read(text).profile.file_notes) == noted
