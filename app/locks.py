"""A lock among the processes that share a data folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from webbamt.app.settings import Settings


@contextmanager
def taking_turns(settings: Settings, name: str, shared: bool = False) -> Iterator[None]:
    """The system lets go of the lock when its holder dies."""
    with (settings.data_dir / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield
