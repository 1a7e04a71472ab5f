"""The Explore page neither loses nor misstates what was chosen."""

import csv
import io
import json
from random import Random
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, swipe
from tests.support.pages import (
    SALES,
    SKY,
    WARMTH,
    button,
    card,
    choose,
    csv_rows,
    downloaded,
    expect_share,
    state,
)
from tests.support.posteriors import flagged_line
from webbamt.core.io import model_file


def address(network, **parts):
    return f"/networks/{network}?{urlencode({name: json.dumps(part) for name, part in parts.items()})}"


@pytest.fixture(scope="module")
def customers(site):
    """Nobody stays for over 72 months, or streams without a line."""
    random, text = Random(1), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["months", "line", "streams", "contract", "payment", "leaves"])
    for _ in range(1500):
        months, line = random.randint(1, 72), random.choice(["fibre optic", "copper", "none"])
        streams = "no" if line == "none" else random.choice(["yes", "no"])
        contract = "From month to month" if random.random() > months / 72 else "For two years"
        payment = random.choice(["Bank transfer (automatic)", "Electronic cheque"])
        leaves = random.random() < (0.4 if "month" in contract else 0.1)
        writer.writerow([months, line, streams, contract, payment, "Yes" if leaves else "No"])
    dataset = site.make("/datasets", files={"file": ("customers.csv", text.getvalue())})
    arcs = [["line", "streams"], ["months", "contract"], ["contract", "leaves"], ["payment", "leaves"]]
    return site.learn(dataset, search="none", smoothing=1, constraints={"required": arcs})


@pytest.mark.parametrize("bookmarked", [False, True])
def test_rows_are_sampled_under_a_scenario_whose_answer_is_on_its_way(visit, site, bookmarked):
    page = visit(f"/networks/{site.lawn}")
    expect_share(page, "wet", "yes", "40.0%")
    page.route("**/query", lambda route: None)
    if bookmarked:
        page.goto(address(site.lawn, evidence={"wet": "yes"}))
    else:
        state(page, "wet", "yes").click()
    button(page, "Sample").click()
    expect(page.get_by_role("dialog")).to_contain_text("wet observed as yes")
    assert {row["wet"] for row in csv_rows(downloaded(page, button(page, "Download")))} == {"yes"}


def test_the_cards_fade_while_their_answer_is_on_its_way(visit, site):
    page, held = visit(f"/networks/{site.lawn}"), []
    expect_share(page, "rain", "yes", "20.0%")
    page.route("**/query", lambda route: held.append(route))
    state(page, "wet", "yes").click()
    expect(page.locator(".canvas > svg")).to_have_css("opacity", "0.45")
    held[0].continue_()
    expect_share(page, "rain", "yes", "50.0%")
    expect(page.locator(".canvas > svg")).to_have_css("opacity", "1")


def test_the_scenario_the_switch_and_moved_cards_outlast_another_tab_and_a_reload(page, site):
    def offset():
        rain, wet = (card(page, name).bounding_box() for name in ("rain", "wet"))
        return (wet["y"] - rain["y"]) / rain["width"]

    def expect_all_kept():
        expect_share(page, "grip", "poor", "60.0%")
        expect(page.get_by_label("Intervene")).to_be_checked()
        assert offset() == pytest.approx(moved, abs=0.01)

    page.goto(f"/networks/{site.lawn}")
    page.get_by_label("Intervene").check()
    state(page, "wet", "yes").click()
    laid_out = offset()
    for _ in range(4):
        card(page, "wet").locator(".handle").press("Shift+ArrowDown")
    moved = offset()
    assert moved > laid_out + 0.2

    page.get_by_role("link", name="Use").click()
    page.get_by_label("Column to predict").wait_for()
    page.get_by_role("link", name="Explore").click()
    expect_all_kept()
    page.reload()
    expect_all_kept()
    with page.expect_response("**/layout"):
        button(page, "Tidy up").click()
    page.reload()
    assert offset() == pytest.approx(laid_out, abs=0.01)


def test_back_undoes_a_click_and_nothing_else(page, site):
    page.goto(f"/networks/{site.lawn}")
    state(page, "wet", "yes").click()
    state(page, "rain", "no").click()
    expect_share(page, "rain", "yes", "0%")
    choose(page, "grip")
    page.go_back()
    expect_share(page, "rain", "yes", "50.0%")
    page.go_back()
    expect_share(page, "rain", "yes", "20.0%")
    page.go_forward()
    expect_share(page, "rain", "yes", "50.0%")
    page.reload()
    expect(page.get_by_role("heading", name="grip")).to_be_visible()


def test_an_address_with_impossible_evidence_keeps_its_findings(page, site, refusals):
    page.goto(address(site.lawn, evidence={"rain": "yes", "wet": "no"}))
    expect(page.get_by_role("alert")).to_contain_text("probability zero")
    expect(page.locator(".scenario .rules strong")).to_have_text(["rain", "wet"])
    expect_share(page, "rain", "yes", "20.0%")
    button(page, "Retract wet").click()
    expect_share(page, "grip", "poor", "60.0%")
    expect(page.get_by_role("alert")).to_have_count(0)
    refusals.append(422)


@pytest.mark.parametrize(
    ("evidence", "named"),
    [({"months": 500}, "'months' ≥ 500"), ({"line": "none", "streams": "yes"}, "'streams' = 'yes'")],
)
def test_evidence_that_no_row_is_like_is_called_so(page, customers, evidence, named):
    page.goto(address(customers, evidence=evidence))
    note = page.locator(".scenario .notice", has_text="no row is like this")
    expect(note).to_contain_text(named)
    button(page, "Sample").click()
    expect(page.locator("dialog .notice", has_text="no row is like this")).to_contain_text(named)
    page.goto(address(customers, evidence={"months": 50, "line": "copper", "streams": "yes"}))
    button(page, "Retract months").wait_for()
    expect(note).to_have_count(0)


def test_intervening_on_a_leaf_moves_no_other_card(page, site):
    model = {"file": ("line.json", model_file.dumps(flagged_line()))}
    page.goto(f"/networks/{site.make('/networks/import', files=model)}")
    expect(card(page, "z")).to_contain_text("±")
    others = page.locator(".canvas .node:not([data-name=flag]) :is(.fill, .area, text)")
    drawn = "all => all.map(part => [part.textContent, ...['width', 'points'].map(part.getAttribute, part)])"
    before = others.evaluate_all(drawn)
    page.get_by_label("Intervene").check()
    state(page, "flag", "s1").click()
    expect_share(page, "flag", "s1", "100%")
    assert others.evaluate_all(drawn) == before


def test_a_finger_drags_a_range_in_the_panel(visit, site):
    page = visit(f"/networks/{site.kiosk}?{urlencode({'node': WARMTH})}", **PHONE)
    swipe(page.locator(".panel .pad"), 0.6, 0.9)
    expect(page.locator(".scenario .rules")).to_contain_text(" to ")
    low, high = (float(page.get_by_label(end).input_value()) for end in ("At least", "At most"))
    assert 19 < low < high < 40


def test_a_table_in_the_panel_shows_all_states_under_the_nodes_name(visit, customers):
    page = visit(f"/networks/{customers}?node=leaves", viewport={"width": 1280, "height": 720})
    table = page.get_by_role("group", name="Probability table")
    table.scroll_into_view_if_needed()
    name, *states = (
        table.get_by_role("columnheader", name=text, exact=True) for text in ("leaves", "No", "Yes")
    )
    above = name.bounding_box()
    for heading in states:
        expect(heading).to_be_in_viewport(ratio=0.99)
        box = heading.bounding_box()
        assert above["x"] < box["x"] + box["width"] / 2 < above["x"] + above["width"]
        assert above["y"] < box["y"]
    assert table.evaluate("table => table.scrollWidth <= table.clientWidth")


def test_the_focus_stays_in_the_panel_after_retracting(page, site):
    page.goto(address(site.lawn, evidence={"rain": "no", "wet": "yes"}))
    button(page, "Retract wet").press("Enter")
    expect(button(page, "Retract rain")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("complementary", name="Details")).to_be_focused()


def test_cancel_stops_a_download(visit, site):
    page = visit(f"/networks/{site.lawn}")
    button(page, "Sample").click()
    page.route("**/samples", lambda route: None)
    with page.expect_request("**/samples") as sent:
        button(page, "Download").click()
    with page.expect_event("requestfailed", lambda request: request == sent.value):
        button(page, "Cancel").click()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_number_fields_show_all_that_is_typed(page, site):
    page.goto(f"/networks/{site.kiosk}?node={SALES}")
    for label in ("Value", "At least", "At most"):
        field = page.get_by_label(label, exact=True)
        field.fill("-1234567.891")
        assert field.evaluate("field => field.scrollWidth <= field.clientWidth")
    page.goto(f"/datasets/{site.table}#knowledge")
    choose(page, SKY)
    button(page, "Fix its table").click()
    field = page.get_by_role("dialog").get_by_role("spinbutton").first
    field.fill("0.123456789")
    assert field.evaluate("field => field.scrollWidth <= field.clientWidth")
