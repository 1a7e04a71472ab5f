"""Whether a column holds people's names."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from webbamt.core.base.arrow import from_numpy
from webbamt.core.base.wording import folded
from webbamt.core.data.schema import Identifier
from webbamt.core.io.reading.entries import Entries
from webbamt.core.io.reading.identifiers.candidate import FEW, Candidate
from webbamt.core.io.reading.identifiers.lexicon import known
from webbamt.core.io.reading.identifiers.vocabulary import senses

# The share of a column's texts that must be names: if its own name speaks of people, if it is just `name`,
# if it says nothing, and if it speaks of a thing only in part, as `team lead` does.
PERSONAL_SHARE, NAMED_SHARE, OTHER_SHARE, ORDINARY_SHARE = 0.25, 0.35, 0.45, 0.7
# What a known name counts for when it is the only word, for many places and things have such names too.
ALONE = 0.8
_PARTS: tuple[Identifier, ...] = ("first_name", "last_name")
TITLES = {"mr", "mrs", "ms", "miss", "dr", "prof", "herr", "frau", "mme", "mlle", "sr", "sra", "dott"}
_PARTICLES = {"de", "da", "di", "do", "dos", "das", "del", "della", "du", "la", "le", "van", "von", "der"}
_PARTICLES |= {"den", "ten", "ter", "y", "e", "al", "el", "bin", "ben"}
_SAINTS = {"san", "santa", "santo", "sao", "saint", "sainte", "st"}
_NOT_IN_NAMES = re.compile(r"[\d/&+=<>:;%$#@!?*|\[\]]")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]{2,7}")


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,._()\"]+", text) if word]


def _shaped(text: str) -> bool:
    """Whether the text is a few words, with capitals on all or none of them."""
    words = [word for word in _words(text) if word not in _PARTICLES]
    if not 0 < len(words) <= 6 or _NOT_IN_NAMES.search(text):
        return False
    return text.islower() or not any(word.islower() for word in words)


def name_kind(column: Candidate) -> Identifier | None:
    """By the column's name if that is plain, or else by the share of its different texts that are names."""
    said = set(column.senses)
    parts = [kind for kind in _PARTS if kind in said]
    personal = "person" in said and said.isdisjoint({"thing", "quantity"})
    if column.ordinary:
        if said <= {"thing", "label", "serial", "key"}:
            return None
        share = ORDINARY_SHARE
    elif parts or "name" in said or (personal and "label" in said):
        worded = column.share(lambda text: not _NOT_IN_NAMES.search(text)) > 0.5
        return None if not worded else parts[0] if len(parts) == 1 else "name"
    else:
        share = PERSONAL_SHARE if personal else NAMED_SHARE if said <= {"label", "case"} else OTHER_SHARE
    enough = share * (len(column.texts) + 1)
    shaped = [text for text in column.texts if len(text) <= 80 and _shaped(text)]
    full = [folded(text) for text in shaped if len(_words(text)) > 1 or _UNSPACED.fullmatch(text)]
    # A few single words are more often answers, such as Low and High: most must be names, and need a hint.
    few = len(column.texts) <= FEW
    single = not column.ordinary and (not few or (share < OTHER_SHARE and len(column.texts) > 2))
    words = [folded(text) for text in shaped if single]
    if few and sum(word in known("given") or word in known("family") for word in words) < 0.75 * len(words):
        words = []
    if max(len(full), ALONE * len(words)) <= enough:
        return None
    # Places and things only ever lower a score, so most columns need not load them.
    if max(_scores(full, words, frozenset()).values()) <= enough:
        return None
    scores = _scores(full, words, known("things"))
    kind = max(scores, key=scores.__getitem__)
    return kind if scores[kind] > enough else None


def _scores(full: list[str], words: list[str], things: frozenset[str]) -> dict[Identifier, float]:
    given, family = known("given"), known("family")
    weights = {word: ALONE / (1 + (word in things)) for word in words}
    # Labels are built from a few words, as Sandy Clay and Clay Loam are, or Hall A and Hall B.
    counts = Counter(word for text in full for word in set(_words(text)))
    shared = {word for word, count in counts.items() if count >= max(len(full) / 2, 2)}
    names = [text for text in full if text not in things and not things.issuperset(_words(text))]
    return {
        "name": sum(_likeness(text, shared) for text in names),
        "first_name": sum(weight for word, weight in weights.items() if word in given),
        "last_name": sum(weight for word, weight in weights.items() if word in family),
    }


def _likeness(text: str, shared: set[str]) -> float:
    """1 for a title, a leading given name, or a surname with another name; a half for any known word."""
    given, family = known("given"), known("family")
    if _UNSPACED.fullmatch(joined := text.replace(" ", "")):
        # In East Asia the surname comes first, and many other words begin like one.
        rests = [joined[length:] for length in (1, 2, 3) if joined[:length] in family]
        return max((1 if rest in given else 0.6 for rest in rests if rest), default=0)
    last, comma, first = text.partition(",")
    words = [word.partition("-")[0] for word in _words(f"{first} {last}" if comma else text)]
    if not words or words[0] in _SAINTS or any(senses(word) == ("thing",) for word in words):
        return 0
    own = [word for word in words if word not in _PARTICLES and word not in shared]
    firsts, lasts = [word in given or len(word) == 1 for word in own], [word in family for word in own]
    paired = any(a and b for i, a in enumerate(firsts) for j, b in enumerate(lasts) if i != j)
    if paired or words[0] in TITLES or (words[0] in given and words[0] not in shared):
        return 1
    return 0.5 * any(len(word) > 1 and (word in given or word in family) for word in own)


def name_part(entries: Entries, others: Sequence[tuple[Entries, Identifier]]) -> Identifier | None:
    """Names that no table lists, as shown by the `others` among the columns that are identifiers."""
    column = Candidate.of_texts(entries)
    if column.ordinary or column.size <= FEW:
        return None
    if column.senses == ("label",) and any(kind == "first_name" for _, kind in others):
        return "last_name"  # `Name` beside `Vorname`
    cells = _spread(entries)
    for other, kind in others:
        if kind in ("name", "email"):
            pairs = [pair for pair in zip(cells, _spread(other), strict=True) if all(pair)]
            echoes = {cell for cell, whole in pairs if len(cell) > 2 and cell in whole.partition("@")[0]}
            if len(echoes) > FEW and sum(cell in echoes - TITLES for cell, _ in pairs) > len(pairs) / 2:
                return "name"
    return None


def _spread(entries: Entries) -> list[str]:
    rows = np.arange(0, len(entries.array), len(entries.array) // 200 + 1)
    return [folded(str(text or "")).strip() for text in entries.array.take(from_numpy(rows)).to_pylist()]
