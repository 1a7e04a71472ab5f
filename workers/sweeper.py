"""Putting right what crashes leave behind. Every worker sweeps, and sweeping twice does no harm."""

import logging
import shutil
import time
from collections.abc import Callable

from sqlalchemy import select

from webbamt.app.backend import Backend
from webbamt.app.broker import LANES
from webbamt.app.db.engine import clock
from webbamt.app.db.models import Job
from webbamt.app.jobs import queue, trash
from webbamt.workers.lane import scratch_root

log = logging.getLogger(__name__)


class Leases:
    """Retries the jobs of silent workers, but not straight after a gap in its own watch.

    When the machine has slept or the database has been away, live workers need a moment to be heard again.
    """

    def __init__(self) -> None:
        self._seen: float | None = None
        self._patient_until = 0.0

    def check(self, backend: Backend) -> None:
        moment = backend.settings.lease_seconds / 2
        with backend.session.begin() as db:
            now = db.execute(select(clock(db))).scalar_one()
            if self._seen and now - self._seen > moment:
                self._patient_until = now + moment
            self._seen = now
            if now >= self._patient_until:
                queue.recover(db, backend.settings)
            queue.drop_orphans(db)


def repeat_lost_messages(backend: Backend) -> None:
    with backend.session() as db:
        wanted = [lane for lane, priorities in LANES.items() if queue.is_waiting(db, priorities)]
    for lane in wanted:
        if not backend.broker.waiting(lane):
            backend.broker.send(lane)
    backend.broker.prune()


def clear_scratch(backend: Backend) -> None:
    # Listed before the claims are read, so that the folder of a job that starts meanwhile is safe.
    folders = list(scratch_root(backend).glob("*"))
    with backend.session() as db:
        claims = set(db.scalars(select(Job.claim).where(Job.status == "running")))
    for folder in folders:
        if folder.name not in claims:
            shutil.rmtree(folder, ignore_errors=True)


def chores() -> list[Callable[[Backend], None]]:
    return [Leases().check, repeat_lost_messages, clear_scratch, trash.empty]


def repeat(chore: Callable[[Backend], None], backend: Backend) -> None:
    """Each chore has a thread of its own, so that a store or broker that hangs holds up no other."""
    was_failing = False
    while True:
        try:
            chore(backend)
            was_failing = False
        except Exception as error:
            if not was_failing:
                log.warning("Sweeping (%s) fails, and is being tried again: %s", chore.__name__, error)
            was_failing = True
        time.sleep(min(2, backend.settings.lease_seconds / 5))
