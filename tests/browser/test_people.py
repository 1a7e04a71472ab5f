"""Whose rows they are, as the data set page shows it and asks for it."""

from playwright.sync_api import expect

from tests.support.pages import SKY, button, shown_network
from tests.support.people import cabins, customers


def open_table(page, site, table):
    dataset = site.make("/datasets", files={"file": ("people.csv", table.to_csv(index=False).encode())})
    page.goto(f"/datasets/{dataset}")


def marks(page):
    return page.locator(".columns .name:has(.badge) .row")


def learned_options(page, site):
    page.get_by_label("Classic").check()
    page.locator("#learn .primary").click()
    page.wait_for_url("**/networks/*")
    return shown_network(page, site)["options"]


def test_identifiers_and_the_key_are_marked_and_the_key_can_be_changed(page, site):
    table = customers(40)[["patient_id", "first_name", "plan"]].sample(200, replace=True, random_state=0)
    open_table(page, site, table.assign(visit=[n * 7 % 31 for n in range(200)]))
    expect(marks(page)).to_have_text(["patient_idIdentifierKey", "first_nameIdentifier"])
    expect(page.locator("#people-notice")).to_contain_text(f"{table['patient_id'].nunique()} people")

    page.get_by_text("Options", exact=True).click()
    page.locator("[name=entity]").select_option(label="Several columns…")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("patient_id").uncheck()
    dialog.get_by_label("first_name").check()
    dialog.get_by_label("plan").check()
    button(dialog, "Choose").click()
    page.locator("[name=min_count]").fill("2")
    for _ in range(2):
        expect(marks(page)).to_have_text(["patient_idIdentifier", "first_nameIdentifierKey", "planKey"])
        page.reload()
    page.get_by_text("Options", exact=True).click()
    options = learned_options(page, site)
    assert (options["entity"], options["min_count"]) == (["first_name", "plan"], 2)


def test_the_answer_to_the_readers_question_reaches_learning_and_learning_again(page, site):
    open_table(page, site, cabins().rename(columns={"depth": SKY}))
    question = page.locator("#people-notice")
    expect(question).to_contain_text("form 60 groups. Is each one person")
    expect(question).to_contain_text(SKY)
    button(page, "They are people").click()
    expect(question).to_contain_text("count as one person's")
    expect(marks(page)).to_have_count(1)
    button(page, "Back to automatic").click()

    page.get_by_text("Options", exact=True).click()
    page.locator("[name=min_count]").fill("1")
    button(page, "They are not people").click()
    expect(question).to_contain_text("Each row counts as another person's")
    expect(marks(page)).to_have_count(0)
    assert learned_options(page, site)["entity"] == []

    page.get_by_role("link", name="Knowledge").click()
    expect(question).to_contain_text("Each row counts as another person's")
