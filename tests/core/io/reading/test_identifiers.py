import io
import random
import subprocess
import sys
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from faker import Faker
from hypothesis import given
from hypothesis import strategies as st

from tests.support.reading import as_text, read, read_column
from webbamt.core.base.options import LearnOptions
from webbamt.core.io import model_file
from webbamt.core.io.reading.entries import Entries
from webbamt.core.io.reading.identifiers import lexicon
from webbamt.core.io.reading.kinds import decide, first_reading
from webbamt.core.io.reading.options import ColumnOptions
from webbamt.core.learning import learn

DRAW = random.Random(7)


def made(method, locale="en_US", count=40):
    fake = Faker(locale)
    fake.seed_instance(3)
    return [method(fake) if callable(method) else getattr(fake, method)() for _ in range(count)]


def between(low, high, count=40):
    return DRAW.sample(range(int(low), int(high)), count)


def identifier(name, cells, **choices):
    entries = Entries(name, pa.chunked_array([list(map(str, cells))]), separator=",")
    chosen = ColumnOptions(**choices)
    draft = decide(entries, first_reading(entries, chosen), chosen, frozenset(), first=False)
    assert choices or not (draft.identifier and draft.column)
    return draft.identifier


BY_VALUE = {
    "names": ("name", made("name")),
    "three names": ("name", ["Maria Olvestad", "Peter Quillfeather", "Laura Brandvik"]),
    "last, first": ("name", made(lambda fake: f"{fake.last_name()}, {fake.first_name()}".upper(), "de_DE")),
    "initials": ("name", made(lambda fake: f"{fake.first_name()[0]}. {fake.last_name()}", "fr_FR")),
    **{code: ("name", made("name", code)) for code in ("ru_RU", "el_GR", "zh_CN", "ko_KR", "ar_SA")},
    "first names": ("first_name", made("first_name", "it_IT")),
    "last names": ("last_name", made("last_name", "pl_PL")),
    "emails": ("email", made("email")),
    "some emails": ("email", ["none", "by post", "Kim <kim@mail.example.org>"]),
    "phones": ("phone", made("phone_number")),
    "phones with a plus": ("phone", [f"+44{number}" for number in between(7e9, 8e9)]),
    "phones with a zero": ("phone", [f"0{number}" for number in between(6e8, 7e8)]),
    "phones of two areas": (
        "phone",
        [area * 10**7 + number for number in between(2e6, 9e6) for area in [DRAW.choice([206, 213])]],
    ),
    "phones of two lengths": (
        "phone",
        DRAW.sample(
            between(4.9151e11, 4.9177e11) + between(4.9151e11, 4.9177e11, 9) + between(4.9151e10, 4.9177e10),
            60,
        ),
    ),
    "phones as floats": ("phone", [f"{number}.0" for number in between(3e9, 9e9)]),
    "cards": ("card", made("credit_card_number")),
    "masked cards": ("card", [f"**** **** **** {number}" for number in between(1e3, 1e4)]),
    "cards cut short": ("card", [f"{number:.5E}" for number in between(4e15, 6e15)]),
    "IBANs": ("account", made("iban", "nl_NL")),
    "US numbers": ("national_number", made("ssn")),
    "Italian numbers": ("national_number", made("ssn", "it_IT")),
    "Spanish numbers": ("national_number", made("nif", "es_ES")),
    "lost zeros": ("national_number", made(lambda fake: int(fake.ssn()), "nl_NL")),
    "UUIDs": ("key", [uuid.UUID(int=DRAW.getrandbits(128)) for _ in range(4)]),
    "addresses on a network": ("key", made("ipv4")),
    "counted codes": ("key", [f"P-{number:05}" for number in between(1, 900, 6)]),
    "counted people": ("key", [f"user{number}" for number in range(9)]),
    "opaque codes": ("key", made(lambda fake: fake.bothify("####-?????"), count=80)),
    "a run of numbers": ("key", range(700_001, 700_090)),
}


@pytest.mark.parametrize("repeats", [1, 30])
@pytest.mark.parametrize("case", BY_VALUE)
def test_the_values_show_an_identifier_under_any_name(case, repeats):
    kind, cells = BY_VALUE[case]
    assert identifier("f7", list(cells) * repeats) == kind


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("Nachname", ["Zwirbel", "Quaxel"], "last_name"),
        ("prénom", ["Zwirbel", "Quaxel"], "first_name"),
        ("PatientName", ["Zwirbel Quaxel"], "name"),
        ("ФИО", ["Звирбель К."], "name"),
        ("sales rep", ["Ann", "Bob", "Carl"], "first_name"),
        ("Teléfono empresa", between(1e6, 1e7), "phone"),
        ("Handynummer", between(1.5e9, 1.8e9), "phone"),
        ("手机号码", between(1.3e10, 1.9e10), "phone"),
        ("SSN", between(1e6, 9e8), "national_number"),
        ("passport no", [f"K{number}" for number in between(1e6, 1e7)], "national_number"),
        ("home address", ["4 Mill Lane", "17 Quay Road"], "address"),
        ("team lead", made("name"), "name"),
        ("Head of Department", made("name", "en_GB"), "name"),
        ("payment", made("credit_card_number"), "card"),
        ("salary IBAN", made("iban", "de_DE"), "account"),
        ("phone_day", between(3e9, 9e9), "phone"),
        ("patient_id", [3, 8, 11], "key"),
        ("id", "abc", "key"),
        ("orderid", range(1, 90), "key"),
        ("lot_id", [f"{number}ab" for number in range(90)], "key"),
        ("Kundennr.", between(1e4, 1e5, 5), "key"),
        ("Subject", range(1, 19), "key"),
        ("invoice number", between(5e4, 9e4, 80), "key"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_name_shows_what_the_values_leave_open(name, cells, kind):
    assert identifier(name, list(cells) * 20) == kind


ORDINARY = {
    **{
        f"{kind} {code}": made(kind, code)
        for kind in ("city", "country", "job")
        for code in ("en_GB", "ru_RU")
    },
    **{
        f"postcodes {code}": made("postcode", code, 90)
        for code in ("en_GB", "en_US", "nl_NL", "pt_BR", "ja_JP")
    },
    "towns": ["York", "Bath", "Hull", "Preston", "Lincoln", "Leeds", "Derby", "Oxford", "Exeter"],
    "saints": ["San Diego", "Santa Clara", "San Antonio", "St. Louis"],
    "counties": ["Adams County", "Clark County", "Henry County"],
    "colours": ["Black", "White", "Brown", "Green", "Gray", "Blue", "Red", "Yellow"],
    "bearings": ["North East", "North West", "South East", "South West"],
    "soils": ["Sandy Clay", "Clay Loam", "Silty Clay", "Sandy Loam"],
    "halls": ["Hall A", "Hall B", "Hall C"],
    "Korean regions": ["서울", "부산", "강원", "경기", "전남", "전북"],
    "sizes": ["600x400x300", "1200x800x144", "1920 x 1080"],
    "standards": ["ISO 27001", "ISO 14001", "ISO 45001"],
    "large amounts": [int(DRAW.lognormvariate(19.6, 0.35)) for _ in range(200)],
    "milliseconds": between(1.6e12, 1.7e12),
    "species": ["Iris setosa", "Rosa canina", "Erica carnea"],
    "diagnoses": [f"E{number}" for number in between(100, 999, 90)],
    "products": [f"SKU-{number}" for number in between(1e3, 1e4)],
    "short codes": [f"A{number}" for number in range(141, 150)],
    "years": [f"FY{year}" for year in range(2005, 2025)],
    "bands": [f"{low}-{low + 9999}" for low in range(10_000, 90_000, 10_000)],
    "populations": [int(DRAW.lognormvariate(17, 2)) for _ in range(90)],
    "budgets": [number * 10**6 for number in between(100, 999)],
    "timestamps": sorted(between(1.6e9, 1.7e9)),
    "hours": range(2024_01_01_00, 2024_01_01_24),
    "amounts": [number / 100 for number in between(1e10, 1e11)],
}


@pytest.mark.parametrize("repeats", [1, 30])
@pytest.mark.parametrize("case", ORDINARY)
def test_ordinary_values_are_no_identifier(case, repeats):
    assert identifier("f7", [cell for cell in ORDINARY[case] for _ in range(repeats)]) is None


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("phone", ["yes", "no"]),
        ("card", ["Visa", "Amex"]),
        ("card limit", between(1e6, 9e6)),
        ("supervisor", ["Low", "High"]),
        ("doctor", [0] * 30 + list(range(12))),
        ("subject_name", ["History", "Physics"]),
        ("customer city", made("last_name")),
        ("nombre_producto", made("first_name")),
        ("name", ["height", "weight", "pulse"]),
        ("customer_type_id", [1, 2, 3]),
        ("visit_no", range(1, 70)),
        ("Umsatz", between(1e8, 1e9)),
        ("key", range(12)),
        ("p401k", [0, 1]),
        ("Id", [0, 1]),
        ("mother", range(18, 45)),
        ("has_surname", ["Yes", "No"]),
        ("staff", range(1, 40)),
        ("num_student", [int(DRAW.gauss(500, 100)) for _ in range(200)]),
        ("key rate", range(200)),
        ("last login", range(200)),
        ("mobile subscriptions", [int(DRAW.lognormvariate(17, 2)) for _ in range(90)]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_name_alone_makes_no_identifier(name, cells):
    assert identifier(name, list(cells) * 20) is None


def test_times_and_series_that_do_not_recur_are_kept():
    assert identifier("f7", between(1.6e12, 1.7e12)) is identifier("f7", sorted(between(2e8, 3e8))) is None


def test_the_note_says_what_it_was_taken_for_and_the_user_can_keep_it():
    cells = made("email", count=3) * 9
    assert read_column(cells)[0].notes == (
        "Left out: it is taken for email addresses. To keep it, set its `kind`.",
    )
    profile, _, values = read_column(cells, kind="categorical")
    assert values == cells
    assert "Samples and model files can hold its values" in profile.notes[0]
    assert identifier("v", cells, kind="categorical") == identifier("v", cells, kind="ignored") == "email"


@pytest.mark.parametrize("header", [["f1", "f2", "f3"], ["Name", "Vorname", "f3"]])
def test_other_columns_show_surnames_that_no_table_lists(header):
    surnames = [start + end for start in ("Zwir", "Qua", "Vlo") for end in ("bel", "xen", "muk", "tzig")]
    other = (lambda name: "Zora") if "Name" in header else (lambda name: f"z.{name.lower()}@example.org")
    rows = [[name, other(name), f"kind {DRAW.randrange(12)}"] for name in surnames * 9]
    assert [column.name for column in read(as_text([header, *rows])).table.schema] == ["f3"]


def test_long_and_typed_columns():
    file, phones = io.BytesIO(), between(3e9, 9e9, 20) * 3000
    emails = [f"p{number}@example.org" for number in range(60_000)]
    pq.write_table(pa.table({"a": phones, "b": pa.array(phones, pa.float64()), "c": emails}), file)
    assert all("it is taken for" in column.notes[0] for column in read(file.getvalue()).profile.columns)


@given(st.lists(st.sampled_from(sorted(BY_VALUE)), min_size=1, max_size=4), st.integers(0, 99))
def test_no_identifier_reaches_the_model_file(cases, seed):
    draw = random.Random(seed)
    columns = [draw.choices(list(BY_VALUE[case][1]), k=900) for case in cases] + [draw.choices("xy", k=900)]
    table = read(as_text([[f"f{n}" for n in range(len(columns))], *zip(*columns, strict=True)])).table
    assert [column.states for column in table.schema] == [("x", "y")]
    saved = model_file.dumps(learn(table, LearnOptions(preset="classic"))).decode()
    assert not any(str(cells[0]) in saved for cells in columns[:-1] if cells[0] != "none")


def test_plain_tables_load_no_tables_of_names(request):
    script = """
import sys
from webbamt.core.io.reading.dataset import read_table
read_table(b"sex,plan,age,due\\nFemale,Pay monthly,31,3 May 2021\\nMale,Two years,45,9 May 2021\\n")
assert not {"faker", "stdnum", "babel", "platformdirs"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=request.config.rootpath, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_the_cache_of_names_may_be_damaged_or_unwritable(tmp_path, monkeypatch):
    load = lexicon._load.__wrapped__
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "cache")
    monkeypatch.setattr(lexicon, "_collect", lambda kind: frozenset({"ana", "zoe"}))
    (tmp_path / "cache").touch()
    assert load("given") == {"ana", "zoe"}
    (tmp_path / "cache").unlink()
    load("given")
    (file,) = (tmp_path / "cache").iterdir()
    file.write_bytes(file.read_bytes()[:4])
    assert load("given") == {"ana", "zoe"}
    monkeypatch.delattr(lexicon, "_collect")
    assert load("given") == {"ana", "zoe"}
