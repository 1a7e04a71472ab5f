"""The addresses of the services that run on a data folder, for commands that print links."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from filelock import FileLock, Timeout

from webbamt.app.settings import Settings


@contextmanager
def published(settings: Settings, address: str) -> Iterator[None]:
    """Record that this process listens at `address`, and drop the records of processes that have ended."""
    for stale in _records(settings):
        if _live_address(stale) is None:
            for path in (stale, stale.with_suffix(".lock")):
                with suppress(OSError):  # Another process has removed it, or has it open.
                    path.unlink()
    record = settings.data_dir / "addresses" / f"{token_hex(8)}.url"
    record.parent.mkdir(exist_ok=True)
    with FileLock(record.with_suffix(".lock")):
        record.write_bytes(address.encode())
        yield


def find(settings: Settings) -> str | None:
    """The address of a running service, if there is one."""
    return next(filter(None, map(_live_address, _records(settings))), None)


def _records(settings: Settings) -> list[Path]:
    return list((settings.data_dir / "addresses").glob("*.url"))


def _live_address(record: Path) -> str | None:
    """A record outlasts its process, but the lock beside it does not."""
    try:
        with FileLock(record.with_suffix(".lock"), timeout=0):
            return None
    except Timeout:
        return record.read_bytes().decode()
