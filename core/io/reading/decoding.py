"""Bytes to UTF-8 text."""

import codecs
import io
import re
from dataclasses import dataclass, replace
from itertools import filterfalse, islice

from webbamt.core.base.errors import InputError
from webbamt.core.base.wording import shown
from webbamt.core.io.reading.profile import EncodingChoice
from webbamt.core.io.reading.raw import Raw

WESTERN = "cp1252"
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
CODE_PAGES = {
    WESTERN: "Western European",
    "cp1250": "Central European",
    "cp1257": "Baltic",
    "cp1254": "Turkish",
    "cp1253": "Greek",
    "cp1251": "Cyrillic",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5hkscs": "Traditional Chinese",
    "cp949": "Korean",
}
"""What spreadsheets save in. With more to choose from, the detector mistakes these for them."""
DETECTED = [*UNICODE, *(name for name in CODE_PAGES if name != "cp1257")]  # It takes Nordic for Baltic.
# Western files are the commonest, and often have only an accent or two. Against the Western reading, another
# is in question with CHALLENGE times its confidence, and settled with twice its confidence and LEAD more.
CHALLENGE, LEAD = 1.5, 0.02
SAMPLE_LINES, MOST_CHOICES = 20_000, 5
WORD = re.compile(rb"[@-~\x80-\xff]+")  # The second byte of a character may be any from @ on.
SIGN = re.compile(rb"[\x80-\xbf\xd7\xf7]|\xb0[CF]|\xb5[a-zA-Z]")  # £, °C and µg tell of no language.
DOCUMENT = re.compile(rb"\s*(<\?xml|<!doctype|<html|<table|%PDF)", re.I)


@dataclass(frozen=True)
class Encoding:
    name: str
    choices: tuple[EncodingChoice, ...] = ()
    """The readings of a file in a code page, the likeliest first."""
    in_doubt: bool = False

    def noted(self, raw: Raw) -> Raw:
        """The table with this encoding among its settings, and with what the user must know of it."""
        chosen, settings = raw.settings.encoding, raw.settings.model_copy(update={"encoding": self.name})
        raw = replace(raw, settings=settings, encodings=self.choices)
        if self.in_doubt:
            ways = " or ".join(f"`{way.encoding}` for {shown(way.example)}" for way in self.choices)
            doubt = f"The file does not settle how its letters are read. Set `encoding` to {ways}."
            return replace(raw, doubt=doubt)
        if chosen or self.name == "utf-8":
            return raw
        example = f", as in {shown(self.choices[0].example)}" if self.choices else ""
        note = f"Read the text as {self.name}{example}. If letters look wrong, set `encoding`."
        return replace(raw, notes=[note, *raw.notes])


def as_utf8(data: bytes, chosen: str | None) -> tuple[bytes, Encoding]:
    """The text as UTF-8 with no byte-order mark, and the encoding that it had."""
    encoding = Encoding(chosen) if chosen else detect(data)
    try:
        if not (encoding.name == "utf-8" and data.isascii()):
            data = data.decode(encoding.name).encode()
    except LookupError:
        raise InputError(f"There is no text encoding named {chosen!r}. Try utf-8 or cp1252.") from None
    except ValueError as error:
        _refuse_documents(data)
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"Line {line:,} is not valid {encoding.name}. "
            "The file is cut off, or it needs another `encoding`."
        ) from None
    data = data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    _refuse_documents(data)
    return data, encoding


def detect(data: bytes) -> Encoding:
    """Most of a table is ASCII or repetition, which tells nothing, so the detector gets the other words."""
    wide = 0 in data[:4096]  # UTF-16
    if data.isascii() and not wide:
        return Encoding("utf-8")
    import chardet

    lines = islice(filterfalse(bytes.isascii, io.BytesIO(data)), SAMPLE_LINES)
    words = list(filterfalse(bytes.isascii, dict.fromkeys(WORD.findall(b"".join(lines), 0, 2**20))))
    evidence = b"\n%s\n" % b"\n".join(filterfalse(SIGN.fullmatch, words))
    sample = data if wide else evidence
    ranking = chardet.detect_all(
        sample, ignore_threshold=True, include_encodings=DETECTED, compat_names=False
    )
    if ranking[0]["encoding"] in UNICODE and not sample.isspace():
        return Encoding(str(ranking[0]["encoding"]))
    return _reading(words, evidence, {str(match["encoding"]): match["confidence"] for match in ranking})


def _reading(words: list[bytes], evidence: bytes, confidences: dict[str, float]) -> Encoding:
    """The code page to show, the others to offer, and whether the user has to choose."""
    telling = len(evidence.strip()) > 1
    confidences = {name: value for name, value in confidences.items() if name in CODE_PAGES and telling}
    likely = [name for name, value in confidences.items() if 4 * value >= max(confidences.values())]
    readings = _readings(words, [*likely, *CODE_PAGES])
    if not readings:
        return Encoding("utf-8")
    best = next(iter(readings))
    top = confidences.get(best, 0)
    western = max((value for name, value in confidences.items() if _agree(evidence, name)), default=0)
    settled = top >= 2 * western + LEAD
    name = best if settled or WESTERN not in readings else WESTERN
    in_doubt = not settled and top > CHALLENGE * western
    return Encoding(name, _choices({name: readings[name]} | readings), in_doubt)


def _agree(text: bytes, name: str) -> bool:
    return text.decode(name, "replace") == text.decode(WESTERN, "replace")


def _readings(words: list[bytes], names: list[str]) -> dict[str, list[str]]:
    """The words in each of the code pages that can read them."""
    readings = {}
    for name in dict.fromkeys(names):
        try:
            readings[name] = b"\n".join(words).decode(name).split("\n")
        except UnicodeError:
            continue
    return readings


def _choices(readings: dict[str, list[str]]) -> tuple[EncodingChoice, ...]:
    """The first readings that differ, each with as few words as tell them all apart."""
    distinct: dict[str, list[str]] = {}
    for name, words in readings.items():
        if len(distinct) < MOST_CHOICES and words not in distinct.values():
            distinct[name] = words
    examples = [""] * len(distinct)
    for spellings in sorted(zip(*distinct.values(), strict=True), key=lambda word: -len(set(word))):
        longer = [f"{example} {word}".lstrip(" ") for example, word in zip(examples, spellings, strict=True)]
        if not examples[0] or len(set(longer)) > len(set(examples)):
            examples = longer
    return tuple(
        EncodingChoice(encoding=name, label=CODE_PAGES[name], example=example[:80])
        for name, example in zip(distinct, examples, strict=True)
    )


def _refuse_documents(data: bytes) -> None:
    start = data[:4096]
    if len(re.findall(rb"[\0-\x08\x0e-\x19]", start)) > max(4, len(start) // 50) or DOCUMENT.match(start):
        raise InputError(
            "The file is not a table: it holds binary data, another kind of document, or text in a rare "
            "`encoding`. Save it as CSV, TSV, xlsx or Parquet."
        )
