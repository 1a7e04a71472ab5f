"""The rows of a text table. Arrow parses them; only an irregular file is also walked line by line."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.csv as arrow_csv

from webbamt.core.base.arrow import from_texts
from webbamt.core.base.errors import InputError
from webbamt.core.base.wording import counted, shown
from webbamt.core.io.reading.layout import HEAD, extent
from webbamt.core.io.reading.options import Limits
from webbamt.core.io.reading.raw import check_bytes, check_shape, long_cell
from webbamt.core.io.reading.trimming import REMARK, TOTAL


@dataclass
class Body:
    data: bytes
    above: list[bytes]
    """The lines of `data` that come before the rows."""
    delimiter: str
    width: int
    limits: Limits
    bare_na: bool
    """Whether NA is a blank only when it has no quotes."""
    keep_empty: bool

    def read(self) -> tuple[pa.Table, int]:
        """The cells as text, and the number of rows that end early."""
        if len(self._buffer) > self.limits.max_rows * self.width:
            # A quoted cell may span lines, so with quotes only a gross excess is certain before parsing.
            check_shape(self._lines // 4 if self._quotes else self._lines - HEAD, 1, self.limits)
        try:
            table = self._parse(self.width, padded=False)
        except pa.ArrowInvalid:
            widest, short = self._survey()
            check_bytes(self._lines * widest, self.limits)
            try:
                return self._parse(widest, padded=True), short
            except pa.ArrowInvalid as error:
                raise InputError(f"The file cannot be read as a table: {str(error)[:200]}") from None
        # Arrow lets a stray quote swallow the lines after it, and the file end within quotes.
        last_line = self.data[self.data.rfind(b"\n", 0, -1) + 1 :] if self._quotes else b""
        if self._quotes and (table.num_rows < self._lines or last_line.count(b'"') % 2):
            self._survey()
        return table, 0

    @cached_property
    def _buffer(self) -> pa.Buffer:
        return pa.py_buffer(self.data)[sum(map(len, self.above)) :]

    @cached_property
    def _quotes(self) -> bool:
        return self.data.find(b'"', sum(map(len, self.above))) >= 0

    @cached_property
    def _lines(self) -> int:
        ends = self.data.count(b"\n") or self.data.count(b"\r")
        return ends + (not self.data.endswith((b"\n", b"\r"))) - len(self.above)

    def _parse(self, width: int, padded: bool) -> pa.Table:
        names = [str(position) for position in range(width)]
        if not len(self._buffer):
            return pa.table(dict.fromkeys(names, from_texts([])))
        # A block must hold the longest row, and enough rows to be worth the cost of each column's piece.
        block_size = 2**26 if padded else max(2**20, 2**14 * width)
        return arrow_csv.read_csv(
            pa.BufferReader(self._buffer),
            arrow_csv.ReadOptions(column_names=names, block_size=block_size),
            arrow_csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=self._quotes,
                pad_short_rows=padded,
                ignore_empty_lines=not self.keep_empty,
            ),
            arrow_csv.ConvertOptions(
                default_column_type=pa.string(),
                check_utf8=False,
                strings_can_be_null=True,
                null_values=["", "NA"] if self.bare_na else [""],
                quoted_strings_can_be_null=not self.bare_na,
            ),
        )

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with the number of its first line."""
        lines = io.TextIOWrapper(pa.BufferReader(self._buffer), "utf-8", newline="")
        latest = ""
        reader = csv.reader(((latest := line) for line in lines), delimiter=self.delimiter, strict=True)
        while True:
            done = reader.line_num
            line = len(self.above) + done + 1
            try:
                yield line, next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                if "field limit" in str(error):
                    raise long_cell(f"line {line:,}", self.limits) from None

                if reader.line_num > done + 1 or "end of data" in str(error):
                    raise InputError(
                        f"A quote opens in line {line:,} and is not closed. "
                        "The file is cut off, or the quote is stray."
                    ) from None
                # Text after a closing quote, within one line, harms no other row.
                yield line, next(csv.reader([latest], delimiter=self.delimiter))

    def _survey(self) -> tuple[int, int]:
        """Refuse the file at the line at fault, or give its greatest width and count its short rows."""
        widest, short = self.width, 0
        first_short = footnote = None
        for line, row in self._rows():
            if len(row) != self.width:
                filled, widest = extent(row), max(widest, len(row))
                if filled > self.width:
                    raise InputError(
                        f"{self._misfit(line, row)} Put quotes around any cell that holds "
                        f"{shown(self.delimiter)}, or set `separator` or `header_row`."
                    )
                if len(row) > self.width or not filled:
                    continue
                if (filled == 1 and REMARK.fullmatch(row[0])) or TOTAL.fullmatch(row[0]):
                    footnote = footnote or (line, row)
                    continue
                short, first_short = short + 1, first_short or (line, row)
            if footnote and any(row):
                raise self._short_row(*footnote)
        # Many short rows are a way of saving blanks. A single one has lost a cell, and who knows which.
        if first_short and short == 1:
            raise self._short_row(*first_short)
        return widest, short

    def _short_row(self, line: int, row: list[str]) -> InputError:
        return InputError(
            f"{self._misfit(line, row)} The file is cut off there, or a separator is missing. "
            "Complete or remove the line."
        )

    def _misfit(self, line: int, row: list[str]) -> str:
        cells, columns = counted(len(row), "cell"), counted(self.width, "column")
        return f"Line {line:,} has {cells}, but the table has {columns}."
