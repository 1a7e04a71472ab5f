"""Conditional sampling: synthetic rows under evidence and interventions."""

from collections.abc import Iterator

from webbamt.core.base.arrays import Floats
from webbamt.core.base.compute import spans
from webbamt.core.inference.engines import infer
from webbamt.core.inference.evidence import Evidence
from webbamt.core.inference.forward_sampling import blank_out, lazy_map, sample
from webbamt.core.inference.question import Scenario
from webbamt.core.network import Network

_BATCH_ROWS = 4096
"""The particles of one SMC run. Whole batches are always drawn, so no row depends on how many follow it."""


def sample_given(
    network: Network, scenario: Scenario, rows: int, seed: int, blanks: bool = True
) -> Iterator[Floats]:
    """Exactly `rows` rows, in batches. An impossible scenario is refused here, before the first batch."""
    evidence = Evidence.of(network, scenario)
    given = [*evidence.known, *evidence.restrictions]
    if not given:
        return sample(network, rows, seed, blanks)
    posterior = infer(evidence)
    first = posterior.draw(slice(0, _BATCH_ROWS), seed)

    def batch(span: slice) -> Floats:
        cells = posterior.draw(slice(span.start, span.start + _BATCH_ROWS), seed) if span.start else first
        cells = cells[:, : span.stop - span.start].copy()
        if blanks:
            kept = cells[given]
            blank_out(network, cells, seed, span.start)
            cells[given] = kept
        return cells

    return lazy_map(batch, spans(rows, _BATCH_ROWS))
