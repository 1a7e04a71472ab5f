"""The columns that a sample leaves out, and those that it makes up."""

from playwright.sync_api import expect

from tests.support.pages import button, csv_rows, downloaded
from tests.support.people import customers


def test_the_dialog_names_what_is_left_out_and_makes_up_identifiers(page, site):
    table = customers()[["id", "plan", "name", "remark", "spend", "email"]]
    dataset = site.make("/datasets", files={"file": ("people.csv", table.to_csv(index=False).encode())})
    network = site.make("/networks", json={"dataset": dataset, "preset": "classic", "report": False})
    page.goto(f"/networks/{network}")
    button(page, "Sample").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("The sample leaves out id, name, remark, email.")
    page.get_by_label("Make up identifiers for id, name, email").check()
    expect(dialog).to_contain_text("The sample leaves out remark.")
    button(page, "Preview").click()
    columns = ["id", "plan", "name", "spend", "email"]
    expect(dialog.get_by_role("columnheader")).to_have_text(columns)
    rows = csv_rows(downloaded(page, button(page, "Download")))
    assert (list(rows[0]), rows[0]["id"]) == (columns, "300")

    page.goto(f"/networks/{site.lawn}")
    button(page, "Sample").click()
    expect(dialog).to_contain_text("Rows")
    expect(dialog).not_to_contain_text("identifiers")
    expect(dialog).not_to_contain_text("leaves out")
