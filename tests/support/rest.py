"""Short ways to call the API, and a small table to call it with."""

import csv
import io
import json
from random import Random


def orchard(rows=300, seed=0, blanks=0.0):
    """A CSV file drawn from fruit → weight, fruit → colour, and an independent crate."""
    random = Random(seed)
    lines = ["fruit,colour,weight,crate"]
    for _ in range(rows):
        apple = random.random() < 0.5
        colour = "red" if random.random() < (0.9 if apple else 0.1) else "green"
        weight = random.gauss(150 if apple else 220, 10)
        cells = ["apple" if apple else "pear", colour, f"{weight:.1f}", random.choice(["wood", "card"])]
        lines.append(",".join("" if random.random() < blanks else cell for cell in cells))
    return "\n".join([*lines, ""]).encode()


COUNTS = b"shift,parcel,count\nnight,late,450\nnight,on time,150\nday,late,130\nday,on time,1270\n"
"""A table of counts, in which P(late given night) is 0.75."""

RAIN_BIF = b"""network garden {}
variable rain { type discrete [ 2 ] { yes, no }; }
variable grass { type discrete [ 2 ] { wet, dry }; }
probability ( rain ) { table 0.2, 0.8; }
probability ( grass | rain ) { (yes) 0.9, 0.1; (no) 0.3, 0.7; }
"""


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def refusal(response, status=422):
    """The detail of a problem document."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]


class Api:
    """Calls under /api/v1. `get`, `post` and the like give the response; the others give a ready record."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, method):
        return lambda path, **more: self.client.request(method, f"/api/v1{path}", **more)

    def _ready(self, response):
        assert response.status_code in (200, 201), response.text
        record = response.json()
        assert (record["status"], record["error"]) == ("ready", None)
        return record

    def send(self, path, content, filename="orchard.csv", wait=300, **fields):
        form = {key: value if isinstance(value, str) else json.dumps(value) for key, value in fields.items()}
        return self.post(f"{path}?wait={wait}", files={"file": (filename, content)}, data=form)

    def upload(self, content, filename="orchard.csv", **fields):
        return self._ready(self.send("/datasets", content, filename, **fields))

    def reread(self, dataset, **options):
        return self.patch(f"/datasets/{dataset['id']}?wait=300", json={"options": options}).json()

    def learn(self, dataset, **options):
        body = {"dataset": dataset["id"], "report": False} | options
        return self._ready(self.post("/networks?wait=300", json=body))

    def bring(self, content, filename="garden.bif"):
        return self._ready(self.send("/networks/import", content, filename))

    def apply(self, network, kind, content, **fields):
        return self._ready(self.send(f"/networks/{network['id']}/{kind}", content, **fields))


def arcs_of(network):
    return {(arc["from"], arc["to"]) for arc in network["arcs"]}


def parts_and_bins(labels, rows, seed=0):
    """A CSV file of two columns with `labels` labels each, and the options that keep them all.

    Part i is mostly in bin i + 1.
    """
    random = Random(seed)
    parts = [row % labels for row in range(rows)]
    bins = [(part + 1) % labels if random.random() < 0.9 else random.randrange(labels) for part in parts]
    lines = ["part,bin", *(f"p{part},b{bin}" for part, bin in zip(parts, bins, strict=True))]
    kept = {"kind": "categorical", "pool": False}
    return "\n".join(lines).encode(), {"columns": {"part": kept, "bin": kept}}
