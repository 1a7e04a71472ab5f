"""The two halves of an attempt: running a job's body, and recording how it ended."""

import logging
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import from_json, to_json
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from webbamt.app.backend import Backend
from webbamt.app.db.models import Job, Json, Record
from webbamt.app.errors import Refusal, outage
from webbamt.app.jobs import queue, trash
from webbamt.app.jobs.queue import Attempt
from webbamt.app.jobs.task import BODIES, Task
from webbamt.core.base.errors import InputError
from webbamt.core.base.plain import explain
from webbamt.core.base.progress import Progress

log = logging.getLogger(__name__)


def fields(attempt: Attempt) -> Json:
    """What every log line about a job carries."""
    return {"job": attempt.job_id, "kind": attempt.kind, "record": attempt.record_id}


def execute(backend: Backend, attempt: Attempt, scratch: Path, progress: Progress) -> Json:
    """Run the body and store its files. Gives an `error`, or a `result` that does not count yet."""
    try:
        inputs = backend.transact(lambda db: db.get_one(Job, attempt.job_id).inputs)
        task = Task(backend, attempt.job_id, attempt.record_id, attempt.claim, inputs, scratch, progress)
        result = from_json(to_json(BODIES[attempt.kind](task), inf_nan_mode="null"))
        return {"result": result, "bytes": _store(task), "follow_ups": task.follow_ups}
    except (InputError, Refusal) as error:
        return {"error": str(error)}
    except ValidationError as error:
        return {"error": explain(error)}
    except MemoryError:
        return {"error": "The job needed more memory than the machine has. Try fewer rows or columns."}
    except Exception as error:
        log.exception("The job raised an error.", extra=fields(attempt))
        fault = f"The job failed through a fault in webbamt. The log has the details, under {attempt.job_id}."
        return {"error": str(outage(error) or fault)}


def _store(task: Task) -> int:
    sizes = {path: path.stat().st_size for path in task.folder.rglob("*") if path.is_file()}
    for path in sizes:
        task.backend.storage.move_in(task.key(path.relative_to(task.folder).as_posix()), path)
    return sum(sizes.values())


def settle(backend: Backend, attempt: Attempt, outcome: Json, scores: list[float]) -> str:
    """Record the outcome, unless the job has meanwhile left this attempt's hands, and say how it ended."""
    if "result" in outcome:
        try:
            succeeded = backend.transact(
                lambda db: queue.succeed(db, backend.settings, attempt, outcome, scores)
            )
        except Refusal as refusal:
            outcome = {"error": str(refusal)}
        else:
            if succeeded:
                if outcome["follow_ups"]:
                    backend.broker.wake("background")
                return "ready"
    status = backend.transact(lambda db: _give_up(db, attempt, outcome.get("error")))
    with suppress(OperationalError):  # The sweeper empties it later.
        trash.empty(backend)
    return status


def _give_up(db: Session, attempt: Attempt, error: str | None) -> str:
    record = db.get(Record, attempt.record_id)
    if record and record.folder == attempt.folder:
        return "ready"  # Its success was committed, but the connection broke before the reply.
    failed = error is not None and queue.fail(db, attempt, error)
    queue.drop_orphans(db)
    trash.discard(db, attempt.folder if record else attempt.record_id)
    return "failed" if failed else "stopped"
