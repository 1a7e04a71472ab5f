"""Wide gaps in a workbook's sheets, closed before it is read.

calamine holds a sheet as the full rectangle around its cells, so one stray cell could take gigabytes.
"""

import io
import re
import zipfile
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate, pairwise

from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

# What is left of a gap: more rows than `header_row` counts, and more columns than part a table.
ROW_GAP, COLUMN_GAP = 1001, 30
DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="[A-Z]+\d+:([A-Z]{1,3}\d{1,7})"')
FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s(?:[^<>]*\s)?r="([A-Z]{1,3})(\d{1,7})"[^<>]*(?<!/)><(?!/)')
PLACED_TAG = re.compile(rb'(<(?:\w+:)?(?:c|row|mergeCell)\s(?:[^<>]*\s)?r(?:ef)?=")([^"]*)')
REFERENCE = re.compile(rb"([A-Z]{0,3})(\d{1,7})")
EMPTY_CELL = rb"<table:table-cell(?![^<>]*value-type)[^<>]*/>"
EMPTY_CELLS = re.compile(
    rb'(<table:table-cell(?![^<>]*value-type)[^<>]*columns-repeated=")\d{3,}(?="[^<>]*/>(?!\s*</))'
)
EMPTY_ROWS = re.compile(
    rb'(<table:table-row\s[^<>]*rows-repeated=")\d{4,}(?="[^<>]*>(?:\s*%s)*+\s*</)' % EMPTY_CELL
)


def without_gaps(archive: zipfile.ZipFile) -> bytes | None:
    """The workbook with its gaps closed, or None if it has none to close."""
    changed = {}
    for member in archive.infolist():
        if member.filename == "content.xml":
            closed = _closed_ods(archive.read(member))
        elif re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename) and not _is_compact(archive, member):
            closed = _closed_xlsx(archive.read(member))
        else:
            continue
        if closed:
            changed[member.filename] = closed
    if not changed:
        return None
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, changed.get(name) or archive.read(name))
    return file.getvalue()


def _closed_ods(xml: bytes) -> bytes | None:
    """ODS writes a gap as one empty cell or row, and how often it is repeated."""
    narrowed, columns = EMPTY_CELLS.subn(rb"\g<1>%d" % COLUMN_GAP, xml)
    closed, rows = EMPTY_ROWS.subn(rb"\g<1>%d" % ROW_GAP, narrowed)
    return closed if rows or columns else None


def _is_compact(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    """Whether the rectangle that a sheet declares is in proportion to its contents."""
    with archive.open(member) as file:
        declared = DIMENSION.search(file.read(4096))
    if not declared:
        return False
    row, column = xl_cell_to_rowcol(declared[1].decode())
    return bool(10 * row * (column + 1) < member.file_size and column < 1000)


def _closed_xlsx(xml: bytes) -> bytes | None:
    """xlsx gives each cell its place, so those beyond a gap are moved up or left."""
    letters, rows = set(), set()
    for cell in FILLED_CELL.finditer(xml):
        letters.add(cell[1])
        rows.add(int(cell[2]))
    columns = set(map(_column, letters))
    new_row, new_column = _closing(rows, ROW_GAP), _closing(columns, COLUMN_GAP)
    if not rows or (new_row(max(rows)), new_column(max(columns))) == (max(rows), max(columns)):
        return None

    def moved(place: re.Match[bytes]) -> bytes:
        column = xl_col_to_name(new_column(_column(place[1]))) if place[1] else ""
        return f"{column}{new_row(int(place[2]))}".encode()

    return PLACED_TAG.sub(lambda tag: tag[1] + REFERENCE.sub(moved, tag[2]), xml)


def _column(letters: bytes) -> int:
    return int(xl_cell_to_rowcol(f"{letters.decode()}1")[1])


def _closing(used: Iterable[int], gap: int) -> Callable[[int], int]:
    """The map of positions that keeps their order, and leaves at most `gap` free ones between those used."""
    old = sorted({0, *used})
    new = list(accumulate((min(b - a, gap + 1) for a, b in pairwise(old)), initial=0))

    def position(value: int) -> int:
        nearest = bisect_right(old, value) - 1
        return new[nearest] + min(value - old[nearest], gap)

    return position
