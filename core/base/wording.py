"""Counts and examples as they read in notes and messages, and words as they are looked up."""

import re
import unicodedata
from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def people_count(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"


def shown(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:39] + "…")


def listed(texts: Iterable[str], most: int = 4) -> str:
    items = list(texts)
    return ", ".join(map(shown, items[:most])) + (", …" if len(items) > most else "")


def folded(text: str) -> str:
    """In lower case and without accents, which people often leave out."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i").replace("ø", "o"))
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))
