"""A column of real identifiers, as its made-up values are checked against it."""

from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from webbamt.core.data.schema import Identifier
from webbamt.core.io.reading.entries import PADDING, Entries
from webbamt.core.io.reading.markers import is_marker


@dataclass(eq=False)
class RealColumn:
    entries: Entries
    kind: Identifier

    @cached_property
    def texts(self) -> pa.ChunkedArray:
        """Every filled cell."""
        return _as_texts(self.entries.array.drop_null())

    @cached_property
    def examples(self) -> list[str]:
        """Different values from all over the column, which show its format."""
        texts = _as_texts(self.entries.spread(200, 5)).to_pylist()
        return [text for text in dict.fromkeys(texts) if text and not is_marker(text)]


def _as_texts(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_floating(cells.type):  # Arrow would write long numbers with exponents.
        cells = cells.filter(pc.is_finite(cells)).cast(pa.int64(), safe=False)
    return pc.utf8_trim(cells.cast(pa.string()), PADDING)
