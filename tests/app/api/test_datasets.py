import gzip
import io

import pytest
import xlsxwriter

from tests.support.rest import Api, orchard, refusal, rows_of

DATES = b"day,size\n" + b"".join(
    b"%02d/%02d/2024,%d.5\n" % (1 + n % 12, 1 + n // 12, n % 7) for n in range(60)
)


def kinds(dataset):
    return {column["name"]: column["kind"] for column in dataset["columns"]}


def test_an_upload_is_described_column_by_column(dataset):
    fruit, _, weight, _ = dataset["columns"]
    weights = [float(row["weight"]) for row in rows_of(orchard())]
    assert (dataset["name"], dataset["filename"], dataset["rows"]) == ("orchard", "orchard.csv", 300)
    assert (fruit["kind"], sorted(fruit["states"]), fruit["missing"]) == ("categorical", ["apple", "pear"], 0)
    assert (weight["kind"], weight["min"], weight["max"]) == ("numeric", min(weights), max(weights))
    assert sum(weight["histogram"]["counts"]) == 300


def test_the_preview_shows_rows_as_written(api, dataset):
    preview = api.get(f"/datasets/{dataset['id']}/preview?rows=3").json()
    assert [dict(zip(preview["columns"], row, strict=True)) for row in preview["rows"]] == rows_of(orchard())[
        :3
    ]
    assert preview["total"] == 300


@pytest.mark.parametrize(
    ("filename", "name"), [("C:\\Users\\me\\да <b>.csv.gz", "да <b>"), ("../../x.tsv", "x"), (".csv", ".csv")]
)
def test_the_name_comes_from_the_file(api, filename, name):
    assert api.upload(gzip.compress(orchard(20)), filename)["name"] == name


def test_work_is_created_at_once_and_can_be_cancelled(api, paused):
    queued = api.send("/datasets", orchard(), wait=0).json()
    assert (queued["status"], queued["columns"], queued["progress"]["fraction"]) == ("queued", [], 0)
    assert "not ready" in refusal(api.post("/networks", json={"dataset": queued["id"]}), 409)
    assert api.post(f"/datasets/{queued['id']}/cancel").json()["status"] == "cancelled"


def test_a_failed_read_is_mended_without_uploading_again(api):
    failed = api.send("/datasets", orchard(), options={"columns": {"wieght": {"kind": "numeric"}}}).json()
    assert failed["status"] == "failed"
    assert "'weight'" in failed["error"]
    mended = api.reread(failed)
    assert (mended["status"], mended["error"], mended["rows"]) == ("ready", None, 300)


def test_a_doubt_stops_learning_until_it_is_settled(api):
    dataset = api.upload(DATES)
    doubt = dataset["columns"][0]["doubt"]
    assert refusal(api.post("/networks", json={"dataset": dataset["id"]})) == doubt["message"]
    settled = api.reread(dataset, columns={"day": {"date_order": "dmy"}})
    assert (kinds(settled)["day"], settled["columns"][0]["max"]) == ("datetime", "2024-05-12")
    assert api.post("/networks/check", json={"dataset": dataset["id"]}).json()["ok"]


def test_a_failed_change_loses_nothing(api):
    dataset = api.upload(orchard(), options={"columns": {"crate": {"kind": "ignored"}}})
    after = api.reread(dataset, columns={"nothing": {"kind": "numeric"}})
    assert after["status"] == "ready"
    assert "'nothing'" in after["error"]
    assert (after["columns"], after["options"]) == (dataset["columns"], dataset["options"])
    assert len(api.learn(dataset, preset="classic")["nodes"]) == 3


def test_learning_does_not_use_a_reading_that_is_being_replaced(api, service):
    dataset = api.upload(orchard())
    service.jobs.paused = True
    api.patch(f"/datasets/{dataset['id']}", json={"options": {"columns": {"crate": {"kind": "ignored"}}}})
    response = api.post("/networks", json={"dataset": dataset["id"]})
    service.jobs.resume()
    assert "read again" in refusal(response, 409)


def test_networks_outlive_changes_to_their_data_set(api, service):
    dataset = api.upload(orchard())
    path = f"/networks/{api.learn(dataset, preset='classic')['id']}"
    before = api.post(f"{path}/samples", json={"seed": 1}).content
    assert kinds(api.reread(dataset, columns={"weight": {"kind": "ignored"}}))["weight"] == "ignored"
    assert api.delete(f"/datasets/{dataset['id']}").status_code == 204
    assert service.backend.storage.keys(dataset["id"]) == []
    refusal(api.get(f"/datasets/{dataset['id']}"), 404)
    assert api.get(path).json()["dataset"] is None
    assert api.post(f"{path}/samples", json={"seed": 1}).content == before


def test_another_sheet_can_be_chosen(api):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name in ("north", "south"):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, [f"{name} wind", 1.5, 2.5, 0.5])
    dataset = api.upload(file.getvalue(), "winds.xlsx")
    assert (dataset["sheets"], list(kinds(dataset))) == (["north", "south"], ["north wind"])
    assert list(kinds(api.reread(dataset, sheet="south"))) == ["south wind"]


def test_bad_reading_options_are_refused_before_anything_is_stored(api):
    total = api.get("/datasets").json()["total"]
    assert "Invalid JSON" in refusal(api.send("/datasets", orchard(), options="{sheet"))
    assert "sheeet" in refusal(api.send("/datasets", orchard(), options={"sheeet": "a"}))
    assert "file=@" in refusal(api.post("/datasets", data={"file": "orchard.csv"}))
    assert "line breaks" in refusal(api.send("/datasets", orchard(), name="a\nb"))
    assert api.get("/datasets").json()["total"] == total


def test_text_that_is_not_unicode_is_refused(api, dataset):
    body, headers = rb'{"options": {"sheet": "\ud800"}}', {"Content-Type": "application/json"}
    assert "unicode" in refusal(api.patch(f"/datasets/{dataset['id']}", content=body, headers=headers))


def test_the_limits_on_tables_come_from_the_settings(api, limit):
    limit("max_rows", 250)
    assert "250" in api.send("/datasets", orchard()).json()["error"]


def test_an_upload_may_be_larger_than_other_requests(api, limit):
    limit("max_request_bytes", 1000)
    assert api.upload(orchard(2000))["rows"] == 2000


def test_lists_are_paged_and_show_new_names(service):
    api = Api(service.client_for("lister"))
    first, *_ = [api.upload(orchard(20), name=name) for name in "abc"]
    api.patch(f"/datasets/{first['id']}", json={"name": " <i>z</i> "})
    page = api.get("/datasets?limit=2&offset=1").json()
    assert ([item["name"] for item in page["items"]], page["total"]) == (["b", "<i>z</i>"], 3)
    assert "name" in refusal(api.patch(f"/datasets/{first['id']}", json={"name": " "}))


def test_every_example_opens_with_all_its_columns(api):
    examples = api.get("/examples").json()["items"]
    opened = {e["id"]: api.post(f"/examples/{e['id']}?wait=300").json() for e in examples}
    assert {id: dataset["rows"] for id, dataset in opened.items()} == {
        "penguins": 344,
        "bakery": 5000,
        "knowledge": 100_000,
    }
    assert all("ignored" not in kinds(dataset).values() for dataset in opened.values())
    assert all(("generated" in example["name"]) == example["generated"] for example in examples)
    assert "penguins" in refusal(api.post("/examples/iris"), 404)


def test_the_knowledge_example_finds_the_closed_form(api):
    dataset = api.post("/examples/knowledge?wait=300").json()
    network = api.learn(dataset, **dataset["suggested_options"])
    answer = api.post(f"/networks/{network['id']}/query", json={"targets": ["K"]}).json()
    assert answer["marginals"]["K"]["probabilities"]["yes"] == pytest.approx((0.44014 - 0.2) / 0.8, abs=1e-5)
    assert network["em"]["converged"]
    assert network["em"]["trace"] == sorted(network["em"]["trace"])
    assert [node["name"] for node in network["nodes"] if node["hidden"]] == ["K"]


def change(api, dataset, wait=300, **changes):
    return api.patch(f"/datasets/{dataset['id']}?wait={wait}", json={"changes": changes}).json()


def test_changes_build_on_those_under_way_but_not_on_one_that_was_refused(api, service):
    dataset = api.upload(orchard())
    assert "'nothing'" in change(api, dataset, columns={"nothing": {"kind": "numeric"}})["error"]
    service.jobs.join()
    service.jobs.paused = True
    change(api, dataset, 0, columns={"crate": {"kind": "ignored"}, "weight": {"lower": 100}})
    change(api, dataset, 0, columns={"weight": {"upper": 300}})
    service.jobs.resume()
    after = api.get(f"/datasets/{dataset['id']}?wait=300").json()
    weight = after["options"]["columns"]["weight"]
    assert (kinds(after)["crate"], weight["lower"], weight["upper"]) == ("ignored", 100, 300)

    after = change(api, dataset, columns={"crate": None, "weight": {"lower": None}})
    ((name, weight),) = after["options"]["columns"].items()
    assert (name, weight["lower"], weight["upper"]) == ("weight", None, 300)


def test_choices_for_columns_that_are_gone_are_dropped_with_a_note(api):
    dataset = api.upload(orchard(), options={"columns": {"crate": {"kind": "ignored"}}})
    after = change(api, dataset, separator=";")
    assert (after["error"], after["options"]["columns"], after["column_count"]) == (None, {}, 1)
    assert "'crate' were dropped" in after["file_notes"][-1]


def test_a_faulty_change_names_its_field(api, dataset):
    path = f"/datasets/{dataset['id']}"
    assert api.patch(path, json={"changes": {"header_row": -1}}).json()["errors"] == [
        {"field": "changes.header_row", "detail": "should be greater than or equal to 0"}
    ]
    assert "not both" in refusal(api.patch(path, json={"changes": {}, "options": {}}))
