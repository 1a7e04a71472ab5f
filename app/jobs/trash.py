"""Files that are no longer, or not yet, part of a record."""

import logging
import time

from sqlalchemy import Connection, delete, select
from sqlalchemy.orm import Session

from app.backend import Backend
from app.db.models import UNFINISHED, Job, Trash

log = logging.getLogger(__name__)

DAY = 86400


def discard(db: Session, folder: str, after: float = 0) -> None:
    db.add(Trash(folder=folder, due=time.time() + after))


def keep(db: Session, folder: str) -> None:
    db.execute(delete(Trash).where(Trash.folder == folder))


def datasets_in_use(db: Session | Connection) -> set[str]:
    """The ids of the data sets, deleted or not, whose table an unfinished job reads."""
    tables = select(Job.inputs["table"].as_string()).where(Job.status.in_(UNFINISHED))
    return {key.partition("/")[0] for key in db.scalars(tables) if key}


def empty(backend: Backend) -> None:
    """Remove what is due and no job needs. What cannot be removed now stays listed for the next time."""
    with backend.session() as db:
        due = db.execute(select(Trash.id, Trash.folder).where(Trash.due <= time.time())).all()
        in_use = datasets_in_use(db) if due else set()
    for entry, folder in due:
        if folder.partition("/")[0] in in_use:
            continue
        try:
            backend.storage.remove(folder)
        except OSError as error:
            log.warning("Could not remove %s from the file store: %s", folder, error)
            continue
        with backend.session.begin() as db:
            db.execute(delete(Trash).where(Trash.id == entry))
