"""The workbench's main paths in a second browser."""

import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tests.support.browser import LAPTOP, PHONE
from tests.support.firefox import firefox
from tests.support.pages import RAIN, SALES, SKY, SUN, WARMTH, csv_rows
from tests.support.service import until


@pytest.fixture(scope="module")
def signed_in(site, tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as tab:
        tab.goto(site.server.new_link())
        until(lambda: tab.url == f"{site.server.url}/")
        yield tab


@pytest.fixture
def tab(signed_in):
    signed_in.resize(LAPTOP["viewport"])
    yield signed_in
    signed_in.evaluate("sessionStorage.clear()")
    faults, signed_in.faults = signed_in.faults, []
    assert faults == []


def explore(tab, site, network):
    tab.goto(f"{site.server.url}/networks/{network}")


def card(name):
    return f".canvas .node[data-name={json.dumps(name)}]"


def state(name, label):
    return f"{card(name)} [data-state={json.dumps(label)}]"


def expect_share(tab, name, label, text):
    until(lambda: tab.read(f"{state(name, label)} text.end", "element.textContent") == text)


def across(tab, selector, start, end):
    return [tab.point(selector, share) for share in np.linspace(start, end, 4)]


def test_observing_intervening_going_back_and_sampling(tab, site):
    explore(tab, site, site.lawn)
    tab.click(state("wet", "yes"))
    expect_share(tab, "rain", "yes", "50.0%")
    tab.click("[value=do]")
    tab.click(state("wet", "yes"))
    expect_share(tab, "rain", "yes", "20.0%")
    tab.expect(".canvas .arc.cut", "rain → wet")
    tab.evaluate("history.back()")
    expect_share(tab, "rain", "yes", "50.0%")
    tab.click("#sample")
    assert {row["wet"] for row in csv_rows(tab.downloaded("dialog .primary"))} == {"yes"}


def test_finding_a_node_and_typing_its_range(tab, site):
    explore(tab, site, site.kiosk)
    tab.box(card(WARMTH))
    tab.click("[type=search]")
    tab.press(*"warm", "Enter")
    tab.expect(".panel .equation", WARMTH)
    tab.click(".panel .pair input")
    tab.press(*"29.5", "Enter")
    expect_share(tab, SKY, SUN, ">99.9%")
    tab.expect(".scenario .rules", "≥ 29.5")


@pytest.mark.parametrize(("pointer", "device"), [("mouse", LAPTOP), ("touch", PHONE)], ids=["mouse", "touch"])
def test_dragging_ranges_and_cards(tab, site, pointer, device):
    tab.resize(device["viewport"])
    explore(tab, site, site.kiosk)
    tab.drag(across(tab, f"{card(WARMTH)} .pad", 0.85, 0.98), pointer=pointer)
    expect_share(tab, SKY, SUN, ">99.9%")
    tab.expect(".scenario .rules", " to ")

    x, y = tab.point(f"{card(SALES)} .handle", 0.2, 0.1)
    before, still = tab.box(card(SALES)), tab.box(card(SKY))
    tab.drag([(x, y), (x + 10, y - 10), (x + 30, y - 20)], pointer=pointer)
    assert tab.box(card(SALES))["x"] == pytest.approx(before["x"] + 30, abs=2)
    assert tab.box(card(SKY))["x"] == still["x"]

    tab.drag([tab.point(f"{card(WARMTH)} .handle", 0.2, 0.1)], pointer=pointer)
    tab.drag(across(tab, ".panel .pad", 0.02, 0.15), pointer=pointer)
    expect_share(tab, SKY, RAIN, ">99.9%")
    assert tab.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]


def test_two_fingers_zoom(tab, site):
    explore(tab, site, site.lawn)
    before, (x, y) = tab.box(card("wet")), tab.point(".canvas", 0.5, 0.05)
    tab.drag(
        [(x - 50, y), (x - 60, y), (x - 75, y)], [(x + 50, y), (x + 60, y), (x + 75, y)], pointer="touch"
    )
    assert tab.box(card("wet"))["width"] == pytest.approx(1.5 * before["width"], rel=0.02)


def test_pictures_are_saved(tab, site):
    explore(tab, site, site.kiosk)
    tab.box(card(SKY))
    vector = ElementTree.fromstring(tab.downloaded("[title='Save as SVG']"))
    assert {SUN, "Wider is stronger"} <= {text.text for text in vector.iterfind(".//{*}text")}
    bitmap = Image.open(io.BytesIO(tab.downloaded("[title='Save as PNG']")))
    shape = float(vector.get("width")) / float(vector.get("height"))
    assert bitmap.width / bitmap.height == pytest.approx(shape, rel=0.01)
    shades = np.asarray(bitmap.convert("L"))
    assert 0.001 < np.mean(shades < 128) < 0.2  # Ink on paper, and neither blank nor black.


def test_knowledge_is_drawn_and_learned_from(tab, site):
    explore(tab, site, f"{site.kiosk}/knowledge")
    tab.box(card(SKY))
    tab.click(".toolbar [value=required]")
    for name in ("stall", SALES):
        tab.click(card(name))
    tab.expect("#panel .rules", f"stall → {SALES}")
    tab.click("#learn .primary")
    until(lambda: site.kiosk not in tab.url)
    tab.box(state(SKY, SUN))
    network = site.get(tab.evaluate("location.pathname"))
    assert ("stall", SALES) in {(arc["from"], arc["to"]) for arc in network["arcs"]}
