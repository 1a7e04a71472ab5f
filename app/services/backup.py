"""All records and files in one zip file, which restores onto any database and any store."""

import json
import re
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

from sqlalchemy import MetaData, inspect, select, text

from webbamt.app.backend import Backend
from webbamt.app.db.engine import migrate, schema_change
from webbamt.app.db.models import Base, Json, Record, Trash
from webbamt.app.errors import Conflict
from webbamt.app.jobs import trash
from webbamt.app.settings import MB
from webbamt.core.base.errors import InputError

FORMAT = 1
INDEX = "records.json"
FILES = "files/"


def _snapshot(backend: Backend) -> tuple[str, dict[str, list[Json]], set[str]]:
    """The schema's revision, every row, and the records whose files jobs still need, all as of one moment."""
    with backend.engine.connect() as connection:
        is_sqlite = backend.engine.name == "sqlite"
        connection.exec_driver_sql(
            "BEGIN" if is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        )
        revision = connection.execute(text("SELECT version_num FROM alembic_version")).scalar_one()
        tables = {
            table.name: [dict(row) for row in connection.execute(select(table)).mappings()]
            for table in Base.metadata.sorted_tables
        }
        needed = connection.scalars(select(Trash.folder).where(trash.is_needed()))
        return revision, tables, {folder.partition("/")[0] for folder in needed}


def back_up(backend: Backend, target: Path) -> int:
    """Write a backup while the service runs, and give the number of records in it."""
    revision, tables, needed = _snapshot(backend)
    partial = target.with_name(target.name + ".part")
    partial.touch(mode=0o600)
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for folder in sorted(needed.union(record["id"] for record in tables["records"])):
                _copy_files(backend, folder, archive)
            _drop_deleted(backend, tables)
            index = {"format": FORMAT, "revision": revision, "tables": tables}
            archive.writestr(INDEX, json.dumps(index), zipfile.ZIP_DEFLATED)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)
    return len(tables["records"])


def _copy_files(backend: Backend, folder: str, archive: zipfile.ZipFile) -> None:
    for key in backend.storage.keys(folder):
        # A file vanishes only when nothing refers to it any more.
        with (
            suppress(FileNotFoundError),
            backend.storage.open(key) as source,
            archive.open(FILES + key, "w", force_zip64=True) as copy,
        ):
            shutil.copyfileobj(source, copy, MB)


def _drop_deleted(backend: Backend, tables: dict[str, list[Json]]) -> None:
    """Leave out the records that were deleted while the files were copied: theirs may be missing."""
    with backend.session() as db:
        alive = set(db.scalars(select(Record.id)))
    tables["trash"] += [
        {"id": row["id"], "created": 0, "folder": row["id"], "due": 0}
        for row in tables["records"]
        if row["id"] not in alive
    ]
    tables["jobs"] = [row for row in tables["jobs"] if row["record_id"] in alive]
    tables["records"] = [
        row if row["parent_id"] in alive else row | {"parent_id": None}
        for row in _parents_first(tables["records"])
        if row["id"] in alive
    ]


def _parents_first(records: list[Json]) -> list[Json]:
    return sorted(records, key=lambda row: {"dataset": 0, "network": 1}.get(row["type"], 2))


def restore(backend: Backend, source: Path) -> int:
    """Fill an empty database and its store from a backup, and give the number of records."""
    try:
        with zipfile.ZipFile(source) as archive, schema_change(backend.engine) as connection:
            index = json.loads(archive.read(INDEX))
            if index["format"] != FORMAT:
                raise InputError("A later release of webbamt wrote this backup. Upgrade.")
            if inspect(connection).has_table("users"):
                raise Conflict(
                    "The database is in use, and restoring never overwrites. "
                    "Point WEBBAMT_DATA_DIR, or WEBBAMT_DATABASE_URL, at a new place."
                )
            migrate(connection, index["revision"])
            schema = MetaData()
            schema.reflect(connection)
            for table in schema.sorted_tables:
                if rows := index["tables"].get(table.name):
                    connection.execute(table.insert(), rows)
            migrate(connection)
            for name in archive.namelist():
                if re.fullmatch(rf"{FILES}\w+(/\w[\w.-]*)+", name):
                    with archive.open(name) as file:
                        backend.storage.write(name.removeprefix(FILES), file)
                elif name != INDEX:
                    raise KeyError(name)
            return len(index["tables"]["records"])
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{source} is damaged, or is not a backup made by webbamt: {error}") from error
