"""How much one user may keep and queue."""

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from webbamt.app.db.models import UNFINISHED, Job, Record, User
from webbamt.app.errors import TooLarge, TooMany, size_text
from webbamt.app.settings import Settings


def lock_user(db: Session, user_id: str) -> None:
    """Make changes to one user's records take turns, until this transaction ends."""
    db.execute(update(User).where(User.id == user_id).values(served=User.served))


def stored_bytes(db: Session, user_id: str) -> int:
    total = func.sum(Record.upload_bytes + Record.folder_bytes)
    return int(db.scalar(select(total).where(Record.owner_id == user_id)) or 0)


def check_storage(db: Session, settings: Settings, user_id: str, more: int) -> None:
    used = stored_bytes(db, user_id)
    if more > 0 and used + more > settings.max_storage_bytes:
        raise TooLarge(
            f"This needs {size_text(more)} of storage, and you use {size_text(used)} of your "
            f"{size_text(settings.max_storage_bytes)}. Delete data sets, networks or outputs to make room."
        )


def check_jobs(db: Session, settings: Settings, user_id: str, background: bool) -> None:
    """Reports are counted apart, because users do not ask for most of them."""
    waiting = select(func.count()).where(
        Job.owner_id == user_id,
        Job.status.in_(UNFINISHED),
        Job.part_of.is_(None),
        (Job.priority == "background") == background,
    )
    if db.execute(waiting).scalar_one() >= settings.max_waiting_jobs:
        raise TooMany(
            f"You have {settings.max_waiting_jobs} unfinished jobs, which is the limit. "
            "Wait for one to end, or cancel one."
        )
