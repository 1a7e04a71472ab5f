import errno

import pytest
from sqlalchemy import event

from tests.support.service import local_service
from webbamt.app.services import accounts

PUBLIC = "https://bayes.example.org"


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    limits = {"max_upload_bytes": 100_000, "max_request_bytes": 30_000}
    with local_service(
        tmp_path_factory.mktemp("guard"), public_url=PUBLIC, allowed_hosts="web", **limits
    ) as it:
        it.jobs.paused = True
        yield it


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[
            (host, 200)
            for host in ("localhost:8000", "127.0.0.1", "[::1]:80", "Bayes.example.org", "web:8000")
        ],
        *[(host, 400) for host in ("other.example", "localhost.other.example", "", "[")],
    ],
)
def test_hosts(local, host, status):
    assert local.anonymous.get("/healthz", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 201),
        ({"Sec-Fetch-Site": "same-origin"}, 201),
        ({"Origin": "http://localhost"}, 201),
        ({"Origin": PUBLIC}, 201),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://localhost"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://localhost:9"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_changes_from_other_sites(local, headers, status):
    assert local.client.post("/api/v1/tokens", json={}, headers=headers).status_code == status


def test_behind_a_tls_proxy_that_passes_plain_http_on(local):
    secret = accounts.sign_in_path(local.backend, accounts.owner(local.backend)).partition("#")[2]
    proxy = local.browser("http://127.0.0.1:8000", headers={"Origin": PUBLIC})
    cookie, *attributes = (
        proxy.post("/api/v1/session", json={"link": secret}).headers["set-cookie"].split("; ")
    )
    assert cookie.startswith("__Host-")
    assert {"Secure", "HttpOnly", "SameSite=lax", "Path=/"} <= set(attributes)
    invitation = proxy.post("/api/v1/invitations", headers={"Cookie": cookie}).json()
    assert invitation["link"].startswith(f"{PUBLIC}/register#")


@pytest.mark.parametrize("path", ["/signin", "/healthz", "/api/v1/account", "/nowhere"])
def test_every_reply_carries_the_policy(local, path):
    headers = local.anonymous.get(path).headers
    assert "default-src 'self'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")


def test_body_limits(local):
    def upload(client, size):
        return client.post("/api/v1/datasets", files={"file": ("table.csv", b"1" * size)})

    assert upload(local.client, 100_000).status_code == 201
    assert "An upload may be at most 97.66 KB" in upload(local.client, 130_000).json()["detail"]
    assert upload(local.anonymous, 50_000).status_code == 401
    assert local.client.post("/api/v1/networks", json={"name": "x" * 40_000}).status_code == 413
    assert local.client.post("/api/v1/networks", content=iter([b"x" * 20_000] * 2)).status_code == 413
    assert local.client.post("/api/v1/networks", files={"file": b"x" * 40_000}).status_code == 413


@pytest.mark.parametrize(
    ("content", "media_type", "status", "cause"),
    [
        (b'{"name": ', "application/json", 422, "not valid JSON"),
        (b'{"name": 1}', "application/json", 422, "name: Input should be a valid string"),
        (b'{"\\ud800": 1}', "application/json", 422, ""),
        (b"{}", "application/x-www-form-urlencoded", 422, "Content-Type: application/json"),
        (b"[" * 20_000, "application/json", 400, "body"),
    ],
    ids=range(5),
)
def test_bad_bodies_get_problem_documents(local, content, media_type, status, cause):
    reply = local.client.post("/api/v1/tokens", content=content, headers={"Content-Type": media_type})
    assert reply.headers["content-type"] == "application/problem+json"
    assert (reply.status_code, reply.json()["status"]) == (status, status)
    assert cause in reply.json()["detail"]


def test_a_full_disk_under_the_store_is_named_and_leaves_no_record(local, monkeypatch):
    def full(key, source):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(local.backend.storage, "write", full)
    client = local.client_for("unlucky")
    reply = client.post("/api/v1/datasets", files={"file": ("table.csv", b"a\n1\n")})
    assert (reply.status_code, "disk is full" in reply.json()["detail"]) == (507, True)
    assert client.get("/api/v1/datasets").json()["total"] == 0


def test_a_full_database_is_named(tmp_path):
    with local_service(tmp_path) as local:
        local.backend.engine.dispose()
        # SQLite takes this as the present size, and then fails just as on a full disk.
        event.listen(local.backend.engine, "connect", lambda db, _: db.execute("PRAGMA max_page_count = 1"))
        replies = [local.client.post("/api/v1/tokens", json={"name": "x" * 200}) for _ in range(30)]
        assert {reply.status_code for reply in replies} == {201, 507}
        assert local.client.get("/api/v1/tokens").json()["total"] == 1 + sum(r.is_success for r in replies)


def test_readiness_and_metrics(local):
    assert local.anonymous.get("/readyz").json() == {"status": "ready"}
    local.client.post("/api/v1/datasets", files={"file": ("table.csv", b"a\n1\n")})
    local.client.get("/api/v1/datasets/some-id")
    local.client.get("/datasets/some-id")
    text = local.client.get("/metrics").text
    assert 'status="queued"}' in text
    for route in ("/api/v1/datasets/{id}", "/datasets/{id}"):
        assert f'{{le="600.0",method="GET",route="{route}",status="404"}} 1.0' in text
    assert "some-id" not in text
