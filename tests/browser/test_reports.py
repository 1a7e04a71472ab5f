"""Applying a network to rows, judging it and comparing it."""

import re

from playwright.sync_api import expect

from tests.support.pages import LAWN, SKY, WARMTH, button, choose, csv_rows, downloaded, text_file
from tests.support.reading import as_workbook


def test_rows_are_predicted_filled_and_checked(page, site):
    def run(task, text):
        page.get_by_role("radio", name=task).check()
        page.get_by_label(re.compile("^File")).set_input_files(text_file(f"{task}.csv", text))
        button(page, "Run").click()
        expect(page.locator("#result h2")).to_contain_text(task)
        return csv_rows(downloaded(page, button(page, "Download")))

    page.goto(f"/networks/{site.lawn}/use")
    page.get_by_label("Column to predict").select_option("wet")
    assert [row["wet_predicted"] for row in run("Predict", "rain,grip\nyes,good\nno,good\n")] == ["yes", "no"]
    expect(page.locator("#result th").nth(1)).to_have_text("wet_predicted")
    expect(page.locator("#result tbody tr").first.locator("td").nth(2)).to_have_text("100%")
    assert [row["wet"] for row in run("Fill", "rain,wet\nyes,\nno,yes\n")] == ["yes", "yes"]
    assert len(run("Check", "rain,wet,grip\nno,no,good\nno,no,fair\nyes,yes,poor\n")) == 3
    expect(page.locator("#result td").first).to_have_text("2")
    expect(page.locator("#outputs li")).to_have_count(3)


def test_a_file_that_fails_is_read_again_with_other_settings(page, site):
    book = as_workbook(notes=[["who", "what"], ["me", "mow"]], days=[["wet", "grip"], ["no", "good"]])
    page.goto(f"/networks/{site.imported('lawn', LAWN)}/use")
    page.get_by_label(re.compile("^File")).set_input_files(text_file("book.xlsx", "") | {"buffer": book})
    button(page, "Run").click()
    expect(page.locator("#result")).to_contain_text("none of the network's columns")
    button(page, "Change how the file is read").click()
    page.keyboard.type("days")
    button(page, "Run").click()
    (row,) = csv_rows(downloaded(page, button(page, "Download")))
    assert (row["grip"], row["rain_predicted"]) == ("good", "no")


def test_a_network_without_a_report_offers_one(page, site):
    network = f"/networks/{site.learn(site.table)}"
    page.goto(f"{network}/compare?with={site.lawn}")
    expect(page.get_by_text("No report")).to_have_count(12)
    page.goto(network)
    choose(page, WARMTH)
    page.get_by_role("link", name="quality report").click()
    button(page, "Make the report").click()
    expect(page.locator(".figure")).to_have_count(6)


def test_the_quality_page_shows_the_report(page, site):
    page.goto(f"/networks/{site.kiosk}/quality")
    expect(page.locator(".figure")).to_have_count(6)
    report = site.get(f"/networks/{site.kiosk}/report")["result"]
    assert abs(float(page.locator(".figure").first.text_content()) - report["network"]["detection"]) < 6e-4
    expect(page.get_by_role("heading", name=SKY)).to_be_visible()
    expect(page.get_by_role("img", name="Associations in")).to_have_count(2)
    for verdict in (report["safety"], report["realism"], *report["safety"]["risks"]):
        expect(
            page.locator(f".verdict.{verdict['level']}", has_text=verdict["headline"]).last
        ).to_be_visible()
    assert report["safety"]["headline"] in downloaded(page, button(page, "Save the report")).decode()


def test_an_unrelated_network_is_compared_only_when_chosen(page, site):
    other = site.kiosk
    page.goto(f"/networks/{site.lawn}/compare")
    page.get_by_label("Another network").select_option(other)
    button(page, "Compare").click()
    expect(page.locator(".panel")).to_contain_text("no node in common")


def test_two_networks_share_one_layout(page, site):
    other = site.learn(
        site.table, report=True, search="none", constraints={"required": [[WARMTH, SKY], ["stall", SKY]]}
    )
    page.goto(f"/networks/{site.kiosk}/compare?with={other}")
    expect(page.locator(".canvas .node")).to_have_count(4)
    expect(page.locator(".canvas .arc.reversed")).to_contain_text([f"{SKY} → {WARMTH}"])
    expect(page.locator(".canvas .arc.second")).to_contain_text([f"stall → {SKY}"])
    expect(page.locator(".canvas .arc.first")).to_have_count(1)
    expect(page.locator(".panel .pair strong")).to_have_count(12)
    expect(page.get_by_text("No report")).to_have_count(0)
