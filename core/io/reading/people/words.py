"""What the names of columns say about whether the rows that share their values are one person's."""

import re

from webbamt.core.io.reading.identifiers.vocabulary import senses, words_of


def _any_of(text: str) -> re.Pattern[str]:
    """A tilde lets more letters follow or come before."""
    return re.compile("|".join(text.replace("~", ".*").split()))


_PERSONAL = _any_of("""~birth~ dob born age sex gender salary income wages? earnings diagnos~ height bmi iq
    marital married ethnic~ race religion educ~ blood hiv smok~ hired? geburt~ alter geschlecht ~gehalt
    einkommen naissance sexe salaire nacimiento edad sexo salario sueldo ingresos nascita eta sesso stipendio
    nascimento idade geboorte~ leeftijd geslacht рожден~ возраст пол зарплата доход диагноз ~出生~ 生年月日
    年龄 年齢 性别 性別""")
_LIFELONG = _any_of("""birthdate birthday birthyear birth dob born sex gender male female race ethnic~ white
    black hispanic geburt~ geschlecht naissance sexe nacimiento sexo nascita sesso nascimento geslacht рожден~
    пол ~出生~ 生年月日 性别 性別""")
_IMPERSONAL = _any_of("""~price~ ~cost~ fees? tariff tax msrp fare lat latitude lon long lng longitude
    elevation altitude population year quarter month week day hour period wave ~preis~ kosten jahr monat woche
    prix tarif annee mois precio ano mes prezzo anno preco prijs jaar цена стоимость год месяц ~价格 ~価格
    ~单价 ~単価""")
_STAFF = _any_of("""doctor physician surgeon nurse clinician therapist teacher instructor professor tutor
    manager supervisor agent rep salesrep salesperson salesman seller cashier coach operator technician
    officer assignee assigned by reviewer interviewer rater judge lawyer director arzt lehrer verkaufer
    berater ~bearbeiter medecin vendeur responsable medico vendedor lekarz врач менеджер 担当者""")


def is_personal(name: str) -> bool:
    """Whether it is that of a person's attribute, such as a salary."""
    return any(map(_PERSONAL.fullmatch, words_of(name)))


def is_lifelong(name: str) -> bool:
    """Whether it names only what all of a person's rows share, as `sex` does and `child sex` need not."""
    words = [word for word in words_of(name) if word not in ("of", "date", "year", "de", "is")]
    return bool(words) and all(map(_LIFELONG.fullmatch, words))


def is_impersonal(name: str) -> bool:
    """Whether it is that of a product, a place or a time, or of a price."""
    return not is_personal(name) and (
        "thing" in senses(name) or any(map(_IMPERSONAL.fullmatch, words_of(name)))
    )


def is_staff(name: str) -> bool:
    """Whether it is that of someone who deals with many people's rows."""
    return any(map(_STAFF.fullmatch, words_of(name)))
