"""Connecting to SQLite or PostgreSQL, and bringing the schema up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    CursorResult,
    Double,
    Engine,
    Executable,
    create_engine,
    event,
    literal_column,
    make_url,
)
from sqlalchemy.orm import Session

from webbamt.app.errors import Conflict
from webbamt.app.settings import Settings

MIGRATION_LOCK = 0x77656262


def connect(settings: Settings) -> Engine:
    url = make_url(settings.database_url or "sqlite://")
    if not settings.database_url:
        url = url.set(database=str(settings.data_dir / "records.sqlite"))
    return _sqlite(url) if url.get_backend_name() == "sqlite" else _postgresql(url)


def _postgresql(url: URL) -> Engine:
    """Nothing outlasts a transaction, neither a setting nor a prepared statement, as a pooler requires."""
    engine = create_engine(
        url.set(drivername="postgresql+psycopg", query={"connect_timeout": "5", **url.query}),
        pool_size=10,
        max_overflow=30,
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={"prepare_threshold": None},
    )

    @event.listens_for(engine, "begin")
    def limit_idle_time(connection: Connection) -> None:
        """A machine that vanishes in the middle of a transaction must not keep its locks."""
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '30s'")

    return engine


def _sqlite(url: URL) -> Engine:
    engine = create_engine(
        url, pool_size=20, max_overflow=-1, hide_parameters=True, connect_args={"timeout": 30}
    )

    @event.listens_for(engine, "connect")
    def enforce_foreign_keys(connection: Any, _: Any) -> None:
        connection.execute("PRAGMA foreign_keys = ON")

    return engine


@contextmanager
def schema_change(engine: Engine) -> Iterator[Connection]:
    """A transaction that may change tables, held by one process at a time."""
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
            # Restoring copies the files inside this transaction.
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield connection


def migrate(connection: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "webbamt.app.db:migrations")
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise Conflict(f"A later release of webbamt wrote these records. Upgrade. ({error})") from error


def clock(db: Session) -> ColumnElement[float]:
    """The database's own time, so that leases hold between machines whose clocks differ."""
    if db.get_bind().dialect.name == "sqlite":
        return literal_column("((julianday('now') - 2440587.5) * 86400)", Double)
    return literal_column("date_part('epoch', clock_timestamp())", Double)


def changed(db: Session, statement: Executable) -> int:
    """Run an update or a delete, and count the rows that it reached."""
    result = db.execute(statement, execution_options={"synchronize_session": False})
    return cast(CursorResult[Any], result).rowcount
