"""Recipes for keys and numbers: a count that starts past the real ones, or stems that none begins with."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import count, takewhile
from random import Random
from string import ascii_lowercase, ascii_uppercase, digits
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from webbamt.core.base.arrow import from_texts
from webbamt.core.data.fakes import MAX_DIGITS, MAX_LENGTH, Code, Serial
from webbamt.core.data.schema import Identifier
from webbamt.core.io.fakes.real import RealColumn

STEMS = 64
CHOICE = 10
"""There are at least so many times as many possible stems, so a gap among those kept is mostly chance."""
SHARED = 3
"""A format is kept only if so many different values have it."""
MAX_PREFIX = 20

_HEX = digits + "abcdef"
_CLASSES = (digits, ascii_uppercase, ascii_lowercase, digits + ascii_uppercase, digits + ascii_lowercase)
# In a mask, # is a digit, x is a hexadecimal one, and brackets list the characters of one place.
_RESERVED: dict[Identifier, str] = {
    "phone": "[2345679]##-555-01##",  # North America keeps these for fiction.
    "national_number": "9##-[01234]#-####",  # Neither a Social Security nor a taxpayer number
    "card": "9000 #### #### ####",  # After a 9 comes a country's code, and none has 000.
}
_STANDARD = {
    r"[A-Z]{2}\d\d(?: ?[A-Z\d]){11,30}": "ZZ00################",  # No IBAN has this country or check.
    r"(?:\d{1,3}\.){3}\d{1,3}": "24#.1##.1##.1##",  # IP addresses from 240 on are reserved.
    r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}": "xxxxxxxx-xxxx-4xxx-[89ab]xxx-xxxxxxxxxxxx",
}
_COUNT = rf"([0-9]{{1,{MAX_DIGITS}}})(?:\.0+)?"


class _Counts(NamedTuple):
    """A column whose values are mostly one prefix and a number. The width is 0 if no zeros fill it."""

    prefix: str
    width: int
    low: float
    high: float

    @property
    def plain(self) -> bool:
        return not self.prefix and not self.width


class Codes:
    """The real columns of one kind. A made-up value is checked against all, as they may name each other."""

    def __init__(self, columns: Sequence[RealColumn]) -> None:
        self._columns, self._kind = columns, columns[0].kind

    def recipe(self, column: RealColumn, secret: Random) -> tuple[Serial | Code, bool]:
        """And whether its values are written as numbers."""
        if mask := _RESERVED.get(self._kind):
            number = _mostly(r"[1-9][0-9]*(?:\.0+)?", column.examples)
            return self._code(_places(re.sub("[ -]", "", mask) if number else mask), secret), number
        if mask := next((mask for form, mask in _STANDARD.items() if _mostly(form, column.examples)), None):
            return self._code(_places(mask), secret), False
        if own := self._counts[column]:
            return self._serial(own), own.plain
        return self._code(_shape(column.examples), secret), False

    @cached_property
    def _counts(self) -> dict[RealColumn, _Counts | None]:
        return {column: _counts(column) for column in self._columns}

    def _serial(self, own: _Counts) -> Serial:
        """It starts at a round number, which does not tell the highest key."""
        high = own.high
        for other in sorted(filter(None, self._counts.values()), key=lambda counts: counts.low):
            if other.prefix == own.prefix and (own.prefix or other.low <= high):
                high = max(high, other.high)
        unit = 10 ** (len(str(int(high))) - 1)
        start = min((int(high) // unit + 1) * unit, 10**MAX_DIGITS)
        return Serial(prefix=own.prefix, start=start, width=own.width)

    @cached_property
    def _real(self) -> pa.ChunkedArray:
        chunks = [_bare(chunk) for column in self._columns for chunk in column.texts.chunks]
        texts = pa.chunked_array(chunks, pa.string())
        # North America's country code is 1 or 001, and no area code begins with either digit.
        return pc.ascii_ltrim(texts, "01") if self._kind == "phone" else texts

    def _code(self, places: list[str], secret: Random) -> Code:
        """The shortest stems of which enough are free. If the format has none, it gains digits."""
        for cut in count(1):
            head = [*places, *[digits] * cut][:cut]
            tail = places[cut:]
            if math.prod(map(len, head)) < CHOICE * STEMS or (tail and len(tail[0]) == 1):
                continue
            drawn = ("".join(map(secret.choice, head)) for _ in range(4 * STEMS))
            stems = list(dict.fromkeys(drawn))
            bare = _bare(from_texts(stems))
            starts = pc.utf8_slice_codeunits(self._real, 0, len(bare[0].as_py()))
            taken = pc.is_in(bare, value_set=pc.unique(starts.filter(pc.is_in(starts, value_set=bare))))
            free = [stem for stem, real in zip(stems, taken.to_pylist(), strict=True) if not real]
            if len(free) >= 2 * STEMS:
                break
        return Code(stems=tuple(sorted(free[:STEMS])), tail=tuple(tail))


def _mostly(pattern: str, texts: list[str]) -> bool:
    return 2 * sum(re.fullmatch(pattern, text) is not None for text in texts) > len(texts)


def _places(mask: str) -> list[str]:
    marks = re.findall(r"\[\w+\]|.", mask)
    return [{"#": digits, "x": _HEX}.get(mark, mark.strip("[]")) for mark in marks]


def _counts(column: RealColumn) -> _Counts | None:
    found = [
        match for text in column.examples if (match := re.fullmatch(rf"(\D{{0,{MAX_PREFIX}}}){_COUNT}", text))
    ]
    prefix, size = max(
        Counter(match[1] for match in found).items(), key=lambda pair: pair[1], default=("", 0)
    )
    if 2 * size <= len(column.examples) or (prefix and size < SHARED):
        return None
    padded = [len(match[2]) for match in found if match[1] == prefix and re.match("0.", match[2])]
    pattern = "^" + "".join(rf"\x{{{ord(letter):x}}}" for letter in prefix) + _COUNT + "$"
    texts = column.texts.filter(pc.match_substring_regex(column.texts, pattern, ignore_case=True))
    ends = pc.min_max(pc.utf8_slice_codeunits(texts, len(prefix)).cast(pa.float64())).as_py()
    return _Counts(prefix, max(padded, default=0), ends["min"], ends["max"])


def _shape(examples: list[str]) -> list[str]:
    """The alphabet of each place in values of the usual length. A shared prefix and marks are kept."""
    length = max(Counter(map(len, examples)).items(), key=lambda pair: pair[1], default=(0, 0))[0]
    alike = [text[: MAX_LENGTH // 2] for text in examples if len(text) == length]
    if len(alike) < SHARED:
        return [_HEX] * 12
    places = [set(letters) for letters in zip(*alike, strict=True)]
    prefix = [*takewhile(lambda seen: len(seen) == 1 and not min(seen).isdigit(), places[:MAX_PREFIX])]
    used = set(filter(str.isalnum, set[str]().union(*places[len(prefix) :])))
    classes = [alphabet for alphabet in (digits, _HEX, _HEX.upper()) if used <= set(alphabet)] or _CLASSES

    def alphabet(seen: set[str]) -> str:
        if len(seen) == 1 and re.fullmatch(r"(?!\w)[ -~]|_", mark := min(seen)):
            return mark
        return next((alphabet for alphabet in classes if seen <= set(alphabet)), classes[-1])

    return [*map(min, prefix), *map(alphabet, places[len(prefix) :])]


def _bare(texts: pa.Array) -> pa.Array:
    """Only the ASCII letters, in lower case, and digits. A regular expression takes five times as long."""
    if not len(texts):
        return texts
    texts = pc.ascii_lower(texts)
    offsets = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1, 4 * texts.offset)
    data = np.frombuffer(texts.buffers()[2], np.uint8, offsets[-1])
    dropped = (data - ord("0") >= 10) & (data - ord("a") >= 26)  # Lower bytes wrap round.
    offsets = (offsets - np.flatnonzero(dropped).searchsorted(offsets)).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data[~dropped])]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)
