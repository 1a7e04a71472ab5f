"""Synthetic rows, drawn top-down in batches."""

from collections.abc import Iterator

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import parallel_map, spans, thread_count
from webbamt.core.base.randomness import uniforms
from webbamt.core.network import Network


def sample(network: Network, rows: int, seed: int, blanks: bool = True) -> Iterator[Floats]:
    """Exactly `rows` rows, in batches of `cells[column, row]`. With `blanks`, NaN as in the source."""

    def draw(span: slice) -> Floats:
        cells = network.draw(span, seed)
        if blanks:
            blank_out(network, cells, seed, span.start)
        return cells

    batches = spans(rows, min(max(2**22 // len(network.schema), 2048), 16384))
    for group in spans(len(batches), thread_count()):
        yield from parallel_map(draw, batches[group])


def blank_out(network: Network, cells: Floats, seed: int, start: int = 0) -> None:
    """Blank, in place, the cells of complete rows that the source would have left blank."""
    rows = cells.shape[1]
    blank: dict[int, Floats] = {}
    for rule in network.blanks:
        parents = np.vstack(
            [cells.take(rule.parents, axis=0), *(blank[other] for other in rule.blank_parents)]
        )
        stream = len(network.schema) + rule.column
        blank[rule.column] = rule.conditional.predict(parents).draw(uniforms(seed, stream, start, rows))
    for column, flags in blank.items():
        cells[column, flags == 1] = np.nan
