"""One sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import chain, count, islice
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum
from xlsxwriter.utility import xl_rowcol_to_cell

from webbamt.core.base.errors import InputError, unknown_name
from webbamt.core.base.wording import listed, shown
from webbamt.core.io.reading import ods
from webbamt.core.io.reading.gaps import without_gaps
from webbamt.core.io.reading.grid import batches, by_position, cell_text, text_table
from webbamt.core.io.reading.layout import HEAD, find_start, named
from webbamt.core.io.reading.options import Limits, ReadOptions
from webbamt.core.io.reading.packing import ZIP, ZIP_ERRORS
from webbamt.core.io.reading.raw import Raw, check_bytes, check_shape, offering
from webbamt.core.io.reading.strays import without_strays


def read_workbook(data: bytes, options: ReadOptions, limits: Limits, known: Collection[str]) -> Raw:
    with _readable():
        book, survey = _open(data, limits)
    sheet, sheets = _choose_sheet(book, options.sheet, merges=survey is None)
    with offering(sheets, sheet.name):
        return _read_sheet(sheet, sheets, survey, options, limits, known)


def _read_sheet(
    sheet: CalamineSheet,
    sheets: tuple[str, ...],
    survey: ods.Survey | None,
    options: ReadOptions,
    limits: Limits,
    known: Collection[str],
) -> Raw:
    check_shape(sheet.height - HEAD, sheet.width, limits)
    rows = _rows(sheet)
    head = list(islice(rows, HEAD + (options.header_row or 0)))
    texts = [[cell_text(cell) for cell in row] for row in head]
    start = find_start(texts, options.header_row, known)
    header = None if start.header is None else texts[start.header]

    merged = survey.merged[sheet.name] if survey else sheet.merged_cell_ranges
    body = _unmerged(chain(head[start.body :], rows), start.body, sheet, merged)
    table, native = text_table(map(by_position, batches(body)), limits)
    if survey:
        table = pa.table(list(map(ods.with_durations, table.columns)), names=table.column_names)
    table, notes = without_strays(table, header or [""] * sheet.width)
    notes = start.notes + notes
    if len(sheets) > 1 and options.sheet is None:
        others = listed(name for name in sheets if name != sheet.name)
        notes.insert(0, f"Read the sheet {shown(sheet.name)}. To read another ({others}), set `sheet`.")
    header_row = 0 if start.header is None else start.header + 1
    settings = options.model_copy(update={"sheet": sheet.name, "header_row": header_row})
    return named(Raw(table, settings, notes, sheets, native=native), header)


def _open(data: bytes, limits: Limits) -> tuple[CalamineWorkbook, ods.Survey | None]:
    """The workbook, and the survey of an ODS file."""
    survey = None
    if data.startswith(ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_bytes(sum(member.file_size for member in archive.infolist()), limits)
            data = without_gaps(archive) or data
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "content.xml" in archive.namelist():
                survey = ods.survey(archive.open("content.xml"))
                check_bytes(survey.size, limits)
    return CalamineWorkbook.from_filelike(io.BytesIO(data)), survey


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (CalamineError, SyntaxError, *ZIP_ERRORS) as error:
        if "Cell limit" in str(error):
            raise InputError(
                "The sheet spans more than 100,000,000 cells. Delete any stray cell far from the table, "
                "or save it as CSV."
            ) from None
        raise InputError(
            "The file is not a readable workbook: it is cut off, locked by a password, or another kind of "
            "archive. Save the table again as xlsx or CSV."
        ) from None


def _choose_sheet(
    book: CalamineWorkbook, name: str | None, merges: bool
) -> tuple[CalamineSheet, tuple[str, ...]]:
    """The named sheet, or the first visible one that is more than a cover page; and the names of all."""
    found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = tuple(sheet.name for sheet in found)

    def load(name: str) -> CalamineSheet:
        with offering(names, name), _readable():
            if name not in names:
                raise unknown_name("sheet", name, names)
            return book.get_sheet_by_name(name, load_merged_cells=merges)

    if name is not None:
        return load(name), names
    covers = []
    for visible in [sheet.name for sheet in found if sheet.visible == SheetVisibleEnum.Visible] or names:
        sheet = load(visible)
        if sheet.height > 20 or (sheet.width > 1 and sheet.height > 1):
            return sheet, names
        covers.append(sheet)
    if not covers:
        raise InputError("The workbook has no sheet of cells.")
    return max(covers, key=lambda sheet: sheet.height), names


def _unmerged(
    rows: Iterator[list[Any]], first: int, sheet: CalamineSheet, merged: Sequence[ods.Range]
) -> Iterator[list[Any]]:
    """A cell merged down several rows holds for each of them, though only the first stores it."""
    left = sheet.start[1] if sheet.start else 0
    starting = defaultdict(list)
    for (top, column), (bottom, _) in merged:
        if bottom > top and 0 <= column - left < sheet.width:
            starting[top].append((column - left, bottom))
    held: dict[int, tuple[Any, int]] = {}
    for number, row in enumerate(rows, first):
        for column, (value, bottom) in held.items():
            if number <= bottom:
                row[column] = value
        held |= {column: (row[column], bottom) for column, bottom in starting.get(number, ())}
        yield row


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """The rows, unless one has a duration that Python cannot hold. Its neighbours then show its column."""
    rows = sheet.iter_rows() if sheet.height else iter(())
    left = sheet.start[1] if sheet.start else 0
    row: list[Any] = []
    faulty = None
    for number in count():
        above = row
        try:
            row = next(rows)
        except StopIteration:
            break
        except BaseException as error:  # Far below zero, calamine panics, which is no Exception.
            if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
                raise
            faulty = number if faulty is None else faulty
        if faulty is None:
            yield row
        elif columns := [
            at for near in (above, row) for at, cell in enumerate(near) if type(cell) is timedelta
        ]:
            cells = " or ".join(xl_rowcol_to_cell(faulty, left + at) for at in dict.fromkeys(columns))
            raise _long_duration(f"cell {cells}")
    if faulty is not None:
        raise _long_duration(f"row {faulty + 1:,}")


def _long_duration(place: str) -> InputError:
    return InputError(
        f"The duration in {place} of the sheet is longer than 999,999,999 days. "
        "Correct it, or format it as a number."
    )
