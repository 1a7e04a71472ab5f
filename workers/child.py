"""The process in which bodies run. It can be killed at any moment, in the middle of a kernel too.

It reads commands and writes replies, one JSON object a line.
"""

import json
import logging
import os
import signal
import threading
import time
from pathlib import Path
from queue import SimpleQueue

import pyarrow

from webbamt.app import processes
from webbamt.app.backend import Backend
from webbamt.app.db.models import Job, Json
from webbamt.app.jobs.queue import Attempt
from webbamt.app.jobs.task import load_bodies
from webbamt.app.kernels import warm_up
from webbamt.app.logs import start_logging
from webbamt.app.settings import Settings
from webbamt.core.base.resources import cpu_count
from webbamt.workers.attempt import execute
from webbamt.workers.progress import Tracker

REPORT_SECONDS = 0.1


def main() -> None:
    # A signal to the whole group is for the worker, which first hands the job back.
    for number in processes.STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    lines, replies = processes.take_pipes()
    writing = threading.Lock()
    commands: SimpleQueue[Json] = SimpleQueue()
    tracker: Tracker | None = None

    def reply(**message: object) -> None:
        with writing:
            processes.send_line(replies, json.dumps(message))

    def listen() -> None:
        for line in lines:
            commands.put(json.loads(line))
        os._exit(0)  # The worker is gone.

    def report() -> None:
        while True:
            time.sleep(REPORT_SECONDS)
            with reporting:
                if tracker and (news := tracker.news()):
                    reply(progress=news)

    reporting = threading.Lock()
    for target in (listen, report):
        threading.Thread(target=target, daemon=True).start()

    settings = Settings()
    start_logging(settings)
    pyarrow.set_cpu_count(cpu_count())  # Arrow would count the host's cores.
    backend = Backend(settings)
    load_bodies(settings.job_package)
    with backend.session() as db:
        # The first query of a process is slow, and no job should pay for it.
        db.get(Job, "")
    backend.storage  # noqa: B018
    reply(done={}, pid=os.getpid())

    while True:
        command = commands.get()
        if "attempt" in command:
            tracker = Tracker()
            outcome = execute(backend, Attempt(**command["attempt"]), Path(command["scratch"]), tracker)
            with reporting:
                outcome["scores"], tracker = tracker.scores, None
            reply(done=outcome)
        else:
            try:
                warm_up(settings, command["first"], on_compile=lambda: reply(compiling=True))
            except Exception:
                logging.getLogger("webbamt.workers").exception(
                    "Warming up failed, so the first jobs will be slow."
                )
            reply(done={})


if __name__ == "__main__":
    main()
