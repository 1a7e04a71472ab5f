"""Tables about people, whose identifiers are all made with Faker."""

import random

import pandas as pd
from faker import Faker


def customers(rows=200, seed=0):
    fake, draw = Faker(), random.Random(seed)
    fake.seed_instance(seed)
    first, last = ([make() for _ in range(rows)] for make in (fake.first_name, fake.last_name))
    return pd.DataFrame(
        {
            "id": range(1, rows + 1),
            "plan": draw.choices(["basic", "plus"], k=rows),
            "name": [f"{a} {b}" for a, b in zip(first, last, strict=True)],
            "first_name": first,
            "last_name": last,
            "email": [
                f"{a}.{b}{n}@example.com".lower() for n, (a, b) in enumerate(zip(first, last, strict=True))
            ],
            "spend": [round(draw.uniform(5, 90), 2) for _ in range(rows)],
            "patient_id": [f"P{number:04}" for number in range(1, rows + 1)],
            "phone": [fake.phone_number() for _ in range(rows)],
            "ssn": [fake.ssn() for _ in range(rows)],
            "card": [int(fake.credit_card_number("visa16")) for _ in range(rows)],
            "iban": [fake.iban() for _ in range(rows)],
            "address": [fake.street_address() for _ in range(rows)],
            "uuid": [fake.uuid4() for _ in range(rows)],
            "remark": [fake.sentence() for _ in range(rows)],
        }
    )


def customers_csv():
    return customers().to_csv(index=False).encode()


def cabins(seed=0, groups=60):
    """Groups with a depth and a width of their own, which may be people or things."""
    draw = random.Random(seed)
    sizes = [(round(draw.uniform(100, 900), 1), draw.randint(1000, 9000)) for _ in range(groups)]
    rows = [(*size, round(draw.gauss(50, 9), 2)) for size in sizes for _ in range(5)]
    return pd.DataFrame(draw.sample(rows, len(rows)), columns=["depth", "width", "reading"])
