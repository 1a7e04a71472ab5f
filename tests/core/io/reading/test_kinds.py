import random

import pytest

from tests.support.reading import read, read_column
from webbamt.core.base.errors import InputError

DRAW = random.Random(1)


def drawn(choices, rows=200):
    return DRAW.choices(list(choices), k=rows)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("age", drawn(range(18, 91)), "numeric"),
        ("age", [18, 25, 40, 90], "numeric"),
        ("v", drawn([0, 1, 2]), "categorical"),
        ("v", [0, 1, 2], "categorical"),
        ("v", drawn([200, 404, 500]), "categorical"),
        ("v", [0] * 200 + [512, 648], "numeric"),
        ("v", drawn([0.5, 1, 1.5]), "numeric"),
        ("v", [7] * 9, "numeric"),
        ("name", ["Ann", "Bob", "Cy", "Dee", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo"], "ignored"),
        ("rooms", drawn(range(1, 13)), "numeric"),
        ("month", drawn(range(1, 13)), "categorical"),
        ("months", drawn(range(1, 13)), "numeric"),
        ("hr", drawn(range(60, 80)), "numeric"),
        ("store type", drawn(range(1, 20)), "categorical"),
        ("zip", drawn(range(10001, 10061), 900), "categorical"),
        ("v", drawn(["2 doors", "4 doors"]), "categorical"),
        ("v", drawn(["1", "2", "3", "4+"]), "categorical"),
        ("v", drawn(["1st", "2nd", "3rd"]), "categorical"),
        ("row", range(1, 6), "ignored"),
        ("instant", range(1, 200), "ignored"),
        ("Unnamed: 0", [0, 4, 7, 12], "ignored"),
        ("customer_id", DRAW.sample(range(10**6), 30), "ignored"),
        ("CustomerID", drawn(range(1000, 1100)), "ignored"),
        ("Invoice No", range(5001, 5200), "ignored"),
        ("ref", [f"C-{n:04}" for n in range(30)], "ignored"),
        ("comment", [f"it broke after {n} days" for n in range(8)], "ignored"),
        ("v", [""] * 5, "ignored"),
        ("year", range(1990, 2024), "numeric"),
        ("age", range(100), "numeric"),
        ("income", DRAW.sample(range(10**6), 200), "numeric"),
        ("index", [101.5, 99.25, 103.0], "numeric"),
        ("site_id", drawn([11, 12, 40]), "categorical"),
        ("paid", drawn(range(1000)), "numeric"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_kinds(name, cells, kind):
    profile, _, _ = read_column(cells, name)
    assert profile.kind == kind
    assert kind != "ignored" or profile.notes[0].startswith("Left out")


def test_an_unnamed_index_is_left_out():
    profile, table = read(",x\n0,1.5\n1,2.5\n2,1.5\n")
    assert [column.kind for column in profile.columns] == ["ignored", "numeric"]
    assert [column.name for column in table.schema] == ["x"]
    with pytest.raises(InputError, match="'column 1' is left out"):
        profile.check_ready(["column 1", "x"])


def test_codes_keep_their_spelling():
    assert read_column(["10001"] * 100 + ["02116"] + ["94103"] * 100)[0].states == ("02116", "10001", "94103")
    assert read_column(["2.0", "10.0", "", "2.0"] * 5)[2][:4] == ["2", "10", None, "2"]
    assert read_column(["True", "False"])[2] == ["True", "False"]
    assert read_column(["12345678901234567891", "12345678901234567892"])[1].size == 2
    assert read_column(["None", 1, 2, "?"] * 3)[2][:4] == ["None", "1", "2", None]


def test_the_kind_can_be_chosen():
    assert read_column([0, 1, 2], kind="numeric")[2] == [0, 1, 2]
    assert read_column(["007", "12"], kind="numeric")[2] == [7, 12]
    assert read_column(["1.10", "1.1", "9"], kind="categorical")[0].states == ("1.1", "1.10", "9")
    assert read_column([1, 2, 3], "id", kind="numeric")[2] == [1, 2, 3]
    assert read_column([1.5], kind="ignored")[1] is None
    for kind in ("numeric", "datetime"):
        with pytest.raises(InputError, match=f"'v' has no value that can be read as {kind}"):
            read_column(["a", "b"], kind=kind)


@pytest.mark.parametrize(
    ("cells", "choices", "blanks"),
    [
        ([31, -999, 45, 62, -999, 18], {}, 2),
        ([-12.5, -999.9, 4.5, "NA", -999.9, 21], {}, 3),
        ([1, 2, 3, -99, 2, 1, -99], {}, 2),
        ([31, -999, 45, 62, -999, 18], {"missing": []}, 0),
        ([31, -999, 45, 62, 18], {}, 0),
        ([-99, -80, -99, -61, -45], {}, 0),
        ([99, -99, 19, -99, 5], {}, 0),
    ],
)
def test_a_code_of_nines_far_below_the_values_is_a_blank(cells, choices, blanks):
    profile, _, values = read_column(cells, **choices)
    assert values.count(None) == profile.missing == blanks
    assert any("are blanks" in note for note in profile.notes) == bool(blanks)


@pytest.mark.parametrize("kind", [None, "categorical", "numeric"])
@pytest.mark.parametrize(
    ("written", "marker"), [("77.0", "77"), ("77", "77.00"), ("77,0", "77"), ("Refused", "refused")]
)
def test_a_marker_matches_as_labels_and_numbers_do(kind, written, marker):
    profile, _, values = read_column([3, 4, written, 5] * 5, separator=";", kind=kind, missing=[marker, "88"])
    assert [value is None for value in values] == [False, False, True, False] * 5
    assert "are blanks" in profile.notes[0]
    assert profile.notes[1].startswith("No cell matches '88' in `missing`")


def test_a_marker_leaves_other_numbers_and_labels_alone():
    assert read_column(["9.000", "9", "12,5"], separator=";", missing=["9"])[2] == [9000, None, 12.5]
    assert read_column(["NA", "Na", "K"], missing=["NA"], merge_case=False)[2] == [None, "Na", "K"]


@pytest.mark.parametrize("marker", ["-999", "-99.0", "NA", "n/a", "."])
def test_blanks_stay_blanks_when_numbers_become_labels(marker):
    cells = [*range(10, 200, 10), marker] * 3
    profile, _, values = read_column(cells, kind="categorical")
    assert values == [*map(str, range(10, 200, 10)), None] * 3
    assert profile.missing == read_column(cells)[0].missing == 3


def test_a_column_turned_into_labels_still_shows_the_files_markers():
    text = "unit,sex\n" + "".join(f"{n},f\nNA,NA\n" for n in range(10, 30))
    assert read(text, columns={"unit": {"kind": "categorical"}}).profile.columns[1].states == ("f",)
