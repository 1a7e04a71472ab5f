"""Made-up identifiers for the rows of a sample. A value depends on its row's number and the seed alone."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from webbamt.core.base.arrays import Floats
from webbamt.core.base.arrow import from_numpy, from_texts, text
from webbamt.core.base.randomness import uniforms
from webbamt.core.data.fakes import Code, Fakes, Person, Serial
from webbamt.core.data.schema import Identifier
from webbamt.core.io.fakes.people import DOMAIN

_STREETS = ("Avenue", "Close", "Drive", "Lane", "Place", "Road", "Street", "Way")
# Each of these begins a range of random streams, far above those of the nodes.
_GIVEN, _FAMILY, _HOUSE, _STREET, _SUFFIX, _CODE, _BLANK = (purpose << 32 for purpose in range(1, 8))
_MULTIPLIER = np.uint64(6364136223846793005)


def draw_fakes(fakes: Fakes, rows: slice, seed: int, blanks: bool) -> dict[str, pa.Array]:
    """Each column's values. With `blanks`, about as many are null as in the source."""
    draws, arrays = _Draws(rows, seed), {}
    for stream, (name, fake) in enumerate(fakes.columns.items()):
        match fake.recipe:
            case Person(person=person):
                values = draws.personal(fake.kind, person, fakes)
            case Serial() as serial:
                values = draws.serial(serial)
            case Code() as code:
                values = draws.code(code, stream, unique=fake.kind == "key")
        if blanks and fake.blanks:
            values = pc.if_else(from_numpy(draws.uniforms(_BLANK + stream) < fake.blanks), text(None), values)
        arrays[name] = values.cast(pa.int64()) if fake.number else values
    return arrays


class _Draws:
    def __init__(self, rows: slice, seed: int) -> None:
        self._numbers, self._start, self._seed = np.arange(rows.start, rows.stop), rows.start, seed

    def uniforms(self, stream: int) -> Floats:
        return uniforms(self._seed, stream, self._start, len(self._numbers))

    def _choice(self, texts: tuple[str, ...], stream: int) -> pa.Array:
        return _array(texts).take(from_numpy((self.uniforms(stream) * len(texts)).astype(np.int64)))

    def personal(self, kind: Identifier, person: int, fakes: Fakes) -> pa.Array:
        if kind == "address":
            house = from_numpy((self.uniforms(_HOUSE + person) * 999).astype(np.int64) + 1)
            street = self._choice(fakes.family_names, _STREET + person)
            return _joined(" ", house, street, self._choice(_STREETS, _SUFFIX + person))
        given = self._choice(fakes.given_names, _GIVEN + person)
        family = self._choice(fakes.family_names, _FAMILY + person)
        if kind == "email":
            mailbox = pc.ascii_lower(_joined(".", given, family))
            return _joined("", mailbox, from_numpy(self._numbers + 1), text(DOMAIN))
        return (
            given if kind == "first_name" else family if kind == "last_name" else _joined(" ", given, family)
        )

    def serial(self, recipe: Serial) -> pa.Array:
        counts = from_numpy(recipe.start + self._numbers).cast(pa.string())
        return _joined("", text(recipe.prefix), pc.ascii_lpad(counts, recipe.width, "0"))

    def code(self, recipe: Code, stream: int, unique: bool) -> pa.Array:
        """The row's number in mixed radix, with each digit shifted by a hash of those before it.

        So codes look random, yet none recurs until all are used. Then `unique` ones gain digits.
        """
        rest = self._numbers.astype(np.uint64)
        lots = uniforms(self._seed, _CODE + stream, 0, len(recipe.stems))
        state = np.full_like(rest, lots[0] * 2.0**63)
        choices = []
        for size in map(np.uint64, (len(recipe.stems), *map(len, recipe.tail))):
            rest, digit = np.divmod(rest, size)
            choices.append((digit + (state >> np.uint64(33))) % size)
            state = (state ^ (state >> np.uint64(29)) ^ digit) * _MULTIPLIER
        parts = [_array(recipe.stems).take(from_numpy(lots.argsort()[choices[0]]))]
        parts += [
            _array(tuple(alphabet)).take(from_numpy(chosen))
            for alphabet, chosen in zip(recipe.tail, choices[1:], strict=True)
        ]
        if unique and rest.any():
            parts.append(pc.coalesce(from_numpy(rest, rest == 0).cast(pa.string()), text("")))
        return _joined("", *parts)


_array = lru_cache(256)(from_texts)


def _joined(separator: str, *parts: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*(part.cast(pa.string()) for part in parts), text(separator))
