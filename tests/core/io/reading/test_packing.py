import gzip
import zipfile

import pytest

from tests.support.reading import as_text, as_workbook, as_zip, orders, read, values
from webbamt.core.base.errors import InputError

CSV = as_text(orders())


def test_a_zipped_table_reads_as_it_is():
    packed = as_zip({"orders/": "", "orders/Köln.csv": CSV, "__MACOSX/orders/._Köln.csv": "x" * 9000})
    assert read(packed).profile == read(CSV).profile
    assert values(read(as_zip({"orders.xlsx": as_workbook(S=orders())}))) == values(read(CSV))
    assert values(read(gzip.compress(b'{"a": 1.5}\n{"a": 2}'))) == {"a": [1.5, 2]}


def test_the_largest_table_is_read_unless_another_is_chosen():
    packed = as_zip({"README": "words " * 9000, "test.csv": "a\n1.5\n", "train.CSV": CSV})
    profile = read(packed).profile
    assert (profile.rows, profile.settings.sheet) == (40, "train.CSV")
    assert profile.sheets == ("README", "test.csv", "train.CSV")
    assert "set `sheet`" in profile.notes[0]
    assert values(read(packed, sheet="test.csv")) == {"a": [1.5]}
    with pytest.raises(InputError, match=r"Did you mean 'test\.csv'"):
        read(packed, sheet="tests.csv")


def test_a_sheet_of_a_zipped_workbook_can_be_chosen():
    packed = as_zip({"notes.txt": "x", "book.xlsx": as_workbook(A=orders(), B=[["x", "y"], [1.5, "p"]])})
    assert read(packed).profile.sheets == ("A", "B")
    assert values(read(packed, sheet="B")) == {"x": [1.5], "y": ["p"]}


@pytest.mark.parametrize(
    ("packed", "message"),
    [
        (as_zip({"a.csv": CSV})[:-30], "cut off"),
        (as_zip({"a.csv": CSV}, zipfile.ZIP_STORED).replace(b"fine", b"fire"), "damaged"),
        (as_zip({"folder/": ""}), "holds no file"),
        (as_zip({"a.csv": CSV}, zipfile.ZIP_BZIP2), "rare method"),
        (as_zip({"a.csv": "1,2\n" * 50_000}), "limit of 100,000 bytes"),
        (as_zip({"inner.zip": as_zip({"a.csv": CSV})}), "another archive"),
    ],
    ids=["cut", "changed", "empty", "bzip2", "large", "nested"],
)
def test_refusals_name_the_cause(packed, message):
    with pytest.raises(InputError, match=message):
        read(packed, {"max_bytes": 100_000})
