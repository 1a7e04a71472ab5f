"""Names, times and small numbers can be read, on the page and in a saved picture."""

import re
from random import Random
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.support.browser import LAPTOP, PHONE
from tests.support.pages import button, card, choose, downloaded, state

ASKED = "How satisfied were you with the"
NAMES = [
    *(f"{ASKED} {what} during your stay" for what in ("food", "food court", "room", "staff")),
    *(f"measurement_of_the_blood_pressure_at_visit_{visit}" for visit in (1, 2, 12)),
    "SalePrice",
    "price_at_sale",
    "Café",
]


@pytest.fixture(scope="module")
def survey(site):
    random = Random(0)
    rows = [NAMES, *([random.choice("ab") for _ in NAMES] for _ in range(30))]
    dataset = site.make("/datasets", files={"file": ("survey.csv", "\n".join(map(",".join, rows)))})
    return site.learn(dataset, search="none")


@pytest.mark.parametrize("size", ["full", "compact"])
def test_long_titles_that_begin_alike_differ(page, survey, size):
    page.goto(f"/networks/{survey}?cards={size}")
    titles = page.locator(".canvas .name")
    expect(titles).to_have_count(len(NAMES))
    assert len(set(titles.all_text_contents())) == len(NAMES)
    expect(card(page, NAMES[2]).locator(".name")).to_contain_text("room")
    widest = max(title.bounding_box()["width"] for title in titles.all())
    assert widest < card(page, NAMES[0]).locator(".frame").bounding_box()["width"]


def test_find_lists_its_matches_however_their_words_are_joined(page, survey):
    page.goto(f"/networks/{survey}")
    find, matches = page.get_by_label("Find a node"), page.get_by_role("listbox").get_by_role("option")
    find.fill("sale price")
    expect(matches).to_have_text(["SalePrice", "price_at_sale"])
    expect(page.locator(".node.found")).to_have_count(2)
    for key in ("ArrowDown", "Enter"):
        find.press(key)
    expect(page.get_by_role("heading", name="price_at_sale")).to_be_focused()
    find.fill("cafe")
    matches.click()
    expect(page.get_by_role("heading", name="Café")).to_be_visible()
    find.fill("tea")
    expect(page.get_by_role("search")).to_contain_text("No node has that in its name.")


def test_times_within_a_day_and_tiny_numbers_are_short_and_whole(page, site):
    random = Random(0)
    rows = [
        f"2024-03-05 {8 + minute // 60:02}:{minute % 60:02}:00,{random.gauss(minute - 300, 25) * 4e-8:.9f}"
        for minute in random.sample(range(600), 300)
    ]
    dataset = site.make("/datasets", files={"file": ("drift.csv", "\n".join(["seen,drift", *rows]))})
    page.goto(
        f"/networks/{site.learn(dataset, search='none', constraints={'required': [['seen', 'drift']]})}"
    )
    expect(card(page, "seen")).to_contain_text(re.compile(r"around 1[23]:\d\d"))
    choose(page, "drift")
    ticks = page.get_by_role("img", name="drift as seen changes").locator("text")
    expect(ticks.filter(has_text=re.compile(r"^\d\d:\d\d$")).nth(1)).to_be_visible()
    tiny = [text for text in ticks.all_text_contents() if "e-" in text]
    assert tiny
    assert all(re.fullmatch(r"−?\d(\.[1-9])?e-\d", text) for text in tiny)
    choose(page, "seen")
    expect(page.locator(".panel")).to_contain_text(re.compile(r"median 2024-03-05 1[23]:\d\d"))


def test_a_saved_picture_has_a_legend_and_says_what_it_leaves_out(page, site):
    def saved_texts():
        picture = ElementTree.fromstring(downloaded(page, button(page, "Save as SVG")))
        return {text.text for text in picture.iterfind(".//{*}text")}

    page.goto(f"/networks/{site.kiosk}")
    card(page, "stall").wait_for()
    whole = saved_texts()
    assert {"Wider is stronger", "Cut by intervening"} <= whole
    page.get_by_label("Hide weak arcs").press("End")
    assert saved_texts() - whole == {"Weak arcs are hidden: 1 of 2."}
    expect(page.locator(".canvas")).not_to_contain_text("Wider is stronger")


@pytest.mark.parametrize("device", [LAPTOP, {"viewport": {"width": 1024, "height": 700}}, PHONE])
def test_an_error_leaves_the_zoom_buttons_free(visit, site, refusals, device):
    page = visit(f"/networks/{site.lawn}", **device)
    state(page, "rain", "yes").click()
    state(page, "wet", "no").click()
    expect(page.locator("#toasts")).to_contain_text("zero")
    toast, bar = (page.locator(part).bounding_box() for part in ("#toasts .notice", ".underbar"))
    assert toast["y"] + toast["height"] <= bar["y"]
    refusals.append(422)
