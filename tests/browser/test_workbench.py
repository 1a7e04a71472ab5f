"""Reading a network and asking what if. The lawn's figures are worked by hand from its tables."""

import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.support.exchange import crowded_network
from tests.support.pages import (
    LAWN,
    RAIN,
    SALES,
    SKY,
    SUN,
    WARMTH,
    button,
    card,
    choose,
    csv_rows,
    downloaded,
    expect_share,
    kiosk_csv,
    state,
    text_file,
    tree_bif,
)
from tests.support.programs import need
from tests.support.rest import parts_and_bins
from webbamt.core.io import model_file


def test_observing_intervening_and_the_address(page, site):
    page.goto(f"/networks/{site.lawn}")
    expect_share(page, "wet", "yes", "40.0%")
    state(page, "wet", "no").click()
    expect_share(page, "grip", "fair", "<0.1%")
    expect_share(page, "grip", "poor", "0%")
    state(page, "wet", "yes").click()
    expect_share(page, "rain", "yes", "50.0%")
    bar, ghost = (
        float(state(page, "rain", "yes").locator(part).get_attribute("width")) for part in (".fill", ".ghost")
    )
    assert ghost / bar == pytest.approx(0.2 / 0.5)
    expect(page.locator(".panel")).to_contain_text("Exact answer. The evidence has a probability of 40.0%.")

    page.get_by_label("Intervene").check()
    state(page, "wet", "yes").click()
    expect_share(page, "rain", "yes", "20.0%")
    page.reload()
    expect_share(page, "grip", "poor", "60.0%")
    expect(page.locator(".canvas .arc.cut")).to_have_text(["rain → wet"])

    button(page, "Sample this scenario").click()
    rows = csv_rows(downloaded(page, button(page, "Download")))
    assert {row["wet"] for row in rows} == {"yes"}
    button(page, "Retract wet").click()
    expect_share(page, "wet", "yes", "40.0%")

    page.get_by_label("Observe", exact=True).check()
    state(page, "grip", "fair").click()
    state(page, "grip", "poor").click(modifiers=["Shift"])
    expect_share(page, "grip", "poor", "66.6%")


def test_impossible_evidence_is_explained_and_changes_nothing(page, site, refusals):
    page.goto(f"/networks/{site.lawn}")
    state(page, "rain", "yes").click()
    expect_share(page, "wet", "no", "0%")
    state(page, "wet", "no").click()
    expect(page.get_by_role("alert")).to_contain_text("zero")
    expect(state(page, "wet", "no")).to_have_attribute("aria-pressed", "false")
    assert "wet" not in page.url
    refusals.append(422)


def test_numbers_take_values_and_ranges(page, site):
    page.goto(f"/networks/{site.kiosk}")
    curve = card(page, WARMTH).locator(".pad")
    width = curve.bounding_box()["width"]
    curve.click(position={"x": width * 0.05, "y": 20})
    expect_share(page, SKY, RAIN, ">99.9%")
    curve.drag_to(
        curve, source_position={"x": width * 0.9, "y": 20}, target_position={"x": width - 2, "y": 20}
    )
    expect_share(page, SKY, SUN, ">99.9%")
    expect(page.locator(".panel .rules")).to_contain_text(" to ")

    choose(page, WARMTH)
    expect(page.locator(".equation")).to_have_count(2)
    expect(page.get_by_role("img", name="Real against synthetic quantiles")).to_be_visible()
    page.get_by_label("At most").fill("")
    page.get_by_label("At least").fill("12.5")
    button(page, "Apply").click()
    expect(page.locator(".panel .rules")).to_contain_text("≥ 12.5")


def test_the_causal_warning_comes_once(page, site):
    page.goto(f"/networks/{site.kiosk}")
    for times in (1, 0):
        page.get_by_label("Intervene").check()
        expect(page.get_by_text("need not be causal")).to_have_count(times)
        page.reload()


def test_weak_arcs_hide_cards_move_and_pictures_are_saved(page, site):
    page.goto(f"/networks/{site.kiosk}")
    page.get_by_label("Hide weak arcs").press("End")
    expect(page.locator(".canvas .arc:not([display=none])")).to_have_count(1)

    before = card(page, SALES).bounding_box()
    page.mouse.move(before["x"] + 30, before["y"] + 15)
    page.mouse.down()
    page.mouse.move(before["x"] + 30, before["y"] + 75, steps=2)
    page.mouse.up()
    assert card(page, SALES).bounding_box()["y"] == pytest.approx(before["y"] + 60, abs=2)
    button(page, "Zoom in").click()
    assert card(page, SALES).bounding_box()["width"] == pytest.approx(1.3 * before["width"], rel=0.01)

    picture = ElementTree.fromstring(downloaded(page, button(page, "Save as SVG")))
    assert SUN in [text.text for text in picture.iterfind(".//{*}text")]
    assert downloaded(page, button(page, "Save as PNG")).startswith(b"\x89PNG")


def test_a_large_network_is_compact_and_can_be_searched(page, site):
    page.goto(f"/networks/{site.imported('tree', tree_bif(200))}")
    expect(page.locator(".canvas .node")).to_have_count(200)
    expect(page.get_by_label("Compact")).to_be_checked()
    page.get_by_label("Find a node").fill("N42")
    expect(page.locator(".node.found")).to_have_count(1)
    page.keyboard.press("Enter")
    button(page, "Show with its neighbours").click()
    expect(page.locator(".canvas .name")).to_have_text(["n20", "n42", "n85", "n86"])
    state(page, "n42", "on").click()
    expect_share(page, "n85", "on", "90.0%")


def test_the_keyboard_does_what_the_mouse_does(page, site):
    page.goto(f"/networks/{site.lawn}")
    page.get_by_label("Full").focus()
    for key in ("Tab", "ArrowRight", "Tab", "Space"):
        page.keyboard.press(key)
    expect_share(page, "rain", "yes", "50.0%")
    for key in ("Shift+Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", name="wet")).to_be_focused()
    expect(page.get_by_role("group", name="Probability table")).to_contain_text("25.0%")
    page.keyboard.press("Escape")
    expect(button(card(page, "wet"), "wet")).to_be_focused()


def test_import_and_export(page):
    page.goto("/")
    with page.expect_file_chooser() as chooser:
        button(page, "Import a network").click()
    chooser.value.set_files(text_file("garden.bif", LAWN))
    button(page, "Export").click()
    page.get_by_label("Format").select_option("xdsl")
    exported = ElementTree.fromstring(downloaded(page, button(page, "Download")))
    assert [node.get("id") for node in exported.iterfind(".//cpt")] == ["rain", "wet", "grip"]


def test_dropped_arcs_are_named_before_the_download(page, site):
    model = {"file": ("crowded.json", model_file.dumps(crowded_network()))}
    page.goto(f"/networks/{site.make('/networks/import', files=model)}")
    button(page, "Export").click()
    held = []
    page.route("**/export/notes?format=bif", lambda route: held.append(route), times=1)
    with page.expect_request("**/export/notes?format=bif"):
        page.get_by_label("Format").select_option("bif")
    expect(button(page, "Download")).to_be_disabled()
    held[0].continue_()
    changes = page.get_by_role("group", name="What the export changes")
    expect(changes).to_contain_text("Summed out of the table of 'y': 'weak'.")
    assert b"probability ( y | strong )" in downloaded(page, button(page, "Download"))


def test_the_curl_calls_do_the_same(page, site, tmp_path):
    def run_latest():
        settings = {"PATH": str(Path(need("curl")).parent), "TOKEN": site.server.token}
        command = page.locator("#calls pre").first.text_content()
        done = subprocess.run([need("sh"), "-c", command], env=settings, cwd=tmp_path, capture_output=True)
        return json.loads(done.stdout)

    page.goto(f"/networks/{site.kiosk}")
    state(page, SKY, RAIN).click()
    with page.expect_response(
        lambda reply: reply.request.post_data and "warm" in reply.request.post_data
    ) as reply:
        card(page, WARMTH).locator(".pad").click()
    assert run_latest() == reply.value.json()

    file = tmp_path / "it's; $a, b.csv"
    file.write_text(kiosk_csv(7))
    page.get_by_role("link", name="Use").click()
    page.get_by_label("Column to predict").select_option(SKY)
    page.locator("input[type=file]").set_input_files(file)
    button(page, "Run").click()
    output = site.get(f"/outputs/{run_latest()['id']}?wait=280")
    assert (output["target"], output["rows"]) == (SKY, 7)


def test_labels_that_are_numbers_take_a_range(page, site):
    stars = """network hotel {}
    variable stars { type discrete [4] { 1, 2, 3, 10 }; }
    probability (stars) { table 0.5, 0.1, 0.15, 0.25; }"""
    page.goto(f"/networks/{site.imported('hotel', stars)}")
    choose(page, "stars")
    page.get_by_label("At least").fill("2")
    button(page, "Apply").click()
    expect_share(page, "stars", "10", "50.0%")
    expect(page.locator(".scenario")).to_contain_text("stars ≥ 2")
    expect(card(page, "stars").locator("[aria-pressed=true]")).to_have_count(3)
    state(page, "stars", "10").click(modifiers=["Shift"])
    expect_share(page, "stars", "3", "60.0%")


def test_a_large_table_is_shown_in_pages(page, site):
    content, options = parts_and_bins(400, 4000)
    dataset = site.make(
        "/datasets", files={"file": ("a.csv", content)}, data={"options": json.dumps(options)}
    )
    page.goto(f"/networks/{site.learn(dataset, constraints={'required': [['part', 'bin']]})}")
    choose(page, "bin")
    rows = page.get_by_role("group", name="Probability table").locator("tbody tr")
    expect(rows).to_have_count(100)
    expect(rows.first.locator("td").first).to_have_text("b1")
    page.get_by_label("Page of configurations").fill("399")
    page.keyboard.press("Enter")
    expect(page.get_by_text("If part = p398")).to_be_visible()
    expect(rows.first.locator("td").first).to_have_text("b399")
    page.get_by_label("Page of states").fill("9")
    page.keyboard.press("Enter")
    expect(page.get_by_text("301 to 400 of 400 states")).to_be_visible()
