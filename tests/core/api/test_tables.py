import io
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import posteriors as known
from tests.support.tables import label
from webbamt.core.api.tables import anomalies, impute, predict
from webbamt.core.base.errors import InputError
from webbamt.core.io.reading.matching import read_against
from webbamt.core.io.writing import stream

POOLS = b"""id,pool,area,fee,price
r1,yes,40,,380.50
r2,no,,0,200.0
r3,maybe,35,100,370
r4,,,0,190
r5,yes,41,100,2000
r6,yes,41,-3,290
r7,no,30,0,260
"""


def run(action, file, *arguments, network=None):
    network = network or known.pools()
    table = action(network, read_against(file, network.schema), *arguments).table()
    assert b"".join(stream([table], "csv")).count(b"\n") == table.num_rows + 1
    return table.to_pydict()


def test_a_state_is_predicted_for_every_row_and_odd_rows_are_flagged():
    out = run(predict, POOLS, "pool")
    assert list(out)[5:] == ["pool_predicted", "pool_probability_no", "pool_probability_yes", "flags"]
    assert out["id"] == [f"r{i}" for i in range(1, 8)]
    assert out["pool_predicted"] == ["yes", "no", "yes", "no", "yes", "yes", "yes"]
    assert out["flags"] == ["fee: blank", None, None, None, None, "fee: outside the bounds", None]


def test_a_number_gets_an_interval():
    out = run(predict, POOLS, "price")
    assert (out["price_predicted"][2], out["price_low"][2], out["price_high"][2]) == pytest.approx(
        (370, 370 - 65.794, 370 + 65.794), rel=0.005
    )
    assert out["flags"][2:4] == ["pool: unknown state", "pool: blank"]
    assert out["flags"][6] == "impossible under the network"
    area = run(predict, POOLS, "area")
    assert (area["area_predicted"][1], area["area_not_applicable"][1]) == (None, 1)


def test_a_hidden_variable_gets_each_rows_posterior():
    hidden = label("K", ["no", "yes"]).model_copy(update={"hidden": True})
    network = known.network(
        (hidden, [], [0.7, 0.3]), (label("A", ["wrong", "right"]), ["K"], [[0.8, 0.2], [0, 1]])
    )
    out = run(predict, b"A\nright\nwrong\n", "K", network=network)
    assert out["K_probability_yes"] == pytest.approx([0.3 / 0.44, 0])
    assert out["flags"] == [None, None]


def test_an_unknown_target_names_the_nearest_column():
    with pytest.raises(InputError, match="Did you mean 'price'"):
        run(predict, POOLS, "prize")


def test_only_unknown_blanks_are_filled():
    out, before = run(impute, POOLS), read_against(POOLS, known.pools().schema).original.to_pydict()
    assert 80 < float(out["fee"][0]) < 105
    before["fee"][0], before["pool"][3] = out["fee"][0], "no"
    assert {name: out[name] for name in before} == before
    assert out["filled"] == ["fee", None, None, "pool", None, None, None]


def test_fillings_follow_a_decimal_comma():
    out = run(impute, b"pool;area;fee;price\nyes;40;100,5;\nyes;40;99,5;380,25\n")
    assert (out["price"][0][:4], out["price"][1]) == ("380,", "380,25")


def test_fillings_keep_the_types_of_a_parquet_file():
    file = io.BytesIO()
    columns = {
        "pool": pa.array(["yes", None]).dictionary_encode(),
        "area": [40, 30],
        "fee": [100, 0],
        "price": [None, 2.5],
    }
    pq.write_table(pa.table(columns), file)
    out = run(impute, file.getvalue())
    assert (out["pool"], out["price"]) == (["yes", "yes"], [pytest.approx(380, abs=0.5), 2.5])


def test_anomalies_sort_first_and_name_their_cells():
    out = run(anomalies, POOLS)
    assert set(np.argsort(out["log_likelihood"])[:3]) == {4, 5, 6}
    assert np.flatnonzero(np.array(out["anomaly_score"]) > 3).tolist() == [2, 4, 5, 6]
    assert out["blame"][:6] == [None, None, "pool", None, "price", "fee"]
    assert out["blame"][6] in ("pool", "area", "pool; area", "area; pool")
    assert out["flags"][6] == "impossible under the network"


def test_rows_rank_by_how_many_of_their_states_are_unknown():
    network = known.network(*((label(name, ["a", "b"]), [], [0.999, 0.001]) for name in "uvw"))
    out = run(anomalies, b"u,v,w\na,a,a\nb,b,b\nz,a,a\nz,z,a\n", network=network)
    assert np.argsort(out["anomaly_score"]).tolist() == [0, 1, 2, 3]
    assert out["blame"][2:] == ["u", "u; v"]


def test_a_name_that_the_file_uses_is_not_overwritten():
    out = run(anomalies, b"pool,log_likelihood\nno,mine\nyes,also\n")
    assert out["log_likelihood"] == ["mine", "also"]
    assert out["log_likelihood_2"] == pytest.approx(np.log([0.75, 0.25]))


def test_fillings_are_spelled_as_the_other_cells():
    out = run(
        impute,
        "pool;area;fee;price\nYES;40 m²;€ 100,50;\nYES;;€ 99,00;€ 1.380,25\n;35 m²;0;€ 270,00\n".encode(),
    )
    assert (out["pool"][2], out["area"][1][-3:]) == ("YES", " m²")
    assert re.fullmatch(r"€ 38\d,\d\d+", out["price"][0])
