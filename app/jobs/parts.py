"""Spreading the parts of one job over the workers."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from webbamt.app.backend import Backend
from webbamt.app.db.engine import changed
from webbamt.app.db.models import Job, Json, Priority, new_id
from webbamt.app.jobs import queue
from webbamt.core.base.errors import InputError
from webbamt.core.base.progress import Progress


@dataclass(frozen=True)
class Parts:
    """Jobs of one `kind` that the attempt `claim` waits for. `run` does one in this process."""

    backend: Backend
    job_id: str
    claim: str
    kind: str
    run: Callable[[Json], Json]

    def spread(self, parts: list[Json], progress: Progress) -> list[Json]:
        """Queue the parts, and work through them here from the last while idle workers start from the first.

        The job never waits for a part that nobody has begun, so one worker is enough.
        """
        transact, mine = self.backend.transact, Job.part_of == self.claim
        inputs = {new_id(): part for part in parts}
        self.backend.broker.wake(transact(lambda db: self._add(db, inputs)))

        while True:
            rows = transact(lambda db: db.execute(select(Job.id, Job.status, Job.error).where(mine)).all())
            error = next((row.error for row in rows if row.status == "failed"), None)
            if error or len(rows) < len(parts):
                raise InputError(error or "The job was stopped.")
            statuses = {row.id: row.status for row in rows}
            done = list(statuses.values()).count("ready")
            if done == len(parts):
                break
            progress(f"{done} of {len(parts)} parts done", done / len(parts))
            if free := [id for id in inputs if statuses[id] == "queued"]:
                self._run_here(free[-1], inputs[free[-1]])
            else:
                time.sleep(0.02)

        results = dict(transact(lambda db: db.execute(select(Job.id, Job.result).where(mine)).all()))
        transact(lambda db: changed(db, delete(Job).where(mine)))
        return [results[id] or {} for id in inputs]

    def _add(self, db: Session, inputs: dict[str, Json]) -> Priority:
        """Queue the parts unless they are there already, and give their priority."""
        whole = db.get_one(Job, self.job_id)
        priority: Priority = "background" if whole.priority == "background" else "long"
        if not db.scalar(select(Job.id).where(Job.part_of == self.claim).limit(1)):
            shared = {"owner_id": whole.owner_id, "record_id": whole.record_id, "part_of": self.claim}
            db.add_all(
                Job(id=id, kind=self.kind, inputs=inputs[id], priority=priority, **shared) for id in inputs
            )
        return priority

    def _run_here(self, part_id: str, inputs: Json) -> None:
        claim = new_id()
        held = (Job.id == part_id) & (Job.claim == claim) & (Job.status == "running")

        def take(db: Session) -> int:
            queue.take(db, self.backend.settings, part_id, claim)
            # It needs no lease of its own: if this process dies, the whole job starts again.
            return changed(db, update(Job).where(held).values(lease=None))

        if self.backend.transact(take):
            result = self.run(inputs)
            self.backend.transact(lambda db: queue.finish_part(db, held, result))
