"""Month and weekday names in the languages of Europe, from the Unicode CLDR tables that Babel carries."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property

import pyarrow as pa
import pyarrow.compute as pc

from webbamt.core.base.arrow import from_texts, text
from webbamt.core.base.wording import folded

MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august", "september", "october"]
MONTHS += ["november", "december"]
MONTH_NAMES = [*MONTHS, *(month[:3] for month in MONTHS), *(month[:4] for month in MONTHS)]
LANGUAGES = "en de de_AT fr es it pt nl pl cs sk hu ro sv da nb fi et lt ru uk bg el tr sl hr sr sr_Latn"
WORD = re.compile(r"[^\W\d_]+(?:-feira)?")
# In lower case, from Latin to Greek. The class of all letters takes milliseconds to compile.
_LETTER = r"[a-z\x{c0}-\x{1fff}]"
_WORD = rf"({_LETTER}+(?:-feira)?)"
_WORDED = (
    rf"(?:^|{_LETTER}\.?,? )"  # after any weekday, a word between the day and the year
    rf"(?:\d\d?\D{{0,6}}{_LETTER}{{3}}\D{{1,16}}\d\d|\d{{4}}\D{{1,8}}{_LETTER}{{3}}\D{{1,12}}\d)"
    rf"|^{_LETTER}{{3,12}}\.? \d\d?, \d{{4}}"  # or a word before both
)
_ENGLISH = re.compile(
    "|".join(
        [
            *MONTH_NAMES,
            "(mon|tue|wed|thu|fri|sat|sun)(|s|rs?|(s|nes|rs|ur)?day)",
            "st|nd|rd|th|[ap]m|t|z|utc|gmt",
        ]
    )
)
# What is left to tidy once the months are English and the other known words are gone.
_TIDYING = (
    (r"^[ .,]+|[ .,]+$| \.| (?:uhr|uur|h)$", ""),
    (r" +", " "),
    (r"^(?:\D+ )?(\d\d?)(?:er|\.?[º°])?(\.? [a-z]{3})", r"\1\2"),  # a weekday such as mar., and 1er
    (r"(\d{4})\.?,? (?:[^\d ]{1,4} ){0,2}(\d\d?:)", r"\1 \2"),  # the word for "at"
    (r"\.([-/])", r"\1"),
)
# Spreadsheets write these, which CLDR has dropped.
_OLD_NAMES = {"de": {"mrz": 3}, "de_AT": {"mrz": 3}}


@dataclass(frozen=True)
class Language:
    months: tuple[tuple[str, ...], ...]
    """Each way to name the twelve months: in full or abbreviated, within a date or alone."""
    weekdays: tuple[tuple[str, ...], ...]
    """Likewise, from Monday."""
    particles: frozenset[str]
    """The other words of a date, such as the Spanish `de`."""
    old_names: dict[str, int]

    @cached_property
    def month_numbers(self) -> dict[str, int]:
        """By folded name. A name may be cut to any length, from three letters, at which it is unique."""
        meanings: dict[str, set[int]] = {}
        names = {_key(name): number for names in self.months for number, name in enumerate(names, 1)}
        for name, number in names.items():
            for length in range(3, len(name)):
                meanings.setdefault(name[:length], set()).add(number)
        cut = {start: min(numbers) for start, numbers in meanings.items() if len(numbers) == 1}
        return cut | self.old_names | names

    @cached_property
    def other_words(self) -> frozenset[str]:
        return self.particles | {_key(name) for names in self.weekdays for name in names}


def _key(name: str) -> str:
    return folded(name).rstrip(".")


@cache
def language(code: str) -> Language:
    from babel import Locale

    locale = Locale.parse(code)
    forms = [(context, width) for width in ("wide", "abbreviated") for context in ("format", "stand-alone")]
    months, weekdays = (
        tuple(tuple(names[context][width][key] for key in keys) for context, width in forms)
        for names, keys in ((locale.months, range(1, 13)), (locale.days, range(7)))
    )
    patterns = " ".join(pattern.pattern for pattern in locale.date_formats.values())
    particles = WORD.findall(" ".join(re.findall("'(.*?)'", patterns)))
    return Language(months, weekdays, frozenset(map(folded, particles)), _OLD_NAMES.get(code, {}))


def languages_of(words: Collection[str]) -> list[Language]:
    """The languages in which most of the words name a month, if any do."""
    keys = set(map(folded, words))
    known = [language(code) for code in LANGUAGES.split()]
    scores = [(len(keys & each.month_numbers.keys()), len(keys & each.other_words)) for each in known]
    best = max(scores)
    return [each for each, score in zip(known, scores, strict=True) if score == best and best[0]]


def in_english(texts: pa.Array) -> pa.Array:
    """Dates in lower case, with their months in English. Other texts, and English ones, stay as they are."""
    worded = pc.match_substring_regex(texts, _WORDED)
    if not pc.any(worded).as_py():
        return texts
    pieces = pc.split_pattern(pc.replace_substring_regex(texts.filter(worded), _WORD, "\0\\1\0"), "\0")
    tokens = pc.dictionary_encode(pieces.values)
    words = tokens.dictionary.filter(pc.match_substring_regex(tokens.dictionary, _LETTER)).to_pylist()
    if all(map(_ENGLISH.fullmatch, words)) or not (english := _translations(words)):
        return texts
    spelled = from_texts([english.get(token, token) for token in tokens.dictionary.to_pylist()])
    dates = pc.binary_join(pa.ListArray.from_arrays(pieces.offsets, spelled.take(tokens.indices)), text(""))
    for pattern, replacement in _TIDYING:
        dates = pc.replace_substring_regex(dates, pattern, replacement)
    return pc.replace_with_mask(texts, worded, dates)


def _translations(words: list[str]) -> dict[str, str]:
    """Nothing if the likeliest languages disagree, as Polish and Croatian do about `listopada`."""
    keys, languages = {word: folded(word) for word in words}, languages_of(words)
    meanings = [
        {word: MONTHS[each.month_numbers[key] - 1] for word, key in keys.items() if key in each.month_numbers}
        for each in languages
    ]
    if not meanings or any(other != meanings[0] for other in meanings):
        return {}
    return {word: "" for word, key in keys.items() if key in languages[0].other_words} | meanings[0]
