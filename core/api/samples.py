"""Synthetic rows, a batch at a time. A faulty request is refused at the call, before the first batch."""

from collections.abc import Iterator

import pyarrow as pa

from webbamt.core.api.requests import SampleOptions, TableFormat
from webbamt.core.base.compute import computation
from webbamt.core.base.progress import Progress, silent
from webbamt.core.inference import Scenario, sample_given, sample_notes
from webbamt.core.io import writing
from webbamt.core.network import Network


@computation()
def sample(
    network: Network, scenario: Scenario, options: SampleOptions, progress: Progress = silent
) -> Iterator[pa.RecordBatch]:
    draws = sample_given(network, scenario, options.rows, options.seed, options.blanks)

    def batches() -> Iterator[pa.RecordBatch]:
        done = 0
        while done < options.rows:
            progress("Drawing rows", done / options.rows)
            with computation():  # but not while the caller has the batch
                cells = next(draws)
            done += cells.shape[1]
            yield writing.to_arrow(network.schema, cells)

    return batches()


@computation()
def notes(network: Network, scenario: Scenario) -> list[str]:
    """What the rows of a scenario rest on."""
    return sample_notes(network, scenario)


def sample_file(
    network: Network,
    scenario: Scenario,
    options: SampleOptions,
    format: TableFormat,
    escape: bool,
    progress: Progress = silent,
) -> Iterator[bytes]:
    writing.check_size(format, options.rows, len(network.schema))
    return writing.stream(sample(network, scenario, options, progress), format, escape)
