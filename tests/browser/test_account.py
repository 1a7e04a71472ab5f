"""Signing in, invitations and tokens."""

import pytest
from playwright.sync_api import expect

from tests.support.pages import button, expect_share
from webbamt.app.services import accounts


def enter(page, password, action):
    page.get_by_label("Name").fill("guest")
    page.get_by_label("Password").fill(password)
    button(page, action).click()


def test_an_invited_person_gets_an_account_of_their_own(new_page, site, refusals):
    page = new_page()
    page.goto(site.server.new_link().replace("#", "?next=/account#"))
    button(page, "Invite someone").click()
    invitation = page.locator("#invitation pre").text_content()
    button(page, "Sign out").click()
    expect(page.get_by_role("dialog")).to_contain_text("You have no password")
    button(page, "Sign out anyway").click()
    page.wait_for_url("**/signin")

    page.goto(invitation)
    enter(page, "first long secret", "Create the account")
    expect(page.get_by_text("No networks yet")).to_be_visible()
    page.goto(f"/networks/{site.lawn}")
    expect(page.locator("h1")).to_have_text("Not Found")

    page.get_by_role("link", name="Account").click()
    page.get_by_label("Current password").fill("first long secret")
    page.get_by_label("New password").fill("second long secret")
    button(page, "Set the password").click()
    expect(page.get_by_text("Your password is set.")).to_be_visible()
    assert "secret" not in page.locator("#calls").text_content()
    button(page, "Sign out").click()
    page.wait_for_url("**/signin")

    page.goto("/account")
    enter(page, "first long secret", "Sign in")
    expect(page.get_by_role("alert")).to_be_visible()
    enter(page, "second long secret", "Sign in")
    expect(page.locator("h1")).to_have_text("Account")

    page.goto(invitation)
    expect(page.get_by_role("alert")).to_contain_text("has been used")
    expect(page.get_by_label("Password")).to_be_hidden()
    refusals += [404, 401, 403]


@pytest.mark.parametrize("last", ["Sign out", "Download"])
def test_a_sign_in_that_has_expired_leads_to_the_sign_in_page(new_page, site, refusals, last):
    page, address = new_page(), f"/networks/{site.lawn}"
    page.goto(site.server.new_link().replace("#", f"?next={address}#"))
    expect_share(page, "rain", "yes", "20.0%")
    if last == "Download":
        button(page, "Sample").click()
    (cookie,) = page.context.cookies()
    accounts.sign_out(site.server.backend, cookie["value"])
    button(page, last).click()
    expect(button(page, "Sign in")).to_be_visible()
    refusals += [401] if last == "Download" else [401, 401]
    if last == "Download":
        page.goto(f"{page.url}#{site.server.new_link().partition('#')[2]}")
        page.wait_for_url(site.server.url + address)


def test_a_token_works_until_it_is_revoked(page, site):
    page.goto("/account")
    page.get_by_label("What the token is for").fill("<b>nightly</b>")
    button(page, "Create a token").click()
    token = page.locator("#fresh-token pre").text_content().removeprefix("export TOKEN=")

    def status():
        return site.server.client.get(
            "/api/v1/account", headers={"Authorization": f"Bearer {token}"}
        ).status_code

    assert status() == 200
    button(page, "Revoke <b>nightly</b>").click()
    button(page, "Revoke").click()
    expect(page.locator("#tokens")).not_to_contain_text("nightly")
    assert status() == 401


def test_signing_in_never_leads_to_another_origin(page, site):
    other_origin = site.server.url.replace("http://127.0.0.1", "//localhost")
    page.goto(site.server.new_link().replace("#", f"?next={other_origin}/account#"))
    page.wait_for_url(f"{site.server.url}/")
