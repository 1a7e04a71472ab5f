"""Starting workers. The app knows them only by their module's name."""

import logging
import runpy
import subprocess
import threading

from webbamt.app import processes

log = logging.getLogger(__name__)

RESTART_SECONDS = 1
STOP_SECONDS = 10
WORKER = "webbamt.workers"


def become_worker() -> None:
    """Run a worker in this process, until it is stopped."""
    runpy.run_module(WORKER, run_name="__main__")


class KeptWorker:
    """A worker that is started again whenever it dies.

    It ends when its standard input closes, so it cannot outlive this process, however this one ends.
    """

    def __init__(self) -> None:
        # Set once jobs run at full speed, or once it is clear that they will not for a while.
        self.started = threading.Event()
        # Set once the kernels are in the cache.
        self.warm = threading.Event()
        self._stopping = threading.Event()
        self._lock = threading.Lock()
        self._process = self._start()
        threading.Thread(target=self._keep, daemon=True).start()

    def _start(self) -> subprocess.Popen[bytes]:
        # In a group of its own, so that Ctrl-C does not look like a crash.
        return processes.start(WORKER, "--attached", own_group=True)

    def _keep(self) -> None:
        while True:
            assert self._process.stdout
            for line in self._process.stdout:
                (self.warm if line == b"warm\n" else self.started).set()
            code = self._process.wait()
            self.started.set()
            if self._stopping.wait(RESTART_SECONDS):
                return
            log.warning("A worker ended with code %s. Starting another.", code)
            with self._lock:
                if not self._stopping.is_set():
                    self._process = self._start()

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
        assert self._process.stdin
        self._process.stdin.close()
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
