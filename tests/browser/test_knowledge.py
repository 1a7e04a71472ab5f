"""Telling the learner what an expert knows."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.pages import (
    SALES,
    SKY,
    WARMTH,
    button,
    card,
    choose,
    expect_share,
    shown_network,
    text_file,
)

INHERITED = "This network's arcs"


def draw(page, tool, parent, child):
    page.get_by_role("radio", name=tool).check()
    choose(page, parent)
    choose(page, child)


def arcs(network):
    return {(arc["from"], arc["to"]) for arc in network["arcs"]}


def test_arcs_roots_and_tiers_shape_a_new_network(page, site):
    page.goto(f"/networks/{site.kiosk}/knowledge")
    draw(page, "Require", SALES, SKY)
    expect(page.get_by_role("alert")).to_contain_text("cycle")
    button(page, f"Remove: Required {SALES} → {SKY}").click()
    expect(page.get_by_role("alert")).to_have_count(0)

    draw(page, "Forbid", SKY, SALES)
    page.get_by_role("radio", name="Select").check()
    page.locator(".canvas .arc", has_text=f"{WARMTH} → {SALES}").dispatch_event("click")
    button(page, "Reverse").click()
    choose(page, SKY)
    page.get_by_role("checkbox", name="Root").check()
    page.get_by_role("combobox", name="Tier").select_option("1")
    choose(page, WARMTH)
    page.get_by_role("combobox", name="Tier").select_option("3")
    expect(card(page, SKY)).to_contain_text("root · tier 1")
    button(page, "Learn again").click()

    network = shown_network(page, site)
    constraints = network["options"]["constraints"]
    assert network["id"] != site.kiosk
    assert {(SKY, WARMTH), (SALES, WARMTH)} <= arcs(network)
    assert constraints["forbidden"] == [[SKY, SALES]]
    assert (constraints["roots"], constraints["tiers"]) == ([SKY], [[SKY], [WARMTH]])


def test_a_hidden_variable_with_a_fixed_table(page, site):
    """If those who know are right and a quarter of the rest guess right, 70% right means that 60% know."""
    answers = site.make("/datasets", files={"file": ("quiz.csv", "A\n" + "right\n" * 70 + "wrong\n" * 30)})
    page.goto(f"/datasets/{answers}#knowledge")
    button(page, "Hidden variable").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox", name="Name", exact=True).fill("K")
    dialog.get_by_label("States").fill("knows, guesses")
    dialog.get_by_role("checkbox", name="A").check()
    button(page, "Add").click()

    choose(page, "A")
    button(page, "Fix its table").click()
    cells = {
        "right, K = knows": 1,
        "wrong, K = knows": 0,
        "right, K = guesses": 0.25,
        "wrong, K = guesses": 0.7,
    }
    for label, value in cells.items():
        page.get_by_label(label).fill(str(value))
    button(page, "Save the table").click()
    expect(dialog).to_contain_text("Row 2 sums to 0.95, not 1.")
    page.get_by_label("wrong, K = guesses").fill("0.75")
    button(page, "Save the table").click()
    page.reload()
    expect(card(page, "A")).to_contain_text("fixed table")

    page.get_by_text("Options", exact=True).click()
    page.get_by_role("radio", name="Classic").check()
    page.get_by_text("Blanks and hidden variables").click()
    page.get_by_label("EM tolerance").fill("1e-8")
    button(page, "Learn").click()
    expect_share(page, "K", "knows", "60.0%")
    expect(page.get_by_role("img", name="Log-likelihood at each iteration")).to_be_visible()


def test_an_imported_graph_is_fitted_to_a_data_set(page, site):
    page.goto("/")
    page.get_by_label("Drop a table here").set_input_files(
        text_file("mornings.csv", "wet,rain\n" + "yes,yes\nyes,no\nno,no\n" * 9)
    )
    button(page, "Learn").wait_for()
    page.goto(f"/networks/{site.lawn}/knowledge")
    button(page, "Continue").click()
    expect(page.locator("#inherit")).to_contain_text("left out: grip")
    page.get_by_label(INHERITED).select_option("exact")
    button(page, "Learn again").click()
    assert arcs(shown_network(page, site)) == {("rain", "wet")}


def learn_again(page, site):
    button(page, "Learn again").click()
    return shown_network(page, site)


def test_a_graph_that_was_kept_exactly_is_searched_for_once_its_rules_are_gone(page, site):
    page.goto(f"/networks/{site.kiosk}/knowledge")
    page.get_by_label(INHERITED).select_option("exact")
    kept = learn_again(page, site)
    assert (kept["options"]["search"], arcs(kept)) == ("none", {(SKY, WARMTH), (WARMTH, SALES)})

    page.get_by_role("link", name="Knowledge").click()
    expect(page.get_by_label(INHERITED)).to_have_value("exact")
    for parent, child in arcs(kept):
        button(page, f"Remove: Required {parent} → {child}").click()
    expect(page.get_by_label(INHERITED)).to_have_value("none")
    searched = learn_again(page, site)
    assert searched["options"]["search"] == "hill_climbing"
    assert {WARMTH, SALES} in map(set, arcs(searched))


def test_start_arcs_give_way_to_a_root(page, site):
    chain = [[SKY, WARMTH], [WARMTH, SALES]]
    page.goto(f"/networks/{site.kiosk}/knowledge")
    for parent, child in chain:
        button(page, f"Remove: Required {parent} → {child}").click()
    page.get_by_label(INHERITED).select_option("start")
    choose(page, WARMTH)
    page.get_by_role("checkbox", name="Root").check()
    assert learn_again(page, site)["options"]["constraints"]["start"] == chain[1:]

    # The new network has the other arc as a start of its own.
    page.get_by_role("link", name="Knowledge").click()
    choose(page, SALES)
    page.get_by_role("checkbox", name="Root").check()
    constraints = learn_again(page, site)["options"]["constraints"]
    assert (constraints["roots"], constraints["start"]) == ([WARMTH, SALES], [])


def test_columns_are_ticked_here_and_stay_out_when_all_is_cleared(page, site):
    page.goto(f"/networks/{site.learn(site.table, columns=[SKY, WARMTH, SALES], seed=4)}/knowledge")
    with page.expect_navigation():
        button(page, "Clear all options and knowledge").click()
    expect(page.locator(".canvas .node")).to_have_count(3)
    page.locator("summary", has_text="1 left out").click()
    expect(page.get_by_label("Learn from stall")).not_to_be_checked()
    page.get_by_label("Learn from stall").check()
    page.get_by_label(f"Learn from {SALES}").uncheck()
    expect(card(page, "stall")).to_be_visible()
    expect(card(page, SALES)).to_have_count(0)
    request = learn_request(page)
    assert request["columns"] == [SKY, WARMTH, "stall"]
    assert "seed" not in request


def learn_request(page):
    """What Learn sends. Nothing is learned."""
    page.route("**/api/v1/networks", lambda route: route.fulfill(json={"id": "../"}), times=1)
    with page.expect_navigation(), page.expect_request("**/api/v1/networks") as sent:
        page.locator("#learn .primary").click()
    return sent.value.post_data_json


def test_a_reload_keeps_tiers_and_the_use_of_the_arcs(page, site):
    page.goto(f"/networks/{site.kiosk}/knowledge")
    page.get_by_label(INHERITED).select_option("allowed")
    for name, tier in (SKY, "2"), (SALES, "4"):
        choose(page, name)
        page.get_by_role("combobox", name="Tier").select_option(tier)
    page.reload()
    expect(card(page, SKY)).to_contain_text("tier 2")
    expect(card(page, SALES)).to_contain_text("tier 4")
    expect(page.get_by_label(INHERITED)).to_have_value("allowed")
    assert learn_request(page)["constraints"]["tiers"] == [[SKY], [SALES]]


@pytest.mark.parametrize("path", ["/networks/{0.kiosk}/knowledge", "/datasets/{0.table}#knowledge"])
def test_a_conflict_is_in_view_on_a_phone(visit, site, path):
    page = visit(path.format(site), **PHONE)
    for parent, child in (SKY, WARMTH), (WARMTH, SALES), (SALES, SKY):
        draw(page, "Require", parent, child)
    expect(page.get_by_role("alert")).to_contain_text("cycle")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(card(page, SKY)).to_be_in_viewport()


def test_a_preset_leaves_what_was_chosen(page, site):
    page.goto(f"/datasets/{site.table}")
    page.get_by_text("Options", exact=True).click()
    page.get_by_text("Graph", exact=True).click()
    typed = {"seed": 7, "bootstrap": 20, "max_parents": 2}
    for name, value in typed.items():
        page.locator(f"[name={name}]").fill(str(value))
    page.locator("[name=continuous]").select_option("mixture")
    for preset, score in ("Classic", "k2"), ("Best", "auto"), ("Classic", "k2"):
        page.get_by_role("radio", name=preset).check()
        expect(page.locator("[name=score]")).to_have_value(score)
        for name, value in typed.items():
            expect(page.locator(f"[name={name}]")).to_have_value(str(value))
    page.reload()
    expect(page.locator("#changes")).to_have_text("5 changed")
    assert (
        learn_request(page) == {"dataset": site.table, "preset": "classic", "continuous": "mixture"} | typed
    )


def test_a_typed_number_outlasts_a_preset_that_has_the_same(page, site):
    def pick(preset):
        page.get_by_role("radio", name=preset).check()

    page.goto(f"/datasets/{site.table}")
    page.get_by_text("Options", exact=True).click()
    fewest = page.locator("[name=min_count]")
    default = fewest.input_value()
    fewest.fill("")
    expect(fewest).to_have_attribute("placeholder", default)
    pick("Classic")
    expect(fewest).to_have_value("1")
    pick("Best")
    fewest.fill(default)
    page.reload()
    page.get_by_text("Options", exact=True).click()
    pick("Classic")
    assert learn_request(page) == {"dataset": site.table, "preset": "classic", "min_count": int(default)}


def test_every_option_survives_learning_again(page, site):
    """Also those that have no control."""
    given = {"entity": [], "min_count": 2, "mixture": {"max_components": 3}, "em": {"restarts": 0}, "bins": 4}
    first = site.get(f"/networks/{site.learn(site.table, **given)}")
    page.goto(f"/networks/{first['id']}/knowledge")
    button(page, "Learn again").wait_for()
    page.reload()
    assert learn_again(page, site)["options"] == first["options"]
