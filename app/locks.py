"""A lock among the processes that share a data folder."""

from contextlib import AbstractContextManager

from webbamt.app.settings import Settings


def taking_turns(settings: Settings, name: str) -> AbstractContextManager[object]:
    """The system lets go of the lock when its holder dies."""
    from filelock import FileLock  # slow to import, and the offline commands lock nothing

    return FileLock(settings.data_dir / f"{name}.lock")
