"""Reading the caller's table to learn from."""

from webbamt.app.settings import Settings
from webbamt.core.api import datasets
from webbamt.core.io.reading.dataset import Reading
from webbamt.library import arguments
from webbamt.library.arguments import Options
from webbamt.library.frames import AnyTable, Frame, opened


def read(table: AnyTable, options: Options | None) -> tuple[Reading, Frame | None]:
    """The frame is None for a file."""
    source, frame = opened(table)
    return datasets.read(source, arguments.read_options(options), Settings().table_limits), frame
