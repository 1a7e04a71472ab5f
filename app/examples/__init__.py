"""Tables to try the product on."""

from collections.abc import Callable
from importlib.resources import files
from random import Random
from typing import Any

from pydantic import BaseModel, Field

from webbamt.app.examples import bakery


class Example(BaseModel):
    id: str
    name: str
    description: str
    credit: str
    generated: bool = Field(description="True if the rows are made up.")
    suggested_options: dict[str, Any] = Field(default={}, description="Learning options that suit it.")


def _answers() -> bytes:
    answers = ["right"] * 44_014 + ["wrong"] * 55_986
    Random(1).shuffle(answers)
    return "\n".join(["A", *answers, ""]).encode()


_PENGUINS = Example(
    id="penguins",
    name="Palmer penguins",
    description="The species, island, sex and body measurements of 344 penguins in Antarctica.",
    credit="Collected by Kristen Gorman and Palmer Station LTER; published under CC0 by Allison Horst, "
    "Alison Hill and Kristen Gorman as palmerpenguins.",
    generated=False,
)
_BAKERY = Example(
    id="bakery",
    name="Bakery days (generated)",
    description=f"{bakery.DAYS:,} trading days of an imaginary chain of bakeries: weather, prices, "
    "visitors, sales and waste, in 16 columns of labels and numbers.",
    credit="Generated from a known network, which is written out in app/examples/bakery.py.",
    generated=True,
)
_KNOWLEDGE = Example(
    id="knowledge",
    name="Who knows the answer? (generated)",
    description="100,000 answers (A) to a question with five choices. Those who know (K) are right, and "
    "the rest guess. K is not in the file: EM finds how many know.",
    credit="Generated.",
    generated=True,
    suggested_options={
        "search": "none",
        "smoothing": 0,
        "hidden": {"K": ["no", "yes"]},
        "constraints": {"required": [["K", "A"]]},
        "fixed": {
            "A": [
                {"given": {"K": "no"}, "probabilities": {"right": 0.2, "wrong": 0.8}},
                {"given": {"K": "yes"}, "probabilities": {"right": 1, "wrong": 0}},
            ]
        },
        "em": {"tolerance": 1e-6, "initial": {"K": [{"probabilities": {"no": 0.999, "yes": 0.001}}]}},
    },
)

EXAMPLES = {example.id: example for example in (_PENGUINS, _BAKERY, _KNOWLEDGE)}
TABLES: dict[str, Callable[[], bytes]] = {
    "penguins": lambda: (files(__name__) / "penguins.csv").read_bytes(),
    "bakery": bakery.table,
    "knowledge": _answers,
}
"""Each example's CSV file."""
