"""Phone, card, account and national numbers, whether they are written as text or as numbers."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.data.schema import Identifier
from webbamt.core.io.reading.identifiers.candidate import FEW, Candidate

NUMBERED: tuple[Identifier, ...] = ("national_number", "phone", "card", "account")
# The modules of python-stdnum for people's numbers that have a check digit or a strict form.
NATIONAL_NUMBERS = """at.vnr be.nn bg.egn br.cpf ca.sin ch.ssn cl.rut cn.ric cz.rc de.idnr ee.ik es.dni es.nie
    fi.hetu fr.nir gb.nhs gr.amka hr.oib ie.pps il.idnr in_.aadhaar in_.pan it.codicefiscale jp.in_ kr.rrn
    mx.curp nl.bsn no.fodselsnummer pl.pesel ro.cnp ru.inn se.personnummer si.emso th.pin tr.tckimlik
    za.idnr"""
# Those of the United States, Denmark and the United Kingdom have no check digit.
_NATIONAL_FORM = re.compile(r"[\dX*]{3}-[\dX*]{2}-\d{4}|[0-3]\d[01]\d{3}-\d{4}|[A-Z]{2} ?(\d\d ?){3}[A-Z]")
_IBAN = re.compile(r"[A-Z]{2}\d\d(?: ?[A-Z\d]){11,30}")
CHECKED = 24
"""So many texts are enough, for one in ten passes a check digit by chance."""

# Seven digits, of which some may be masked, or nine letters and digits.
_LONG = re.compile(r"(?!-|.*[a-z]{4})(?=.*\d)(?:[^\d*•Xx]*[\d*•Xx]){7}.*|(?=(?:\D*\d){4})[A-Z\d ]{9,}")
_GROUPED = re.compile(r"(\+?\(?\+?[\d*•Xx][\d*•Xx ()./\-–]*?)(?: ?(?:x|ext\.? ?)\d{1,5})?")
_OTHERWISE_GROUPED = re.compile(
    r"(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?(?: .*)?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d(?: .*)?"  # dates
    r"|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d|\(?[\d. ]*0[01] ?[-–] ?[\d. ]*(?:00|99)\)?"  # ranges
    r"|\d{5}-\d{3,4}|[-+]?\d+\.\d+(?: -?\d+\.\d+)?|\d+\.\d\.[\d.]+"  # postcodes, coordinates and versions
    r"|\d{1,5}(?: ?[xX] ?\d{1,5})+"  # sizes
)
_STAMP = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d([0-5]\d){0,2}")
UNIX_TIMES = (1e9, 2e9)  # 2001 to 2033. North American phone numbers start there.


def number_kind(column: Candidate) -> Identifier | None:
    """By the column's name, by check digits, or by the form of its values. `key` if the kind is open."""
    long = [text for text in column.texts if 7 <= len(text) <= 42 and _LONG.fullmatch(text)]
    if 2 * len(long) <= len(column.texts):
        return None
    # Amounts often end in zeros, but so does a card number that a spreadsheet has cut to 4.11111E+15.
    cut = any("E+" in text for text in column.entries.sample)
    if column.numbers is not None and not cut and column.share(lambda text: text.endswith("00")) > 0.5:
        return None
    named = next((kind for kind in NUMBERED if kind in column.senses), None)
    amount = "quantity" in column.senses and (column.ordinary or column.numbers is not None)
    # Beside another word, as in `mobile subscriptions`, the name may be that of a count.
    uneven = 3 * max(Counter(map(len, column.texts)).values()) < 2 * len(column.texts)
    if named and not amount and not (uneven and column.numbers is not None and None in column.senses):
        return named
    # No name outweighs many check digits: `payment` may hold card numbers.
    usual = amount or column.ordinary
    if (not usual or len(long) > FEW) and (checked := _checked_kind(long[:CHECKED])):
        return checked
    if usual and not named:
        return None
    if column.numbers is not None:
        width = _fixed_width(column, column.numbers)
    else:
        widths = [width for text in long if (width := _grouped_width(text))]
        width = int(np.median(widths)) if 2 * len(widths) > len(column.texts) else 0
    if not width:
        return None
    if named or {"key", "serial"} & set(column.senses):
        return named or "key"
    spaced = column.numbers is None and column.share(str.isdigit) < 0.5
    return "card" if width in (15, 16) else "phone" if 10 <= width <= 12 or (spaced and width < 15) else "key"


def _checked_kind(texts: Sequence[str]) -> Identifier | None:
    """The kind of number whose form or check digits nearly all of the different texts have."""
    if _nearly_all(_NATIONAL_FORM.fullmatch, texts):
        return "national_number"
    if _nearly_all(_IBAN.fullmatch, texts):
        return "account"
    width = max(map(len, texts))
    padded = [text.zfill(width) if text.isdigit() else text for text in texts]  # A spreadsheet drops zeros.
    for kind, valid in _checks() if len(texts) >= 5 or width >= 15 else ():
        if _nearly_all(valid, texts) or (padded != texts and _nearly_all(valid, padded)):
            return kind
    return None


def _nearly_all(valid: Callable[[str], object], texts: Sequence[str]) -> bool:
    allowed = len(texts) // 5
    for text in texts:
        allowed -= not valid(text)
        if allowed < 0:
            return False
    return True


@cache
def _checks() -> list[tuple[Identifier, Callable[[str], bool]]]:
    from stdnum import luhn

    def is_card(text: str) -> bool:
        number = re.sub(r"[ -]", "", text)
        return 12 <= len(number) <= 19 and luhn.is_valid(number)

    national = [import_module(f"stdnum.{name}").is_valid for name in NATIONAL_NUMBERS.split()]
    return [*(("national_number", valid) for valid in national), ("card", is_card)]


def _grouped_width(text: str) -> int:
    """The number of digits, if they are grouped as in a phone or card number, or too many for a postcode."""
    if not (match := _GROUPED.fullmatch(text)) or _OTHERWISE_GROUPED.fullmatch(text):
        return 0
    width = len(re.findall(r"[\d*•Xx]", match[1]))
    return width if (9 if text.isdigit() else 8) <= width <= 19 else 0


def _fixed_width(column: Candidate, numbers: Floats) -> int:
    """The usual number of digits, or 0 for quantities: these differ in it, taper, are times or run on."""
    widths = Counter(map(len, column.texts))
    width = widths.most_common(1)[0][0]
    if width < 9 or numbers.min() < 0:
        return 0
    if any(text.startswith("+") for text in column.entries.sample):
        return width
    # A person's number recurs with the person, and a measurement of so many digits seldom does.
    recurring = 2 * column.size <= column.rows
    # Quantities spill into the next width. Country codes, and other makes of card, lie further off.
    spilled = sum(count for other, count in widths.items() if other < 9 or abs(other - width) == 1)
    if len({text[0] for text in column.texts}) == 1:  # No quantity keeps its first digit as it spills.
        spilled = 0
    if column.size < 3 or spilled > (0.2 if recurring else 0.05) * len(column.texts) or column.tapers:
        return 0
    seconds = numbers[:10_000] / 1000 ** max((width - 10) // 3, 0)
    timely = UNIX_TIMES[0] <= seconds.min() and seconds.max() <= UNIX_TIMES[1]
    # By rank, for all steps within one area code are short.
    ranks = np.unique(seconds, return_inverse=True)[1]
    steps = np.abs(np.diff(ranks))
    gradual = steps.any() and np.median(steps[steps > 0]) < 0.15 * ranks.max()
    # Unix seconds are as long as phone numbers, but milliseconds are not.
    measured = (timely and (gradual or width in (13, 16, 19))) if recurring else (timely or gradual)
    return 0 if measured or column.share(_STAMP.fullmatch) == 1 else width
