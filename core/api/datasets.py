"""Reading a table to learn from."""

from collections.abc import Sequence

from webbamt.core.base.compute import computation
from webbamt.core.base.progress import Progress, silent
from webbamt.core.io.reading.dataset import Reading, read_table
from webbamt.core.io.reading.options import Limits, ReadOptions
from webbamt.core.io.reading.source import Source


@computation()
def read(
    source: Source,
    options: ReadOptions,
    limits: Limits,
    progress: Progress = silent,
    former: Sequence[str] = (),
) -> Reading:
    progress("Reading the table", 0)
    return read_table(source, options, limits, former)
