"""Fitting text into boxes, without knowing the reader's fonts."""

import re
import unicodedata
from functools import lru_cache

_EMS = {
    **dict.fromkeys(" !'(),-./:;I[]fijlrt|J", 0.37),
    **dict.fromkeys("%@MWmw…ЖФШЩЫЮжфшщыю<=>#+", 0.98),
}
"""Narrow and wide letters. All widths are about those of DejaVu Sans, so that narrower fonts fit too."""
_WIDE_SCRIPTS = ("ARMENIAN", "MALAYALAM", "MYANMAR", "SINHALA", "TAMIL")
_BOLD = 1.12
_UNWRITABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_BREAKS_AFTER = " _-/,;"


def width(text: str, size: float, bold: bool = False) -> float:
    """In pixels, erring on the wide side."""
    return sum(map(_ems, text)) * size * (_BOLD if bold else 1)


@lru_cache(4096)
def _ems(letter: str) -> float:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0
    if unicodedata.east_asian_width(letter) in "WF":
        return 1.05
    if unicodedata.name(letter, "").startswith(_WIDE_SCRIPTS):
        return 0.88
    return _EMS.get(letter, 0.74 if letter.isupper() else 0.63)


def one_line(text: str) -> str:
    """Without line breaks, and without the characters that XML cannot hold."""
    return _UNWRITABLE.sub(" ", text).strip()


def wrapped(text: str, room: float, size: float, bold: bool = False, most: int = 1) -> list[str]:
    """At most `most` lines that fit `room`, broken between words if possible. An ellipsis marks a cut."""
    rest = one_line(text)
    lines: list[str] = []
    while (end := _fitting(rest, room, size, bold)) < len(rest):
        if len(lines) == most - 1:
            rest = rest[: _fitting(rest, room - width("…", size, bold), size, bold)].rstrip() + "…"
            break
        words = [at for at in range(end // 3 + 1, end + 1) if _starts_word(rest, at)]
        end = max(words, default=end)
        lines.append(rest[:end].rstrip())
        rest = rest[end:].lstrip()
    return [*lines, rest]


def _fitting(text: str, room: float, size: float, bold: bool) -> int:
    """How many characters fit. A letter is not parted from its marks."""
    used, end = 0.0, 0
    for at, letter in enumerate(text):
        if unicodedata.category(letter)[0] != "M":
            end = at
        used += width(letter, size, bold)
        if used > room + 1e-6:
            return end
    return len(text)


def _starts_word(text: str, at: int) -> bool:
    return text[at] == " " or text[at - 1] in _BREAKS_AFTER or (text[at - 1].islower() and text[at].isupper())
