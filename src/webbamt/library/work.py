"""How the library tells its caller of progress, faults and notes."""

import inspect
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import ValidationError

from webbamt.core.api.progress_bar import progress_bar
from webbamt.core.base.errors import InputError
from webbamt.core.base.plain import explain
from webbamt.core.base.progress import Progress


class NoteWarning(UserWarning):
    """Some of a table or network was left out or changed on the way."""


@contextmanager
def working(stage: str, visible: bool) -> Iterator[Progress]:
    """Around each piece of work: a bar if it takes long, and an InputError for a faulty argument."""
    try:
        with progress_bar(stage, visible) as progress:
            yield progress
    except ValidationError as error:
        raise InputError(explain(error)) from None


def warn(notes: Sequence[str]) -> None:
    """One warning for all the notes, from the caller's own line."""
    if not notes:
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("webbamt."):
        frame, level = frame.f_back, level + 1
    warnings.warn("\n".join(notes), NoteWarning, stacklevel=level)
