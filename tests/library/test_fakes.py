import pickle

import pandas as pd
import polars as pl
import pytest

import webbamt
from tests.support.people import customers

pytestmark = pytest.mark.filterwarnings("ignore::webbamt.NoteWarning")


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table,
        lambda table: table.astype(object),
        lambda table: table.convert_dtypes(),
        lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
        lambda table: table.astype({"id": "string", "card": float}),
    ],
)
def test_fakes_have_the_dtypes_and_places_of_the_table(convert, tmp_path):
    table = convert(customers().drop(columns="remark"))
    network = webbamt.learn(table, preset="classic")
    network.save(tmp_path / "model.json")
    rows = network.sample(50, seed=1, identifiers="fake")
    pd.testing.assert_series_equal(rows.dtypes, table.dtypes)
    assert list(map(type, rows.iloc[0])) == list(map(type, table.iloc[0]))
    loaded = webbamt.load(tmp_path / "model.json")
    pd.testing.assert_frame_equal(loaded.sample(50, seed=1, identifiers="fake"), rows)
    assert list(loaded.sample(5)) == ["plan", "spend"]


def test_the_categories_of_an_identifier_are_not_kept():
    table = customers()[["email", "plan", "patient_id"]].astype("category")
    for source in (table, pl.from_pandas(table)):
        network = webbamt.learn(source, preset="classic")
        assert table["email"][0] not in network.export()
        assert table["email"][0].encode() not in pickle.dumps(network)
        rows = network.sample(20, identifiers="fake")
        assert set(rows["patient_id"].cat.categories) == {f"P{n:04}" for n in range(300, 320)}


@pytest.mark.parametrize(("dtype", "start"), [("uint8", 56), ("float32", 2**24 - 200)])
def test_keys_are_neither_clipped_nor_rounded(dtype, start):
    table = customers()[["plan"]].assign(id=pd.Series(range(start, start + 200), dtype=dtype))
    keys = webbamt.learn(table, preset="classic").sample(300, identifiers="fake")["id"]
    assert keys.is_unique
    assert keys.min() >= start + 200


def test_a_network_tells_what_it_left_out(network):
    table = customers()[["plan", "email", "remark", "spend"]]
    left_out = webbamt.learn(table, columns=["plan"]).left_out
    assert [(c.name, c.identifier) for c in left_out] == [
        ("email", "email"),
        ("remark", None),
        ("spend", None),
    ]
    with pytest.warns(webbamt.NoteWarning, match="No identifiers"):
        assert network.sample(5, seed=1, identifiers="fake").equals(network.sample(5, seed=1))
    with pytest.raises(webbamt.InputError, match="identifiers"):
        network.sample(identifiers="real")
