"""One lane of a worker: it claims jobs and supervises the child process that runs them.

The supervisor owns the heartbeat, cancelling and the limits, because a thread beside the computation
would starve whenever a C call held the interpreter's lock.
"""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from sqlalchemy.exc import OperationalError

from webbamt.app.backend import Backend
from webbamt.app.broker import LANES, LaneName
from webbamt.app.db.models import Json
from webbamt.app.errors import size_text
from webbamt.app.jobs import queue
from webbamt.app.jobs.queue import Attempt
from webbamt.app.settings import GB
from webbamt.core.base.resources import memory_bytes
from webbamt.workers.attempt import fields, settle
from webbamt.workers.process import Child, ChildDied

log = logging.getLogger(__name__)

TICK_SECONDS = 0.05
CHECK_SECONDS = 0.25


class Lane:
    """`main` is the worker's main lane, if this is another."""

    def __init__(
        self, backend: Backend, name: LaneName, main: "Lane | None", on_compile: Callable[[], None]
    ) -> None:
        self.backend = backend
        self.settings = backend.settings
        self.name = name
        self.memory_limit = self.settings.max_job_memory_bytes or memory_bytes() // 2
        self.has_warmed = threading.Event()
        self._main = main or self
        self._on_compile = on_compile
        self._busy = threading.RLock()
        self._stopping = False
        self._child: Child | None = None
        self._attempt: Attempt | None = None

    def prepare(self) -> Child:
        """A child that is ready for a job, so that starting and compiling never count against one.

        While the main lane compiles, which takes long after an install, the express lane reads uploads.
        """
        is_main = self._main is self
        with self._busy:
            if self._child is None or not self._child.is_alive:
                self._child = Child(self.settings.background_nice if self.name == "background" else 0)
                self._await_reply(self._child)
            child = self._child
            if not child.is_warm and (is_main or self._main.has_warmed.is_set()):
                if self.settings.warm_up:
                    child.send(first=is_main)
                    self._await_reply(child)
                child.is_warm = True
                self.has_warmed.set()
            return child

    def _await_reply(self, child: Child) -> None:
        while "done" not in child.receive():
            self._on_compile()

    @property
    def is_free(self) -> bool:
        return self._attempt is None and self._child is not None and self._child.is_warm

    def _head_start(self) -> float:
        """How long to leave a job to the main lanes, where it runs without the express lane's time limit."""
        if self.name != "express":
            return 0
        return 2 if self._main.is_free else 0.1

    def work(self) -> None:
        """Run jobs until none is waiting for this lane."""
        priorities = LANES[self.name]
        while not self._stopping:
            with self.backend.session() as db:
                if not queue.is_waiting(db, priorities):
                    return
                is_due = not self._head_start() or queue.is_waiting(db, priorities, self._head_start())
            if not is_due:
                time.sleep(TICK_SECONDS)
                continue
            with self._busy:
                child = self.prepare()
                with self.backend.session() as db:
                    attempt = queue.claim(db, self.settings, priorities, self._head_start())
                if attempt:
                    self._run(child, attempt)
                    if not self._stopping:
                        self.prepare()

    def stop(self) -> None:
        """Hand the job back for another worker, and end the child."""
        self._stopping = True
        try:
            if attempt := self._attempt:
                with self.backend.session.begin() as db:
                    queue.release(db, attempt)
        finally:
            if self._child:
                self._child.kill()

    def _run(self, child: Child, attempt: Attempt) -> None:
        log.info("Job started", extra=fields(attempt))
        start = time.monotonic()
        scratch = scratch_root(self.backend) / attempt.claim
        self._attempt = attempt
        try:
            child.send(attempt=asdict(attempt), scratch=str(scratch))
            outcome = self._supervise(child, attempt)
        finally:
            self._attempt = None
            shutil.rmtree(scratch, ignore_errors=True)
        status = settle(self.backend, attempt, outcome, outcome.get("scores", []))
        seconds = round(time.monotonic() - start, 3)
        log.info("Job ended", extra=fields(attempt) | {"status": status, "seconds": seconds})
        # Memory that a large job leaves behind would count against the next.
        if child.memory > min(GB, 0.75 * self.memory_limit):
            child.kill()

    def _supervise(self, child: Child, attempt: Attempt) -> Json:
        """The outcome, which is empty if the job has left this attempt's hands."""
        start = checked = renewed = time.monotonic()
        progress: Json = {}
        reply: Json = {}
        try:
            while "done" not in (reply := child.receive(TICK_SECONDS)):
                progress = reply.get("progress", progress)
                now = time.monotonic()
                if error := self._limit_passed(child, now - start):
                    return {"error": error}
                if self.name == "express" and now - start > self.settings.max_express_seconds:
                    child.kill()
                    self.backend.transact(lambda db: queue.release(db, attempt, priority="long"))
                    self.backend.broker.wake("long")
                    return {}
                if now - checked > CHECK_SECONDS:
                    checked = now
                    is_due = bool(progress) or now - renewed > self.settings.lease_seconds / 5
                    if not self._is_held(attempt, progress if is_due else None):
                        return {}
                    progress, renewed = {}, now if is_due else renewed
            return dict(reply["done"])
        except ChildDied as death:
            if self._stopping:
                return {}
            log.warning("The job's process died: %s", death, extra=fields(attempt))
            cause = f"its process died each time ({death})"
            self.backend.transact(lambda db: queue.retry(db, self.settings, attempt.held, cause))
            return {}
        finally:
            if "done" not in reply:
                child.kill()

    def _limit_passed(self, child: Child, seconds: float) -> str | None:
        cure = "Try fewer rows or columns or simpler options, or raise"
        if seconds > self.settings.max_job_seconds:
            limit = f"{self.settings.max_job_seconds:g} seconds"
            return f"The job was stopped at the time limit of {limit}. {cure} WEBBAMT_MAX_JOB_SECONDS."
        if child.memory > self.memory_limit:
            limit = size_text(self.memory_limit)
            return f"The job was stopped at the memory limit of {limit}. {cure} WEBBAMT_MAX_JOB_MEMORY_BYTES."
        return None

    def _is_held(self, attempt: Attempt, progress: Json | None) -> bool:
        """Whether to go on. With `progress`, this is also the heartbeat."""
        try:
            with self.backend.session.begin() as db:
                if progress is None:
                    return queue.is_held(db, attempt)
                return queue.renew(db, self.settings, attempt, progress)
        except OperationalError as error:
            log.warning("The job goes on without the database: %s", error.orig, extra=fields(attempt))
            return True


def scratch_root(backend: Backend) -> Path:
    return backend.settings.data_dir / "scratch"
