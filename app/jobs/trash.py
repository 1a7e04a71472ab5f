"""Files that are no longer, or not yet, part of a record."""

import logging
import time

from sqlalchemy import Exists, Text, cast, delete, exists, select
from sqlalchemy.orm import Session

from webbamt.app.backend import Backend
from webbamt.app.db.models import UNFINISHED, Job, Trash

log = logging.getLogger(__name__)

DAY = 86400


def discard(db: Session, folder: str, after: float = 0) -> None:
    db.add(Trash(folder=folder, due=time.time() + after))


def keep(db: Session, folder: str) -> None:
    db.execute(delete(Trash).where(Trash.folder == folder))


def is_needed() -> Exists:
    """Whether the inputs of an unfinished job name a file in the entry's folder."""
    # Searched as text, since PostgreSQL's JSON operators fail on any document that holds a NUL.
    names_it = cast(Job.inputs, Text).contains('"' + Trash.folder + "/")
    return exists().where(Job.status.in_(UNFINISHED), names_it)


def empty(backend: Backend) -> None:
    """Remove what is due and not needed. What cannot be removed now stays listed for the next time."""
    with backend.session() as db:
        due = db.execute(select(Trash.id, Trash.folder).where(Trash.due <= time.time(), ~is_needed())).all()
    for entry, folder in due:
        try:
            backend.storage.remove(folder)
        except OSError as error:
            log.warning("Could not remove %s from the file store: %s", folder, error)
            continue
        with backend.session.begin() as db:
            db.execute(delete(Trash).where(Trash.id == entry))
