"""The life of a job, as changes to its row.

Every change names the status and the claim that it expects, so that of two that race only one takes
effect, and a job ends exactly once.
"""

import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session, aliased

from webbamt.app.db import quotas
from webbamt.app.db.engine import changed, clock
from webbamt.app.db.models import UNFINISHED, Job, Json, Priority, Record, Report, User, new_id
from webbamt.app.jobs import trash
from webbamt.app.settings import Settings

WAITING: Json = {
    "status": "queued",
    "claim": None,
    "stage": "Waiting for a worker",
    "fraction": 0.0,
    "scores": [],
}


@dataclass(frozen=True)
class Attempt:
    """A worker's claim on a job."""

    job_id: str
    record_id: str
    owner_id: str
    kind: str
    claim: str
    part_of: str | None

    @property
    def folder(self) -> str:
        return f"{self.record_id}/{self.claim}"

    @property
    def held(self) -> ColumnElement[bool]:
        return (Job.id == self.job_id) & (Job.claim == self.claim) & (Job.status == "running")


def add(db: Session, record: Record, kind: str, inputs: Json, priority: Priority) -> None:
    record.job_id = new_id()
    db.add(record)
    db.flush()
    db.add(
        Job(
            id=record.job_id,
            owner_id=record.owner_id,
            record_id=record.id,
            kind=kind,
            inputs=inputs,
            priority=priority,
        )
    )


def is_waiting(db: Session, priorities: tuple[Priority, ...], longer_than: float = 0) -> bool:
    waiting = select(Job.id).where(Job.status == "queued", Job.priority.in_(priorities))
    if longer_than:
        waiting = waiting.where(Job.created < time.time() - longer_than)
    return db.scalar(waiting.limit(1)) is not None


def claim(
    db: Session, settings: Settings, priorities: tuple[Priority, ...], longer_than: float = 0
) -> Attempt | None:
    """Take the job whose turn it is, and commit.

    The turn goes to the user with the fewest jobs running, then to the one served longest ago. Among a
    user's own jobs, whole jobs go before parts, and older before newer.
    """
    other = aliased(Job)
    running = (
        select(func.count())
        .where(other.owner_id == Job.owner_id, other.status == "running", other.priority != "background")
        .scalar_subquery()
    )
    turn = (
        select(Job.id, Job.record_id, Job.owner_id, Job.kind, Job.part_of)
        .join(User)
        .where(Job.status == "queued", Job.priority.in_(priorities))
        .order_by(running, User.served, Job.part_of.is_not(None), Job.created)
        .limit(1)
    )
    if longer_than:
        turn = turn.where(Job.created < time.time() - longer_than)
    while row := db.execute(turn).first():
        attempt = Attempt(row.id, row.record_id, row.owner_id, row.kind, new_id(), row.part_of)
        db.execute(update(User).where(User.id == row.owner_id).values(served=clock(db)))
        if take(db, settings, attempt.job_id, attempt.claim):
            trash.discard(db, attempt.folder, after=settings.max_job_seconds + trash.DAY)
            db.commit()
            return attempt
        db.rollback()
    return None


def take(db: Session, settings: Settings, job_id: str, claim: str) -> bool:
    start = update(Job).where(Job.id == job_id, Job.status == "queued")
    start = start.values(status="running", claim=claim, attempts=Job.attempts + 1, stage="Starting")
    return bool(changed(db, start.values(started=time.time(), lease=clock(db) + settings.lease_seconds)))


def is_held(db: Session, attempt: Attempt) -> bool:
    return db.scalar(select(Job.id).where(attempt.held)) is not None


def renew(db: Session, settings: Settings, attempt: Attempt, progress: Json) -> bool:
    """Extend the lease and note the progress. False means that the job is no longer this attempt's."""
    lease = clock(db) + settings.lease_seconds
    return bool(changed(db, update(Job).where(attempt.held).values(lease=lease, **progress)))


def _end(db: Session, which: ColumnElement[bool], status: str, **values: Any) -> bool:
    ending = update(Job).where(which).values(status=status, finished=time.time(), **values)
    return bool(changed(db, ending))


def succeed(db: Session, settings: Settings, attempt: Attempt, outcome: Json, scores: list[float]) -> bool:
    """Make the attempt's result and files the record's. Raises TooLarge if they pass the owner's quota."""
    if attempt.part_of:
        trash.keep(db, attempt.folder)  # A part writes no files.
        return finish_part(db, attempt.held, outcome["result"])
    quotas.lock_user(db, attempt.owner_id)
    if not _end(db, attempt.held, "ready", stage="Done", fraction=1.0, scores=scores):
        return False
    record = db.get_one(Record, attempt.record_id)
    quotas.check_storage(db, settings, attempt.owner_id, outcome["bytes"] - record.folder_bytes)
    if record.folder:
        # A request or a backup that is under way may still read the old files.
        trash.discard(db, record.folder, after=trash.DAY)
    trash.keep(db, attempt.folder)
    record.result, record.folder, record.folder_bytes = outcome["result"], attempt.folder, outcome["bytes"]
    for follow_up in outcome["follow_ups"]:
        report = Report(id=new_id(), owner_id=record.owner_id, parent_id=record.id, name=record.name)
        add(db, report, follow_up["kind"], follow_up["inputs"], "background")
    return True


def finish_part(db: Session, which: ColumnElement[bool], result: Json) -> bool:
    return _end(db, which, "ready", result=result)


def fail(db: Session, attempt: Attempt, error: str) -> bool:
    return _end(db, attempt.held, "failed", stage="Failed", error=error)


def cancel(db: Session, record_id: str) -> None:
    _end(db, (Job.record_id == record_id) & Job.status.in_(UNFINISHED), "cancelled", stage="Cancelled")


def release(db: Session, attempt: Attempt, **values: Any) -> None:
    """Put the job back through no fault of its own, so that the attempt does not count."""
    changed(db, update(Job).where(attempt.held).values(WAITING | values | {"attempts": Job.attempts - 1}))


def retry(db: Session, settings: Settings, which: ColumnElement[bool], cause: str) -> None:
    """Queue interrupted jobs again, and fail those that have had all their attempts."""
    error = (
        f"The job was given up after {settings.max_job_attempts} attempts: {cause}. "
        "If it ran out of memory, try fewer rows or columns."
    )
    _end(db, which & (Job.attempts >= settings.max_job_attempts), "failed", stage="Failed", error=error)
    changed(db, update(Job).where(which).values(WAITING))


def recover(db: Session, settings: Settings) -> None:
    """Retry the jobs whose worker has gone silent."""
    expired = (Job.status == "running") & (Job.lease < clock(db))
    if db.scalar(select(Job.id).where(expired).limit(1)):
        retry(db, settings, expired, "its worker stopped each time")


def drop_orphans(db: Session) -> None:
    """Drop the parts that no attempt waits for any more."""
    whole = aliased(Job)
    awaited = select(whole.id).where(whole.claim == Job.part_of, whole.status == "running").exists()
    orphan = Job.part_of.is_not(None) & ~awaited
    if db.scalar(select(Job.id).where(orphan).limit(1)):
        changed(db, delete(Job).where(orphan))
