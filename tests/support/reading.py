"""Small tables for the reader's tests, and what they look like once read."""

import csv
import io
import random
import zipfile

import xlsxwriter
from python_calamine import CalamineWorkbook

from webbamt.core.data.values import from_cell
from webbamt.core.io.reading.dataset import read_table
from webbamt.core.io.reading.options import Limits, ReadOptions


def read(content, limits=None, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_table(data, ReadOptions(**options), Limits(**limits or {}))


def values(reading):
    """Each column that is learned from, as JSON values."""
    table = reading.table
    return {
        column.name: [from_cell(column, cell) for cell in cells]
        for column, cells in zip(table.schema, table.cells, strict=True)
    }


def as_text(rows, separator=",", **dialect):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return file.getvalue()


def read_column(cells, name="v", separator=",", **choices):
    """The profile, the schema column (or None) and the values of one column, read beside a filler."""
    text = as_text([[name, "filler"], *([cell, "k"] for cell in cells)], separator)
    reading = read(text, columns={name: choices} if choices else {})
    column = next((column for column in reading.table.schema if column.name == name), None)
    return reading.profile.columns[0], column, values(reading).get(name)


def as_workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def sheet_rows(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return book.get_sheet_by_index(0, load_merged_cells=False).to_python()


def orders(rows=40, towns=("Köln", "Besançon", "São Paulo")):
    """A header and rows of text: a label, a date, money, a count, and a label that needs quotes."""
    draw = random.Random(4)
    return [["town", "ordered", "amount", "items", "remark"]] + [
        [
            draw.choice(towns),
            f"2024-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}",
            f"{draw.uniform(-400, 9000):.2f}",
            str(draw.randint(1, 4000)),
            draw.choice(["fine", "late, again", 'a "gift"']),
        ]
        for _ in range(rows)
    ]


def as_zip(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()
