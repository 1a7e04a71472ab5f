import random

import pytest

from tests.support.reading import as_text, as_workbook, read, values

HEADER = ["area", "item", "amount"]
AMOUNTS = {
    "whole": lambda draw: draw.randint(1, 90),
    "money": lambda draw: round(draw.lognormvariate(4, 1), 2),
    "gains and losses": lambda draw: round(draw.gauss(0, 500), 2),
}
SUBTOTALS = {
    "named after the group": lambda area: [f"{area} yhteensä", ""],
    "one label": lambda area: [area, "razem"],
    "no label": lambda area: ["", ""],
    "a blank": lambda area: [area, ""],
}


def group(area, rows, amount=AMOUNTS["whole"], seed=0):
    draw = random.Random(f"{area}{seed}")
    return [[area, draw.choice(["tea", "jam"]), amount(draw)] for _ in range(rows)]


def total(rows):
    return round(sum(row[-1] for row in rows), 2)


def rows_read(rows, header=HEADER, **options):
    return read(as_text([header, *rows]), **options).profile.rows


@pytest.mark.parametrize("amount", AMOUNTS)
@pytest.mark.parametrize("label", SUBTOTALS)
def test_subtotals_and_their_total_are_left_out(amount, label):
    for seed in range(4):
        draw = random.Random(seed)
        groups = [group(area, draw.choice([1, 6, 30]), AMOUNTS[amount], seed) for area in "ABCD"]
        groups.insert(0, group("Z", 9, AMOUNTS[amount], seed))
        data = [row for rows in groups for row in rows]
        report = [row for rows in groups for row in [*rows, [*SUBTOTALS[label](rows[0][0]), total(rows)]]]
        report += [["Σύνολο", "", total(data)]] * (seed % 2)
        assert values(read(as_text([HEADER, *report]))) == values(read(as_text([HEADER, *data])))


@pytest.mark.parametrize("amount", AMOUNTS)
@pytest.mark.parametrize("rows", [8, 6000])
def test_a_total_in_any_language(amount, rows):
    data = group("A", rows, AMOUNTS[amount])
    profile = read(as_text([HEADER, *data, ["Ogółem", "", total(data)]])).profile
    assert profile.rows == rows
    assert "Skipped 1 row of totals" in profile.notes[0]


def test_totals_of_several_levels_and_large_groups():
    report, data = [], []
    for half in ("AB", "CD"):
        groups = [group(area, 5000) for area in half]
        report += [row for rows in groups for row in [*rows, [rows[0][0], "", total(rows)]]]
        report.append([half, "", total(groups[0] + groups[1])])
        data += groups[0] + groups[1]
    assert rows_read([*report, ["", "", total(data)]]) == len(data)


def test_totals_as_spreadsheets_save_them():
    draw = random.Random(2)
    data = [
        [name, draw.uniform(900, 4000)]
        for name in ["Ain", "Aube", "Aude", "Cher", "Eure", "Gard", "Gers", "Jura"]
    ]
    report = [["département", "montant"], *data, ["Ensemble", sum(row[1] for row in data)]]
    assert read(as_workbook(S=report)).profile.rows == 8
    rounded = [[name, f"{x:,.1f} €".replace(",", " ").replace(".", ",")] for name, x in report[1:]]
    assert read(as_text([report[0], *rounded], ";")).profile.rows == 8


def test_rows_that_are_sums_by_chance_stay():
    data = group("A", 30)
    assert rows_read([*data, ["A", "tea", total(data)]]) == 31
    assert rows_read([*data[:9], ["B", "", total(data[:9])], *data[9:]]) == 31
    assert rows_read([["A", "tea", 10], ["A", "jam", 20], ["B", "", 30]]) == 3
    shops = [[f"Shop {number}", row[-1]] for number, row in enumerate(data)]
    assert rows_read([*shops, ["Shop 30", total(data)]], ["shop", "sales"]) == 31
    assert rows_read([[n, 2 ** max(n - 1, 0)] for n in range(12)], ["day", "cells"]) == 12


@pytest.mark.parametrize("start", [0.125, 0.5])
def test_a_series_that_doubles_stays(start):
    assert (
        rows_read([[f"{letter}x", start * 2**n] for n, letter in enumerate("abcdefghijklmnop")], ["a", "b"])
        == 16
    )


def test_a_small_balance_is_no_proof_of_a_total():
    changes = [-31, 12, 44, -8, -27, 19, 5, -40, 23, 7]
    assert rows_read([*(["A", "tea", change] for change in changes), ["B", "tea", sum(changes)]]) == 11


def test_payments_below_their_invoices_stay():
    ledger, report = [], []
    for month, area in enumerate("ABCDEF", 1):
        invoices = [[f"2023-0{month}-1{n}", "invoice", row[-1]] for n, row in enumerate(group(area, 4))]
        ledger += [*invoices, [f"2023-0{month}-28", "payment", total(invoices)]]
        # A report may name each group only in its first row and in its subtotal.
        report += [[area * (n == 0), *row[1:]] for n, row in enumerate(invoices)]
        report.append([area, "razem", total(invoices)])
    assert (rows_read(ledger), rows_read(report)) == (30, 24)


def test_a_total_that_nearly_fits_does_not_hide_subtotals():
    amounts = {"A": [4100.25, 2900.5, 3003.1], "B": [5200.75, 1800.4, 1500.3, 1499.2]}
    groups = [[[area, "tea", amount] for amount in amounts[area]] for area in amounts]
    report = [row for rows in groups for row in [*rows, [rows[0][0], "", total(rows)]]]
    assert rows_read([*report, ["", "", total(groups[0] + groups[1])]]) == 7


def test_ordinary_tables_lose_no_row():
    draw = random.Random(3)
    kinds = [*AMOUNTS.values(), lambda d: d.randint(-3, 3), lambda d: int(d.paretovariate(1)) - 1]
    for _ in range(150):
        size, columns = draw.choice([12, 25, 80]), draw.choices(kinds, k=3)
        rows = [
            ["".join(draw.choices("abcdef", k=6)), *(kind(draw) for kind in columns)] for _ in range(size)
        ]
        assert rows_read(rows, ["name", "x", "y", "z"]) == size


@pytest.mark.parametrize("label", ["Total", "Yhteensä"])
def test_totals_can_be_kept(label):
    data = group("A", 9)
    assert rows_read([*data, [label, "", total(data)]], keep_totals=True) == 10
