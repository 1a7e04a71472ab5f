import pytest

from tests.support.rest import COUNTS, refusal


def test_a_table_of_counts_is_proposed_and_learned_by_pc(api):
    dataset = api.upload(COUNTS)
    assert dataset["weights"] == "count"
    assert "every row was counted once" in api.learn(dataset)["notes"][0]
    assert "holds labels" in refusal(
        api.post("/networks", json={"dataset": dataset["id"], "weights": "shift"})
    )

    network = api.learn(dataset, weights="count", search="pc", alpha=0.05, bootstrap=3, report=True)
    assert (network["rows"], [node["name"] for node in network["nodes"]]) == (2000, ["shift", "parcel"])
    assert [(arc["presence"], arc["settled"]) for arc in network["arcs"]] == [(1, False)]
    answer = api.post(f"/networks/{network['id']}/query", json={"evidence": {"shift": "night"}}).json()
    assert answer["marginals"]["parcel"]["probabilities"]["late"] == pytest.approx(0.75, abs=0.005)
    assert api.get(f"/networks/{network['id']}/report?wait=300").json()["result"]["training_rows"] == 1000
