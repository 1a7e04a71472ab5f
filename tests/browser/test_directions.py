"""Interventions on open directions, the outcome, and what the pages say of each arc."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser.test_accessibility import AXE, SERIOUS
from tests.support.pages import SALES, SKY, SUN, WARMTH, button, card, choose, shown_network, state


@pytest.fixture(scope="module")
def model(site):
    """The kiosk's model file, with both arcs open."""
    content = site.get(f"/networks/{site.kiosk}/export")
    for arc in content["findings"]["arcs"]:
        arc |= {"settled": False, "presence": 0.987, "direction": 0.5}
    return content


def upload(site, content):
    return site.make("/networks/import", files={"file": ("model.json", json.dumps(content))})


def setting(network, name, value):
    return f"/networks/{network}?{urlencode({'do': json.dumps({name: value})})}"


def test_one_click_says_which_comes_first_and_closes_the_range(page, site):
    options = {"columns": [WARMTH, SALES], "seed": 7, "constraints": {"start": [[SALES, WARMTH]]}}
    first = site.learn(site.table, **options)
    page.goto(setting(first, WARMTH, 28))
    expect(card(page, SALES)).to_contain_text(re.compile(r"mean 2\d\d to 3\d\d"))
    expect(page.locator(".directions .facts")).to_contain_text(f"{SALES}: mean")
    expect(page.locator(".scenario")).to_contain_text("directions that the data cannot settle")

    choose(page, SALES)
    page.evaluate(AXE)
    assert page.evaluate(SERIOUS) == []

    button(page, "Sample this scenario").click()
    expect(page.get_by_role("dialog")).to_contain_text("These rows follow the arcs as drawn")
    button(page, "Cancel").click()

    button(page, f"{WARMTH} comes before {SALES}").click()
    page.wait_for_url(lambda url: first not in url)
    options = shown_network(page, site)["options"]
    assert (options["constraints"]["required"], options["seed"]) == ([[WARMTH, SALES]], 7)
    expect(card(page, SALES)).to_contain_text(re.compile(r"3\d\d ± "))
    expect(page.get_by_text("Which comes first?")).to_have_count(0)


def test_states_show_their_range_on_full_and_compact_cards(page, site, model):
    page.goto(setting(upload(site, model), WARMTH, 28))
    sun = state(page, SKY, SUN)
    expect(sun.locator("text.end")).to_have_text(re.compile(r"[45]\d\.\d–>?99\.\d%"))
    bar, band = (float(sun.locator(part).get_attribute("width")) for part in (".fill", ".band"))
    assert bar / band == pytest.approx(0.5, abs=0.1)
    expect(page.locator(".directions")).to_contain_text("learn from a data set")
    expect(page.locator(".scenario")).to_contain_text("Exact for the arcs as drawn")
    page.get_by_label("Compact").check()
    expect(card(page, SKY)).to_contain_text("–")
    button(page, "Clear").click()
    expect(card(page, SKY)).not_to_contain_text("–")


def test_the_outcome_comes_last_and_its_node_opens(page, site):
    page.goto(f"/datasets/{site.table}")
    page.get_by_role("combobox", name="Outcome").select_option(SKY)
    page.reload()
    expect(page.get_by_role("combobox", name="Outcome")).to_have_value(SKY)
    button(page, "Learn").click()
    network = shown_network(page, site)
    assert {arc["to"] for arc in network["arcs"] if SKY in (arc["from"], arc["to"])} == {SKY}
    expect(page.locator(".panel h2").first).to_have_text(SKY)

    page.goto(f"/networks/{network['id']}/knowledge")
    expect(card(page, SKY)).to_contain_text("outcome")
    choose(page, SKY)
    page.get_by_role("checkbox", name="Root").check()
    expect(page.get_by_role("alert")).to_contain_text("cannot be a root")
    page.get_by_role("combobox", name="Outcome").select_option("")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_arcs_show_their_presence_and_direction_if_the_file_has_them(page, site, model):
    arc, parents = page.locator(".canvas .arc", has_text=SKY), page.get_by_role("group", name="Parents")
    page.goto(f"/networks/{upload(site, model)}")
    expect(arc).to_contain_text("presence 98.7%, direction 50.0%, unsettled")
    choose(page, WARMTH)
    expect(parents.locator("td.number")).to_contain_text(["98.7%", "50.0%"])

    older = [arc | {"presence": None, "direction": None} for arc in model["findings"]["arcs"]]
    page.goto(f"/networks/{upload(site, model | {'findings': model['findings'] | {'arcs': older}})}")
    expect(arc).to_contain_text(re.compile(r"strength [\d.]+, unsettled$"))
    choose(page, WARMTH)
    expect(parents.locator("th")).to_have_text(["Parent", "Strength"])
    button(parents, SKY).click()
    expect(page.locator(".panel h2").first).to_have_text(SKY)
