"""Samples under evidence and interventions."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import parallel_map, spans, thread_count
from webbamt.core.inference.evidence import Evidence
from webbamt.core.inference.forward import blank_out, sample
from webbamt.core.inference.question import Scenario
from webbamt.core.inference.sampled.sampler import Sampler
from webbamt.core.network import Network

_RUN_ROWS = 4096
_EXTRA_MOVES = 8
_ATTEMPTS = 4


def sample_given(
    network: Network, scenario: Scenario, rows: int, seed: int, blanks: bool = True
) -> Iterator[Floats]:
    """Exactly `rows` rows, in batches. An impossible scenario is refused here, before the first batch."""
    evidence = Evidence.of(network, scenario)
    given = [*evidence.known, *evidence.limits]
    if not given:
        return sample(network, rows, seed, blanks)
    sampler = Sampler.of(evidence)

    def run(number: int) -> Floats | None:
        for attempt in range(_ATTEMPTS):
            numbers = range(number + (attempt << 32), number + (attempt << 32) + 1)
            cells, log_evidence, _ = sampler.draw(numbers, _RUN_ROWS, seed, extra_moves=_EXTRA_MOVES)
            if log_evidence[0] > -np.inf:
                return cells
        return None

    def batch(span: slice) -> Floats:
        cells = first if span.start == 0 else run(span.start // _RUN_ROWS)
        if cells is None:
            raise evidence.refusal(certain=False)
        cells = cells[:, : span.stop - span.start].copy()
        if blanks:
            kept = cells[given]
            blank_out(network, cells, seed, span.start)
            cells[given] = kept
        return cells

    first = run(0)
    if first is None:
        raise evidence.refusal(certain=False)
    batches = spans(rows, _RUN_ROWS)
    return chain.from_iterable(
        parallel_map(batch, batches[few]) for few in spans(len(batches), thread_count())
    )
