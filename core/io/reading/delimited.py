"""CSV, TSV and text tables."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator

import pyarrow as pa

from webbamt.core.base.arrow import from_texts
from webbamt.core.base.wording import counted, shown
from webbamt.core.io.escaping import restored
from webbamt.core.io.reading.body import Body
from webbamt.core.io.reading.dates import looks_dated
from webbamt.core.io.reading.entries import Entries
from webbamt.core.io.reading.layout import FIGURE, HEAD, extent, find_start, named
from webbamt.core.io.reading.options import Limits, ReadOptions
from webbamt.core.io.reading.raw import Raw, check_shape, long_cell

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
HEAD_BYTES = 2**22
SHEET_COLUMNS = 16_384
CUT_ROWS, CUT_ODDS = 1000, 10
QUOTED = rb'"[^"]*(?:""[^"]*)*"'


def read_delimited(data: bytes, options: ReadOptions, limits: Limits, known: Collection[str]) -> Raw:
    """`data` is UTF-8."""
    ending = data[-limits.max_cell_length :]
    if known:  # Blank lines at the end are no rows, but a line of blank cells is one.
        data = data.rstrip(b"\r\n")
    notes = []
    csv.field_size_limit(limits.max_cell_length)
    separator = options.separator
    if declared := re.match(rb'"?sep=([\t,;|])"?(?=[\r\n])', data):
        data, separator = data[declared.end() :], separator or declared[1].decode()
    separator = separator or _find_separator(_head(data, 0))
    if separator != "," and not options.separator:
        notes.append(f"Cells are separated by {SEPARATORS[separator]}.")
    data, delimiter = _without_padding(data, separator)

    lines = _head(data, options.header_row or 0)
    records = list(_records(map(_decoded, lines), delimiter, limits))
    rows = [row for _, row in records]
    check_shape(0, max(map(extent, rows), default=0), limits)
    start = find_start(rows, options.header_row, known)
    skipped = records[start.body - 1][0] if start.body else 0
    header = None if start.header is None else _aligned(rows[start.header], rows[start.body :])
    width = len(header or rows[start.body])
    # A spreadsheet may pad each row with empty cells up to its own last column.
    check_shape(0, max(width - SHEET_COLUMNS, 0), limits)

    na_is_blank, bare_na = _na_by_quotes(data, b"".join(lines), delimiter)
    if bare_na:
        notes.append('NA without quotes is a blank, and "NA" in quotes is a label.')
    # In a lone column sent for prediction, an empty line is a row that must come back.
    body = Body(
        data, lines[:skipped], delimiter, width, limits, bare_na, keep_empty=bool(known) and width == 1
    )
    table, short = body.read()
    if short:
        notes.append(f"{counted(short, 'row')} end early. The cells that they lack count as blanks.")
    if cut := _cut_cell(ending, table):
        notes.append(
            f"The file ends in {shown(cut)}, with no line break, and that looks like the start of a longer "
            "cell. If the file was cut off, rows may be missing too."
        )
    header_row = 0 if start.header is None else start.header + 1
    found = {"separator": separator, "header_row": header_row}
    return named(
        Raw(table, options.model_copy(update=found), notes + start.notes, na_is_blank=na_is_blank), header
    )


def _cut_cell(ending: bytes, table: pa.Table) -> str | None:
    """The last cell, if the file ends in it, and far more cells above begin like it than look like it."""
    cells = table.columns[-1][-CUT_ROWS:].to_pylist()
    if not cells or not cells[-1] or not ending.endswith(cells[-1].encode()):
        return None
    *above, last = (re.sub(r"\d", "0", cell) for cell in cells if cell)
    alike = above.count(last)
    longer = sum(shape.startswith(last) for shape in above) - alike
    return str(cells[-1]) if longer > CUT_ODDS * alike else None


def _decoded(line: bytes) -> str:
    return line.decode(errors="replace")  # The head may end inside a character.


def _head(data: bytes, header_row: int) -> list[bytes]:
    """The first lines, with their ends."""
    for size in (2**16, HEAD_BYTES):
        lines = data[:size].splitlines(keepends=True)
        if len(lines) > HEAD + header_row:
            break
    return lines[: HEAD + header_row]


def _records(lines: Iterator[str], delimiter: str, limits: Limits) -> Iterator[tuple[int, list[str]]]:
    """Each row with the number of its last line."""
    reader = csv.reader(lines, delimiter=delimiter)
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            yield line, row
    except csv.Error:
        raise long_cell(f"line {line + 1:,}", limits) from None


def _find_separator(head: list[bytes]) -> str:
    """The one that splits most lines into the same number of cells."""
    lines = [_decoded(line) for line in head if line.strip()]
    lines = [line for line in lines if not line.startswith("# ")] or lines
    if all(re.fullmatch(r"-?[\d.]+(,\d+)?\s*", line) for line in lines[1:]) and "," not in "".join(lines[:1]):
        return ";" if any("," in line for line in lines) else ","  # One column, perhaps with decimal commas.
    best, most = ",", 0
    for separator in SEPARATORS:
        if not any(separator in line for line in lines) or (separator == " " and most > len(lines) / 2):
            continue
        try:
            spaced = (line.strip() for line in lines) if separator == " " else lines
            rows = list(csv.reader(spaced, delimiter=separator, skipinitialspace=True))
        except csv.Error:
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        width, agreeing = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        # Rows that end early still speak for the separator of the header.
        count = max(agreeing, sum(n for other, n in widths.items() if other <= len(rows[0])))
        if separator == " ":
            full = [row for row in rows if len(row) == width]
            figures = any(all(map(FIGURE.fullmatch, column[1:])) for column in zip(*full, strict=True))
            dated = width == 2 and len(rows[0]) != 2
            split = figures and not dated and agreeing >= max(0.9 * len(rows) - 1, 2)
            count = agreeing if split and not _are_values(lines[1:]) else 0
        if count > most and (len(rows[0]) > 1 or count > len(rows) / 3):
            best, most = separator, count
    return best


def _are_values(lines: list[str]) -> bool:
    """Whether each line is one value, though it has spaces: `13 Feb 2023`, or `70 kg`."""
    units = {
        found and found[1] for found in (re.fullmatch(r"[-+]?[\d.,]+ (\D+)", line.strip()) for line in lines)
    }
    return (len(units) == 1 and None not in units) or looks_dated(
        Entries("", pa.chunked_array([from_texts(lines)]))
    )


def _without_padding(data: bytes, separator: str) -> tuple[bytes, str]:
    """The text with no spaces between cells, which would hide their quotes, and its delimiter then."""
    if separator == " ":
        data = re.sub(rb"(?m)^[ \t]+|(?<![ \t])[ \t]++(?=\r|$)", b"", data)
        return re.sub(rb"(%s)|[ \t]+" % QUOTED, lambda found: found[1] or b"\t", data), "\t"
    mark = separator.encode()
    head = re.sub(QUOTED, b'""', data[: 2**16])
    if mark + b' "' in head or head.count(mark + b" ") > head.count(mark) / 2:
        cell = rb"(?:^|(?<=[\r\n%s])) *+(%s|)" % (re.escape(mark), QUOTED)
        data = re.sub(cell, rb"\1", data) if b'"' in data else data.replace(mark + b" ", mark)
    return data, separator


def _aligned(names: list[str], rows: list[list[str]]) -> list[str]:
    """The header with one cell above each column, and its escaped names restored."""
    header: list[str] = restored(from_texts(names)).to_pylist()
    rows = [row for row in rows[: HEAD // 2] if row]
    widths = {len(row) for row in rows}
    counting = all(row[0] == str(number) for number, row in enumerate(rows, 1))
    if counting and widths == {len(header) + 1} and any(row[-1] for row in rows):
        return ["", *header]  # R writes a number before each row, and no name above it.
    if header[0] == "#" and widths == {len(header) - 1}:
        return header[1:]  # NumPy writes the names as a comment.
    return header


def _na_by_quotes(data: bytes, head: bytes, delimiter: str) -> tuple[bool | None, bool]:
    """Whether the text NA is a blank in a file that quotes all other text, and whether bare NA differs."""
    mark = re.escape(delimiter.encode())
    bare = re.split(rb"[\r\n%s]" % mark, re.sub(QUOTED, b"", head))
    if b'"' not in head or any(
        cell[:1].isalpha() for cell in set(bare) - {b"NA", b"NaN", b"Inf", b"TRUE", b"FALSE"}
    ):
        return None, False
    if b'"NA"' not in data:
        return True, False
    both = re.search(rb"NA(?<=[\r\n%s]NA)(?![^\r\n%s])" % (mark, mark), data)
    return (False, True) if both else (None, False)
