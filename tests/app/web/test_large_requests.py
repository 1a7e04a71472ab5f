"""The work that a request makes in the web process is bounded, whatever its shape."""

import json
import socket
from itertools import combinations, product

import pytest
from fastapi.routing import iter_route_contexts

from tests.support.rest import Api, refusal
from tests.support.service import local_service, running_service
from webbamt.app.web.guard import takes_upload
from webbamt.core.graph import constraints
from webbamt.core.learning import knowledge

NAMES = [f"c{number}" for number in range(400)]
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with local_service(tmp_path_factory.mktemp("large")) as it:
        it.api = Api(it.client)
        rows = [NAMES, *([f"label {row}"] * len(NAMES) for row in (0, 1) * 10)]
        it.dataset = it.api.upload("\n".join(map(",".join, rows)).encode())
        yield it


def check(local, **options):
    return local.api.post("/networks/check", json={"dataset": local.dataset["id"], **options}).json()


def routes_with_bodies(local, upload):
    found = [
        (next(iter(route.methods)), route.path.replace("{id}", "any"))
        for route in iter_route_contexts(local.app.routes)
        if getattr(route, "body_field", None) and takes_upload(route) == upload
    ]
    assert len(found) >= 5
    return found


@pytest.mark.parametrize(
    "body",
    [
        b'{"columns": [' + b"1," * 2_000_000 + b"1]}",
        b"{" + b'"":0,' * 130_000 + b'"":0}',
        b"[" * 260_000,
        json.dumps([[]] * 130_000).encode("utf-16"),
    ],
    ids=["list", "keys", "nesting", "utf-16"],
)
def test_no_route_parses_a_body_of_too_many_values(local, monkeypatch, body):
    monkeypatch.setattr("starlette.requests.Request.json", lambda self: pytest.fail("it was parsed"))
    for method, path in routes_with_bodies(local, upload=False):
        reply = local.client.request(method, path, content=body, headers=JSON)
        assert "at most 250,000 JSON keys and values" in refusal(reply, 413), path


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ([("file", ("a.csv", b"a"))] * 5, "Too many files"),
        ([("name", (None, "a"))] * 17, "Too many fields"),
        ([("options", (None, " " * 1_100_000))], "maximum size"),
    ],
    ids=["files", "fields", "long field"],
)
def test_no_route_takes_a_form_of_many_or_long_parts(local, parts, cause):
    for method, path in routes_with_bodies(local, upload=True):
        assert cause in refusal(local.client.request(method, path, files=parts), 400), path


def test_reading_options_name_no_more_columns_than_a_table_may_have(local):
    options = {"columns": {str(number): {} for number in range(2001)}}
    assert "2,001 columns" in refusal(local.api.send("/datasets", b"a\n1\n", options=options))
    changed = local.api.patch(f"/datasets/{local.dataset['id']}", json={"options": options})
    assert "2,001 columns" in refusal(changed)


def test_every_pair_of_400_columns_can_be_forbidden(local):
    assert check(local, constraints={"forbidden": list(combinations(NAMES, 2))})["ok"]


def test_the_columns_are_indexed_a_few_times_however_many_tiers_and_tables(local, monkeypatch):
    calls = []
    for module in (constraints, knowledge):
        monkeypatch.setattr(
            module, "positions", lambda *given, real=module.positions: calls.append(given) or real(*given)
        )
    fixed = {name: [{"probabilities": {"label 0": 1}}] for name in NAMES}
    assert check(local, fixed=fixed, constraints={"tiers": [[name] for name in NAMES] + [[]] * 1000})["ok"]
    assert len(calls) < 20


def test_given_tables_are_bounded_before_they_are_laid_out(local, monkeypatch):
    row = {"given": dict.fromkeys(NAMES[1:], "label 0"), "probabilities": {"label 0": 1}}
    assert "399 parents, and the limit is 30" in check(local, fixed={"c0": [row]})["detail"]
    rows = [
        {"given": {"c1": first, "c2": second}, "probabilities": {"label 0": 1}}
        for first, second in product(["label 0", "label 1"], repeat=2)
    ]
    assert check(local, fixed={"c0": rows})["ok"]
    monkeypatch.setattr(knowledge, "MAX_GIVEN_CELLS", 7)
    assert "8 probabilities, counting zeros" in check(local, fixed={"c0": rows})["detail"]


def test_endless_headers_are_cut_off(tmp_path):
    with running_service(tmp_path, workers=0) as server:
        assert server.client.get("/healthz", params={"long": "x" * 60_000}).is_success
        with socket.create_connection(("127.0.0.1", server.client.base_url.port), timeout=60) as client:
            client.sendall(b"GET /healthz HTTP/1.1\r\n" + b"a: b\r\n" * 21_842)
            assert client.recv(12) == b"HTTP/1.1 400"
