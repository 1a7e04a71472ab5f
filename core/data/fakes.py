"""Recipes for made-up identifiers. They go into model files, so they hold nothing that is anybody's own."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from webbamt.core.base.plain import Plain
from webbamt.core.data.schema import Identifier

MAX_DIGITS = 18
"""Any whole number of this length fits in 64 bits."""
MAX_LENGTH = 256

_Text: TypeAlias = Annotated[str, Field(max_length=MAX_LENGTH)]
Alphabet: TypeAlias = Annotated[str, Field(pattern=r"^[ -~]{1,95}$")]
"""The characters that may stand in one place of a code."""


class Person(Plain):
    """A value made of the given and family name of one of the row's people."""

    form: Literal["person"] = "person"
    person: int = Field(ge=0, lt=2**31)


class Serial(Plain):
    """The prefix, and then the rows counted from `start`, with zeros in front to fill the width."""

    form: Literal["serial"] = "serial"
    prefix: _Text
    start: int = Field(ge=0, le=10**MAX_DIGITS)
    width: int = Field(ge=0, le=MAX_DIGITS)


class Code(Plain):
    """One of the stems, with which no real value begins, and then a character from each alphabet."""

    form: Literal["code"] = "code"
    stems: tuple[_Text, ...] = Field(min_length=1)
    tail: tuple[Alphabet, ...] = Field(max_length=MAX_LENGTH)


class Fake(Plain):
    """How one column is made up."""

    kind: Identifier
    recipe: Person | Serial | Code = Field(discriminator="form")
    number: bool = False
    """Whether it is written as a whole number, and not as text."""
    blanks: float = Field(default=0, ge=0, le=1)
    """The share of empty cells."""

    @model_validator(mode="after")
    def _numbers_are_digits(self) -> Self:
        match self.recipe:
            case Serial(prefix=prefix):
                fits = not prefix
            case Code(stems=stems, tail=tail):
                digits = all(part.isascii() and part.isdigit() for part in (*stems, *tail))
                fits = digits and self.kind != "key" and max(map(len, stems)) + len(tail) <= MAX_DIGITS
            case Person():
                fits = False
        if self.number and not fits:
            raise ValueError("its recipe makes no whole numbers")
        return self


class Fakes(Plain):
    """The recipes for a table's identifier columns, and names that nobody in it has."""

    columns: dict[str, Fake] = {}
    given_names: tuple[_Text, ...] = ()
    family_names: tuple[_Text, ...] = ()

    @model_validator(mode="after")
    def _people_have_names(self) -> Self:
        people = any(isinstance(fake.recipe, Person) for fake in self.columns.values())
        if people and not (self.given_names and self.family_names):
            raise ValueError("made-up people need given and family names")
        return self
