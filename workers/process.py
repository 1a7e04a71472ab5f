"""The worker's handle on a child process."""

import json
import signal
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue

import psutil

from webbamt.app import processes
from webbamt.app.db.models import Json


class ChildDied(Exception):
    pass


class Child:
    def __init__(self, nice: int) -> None:
        self._process = processes.start("webbamt.workers.child", nice=nice)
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
        """If the child has died, the next `receive` says so."""
        assert self._process.stdin
        processes.send_line(self._process.stdin, json.dumps(command))

    def receive(self, timeout: float | None = None) -> Json:
        """The next reply, which is empty if the time ran out."""
        try:
            reply = self._replies.get(timeout=timeout)
        except Empty:
            return {}
        if reply is None:
            code = self._process.wait()
            raise ChildDied(signal.strsignal(-code) if code < 0 else f"exit code {code}")
        if "pid" in reply:  # In a virtual environment on Windows, the process that we start only launches it.
            with suppress(psutil.Error):
                self._watched = psutil.Process(reply["pid"])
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
        with suppress(psutil.Error):
            self._watched.kill()
        self._process.kill()
        self._process.wait()
