"""Keys of people and records. A short list of codes is a variable, unless they are people's."""

import re
from collections import Counter

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.io.reading.identifiers.candidate import FEW, Candidate
from webbamt.core.io.reading.identifiers.vocabulary import senses, words_of
from webbamt.core.io.reading.labels import POOL_ABOVE
from webbamt.core.io.reading.names import is_id, name_key

_BYTE = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_TOKEN = re.compile(
    r"\{?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\}?"  # UUIDs
    r"|(?![a-f]{0,2}\d+$)[0-9a-f]{16,}"  # hashes, which German IBANs resemble
    rf"|(?:{_BYTE}\.){{3}}{_BYTE}|[0-9a-f]{{2}}(?:[:-][0-9a-f]{{2}}){{5}}",  # network addresses
    re.I,
)
_COUNTED = re.compile(r"(\D{1,20})(\d+)")
_OPAQUE = re.compile(r"(?!\d\d[a-zA-Z]{3}\d{4}$)(?=(?:\D*\d){2})(?=.*[a-zA-Z])[\w-]{9,}")  # not 01JAN2020
_HEAD_COUNTS = {"staff", "mitarbeiter", "schüler", "schueler", "lehrer"}  # These are their own plurals.
_YEAR = re.compile(r"\d?(19|20)\d\d")


def is_key(column: Candidate) -> bool:
    said = set(column.senses)
    personal = bool(said & {"person", "case"}) and said <= {"person", "case", "key", "serial"}
    if is_id(column.entries.name):
        # Alone, `key` is also that of a song, and `pid` the party that a voter identifies with.
        alone = said == {"key"} and words_of(column.entries.name) not in (["key"], ["pid"])
        if column.size > (1 if personal or alone else POOL_ABOVE) or column.size == column.rows > 1:
            return True
    if column.ordinary:
        return False
    if column.numbers is not None:
        return _are_serial(column, column.numbers, personal)
    if not any(character.isdigit() for text in column.texts[:5] for character in text):
        return False
    if personal and column.size > FEW and column.share(re.compile(r"\S*\d\S*").fullmatch) > 0.9:
        return True
    if _are_counted(column) or (column.size > 2 and column.share(re.compile(r"\d{20,}").fullmatch) > 0.9):
        return True
    alike = len(set(map(len, column.texts))) == 1
    return alike and column.size > POOL_ABOVE and column.share(_OPAQUE.fullmatch) > 0.8


def are_tokens(column: Candidate) -> bool:
    """Whether the texts are of a form that only keys have. A short list of things may have such keys too."""
    return (column.size > POOL_ABOVE or not column.ordinary) and column.share(_TOKEN.fullmatch) > 0.9


def _are_serial(column: Candidate, numbers: Floats, personal: bool) -> bool:
    """Whether whole numbers were given out in turn. A count, as of visits to a `doctor`, heaps up instead."""
    if column.tapers or (name_key(column.entries.name) in _HEAD_COUNTS and numbers.min() < 1000):
        return False
    low, high = numbers.min(), numbers.max()
    width, count = Counter(map(len, column.texts)).most_common(1)[0]
    alike = count >= 0.8 * len(column.texts) and column.share(lambda text: text.endswith("0")) < 0.5
    if personal and "serial" in column.senses and alike and width >= 3:
        return column.size > 1
    if personal and column.size > FEW:
        heaped = np.unique(numbers[: column.rows], return_counts=True)[1].max() > column.rows / 5
        return bool((alike and width >= 3) or (0 <= low <= 1 and 2 * column.size > high and not heaped))
    if column.size <= POOL_ABOVE:
        return False
    named = column.senses[-1] == "serial" and alike and width >= 4
    return bool(named or (low >= 100_000 and high - low + 1 == column.size))


def _are_counted(column: Candidate) -> bool:
    """Whether the texts are one prefix and a counter with room for many, as P-00123 is and Q3 or A11 not."""
    codes = [match for text in column.texts if (match := _COUNTED.fullmatch(text))]
    if len(codes) <= 0.9 * len(column.texts) or len({code[1] for code in codes}) > 1:
        return False
    if "thing" in (prefix := senses(codes[0][1])):
        return False
    if "person" in prefix:
        return column.size > 1
    width = min(len(code[2]) for code in codes)
    padded = any(code[2].startswith("0") for code in codes)
    fewest = (
        2 if width >= 5 and padded else FEW if width >= 4 else POOL_ABOVE if width == 3 and padded else np.inf
    )
    return column.size > fewest and not all(_YEAR.fullmatch(code[2]) for code in codes)
