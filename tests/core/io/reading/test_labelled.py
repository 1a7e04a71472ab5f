import io
from datetime import date

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tests.support.reading import as_text, orders, read, values
from webbamt.core.base.errors import InputError
from webbamt.core.io.reading.options import Limits, ReadOptions
from webbamt.core.io.reading.source import read_raw

SEX = {1: "male", 2: "female", 9: "refused"}


@pytest.fixture
def saved(tmp_path):
    def save(format, columns, **options):
        write = pyreadstat.write_sav if format == "sav" else pyreadstat.write_dta
        write(pd.DataFrame(columns), tmp_path / "file", **options)
        return (tmp_path / "file").read_bytes()

    return save


@pytest.mark.parametrize(
    ("format", "options"),
    [("sav", {}), ("sav", {"compress": True}), ("sav", {"row_compress": True}), ("dta", {})],
)
def test_a_file_reads_as_its_csv_does(saved, format, options):
    expected = values(read(as_text(orders())))
    typed = expected | {"ordered": list(map(date.fromisoformat, expected["ordered"]))}
    assert values(read(saved(format, typed, **options))) == expected


def test_spss_labels_and_missing_codes(saved):
    data = saved(
        "sav",
        {"sex": [1, 2, 9, 2, 3], "pay": [1.5, -8, 2.5, -9, None], "site": ["n", "s", "zz", "", "w"]},
        variable_value_labels={"sex": SEX, "pay": {-9: "refused"}, "site": {"n": "north"}},
        missing_ranges={"sex": [9], "pay": [{"lo": -9, "hi": -1}], "site": ["zz"]},
    )
    assert values(read(data)) == {
        "sex": ["male", "female", None, "female", "3"],
        "pay": [1.5, None, 2.5, None, None],
        "site": ["north", "s", None, None, "w"],
    }
    assert values(read(data, columns={"sex": {"kind": "numeric"}}))["sex"] == [1, 2, None, 2, 3]


def test_stata_labels_and_missing_codes(saved):
    data = saved(
        "dta",
        {"sex": pd.Series([1, "a", 2], dtype=object)},
        variable_value_labels={"sex": SEX | {"a": "not asked"}},
        missing_user_values={"sex": ["a"]},
    )
    assert values(read(data)) == {"sex": ["male", None, "female"]}


def test_a_quantity_with_a_few_labels_stays_one(saved):
    columns = {"trust": list(range(11)) * 4, "age": [*range(20, 63), 999]}
    labels = {"trust": {0: "none", 10: "complete"}, "age": {999: "refused"}}
    data = saved("sav", columns, variable_value_labels=labels)
    reading = read(data)
    assert values(reading)["trust"] == columns["trust"]
    assert "'refused'" in reading.profile.columns[1].doubt.message
    assert values(read(data, columns={"age": {"kind": "numeric"}}))["age"][-2:] == [62, None]


def test_for_prediction_the_states_choose_between_codes_and_labels(saved):
    labels = {"trust": {0: "none", 10: "complete"}, "sex": SEX}
    data = saved("sav", {"trust": [10], "sex": [2]}, variable_value_labels=labels)
    states = {"trust": (), "Sex": ("male", "female")}
    raw = read_raw(data, ReadOptions(), Limits(), states, states)
    assert raw.table.to_pylist() == [{"trust": 10, "sex": "female"}]


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_types(version):
    moments = pd.to_datetime(["2020-04-01", "1959-07-01"])
    frame = pd.DataFrame(
        {"x": np.float32([0.1, 2.7]), "town": pd.Categorical(["Köln", "Genève"]), "d": moments, "q": moments}
    )
    file = io.BytesIO()
    frame.to_stata(file, version=version, write_index=False, convert_dates={"d": "td", "q": "tq"})
    days = ["2020-04-01", "1959-07-01"]
    assert values(read(file.getvalue())) == {
        "x": [0.1, 2.7],
        "town": ["Köln", "Genève"],
        "d": days,
        "q": days,
    }


def test_old_stata_files_have_their_code_page_detected():
    towns, file = ["Москва", "Тверь", "Казань"], io.BytesIO()
    frame = pd.DataFrame({"town": [town.encode("cp1251").decode("latin1") for town in towns]})
    frame.to_stata(file, version=114, write_index=False)
    assert values(read(file.getvalue())) == {"town": towns}


@pytest.mark.parametrize(("format", "display"), [("sav", "EDATE8"), ("dta", "%tdCCYY-NN-DD")])
def test_dates_in_any_display_format(saved, format, display):
    data = saved(format, {"seen": [date(2024, 3, 1), date(2021, 5, 9)]}, variable_format={"seen": display})
    assert values(read(data)) == {"seen": ["2024-03-01", "2021-05-09"]}


@pytest.mark.parametrize("format", ["sav", "dta"])
def test_refusals(saved, format):
    data = saved(format, {"x": [1] * 500}, variable_value_labels={"x": {1: "long " * 20}})
    with pytest.raises(InputError, match="cut off"):
        read(data[: len(data) // 2])
    with pytest.raises(InputError, match="more than 499 rows"):
        read(data, {"max_rows": 499})
    with pytest.raises(InputError, match="Unpacked"):
        read(data, {"max_bytes": 20_000})


@pytest.mark.parametrize(("offset", "byte"), [(5, 200), (24, 0)], ids=["width", "name"])
def test_a_wrong_byte_among_the_variables_is_refused(saved, offset, byte):
    data = bytearray(
        saved("sav", {"a": [1.0, 2.0], "b": [3.0, 4.0]}, variable_value_labels={"a": SEX, "b": SEX})
    )
    data[176 + offset] = byte  # The first variable follows a header of 176 bytes.
    with pytest.raises(InputError, match="damaged"):
        read(bytes(data))
