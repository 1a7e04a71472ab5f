"""A worker: a Celery consumer for each lane, and a sweeper."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from webbamt.app import processes
from webbamt.app.backend import Backend
from webbamt.app.broker import LANES, TASK
from webbamt.app.logs import start_logging
from webbamt.app.settings import Settings
from webbamt.workers import sweeper
from webbamt.workers.lane import Lane
from webbamt.workers.process import ChildDied

log = logging.getLogger("webbamt.workers")


def consumer(lane: Lane) -> Callable[[], None]:
    """Celery runs the task in the consumer's own thread, so a busy lane leaves messages to other workers.

    Messages are acknowledged at once: it is the job's lease that brings it back after a crash.
    """
    celery = lane.backend.broker.celery()

    def work() -> None:
        try:
            lane.work()
        except Exception as error:
            log.error("The %s lane was interrupted, and its job will be tried again: %r", lane.name, error)

    celery.task(work, name=TASK, shared=False)
    controller = celery.WorkController(
        hostname=f"{lane.name}-{os.getpid()}@{socket.gethostname()}",
        queues=[lane.name],
        pool_cls="solo",
        concurrency=1,
        use_eventloop=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )

    def consume() -> None:
        celery.set_current()  # Celery looks tasks up in the current application of the thread.
        controller.start()
        raise RuntimeError(f"The consumer of the {lane.name} lane has ended.")

    return consume


class Worker:
    """`attached` means that `serve` started it, reads its news, and closes its input on the way out."""

    def __init__(self, backend: Backend, attached: bool) -> None:
        self.backend = backend
        self._pipes = processes.take_pipes() if attached else None
        self.stopping = threading.Event()
        self._failed = False
        on_compile = partial(self._tell, "compiling")
        main = Lane(backend, "main", None, on_compile)
        self._lanes = [main, *(Lane(backend, name, main, on_compile) for name in LANES if name != "main")]
        self._warm = main.has_warmed

    def _tell(self, news: str) -> None:
        if self._pipes:
            processes.send_line(self._pipes.outgoing, news)

    def _vital(self, *steps: Callable[[], object]) -> None:
        """Run the steps in a thread whose end is the end of the worker."""

        def run() -> None:
            try:
                for step in steps:
                    step()
            except Exception:
                if not self.stopping.is_set():
                    log.exception("The worker cannot go on.")
                    self._failed = True
            self.stopping.set()

        threading.Thread(target=run, daemon=True).start()

    def _get_ready(self, express: Lane) -> None:
        """The background lane, for which nobody waits, starts its child only when it has a job."""
        with suppress(ChildDied):  # The lane then starts another when it has a job.
            if self.backend.settings.warm_up:
                express.prepare()
            self._warm.wait()
            self._tell("warm")
            if self.backend.settings.warm_up:
                express.prepare()
        log.info("The worker is ready.")
        self._tell("ready")

    def run(self) -> int:
        main, express, background = self._lanes
        if self._pipes:
            self._vital(self._pipes.incoming.read)
        self._vital(main.prepare, consumer(main))
        self._vital(consumer(express))
        self._vital(self._warm.wait, consumer(background))
        for chore in sweeper.chores():
            self._vital(partial(sweeper.repeat, chore, self.backend))
        threading.Thread(target=self._get_ready, args=[express], daemon=True).start()

        processes.wait(self.stopping)
        for lane in self._lanes:
            with suppress(Exception):  # Without the database, the lease hands the job back.
                lane.stop()
        return int(self._failed)


def main() -> None:
    settings = Settings()
    start_logging(settings)
    backend = Backend.migrated(settings)
    backend.broker.prepare()
    worker = Worker(backend, attached="--attached" in sys.argv)
    processes.on_stop(worker.stopping.set)
    os._exit(worker.run())  # The consumers are blocked in their threads.


if __name__ == "__main__":
    main()
