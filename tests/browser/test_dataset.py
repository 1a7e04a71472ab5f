"""The data set page keeps what was chosen for each sheet and column."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.support.pages import button, column, kiosk_csv, shown_network, upload_file
from tests.support.reading import as_text, as_workbook
from tests.support.rest import COUNTS

FLOORS = [["floor", "note", "spent"]] + [[row % 3, "ab"[row % 2], row * 1.5] for row in range(30)]
VISITS = as_text(
    [["day", "floor", "spent"]]
    + [[f"{1 + row % 12:02}/{1 + row % 5:02}/2024", "ab"[row % 2], row * 1.5] for row in range(40)]
)


def correct(page, name, **fields):
    button(page, f"Change {name}").click()
    for key, value in fields.items():
        control = page.locator(f"dialog [name={key}]")
        (control.select_option if key == "kind" else control.fill)(value)
    read_again(page)


def read_again(page):
    button(page, "Read again").click()
    expect(page.locator("dialog")).to_have_count(0)


def set_file(page, label, value):
    button(page, "File settings").click()
    page.get_by_label(label).fill(value)
    read_again(page)


def expect_kind(page, name, kind):
    expect(column(page, name).locator("> .badge")).to_have_text(kind)


def stored(page, site):
    return site.get(page.url.removeprefix(site.server.url).partition("?")[0])


def test_each_sheet_keeps_its_corrections_and_unticks(page, site):
    def switch(sheet):
        page.get_by_label("Sheet").select_option(sheet)
        page.wait_for_url(f"**?sheet={sheet}")

    upload_file(page, "shop.xlsx", as_workbook(spring=FLOORS, autumn=FLOORS))
    correct(page, "floor", kind="numeric")
    page.get_by_label("Learn from note").uncheck()
    switch("autumn")
    expect_kind(page, "floor", "Labels")
    expect(page.get_by_label("Learn from note")).to_be_checked()
    page.get_by_label("Learn from spent").uncheck()
    switch("spring")
    expect_kind(page, "floor", "Number")
    expect(page.get_by_label("Learn from note")).not_to_be_checked()
    expect(page.get_by_label("Learn from spent")).to_be_checked()


def test_corrections_follow_a_column_that_is_named_anew_and_can_be_reset(page, site):
    rows = [["piętro", "łóżko", "miasto"]] + [[n % 3, n * 1.5, ["Łódź", "Gdańsk"][n % 2]] for n in range(30)]
    upload_file(page, "hotel.csv", as_text(rows).encode("cp1250"))
    correct(page, "piętro", kind="numeric")
    page.get_by_label("Learn from łóżko").uncheck()
    set_file(page, "Encoding", "cp1252")
    expect_kind(page, "piêtro", "Number")
    expect(page.get_by_label("Learn from ³ó¿ko")).not_to_be_checked()

    set_file(page, "Row of column names", "2")
    expect_kind(page, "0", "Number")
    button(page, "Change 0").click()
    button(page, "Reset").click()
    expect_kind(page, "0", "Labels")
    assert stored(page, site)["options"]["columns"] == {}


def test_a_column_in_doubt_is_left_out_only_when_it_is_unticked(page, site):
    upload_file(page, "visits.csv", VISITS)
    doubt = page.locator("#learn .errors")
    with page.expect_response(lambda reply: "columns" in (reply.request.post_data or "")) as checked:
        page.get_by_label("Learn from floor").uncheck()
    assert not checked.value.json()["ok"]
    expect(doubt).to_contain_text("'day'")
    page.get_by_label("Learn from floor").check()
    page.get_by_label("Learn from day").uncheck()
    expect(doubt).to_be_empty()
    page.reload()
    expect(page.get_by_label("Learn from day")).not_to_be_checked()
    button(page, "Learn").click()
    assert [node["name"] for node in shown_network(page, site)["nodes"]] == ["floor", "spent"]


def test_markers_and_bounds_are_read_as_the_column_is_written(page, site):
    prices = ["999", "-1", "12,5", "1.250,75", *(f"{30 + n},25" for n in range(36))]
    upload_file(page, "prices.csv", as_text([["price", "k"], *([price, "k"] for price in prices)], ";"))
    correct(page, "price", missing="999, -1")
    expect(column(page, "price").locator(".blanks")).to_have_attribute("title", "2 blanks")
    correct(page, "price", lower="25,5", upper="1.000")
    expect(column(page, "price").locator(".blanks")).to_have_attribute("title", "4 blanks")
    expect(column(page, "price")).to_contain_text("30.25 to 65.25")


def test_corrections_from_two_tabs_both_hold(page, site):
    upload_file(page, "shop.csv", as_text(FLOORS))
    expect_kind(page, "floor", "Labels")
    with page.context.new_page() as second:
        second.goto(page.url)
        expect_kind(second, "floor", "Labels")
        button(second, "Change spent").click()  # An open dialog keeps the tab from catching up.
        correct(page, "floor", kind="numeric")
        second.get_by_label("Least possible").fill("3")
        read_again(second)
        expect_kind(second, "floor", "Number")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(column(page, "spent")).to_contain_text("3 to 43.5")
    expect_kind(page, "floor", "Number")


def test_another_sheet_is_offered_if_the_first_cannot_be_read(page):
    upload_file(page, "shop.xlsx", as_workbook(wide=[range(5000)] * 3, sales=FLOORS))
    expect(page.locator(".empty")).to_contain_text("'wide'")
    page.get_by_label("Sheet").select_option("sales")
    expect(page.locator(".columns strong")).to_have_text(FLOORS[0])


def test_a_file_that_is_cut_inside_its_last_cell_gets_a_note(page):
    upload_file(page, "kiosk.csv", kiosk_csv().rstrip()[:-2])
    expect(page.locator("#sheet > .notice")).to_contain_text("cut off")


@pytest.mark.parametrize(
    ("text", "place", "control", "words"),
    [
        ("Sales of the shop\n\n" + as_text(FLOORS), "#sheet > .notice", "Row of column names", "start"),
        (VISITS, ".columns .notice", "Date order", "“Day, month, year” or “Month, day, year”"),
        (VISITS, "#learn .errors", "Date order", "“Day, month, year” or “Month, day, year”"),
    ],
    ids=["file", "column", "check"],
)
def test_a_note_names_its_control_and_leads_to_it(page, text, place, control, words):
    upload_file(page, "shop.csv", text)
    note = page.locator(place)
    expect(note).to_contain_text(words)
    expect(note.locator("code")).to_have_count(0)
    button(note, control).click()
    expect(page.locator("dialog").get_by_label(control)).to_be_focused()
    expect(page.locator("dialog h2")).to_have_text("Change day" if text == VISITS else "How the file is read")


def test_a_refused_option_is_named_as_its_control(page, site, refusals):
    page.goto(f"/datasets/{site.table}")
    page.get_by_text("Options", exact=True).click()
    page.get_by_text("Models", exact=True).click()
    page.get_by_label("Most components").fill("0")
    page.get_by_text("Options", exact=True).click()
    expect(page.locator("#learn .errors")).to_have_text(
        "Most components should be greater than or equal to 1."
    )
    button(page, "Most components").click()
    expect(page.get_by_label("Most components")).to_be_focused()
    refusals.append(422)


def test_a_note_on_a_network_leads_to_the_control_on_another_page(page, site):
    counts = site.make("/datasets", files={"file": ("parcels.csv", COUNTS)})
    page.goto(f"/networks/{site.learn(counts)}")
    button(page, "Weights").click()
    expect(page.locator("#learn [name=weights]")).to_be_focused()


def test_a_network_is_learned_again_from_another_sheet_only_by_choice(page, site, refusals):
    def turn(sheet):
        change = {"changes": {"sheet": sheet}}
        site.server.client.patch(f"/api/v1/datasets/{table}?wait=280", json=change).raise_for_status()

    def learn(label):
        button(page, label).click()
        page.wait_for_url(re.compile(r"/networks/\w+$"))
        network = shown_network(page, site)
        expect(page.locator("#summary")).to_contain_text(
            f"{network['rows']} rows of sheet {network['sheet']}"
        )
        return network["sheet"], network["rows"]

    rows = [["sky", "hat"]] + [["ab"[n % 2], "ab"[n % 2 if n % 9 else 0]] for n in range(90)]
    table = site.make("/datasets", files={"file": ("hats.xlsx", as_workbook(spring=rows, autumn=rows[:61]))})
    spring = site.learn(table)
    page.goto(f"/datasets/{table}?sheet=spring")
    expect_kind(page, "sky", "Labels")
    turn("autumn")
    button(page, "Learn").click()
    expect(page.get_by_role("alert")).to_contain_text("does not show the sheet 'spring'")

    page.goto(f"/networks/{spring}?" + urlencode({"do": '{"sky": "a"}'}))
    button(page, "sky comes before hat").click()
    expect(page.get_by_role("alert")).to_contain_text("does not show the sheet 'spring'")
    refusals += [422, 422]

    page.goto(f"/networks/{spring}/knowledge")
    page.get_by_role("link", name="Use autumn").click()
    assert learn("Learn again") == ("autumn", 60)
    page.goto(f"/networks/{spring}/knowledge")
    button(page, "Go back to spring").click()
    assert learn("Learn again") == ("spring", 90)


def test_backticks_in_a_users_text_name_no_control(page, site):
    name, label = "it`s `seed`", "don`t `weights`"
    table = site.make(
        "/datasets", files={"file": ("odd.csv", as_text([[name, "k"], *[[label, "a"], ["b", "c"]] * 9]))}
    )
    page.goto(f"/datasets/{table}")
    page.get_by_label("Outcome").select_option(name)
    page.get_by_label(f"Learn from {name}").uncheck()
    expect(page.get_by_role("alert")).to_contain_text(f"'{name}'")
    page.get_by_label("Learn from k").uncheck()
    expect(page.get_by_role("alert")).to_contain_text("No column is ticked")

    page.goto(f"/networks/{site.learn(table)}?" + urlencode({"evidence": json.dumps({name: label})}))
    button(page, "Sample").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"With {name} observed as {label}.")
