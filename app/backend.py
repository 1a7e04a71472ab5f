"""The database, file store and broker that one process shares among its threads."""

import logging
import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session, sessionmaker

from webbamt.app.db.engine import connect, migrate, schema_change
from webbamt.app.errors import Unavailable
from webbamt.app.locks import taking_turns
from webbamt.app.settings import Settings

if TYPE_CHECKING:
    from webbamt.app.broker import Broker
    from webbamt.app.storage import Storage

log = logging.getLogger(__name__)

Result = TypeVar("Result")


class Backend:
    """The store and the broker load on first use, so that commands which need neither start quickly."""

    def __init__(self, settings: Settings) -> None:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.settings = settings
        self.engine = connect(settings)
        self.session = sessionmaker(self.engine, expire_on_commit=False)

    @classmethod
    def migrated(cls, settings: Settings) -> "Backend":
        backend = cls(settings)
        with taking_turns(settings, "start"), schema_change(backend.engine) as connection:
            migrate(connection)
        return backend

    @cached_property
    def storage(self) -> "Storage":
        from webbamt.app.storage import Storage

        return Storage(self.settings)

    @cached_property
    def broker(self) -> "Broker":
        from webbamt.app.broker import Broker

        return Broker(self.settings)

    def transact(self, work: Callable[[Session], Result]) -> Result:
        """Run `work` in a transaction, again and again until the database answers. For jobs, not requests.

        `work` must be idempotent, since a commit may take effect although its reply is lost.
        """
        while True:
            try:
                with self.session.begin() as db:
                    return work(db)
            except OperationalError as error:
                log.warning("A job waits for the database: %s", error.orig)
                time.sleep(self.settings.lease_seconds / 10)

    def check(self) -> None:
        """Raise Unavailable, naming the first part that cannot be reached."""
        checks: dict[str, Callable[[], object]] = {
            "database": lambda: self.engine.connect().close(),
            "file store": lambda: self.storage.check(),
            "broker": lambda: self.broker.waiting("main"),
        }
        for name, check in checks.items():
            try:
                check()
            except Exception as error:
                log.warning("The %s cannot be reached: %s", name, error)
                raise Unavailable(f"The {name} cannot be reached.") from error
