import ipaddress
import json
import random
import re
import uuid

import pyarrow as pa
import pytest

from tests.support.people import customers
from webbamt.core.api import learning, samples
from webbamt.core.api.requests import SampleOptions
from webbamt.core.base.errors import InputError
from webbamt.core.base.options import LearnOptions
from webbamt.core.base.progress import silent
from webbamt.core.base.wording import folded
from webbamt.core.inference import Scenario
from webbamt.core.io import model_file
from webbamt.core.io.fakes.drawing import draw_fakes
from webbamt.core.io.fakes.recipes import fakes_for
from webbamt.core.io.reading.dataset import read_table
from webbamt.core.io.reading.identifiers.lexicon import known
from webbamt.core.io.reading.options import ReadOptions
from webbamt.core.io.reading.raw import Raw


def saved(table, **columns):
    profile, rows = read_table(table.to_csv(index=False).encode(), ReadOptions(columns=columns))
    plan = learning.plan(profile, rows.schema, LearnOptions(preset="classic"), None)
    return model_file.dumps(learning.learn(rows, plan, silent))


def sample(model, rows=3000, seed=1, identifiers="fake", **scenario):
    options = SampleOptions(rows=rows, seed=seed, identifiers=identifiers)
    return pa.Table.from_batches(samples.sample(model_file.loads(model), Scenario(**scenario), options))


def recipes(**columns):
    """Each column is a kind and the real values."""
    table = pa.table({name: values for name, (_, values) in columns.items()})
    return fakes_for(Raw(table, ReadOptions()), {name: kind for name, (kind, _) in columns.items()})


def made_up(rows=2000, blanks=True, **columns):
    arrays = draw_fakes(recipes(**columns), slice(0, rows), 0, blanks)
    return {name: array.to_pylist() for name, array in arrays.items()}


def bare(values):
    return {re.sub(r"\W", "", folded(str(value))) for value in values}


@pytest.fixture(scope="module")
def model():
    return saved(customers())


@pytest.mark.parametrize("seed", range(3))
def test_no_real_value_is_in_the_sample_or_the_model_file(seed):
    table = customers(seed=seed)
    model = saved(table)
    rows = sample(model, seed=seed).to_pydict()
    assert list(rows) == list(table.columns.drop("remark"))
    stored = bare(re.findall(r'"([^"]*)"', model.decode()))
    uuids = json.loads(model)["findings"]["fakes"]["columns"]["uuid"]["recipe"]
    stored -= {"key", *uuids["stems"], *uuids["tail"]}  # By chance, these are also a surname and some ids.
    for name in rows.keys() - {"plan", "spend"}:
        assert not bare(table[name]) & (bare(rows[name]) | stored), name


def test_values_are_of_their_kinds_and_in_reserved_ranges(model):
    rows = sample(model).to_pydict()
    forms = {
        "patient_id": r"P\d{4}",
        "phone": r"[2-9]\d\d-555-01\d\d",
        "ssn": r"9\d\d-[0-4]\d-\d{4}",
        "card": r"9000\d{12}",
        "iban": r"ZZ00\d{16}",
        "address": r"\d+ [A-Z][a-z]+ [A-Z][a-z]+",
    }
    for name, form in forms.items():
        assert all(re.fullmatch(form, str(value)) for value in rows[name]), name
    assert {uuid.UUID(value).version for value in rows["uuid"]} == {4}
    assert {type(value) for value in rows["id"] + rows["card"]} == {int}
    assert {name.lower() for name in rows["first_name"]} <= known("given")
    for name, first, last, email in zip(
        *map(rows.get, ("name", "first_name", "last_name", "email")), strict=True
    ):
        assert name == f"{first} {last}"
        assert re.fullmatch(rf"{first}\.{last}\d+@example\.com".lower(), email)


def test_a_row_depends_on_its_number_and_the_seed_alone(model):
    long = sample(model, 40_000)
    assert sample(model, 20_000).equals(long[:20_000])
    assert sample(model, 40_000, identifiers="omit").equals(long.select(["plan", "spend"]))
    given = sample(model, 9000, evidence={"plan": "plus"})
    assert given.drop(["plan", "spend"]).equals(long[:9000].drop(["plan", "spend"]))
    assert sample(model, 50, seed=2)["name"] != long[:50]["name"]
    assert all(len(long[name].unique()) == 40_000 for name in ("id", "patient_id", "uuid", "email"))


def test_the_same_table_gives_the_same_file_and_any_other_cell_other_names(model):
    table = customers()
    assert saved(table) == model
    table.loc[7, "spend"] += 1
    pools = [set(model_file.loads(file).learning_report.fakes.given_names) for file in (model, saved(table))]
    assert len(pools[0] & pools[1]) < 0.1 * len(pools[0])


def test_an_identifier_that_is_kept_is_not_replaced():
    table = customers()[["id", "first_name", "plan"]]
    rows = sample(saved(table, first_name={"kind": "categorical", "pool": False})).to_pydict()
    assert list(rows) == ["id", "first_name", "plan"]
    assert set(rows["first_name"]) <= set(table["first_name"])


def test_a_table_with_every_known_name_still_gets_others():
    names = [name.upper() for name in sorted(known("given") | known("family"))]
    fakes = made_up(first=("first_name", names), last=("last_name", names))
    assert len(set(fakes["first"])) > 200
    assert not bare(names) & bare(fakes["first"] + fakes["last"])


def test_made_up_rows_can_be_the_real_ones_of_another_network(model):
    table = sample(model, 20_000).to_pandas()
    rows = sample(saved(table), 20_000).to_pydict()
    for name in rows.keys() - {"plan", "spend"}:
        assert not bare(table[name]) & bare(rows[name]), name


def test_emails_at_the_reserved_domain_are_avoided():
    real = [f"{name}.x1@EXAMPLE.com" for name in sorted(known("given"))[::2]]
    fakes = made_up(email=("email", real))["email"]
    assert not {text.split(".")[0] for text in real} & {text.split(".")[0] for text in fakes}


@pytest.mark.parametrize("ends", [[0], range(100)])
@pytest.mark.parametrize("form", ["+1 ({}) 555-01{:02}", "{}55501{:02}", "{}55501{:02}.0"])
def test_a_reserved_range_may_be_full_of_real_numbers(form, ends):
    pairs = [(area, end) for area in range(200, 1000) for end in ends]
    fakes = made_up(phone=("phone", [form.format(*pair) for pair in pairs]))["phone"]
    assert all("55501" in number for number in bare(fakes))
    assert not bare(fakes) & {f"{area}55501{end:02}" for area, end in pairs}


@pytest.mark.parametrize(
    ("real", "first"),
    [
        (list(range(1, 151)), 200),
        (list(range(1000)), 1000),
        ([1.0, 2.0, None, 31_234_567_890.0], 40_000_000_000),
        (["7", "8.0", "12.0", "NULL"], 20),
        ([f"{n:05}" for n in range(90)], "00090"),
        ([f"P{n:04}" for n in range(1, 151)] + ["p0950", "other"], "P1000"),
        ([f"К.(№{n}" for n in range(50)], "К.(№50"),
    ],
)
def test_counted_keys_start_at_a_round_number_past_the_real_ones(real, first):
    assert made_up(blanks=False, key=("key", real))["key"][0] == first


def test_keys_avoid_those_of_a_column_that_they_refer_to():
    ids = list(range(1, 501))
    fakes = made_up(
        id=("key", ids), boss=("key", [n % 9 + 1 for n in ids]), order=("key", [n + 10**9 for n in ids])
    )
    assert [values[0] for values in fakes.values()] == [600, 600, 2 * 10**9]


@pytest.mark.parametrize("seed", range(30))
def test_keys_of_any_pattern_are_unique_and_not_real(seed):
    draw = random.Random(seed)
    places = draw.choices(
        ["0123456789", "ABCDEFGHJK", "0123456789abcdef", "xyz", "-", "Ж", "_ /"], k=seed % 9 + 1
    )
    real = ["".join(map(draw.choice, places)) for _ in range(draw.choice([2, 30, 3000]))]
    fakes = made_up(20_000, key=("key", real))["key"]
    assert len(set(fakes)) == len(fakes)
    assert not bare(real) & bare(fakes)


def test_other_keys_keep_their_pattern():
    draw = random.Random(0)
    codes = [f"ORD-{draw.randrange(10**4):04}-{''.join(draw.choices('ABCDEFGH', k=5))}" for _ in range(300)]
    hosts = [str(ipaddress.ip_address(draw.getrandbits(32))) for _ in codes]
    fakes = made_up(
        code=("key", codes), host=("key", hosts), sum=("key", [draw.randbytes(16).hex() for _ in codes])
    )
    assert all(re.fullmatch(r"ORD-\d{4}-[A-Z]{5}", code) for code in fakes["code"])
    assert all(re.fullmatch(r"[\da-f]{32}", code) for code in fakes["sum"])
    assert all(ipaddress.ip_address(host).is_reserved for host in fakes["host"])


def test_what_only_two_keys_share_is_not_kept():
    assert "smith" not in recipes(login=("key", ["smith1", "smith2"] * 20)).model_dump_json()


def test_each_role_is_one_person():
    table, other = customers(), customers(seed=1)
    fakes = made_up(
        doctor=("name", other["name"]),
        customerName=("name", table["name"]),
        surname=("last_name", table["last_name"]),
        doctor_email=("email", [f"d{n}@clinic.test" for n in range(200)]),
        email=("email", table["email"]),
    )
    for doctor, customer, surname, doctors, customers_ in zip(*fakes.values(), strict=True):
        assert customer.endswith(f" {surname}")
        assert doctors.startswith(doctor.lower().replace(" ", "."))
        assert customers_.startswith(customer.lower().replace(" ", "."))
    assert fakes["doctor"] != fakes["customerName"]


def test_cells_are_blank_as_often_as_the_real_ones():
    column = ("phone", [None if n % 4 else 2_025_550_000 + n for n in range(200)])
    assert made_up(phone=column)["phone"].count(None) == pytest.approx(1500, abs=80)
    assert None not in made_up(blanks=False, phone=column)["phone"]


def test_a_file_without_recipes_gives_plain_rows_and_a_note(model):
    file, options = json.loads(model), SampleOptions(identifiers="fake")
    del file["findings"]["fakes"], file["findings"]["columns"]
    old = json.dumps(file | {"version": 1}).encode()
    assert sample(old).equals(sample(model, identifiers="omit"))
    assert "No identifiers were made up" in samples.notes(model_file.loads(old), Scenario(), options)[0]
    assert samples.notes(model_file.loads(model), Scenario(), options) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda fakes: fakes.update(given_names=[]),
        lambda fakes: fakes["columns"].update(plan=fakes["columns"]["id"]),
        lambda fakes: fakes["columns"]["patient_id"].update(number=True),
        lambda fakes: fakes["columns"]["id"]["recipe"].update(start=2**63),
        lambda fakes: fakes["columns"]["card"]["recipe"].update(stems=["9" * 18]),
        lambda fakes: fakes["columns"]["phone"]["recipe"].update(tail=[""]),
    ],
)
def test_damaged_recipes_are_refused(model, damage):
    file = json.loads(model)
    damage(file["findings"]["fakes"])
    with pytest.raises(InputError, match="damaged"):
        model_file.loads(json.dumps(file).encode())
