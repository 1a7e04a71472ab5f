"""The worker's handle on a child process."""

import json
import os
import signal
import subprocess
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

import psutil

from webbamt.app.db.models import Json
from webbamt.app.jobs.launch import module_command


class ChildDied(Exception):
    pass


class Child:
    def __init__(self, nice: int) -> None:
        self._process = subprocess.Popen(
            module_command("webbamt.workers.child"), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        with suppress(OSError):  # Before it starts threads, which inherit this.
            os.setpriority(os.PRIO_PROCESS, self._process.pid, max(nice, os.nice(0)))
        self._watched = psutil.Process(self._process.pid)
        self._replies: SimpleQueue[Json | None] = SimpleQueue()
        self.is_warm = False
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    self._replies.put(json.loads(line))
        self._replies.put(None)

    def send(self, **command: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # The next `receive` tells of the death.
            self._process.stdin.write(json.dumps(command).encode() + b"\n")
            self._process.stdin.flush()

    def receive(self, timeout: float | None = None) -> Json:
        """The next reply, which is empty if the time ran out."""
        try:
            reply = self._replies.get(timeout=timeout)
        except Empty:
            return {}
        if reply is None:
            code = self._process.wait()
            raise ChildDied(signal.strsignal(-code) if code < 0 else f"exit code {code}")
        return reply

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def memory(self) -> int:
        with suppress(psutil.Error):
            return int(self._watched.memory_info().rss)
        return 0

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()
