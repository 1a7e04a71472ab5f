"""The addresses of the services that run on a data folder, for commands that print links."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from webbamt.app.settings import Settings


def publish(settings: Settings, address: str) -> None:
    """Record that this process listens at `address`, and drop the records of processes that have ended."""
    folder = settings.data_dir / "addresses"
    folder.mkdir(exist_ok=True)
    for file in folder.iterdir():
        if _live_address(file) is None:
            file.unlink(missing_ok=True)
    (folder / str(psutil.Process().pid)).write_text(address)


def find(settings: Settings) -> str | None:
    """The address of a running service, if there is one."""
    return next(filter(None, map(_live_address, (settings.data_dir / "addresses").glob("*"))), None)


def _live_address(file: Path) -> str | None:
    """A killed process leaves its file behind, and another program may since have got its id or its port."""
    with suppress(psutil.Error, OSError, ValueError):
        address, sockets = file.read_text(), psutil.Process(int(file.name)).net_connections("tcp")
        if urlsplit(address).port in {one.laddr.port for one in sockets if one.status == psutil.CONN_LISTEN}:
            return address
    return None
