"""Getting an effect from the page."""

import re

from playwright.sync_api import expect

from tests.support.pages import SALES, SKY, SUN, WARMTH, button
from tests.support.studies import CHURN_EFFECT, subscribers


def figure(page):
    return float(page.locator("#result .figure").text_content().replace("−", "-"))


def estimate(page):
    earlier = page.locator("#effects li").count()
    button(page, "Estimate").click()
    expect(page.locator("#effects li")).to_have_count(earlier + 1)


def test_an_analyst_gets_the_effect_of_a_contract_on_churn(page, site):
    dataset = site.make("/datasets", files={"file": ("subscribers.csv", subscribers().to_csv(index=False))})
    network = site.learn(dataset)
    page.goto(f"/networks/{network}")
    page.get_by_role("link", name="Effects").click()
    page.get_by_role("combobox", name="Treatment").select_option("contract")
    page.get_by_role("combobox", name="From").select_option("monthly")
    page.get_by_role("combobox", name=re.compile("^To")).select_option("two years")
    estimate(page)
    result = site.get(f"/effects?network={network}")["items"][0]["result"]
    assert result["low"] < CHURN_EFFECT < result["high"] < 0
    assert abs(figure(page) - 100 * result["estimate"]) < 0.06
    expect(page.locator("#result")).to_contain_text("probability that churn is yes")
    expect(page.locator("#result")).to_contain_text(re.compile(r"95% interval: −[\d.]+ to −[\d.]+"))
    adjusted = figure(page)

    page.get_by_role("checkbox", name="age").uncheck()
    estimate(page)
    assert figure(page) < adjusted - 3
    expect(page.locator("#result")).to_contain_text("Not adjusted for 'age'")
    page.reload()
    expect(page.get_by_role("checkbox", name="region")).to_be_checked()
    expect(page.get_by_role("checkbox", name="age")).not_to_be_checked()

    page.get_by_role("combobox", name="Among").select_option(label="Rows chosen by age")
    page.get_by_label("At least").fill("200")
    estimate(page)
    expect(page.locator("#result")).to_contain_text("rows of the subgroup")


def test_the_adjusted_columns_start_ticked_and_an_open_range_is_all_rows(page, site):
    page.goto(f"/networks/{site.learn(site.table)}/effects")
    page.get_by_role("combobox", name="Outcome").select_option(SALES)
    page.get_by_role("checkbox", name="All that may come before").uncheck()
    expect(page.get_by_role("checkbox", name="stall")).to_be_checked()
    page.get_by_role("checkbox", name=WARMTH).uncheck()
    page.get_by_role("combobox", name="Among").select_option(label=f"Rows chosen by {WARMTH}")
    estimate(page)
    expect(page.locator("#result")).to_contain_text("From 300 rows, adjusted for 1 column")


def test_a_number_is_a_treatment_and_names_stay_text(page, site):
    page.goto(f"/networks/{site.learn(site.table, constraints={'tiers': [[SKY], [WARMTH]]})}/effects")
    page.get_by_role("combobox", name="Treatment").select_option(WARMTH)
    page.get_by_role("combobox", name="Outcome").select_option(SALES)
    page.get_by_role("spinbutton", name="From").fill("22")
    page.get_by_role("spinbutton", name="To").fill("26")
    page.get_by_role("combobox", name="Among").select_option(label=f"Rows chosen by {SKY}")
    page.get_by_role("combobox", name="Equal to").select_option(SUN)
    estimate(page)
    assert abs(figure(page) - 40) < 10
    expect(page.locator("#result")).to_contain_text(f"where {SKY} is {SUN}")


def test_an_imported_network_has_no_rows(page, site):
    page.goto(f"/networks/{site.lawn}/effects")
    expect(page.get_by_role("heading", name="No rows to estimate from")).to_be_visible()
