"""Learning from a table of counts."""

from playwright.sync_api import expect

from tests.support.pages import button, card, shown_network
from tests.support.rest import COUNTS


def test_the_proposed_weights_are_one_click_away_and_last(page, site):
    page.goto(f"/datasets/{site.make('/datasets', files={'file': ('counts.csv', COUNTS)})}#knowledge")
    expect(card(page, "count")).to_have_count(1)
    button(page, "Use it as weights").click()
    expect(card(page, "count")).to_have_count(0)
    expect(page.locator("[name=outcome] option[value=count]")).to_have_count(0)
    page.get_by_text("Options", exact=True).click()
    page.get_by_role("radio", name="Classic").check()
    page.locator("[name=search]").select_option("pc")
    page.reload()
    expect(page.get_by_text("Rows are weighted by count.")).to_be_visible()
    button(page, "Learn").click()
    network = shown_network(page, site)
    assert (network["rows"], network["options"]["weights"], network["options"]["search"]) == (
        2000,
        "count",
        "pc",
    )

    page.goto(f"/networks/{network['id']}/knowledge")
    page.get_by_text("Options", exact=True).click()
    expect(page.locator("[name=weights]")).to_have_value("count")
    page.locator("[name=weights]").select_option("")
    expect(button(page, "Use it as weights")).to_be_visible()
    expect(card(page, "count")).to_have_count(1)
