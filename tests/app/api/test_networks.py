import gzip

import pytest

from tests.support.rest import RAIN_BIF, arcs_of, orchard, refusal
from webbamt.app.jobs.task import Task
from webbamt.app.services.bodies import networks as bodies
from webbamt.core.api import learning
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import silent
from webbamt.core.io import model_file
from webbamt.core.io.reading.dataset import read_table

TRUTH = {("fruit", "colour"), ("fruit", "weight")}


def test_a_learned_network_shows_its_graph_score_and_options(network, dataset):
    assert arcs_of(network) == TRUTH
    assert all(0 < arc["strength"] <= 1 for arc in network["arcs"])
    assert [(node["name"], node["kind"], node["model"], node["parents"]) for node in network["nodes"]] == [
        ("fruit", "categorical", "table", []),
        ("colour", "categorical", "table", ["fruit"]),
        ("weight", "numeric", "gaussian", ["fruit"]),
        ("crate", "categorical", "table", []),
    ]
    assert network["score"]["value"] == pytest.approx(sum(network["score"]["nodes"].values()))
    used = [network["options"][key] for key in ("preset", "score", "search", "smoothing")]
    assert used == ["classic", "bic", "hill_climbing", 0]
    assert (network["name"], network["dataset"], network["rows"]) == ("orchard", dataset["id"], 300)
    assert network["timings"]
    assert network["progress"]["fraction"] == 1


def test_only_the_data_set_is_required(api, dataset):
    network = api.post("/networks?wait=300", json={"dataset": dataset["id"]}).json()
    assert network["status"] == "ready"
    assert any(set(arc) == {"fruit", "weight"} for arc in arcs_of(network))
    assert api.get(f"/networks/{network['id']}/report?wait=300").json()["status"] == "ready"


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"constraints": {"required": [["fruit", "crate"], ["crate", "fruit"]]}}, "cycle"),
        ({"constraints": {"required": [["fruit", "crate"]], "roots": ["crate"]}}, "fruit → crate"),
        ({"columns": ["fruit", "wieght"]}, "'weight'"),
    ],
)
def test_contradictions_are_refused_before_queueing(api, dataset, options, named):
    body, total = {"dataset": dataset["id"]} | options, api.get("/networks").json()["total"]
    detail = refusal(api.post("/networks", json=body))
    assert named in detail
    assert api.post("/networks/check", json=body).json() == {"ok": False, "detail": detail, "options": None}
    assert api.get("/networks").json()["total"] == total


def test_a_check_queues_nothing_and_shows_what_a_preset_means(api, dataset):
    total = api.get("/networks").json()["total"]
    verdict = api.post("/networks/check", json={"dataset": dataset["id"], "preset": "classic"}).json()
    assert (verdict["ok"], verdict["options"]["score"]) == (True, "k2")
    assert api.get("/networks").json()["total"] == total


def test_unknown_options_and_data_sets_are_named(api, dataset):
    assert "scoer" in refusal(api.post("/networks", json={"dataset": dataset["id"], "scoer": "k2"}))
    assert "hidden.K: must be" in refusal(
        api.post("/networks", json={"dataset": dataset["id"], "hidden": {"K": 1}})
    )
    assert "data set" in refusal(api.post("/networks", json={"dataset": "gone"}), 404)


def test_a_queued_network_shows_its_options_and_can_be_cancelled(api, dataset, paused):
    queued = api.post("/networks", json={"dataset": dataset["id"], "score": "aic"}).json()
    path = f"/networks/{queued['id']}"
    assert (queued["status"], queued["options"]["score"], queued["nodes"]) == ("queued", "aic", [])
    assert "queued" in refusal(api.post(f"{path}/query"), 409)
    assert api.post(f"{path}/cancel").json()["status"] == "cancelled"
    paused.resume()
    assert api.get(path).json()["status"] == "cancelled"


def test_networks_are_listed_by_data_set_renamed_and_deleted(api, service):
    dataset = api.upload(orchard())
    id = api.learn(dataset, preset="classic", name="first")["id"]
    assert api.patch(f"/networks/{id}", json={"name": "second"}).json()["name"] == "second"
    (listed,) = api.get(f"/networks?dataset={dataset['id']}").json()["items"]
    assert (listed["id"], listed["name"], listed["node_count"]) == (id, "second", 4)
    assert api.post(f"/networks/{id}/query").status_code == 200
    assert api.delete(f"/networks/{id}").status_code == 204
    refusal(api.post(f"/networks/{id}/query"), 404)
    assert service.backend.storage.keys(id) == []


def test_a_network_is_imported(api):
    network = api.bring(gzip.compress(RAIN_BIF), "garden.bif.gz")
    assert (network["name"], network["source"], network["dataset"]) == ("garden", "imported", None)
    assert (arcs_of(network), network["nodes"][1]["states"]) == ({("rain", "grass")}, ["wet", "dry"])


def test_a_broken_file_fails_with_its_line(api):
    failed = api.send("/networks/import", RAIN_BIF.replace(b"0.2, 0.8;", b"0.2 ( 0.8;"), "x.bif").json()
    assert failed["status"] == "failed"
    assert "line 4" in failed["error"].lower()


@pytest.fixture(scope="module")
def sketch(api):
    """A network with the arc crate → colour, which the data do not support, and one to a foreign node."""
    text = RAIN_BIF.replace(b"rain", b"crate").replace(b"grass", b"colour")
    text += b"variable sun { type discrete [ 2 ] { up, down }; }\n"
    return api.bring(text + b"probability ( sun | crate ) { (yes) 0.5, 0.5; (no) 0.5, 0.5; }\n")


@pytest.mark.parametrize(
    ("use", "arcs"),
    [
        ("exact", {("crate", "colour")}),
        ("required", TRUTH | {("crate", "colour")}),
        ("start", TRUTH),
        ("allowed", set()),
    ],
)
def test_another_networks_graph_constrains_learning(api, dataset, sketch, use, arcs):
    source, roots = {"network": sketch["id"], "use": use}, {"roots": ["fruit", "crate"]}
    network = api.learn(dataset, score="bic", logit=False, graph_from=source, constraints=roots)
    assert arcs_of(network) == arcs
    assert "'sun'" in network["notes"][0]


def test_a_start_graph_gives_way_to_constraints_and_a_required_one_does_not(api, dataset, network):
    body = {"dataset": dataset["id"], "constraints": {"forbidden": [["fruit", "colour"]]}}
    start = api.post("/networks/check", json=body | {"graph_from": {"network": network["id"]}}).json()
    assert start["options"]["constraints"]["start"] == [["fruit", "weight"]]
    required = body | {"graph_from": {"network": network["id"], "use": "required"}}
    assert "fruit → colour" in refusal(api.post("/networks", json=required))


def test_a_start_graph_gives_no_number_as_a_parent_to_a_starting_table(api, dataset):
    arcs = [["weight", "crate"], ["fruit", "colour"]]
    source = api.learn(dataset, search="none", constraints={"required": arcs})
    states = next(node["states"] for node in source["nodes"] if node["name"] == "crate")
    table = [{"probabilities": dict.fromkeys(states, 1 / len(states))}]
    body = {
        "dataset": dataset["id"],
        "graph_from": {"network": source["id"]},
        "em": {"initial": {"crate": table}},
    }
    assert api.post("/networks/check", json=body).json()["options"]["constraints"]["start"] == arcs[1:]


def test_a_graph_over_other_columns_is_refused(api, dataset, garden):
    body = {"dataset": dataset["id"], "graph_from": {"network": garden["id"]}}
    assert "'rain'" in refusal(api.post("/networks", json=body))


@pytest.mark.parametrize(("seconds", "parts"), [(0, [6]), (1e6, [])])
def test_a_bootstrap_in_parts_equals_one_in_a_single_process(api, service, monkeypatch, seconds, parts):
    counts, spread = [], Task.spread
    monkeypatch.setattr(Task, "spread", lambda *given: counts.append(len(given[2])) or spread(*given))
    monkeypatch.setattr(bodies, "PART_SECONDS", seconds)
    file, options = orchard(40, blanks=0.05), {"preset": "classic", "bootstrap": 7, "seed": 3}
    network = api.learn(api.upload(file), **options)
    profile, rows = read_table(file)
    expected = learning.learn(
        rows, learning.plan(profile, rows.schema, LearnOptions(**options), None), silent
    )
    assert counts == parts
    assert api.get(f"/networks/{network['id']}/export").content == model_file.dumps(expected)
    assert network["bootstrap"]["resamples"] == 7
    assert not any("draft" in key for key in service.backend.storage.keys(network["id"]))
