"""Accounts, through their routes."""

import time

import pytest
from argon2 import PasswordHasher

from tests.support.jobs import TINY, ended, start
from tests.support.service import bearer, local_service
from webbamt.app.services import accounts
from webbamt.app.services.workspace import Workspace

PASSWORD = "a long pässword"


@pytest.fixture
def local(tmp_path, monkeypatch):
    monkeypatch.setattr(accounts, "hasher", PasswordHasher(time_cost=1, memory_cost=64))
    with local_service(tmp_path, max_sign_in_attempts=3, max_tokens=3, **TINY) as local:
        yield local


def invitation(local):
    return local.client.post("/api/v1/invitations").json()["link"].partition("#")[2]


def register(browser, name, invitation=None, password=PASSWORD):
    return browser.post("/api/v1/users", json={"name": name, "password": password, "invitation": invitation})


def member(local, name="ada"):
    browser = local.browser()
    assert register(browser, name, invitation(local)).status_code == 201
    return browser


def sign_in(browser, name="ada", password=PASSWORD):
    return browser.post("/api/v1/session", json={"name": name, "password": password}).status_code


def link(local, name):
    return {"link": accounts.sign_in_path(local.backend, accounts.named(local.backend, name)).split("#")[1]}


def is_in(browser):
    return browser.get("/api/v1/account").is_success


def test_a_link_signs_in_once_and_is_no_other_kind_of_token(local):
    body, browser = link(local, "owner"), local.browser()
    assert not is_in(local.browser(headers=bearer(body["link"])))
    assert register(browser, "ada", body["link"]).status_code == 403
    assert browser.post("/api/v1/session", json=body).json()["is_owner"]
    assert local.browser().post("/api/v1/session", json=body).status_code == 401

    copied = local.browser(cookies=dict(browser.cookies))
    assert is_in(copied)
    browser.delete("/api/v1/session")
    assert not is_in(copied)


def test_links_and_sessions_expire(local, monkeypatch):
    body, browser = link(local, "owner"), member(local)
    later = time.time() + 31 * 86400
    copied = local.browser(headers={"Cookie": f"webbamt={browser.cookies['webbamt']}"})
    assert is_in(copied)
    monkeypatch.setattr(time, "time", lambda: later)
    assert not is_in(copied)
    assert local.browser().post("/api/v1/session", json=body).status_code == 401


def test_registration_needs_an_invitation_which_a_mistake_does_not_use_up(local):
    browser, secret = local.browser(), invitation(local)
    assert "closed" in register(browser, "ada").json()["detail"]
    assert register(browser, "Owner", secret).status_code == 409
    assert register(browser, "<b>", secret).status_code == 422
    assert "at least 10" in register(browser, "ada", secret, "short").json()["detail"]
    assert register(browser, " Ada", secret).json()["name"] == "ada"
    assert register(local.browser(), "bo", secret).status_code == 403
    assert sign_in(local.browser(), "ADA") == 200


def test_open_registration_makes_no_owner_and_is_throttled(local):
    local.backend.settings.open_registration = True
    replies = [register(local.browser(), f"user{number}") for number in range(4)]
    assert [reply.status_code for reply in replies] == [201, 201, 201, 429]
    assert not replies[0].json()["is_owner"]


def test_guesses_are_throttled_by_name_and_by_address(local, monkeypatch):
    member(local)
    guesser = local.browser(client=("192.0.2.1", 1))
    assert sign_in(guesser, "owner", "") == 401
    assert [sign_in(guesser, password="wrong") for _ in range(4)] == [401, 401, 401, 429]
    assert sign_in(local.browser()) == 429
    assert [sign_in(guesser, f"name{number}") for number in range(12)] == [401] * 11 + [429]
    later = time.time() + 16 * 60
    monkeypatch.setattr(time, "time", lambda: later)
    assert sign_in(guesser) == 200


def test_changing_a_password_needs_the_old_one_or_a_link_and_ends_other_sessions(local):
    first, second = member(local), local.browser()
    sign_in(second)
    change = {"password": "another long one"}
    assert first.put("/api/v1/account/password", json=change).status_code == 403
    assert first.put("/api/v1/account/password", json=change | {"current": PASSWORD}).status_code == 204
    assert (is_in(first), is_in(second), sign_in(second)) == (True, False, 401)

    second.post("/api/v1/session", json=link(local, "ada"))
    assert second.put("/api/v1/account/password", json={"password": PASSWORD}).status_code == 204
    assert second.put("/api/v1/account/password", json=change).status_code == 403
    assert sign_in(local.browser()) == 200


def test_tokens_are_listed_limited_revoked_and_never_stored(local):
    browser = member(local)
    made = [browser.post("/api/v1/tokens", json={"name": "script"}) for _ in range(4)]
    assert [reply.status_code for reply in made] == [201, 201, 201, 429]
    token = made[0].json()
    listing = browser.get("/api/v1/tokens")
    assert (listing.json()["total"], token["token"] in listing.text) == (3, False)

    stored = b"".join(path.read_bytes() for path in local.backend.settings.data_dir.glob("records.sqlite*"))
    assert b"$argon2id$" in stored
    for secret in (token["token"], browser.cookies["webbamt"], PASSWORD):
        assert secret.encode() not in stored

    script = local.browser(headers=bearer(token["token"]))
    assert local.client.delete(f"/api/v1/tokens/{token['id']}").status_code == 404
    assert is_in(script)
    assert browser.delete(f"/api/v1/tokens/{token['id']}").status_code == 204
    assert not is_in(script)


def test_only_the_owner_manages_users_and_removal_takes_their_files(local):
    browser = member(local)
    theirs = Workspace(local.backend, accounts.named(local.backend, "ada"))
    ended(theirs, start(theirs, "echo"))
    ada, owner = local.client.get("/api/v1/users").json()["items"]
    for reply in (browser.get("/api/v1/users"), browser.post("/api/v1/invitations"), browser.get("/metrics")):
        assert reply.status_code == 403
    assert local.client.delete(f"/api/v1/users/{owner['id']}").status_code == 409
    assert local.client.delete(f"/api/v1/users/{ada['id']}").status_code == 204
    assert (is_in(browser), local.backend.storage.keys("")) == (False, [])
