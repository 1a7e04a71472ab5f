import pytest

from tests.support.reading import read, read_column, values
from webbamt.core.data.schema import OTHER


def test_none_and_na_are_labels():
    reading = read("severity,region\nNone,NA\nMild,EU\nSevere,APAC\n")
    assert values(reading) == {"severity": ["None", "Mild", "Severe"], "region": ["NA", "EU", "APAC"]}
    assert "add it to `missing`" in reading.profile.columns[1].notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sex,x\nf,1.5\nNA,2.5\nm,NA\n", ["f", None, "m"]),
        ('"sex","x"\n"f",1.5\nNA,2.5\n"m",3\n', ["f", None, "m"]),
        ('"sex","x"\n"NA",NA\nNA,2.5\n"EU",3\n', ["NA", None, "EU"]),
        ('"sex","x"\n"NA",1\n"EU",2.5\n"EU",3\n', ["NA", "EU", "EU"]),
        ('sex,x\nNA,"1,000.5"\nEU,2.5\nEU,3\n', ["NA", "EU", "EU"]),
        ('sex,x\nNA,"a,b"\nNA,"a,c"\n', ["NA", "NA"]),
    ],
)
def test_na_is_blank_where_numbers_use_it_or_it_alone_is_unquoted(text, expected):
    reading = read(text)
    assert values(reading)["sex"] == expected
    assert any("NA" in note for note in reading.profile.notes)


def test_markers_can_be_chosen():
    text = "region,x\nNA,1.5\nEU,NA\nother,2\n"
    assert values(read(text, columns={"region": {"missing": []}}))["region"] == ["NA", "EU", "other"]
    assert values(read(text, columns={"region": {"missing": ["other"]}}))["region"] == ["NA", "EU", None]


def test_spellings_of_a_label_are_one_state():
    profile, _, found = read_column(["Yes", "yes", " Yes", "No", "YES.", "e\u0301", "é"])
    assert found == ["Yes", "Yes", "Yes", "No", "Yes", "é", "é"]
    assert "'Yes', 'yes'" in profile.notes[0]


def test_case_can_matter():
    assert read_column(["AA", "Aa", "aa"])[1].size == 3
    assert read_column(["mW", "MW"], merge_case=False)[1].size == 2


def test_rare_labels_are_pooled_and_leave_no_trace():
    cells = ["Ann", "Bob"] * 40 + [f"Rare{n}" for n in range(300)]
    profile, column, found = read_column(cells)
    assert column.states == ("Ann", "Bob", OTHER)
    assert found == cells[:80] + [OTHER] * 300
    assert "300 rare labels" in profile.notes[0]
    assert "Rare" not in column.model_dump_json()
    assert read_column(cells, pool=False)[2] == cells


def test_common_labels_are_kept_however_many():
    assert read_column([f"s{n}" for n in range(60)] * 10)[1].size == 60
    assert read_column(["a"] * 99 + ["b"])[1].states == ("a", "b")


def test_states_are_in_natural_order():
    assert read_column(["b", "A10", "10", "A2", "9"])[1].states == ("9", "10", "A2", "A10", "b")
