import json

import pytest
from click.testing import CliRunner

from tests.support.people import customers, customers_csv
from tests.support.rest import refusal
from webbamt.app.cli import main


@pytest.fixture(scope="module")
def people(api):
    return api.learn(api.upload(customers_csv()), preset="classic")


def test_the_service_and_the_command_line_make_up_the_same_rows(api, people, tmp_path):
    assert people["left_out"][0] == {"name": "id", "position": 0, "identifier": "key"}
    reply = api.post(f"/networks/{people['id']}/samples", json={"seed": 4, "identifiers": "fake"})
    assert reply.text.splitlines()[0].split(",") == list(customers().columns.drop("remark"))
    assert reply.headers["X-Sample-Notes"] == "[]"

    imported = api.bring(api.get(f"/networks/{people['id']}/export").content)
    assert api.get(f"/networks/{imported['id']}/samples?seed=4&identifiers=fake").content == reply.content

    table, model = tmp_path / "table.csv", str(tmp_path / "model.json")
    table.write_bytes(customers_csv())
    CliRunner().invoke(main, ["learn", str(table), "-o", model, "--preset", "classic"])
    printed = CliRunner().invoke(main, ["sample", model, "--seed", "4", "--identifiers", "fake"])
    assert printed.stdout == reply.text


@pytest.mark.parametrize("format", ["json", "parquet", "xlsx"])
def test_every_format_holds_them(api, people, format):
    body = {"rows": 60, "identifiers": "fake", "format": format}
    dataset = api.upload(api.post(f"/networks/{people['id']}/samples", json=body).content)
    kinds = {column["name"]: column["identifier"] for column in dataset["columns"]}
    assert kinds.items() >= {(c["name"], c["identifier"]) for c in people["left_out"] if c["identifier"]}


def test_a_network_without_identifiers_says_so(api, garden):
    path = f"/networks/{garden['id']}/samples"
    reply = api.post(path, json={"seed": 1, "identifiers": "fake"})
    assert reply.content == api.post(path, json={"seed": 1}).content
    assert "No identifiers" in json.loads(reply.headers["X-Sample-Notes"])[0]
    assert "identifiers" in refusal(api.post(path, json={"identifiers": "real"}))
