import io

import pandas as pd
import pytest

import webbamt
from tests.support.rest import COUNTS


def test_counts_are_used_only_when_named(tmp_path):
    table = pd.read_csv(io.BytesIO(COUNTS))
    assert webbamt.inspect(table).weights == "count"
    with pytest.warns(UserWarning, match="set `weights` to 'count'"):
        assert len(webbamt.learn(table).nodes) == 3

    webbamt.learn(table, weights="count", search="pc").save(tmp_path / "model.json")
    network = webbamt.load(tmp_path / "model.json")
    late = network.query(["parcel"], evidence={"shift": "night"}).marginals["parcel"].probabilities["late"]
    assert late == pytest.approx(0.75, abs=0.005)
    assert list(network.sample(3)) == ["shift", "parcel"]
    assert network.predict(table, "parcel")["count"].equals(table["count"])
    assert network.report(table).training_rows == 1000
