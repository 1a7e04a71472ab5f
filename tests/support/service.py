"""The service for tests: a cheap one inside the test process, and the real one as processes."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path

import httpx
import psutil
import pytest

from webbamt.app import address
from webbamt.app.backend import Backend
from webbamt.app.jobs import queue
from webbamt.app.jobs.task import load_bodies
from webbamt.app.services import accounts, tokens
from webbamt.app.settings import Settings
from webbamt.workers.attempt import execute, settle
from webbamt.workers.progress import Tracker

ROOT = Path(__file__).parents[2]
WEBBAMT = [sys.executable, "-c", "from webbamt.app.cli import main; main()"]
WINDOWS = sys.platform == "win32"


def until(condition, seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class ThreadBroker:
    """Stands in for the broker and a worker. While `paused` is true, jobs stay queued; see `resume`."""

    def __init__(self, backend):
        load_bodies(backend.settings.job_package)
        self.backend = backend
        self.paused = False
        self.threads = []

    def wake(self, priority):
        if not self.paused:
            thread = threading.Thread(target=self.work, args=[priority], daemon=True)
            thread.start()
            self.threads.append(thread)

    def work(self, *priorities):
        while not self.paused:
            with self.backend.session() as db:
                attempt = queue.claim(db, self.backend.settings, priorities)
            if attempt is None:
                return
            tracker = Tracker()
            scratch = self.backend.settings.data_dir / "scratch" / attempt.claim
            outcome = execute(self.backend, attempt, scratch, tracker)
            settle(self.backend, attempt, outcome, tracker.scores)

    def resume(self):
        """Run every waiting job to its end."""
        self.paused = False
        self.work("quick", "long", "background")
        self.join()

    def join(self):
        while self.threads:
            self.threads.pop().join()

    def waiting(self, lane):
        return 0


class Local:
    """`client` is the owner's, `client_for(name)` another user's, and `anonymous` nobody's."""

    def __init__(self, app):
        self.app = app
        self.backend = self.app.state.backend
        self.jobs = self.backend.broker
        self.anonymous = self.browser()
        self.client = self._client(accounts.owner(self.backend))

    def browser(self, url="http://localhost", **options):
        from fastapi.testclient import TestClient

        return TestClient(self.app, base_url=url, **options)

    def _client(self, user):
        return self.browser(headers=bearer(tokens.create(self.backend, user, "test")[1]))

    def client_for(self, name):
        return self._client(accounts.add(self.backend, name))


@contextmanager
def jobs_in_threads(backend):
    backend.broker = ThreadBroker(backend)
    try:
        yield backend
    finally:
        backend.broker.paused = True
        backend.broker.join()
        backend.engine.dispose()


def local_backend(folder, **settings):
    """Records, files and jobs, without the web app."""
    return jobs_in_threads(Backend.migrated(Settings(data_dir=folder, **settings)))


@contextmanager
def local_service(folder, **settings):
    from webbamt.app.main import create_app

    app = create_app(Settings(data_dir=folder, **settings))
    with jobs_in_threads(app.state.backend):
        yield Local(app)


@pytest.fixture
def local(tmp_path):
    with local_service(tmp_path / "data") as service:
        yield service


@pytest.fixture
def client(local):
    return local.client


class Server:
    """`webbamt serve` on a free port. Its output is in `log`, and its workers do not warm up by default."""

    def __init__(self, folder, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        settings = {"data_dir": folder / "data", "warm_up": False, "background_nice": 0} | settings
        self.settings = Settings(**{name: settings[name] for name in settings.keys() - {"threads"}})
        self.environment = os.environ | {f"WEBBAMT_{name.upper()}": str(settings[name]) for name in settings}
        self.environment |= {"PYTHONPATH": str(ROOT), "AWS_EC2_METADATA_DISABLED": "true"}
        self.log = folder / "log"
        self.log.touch()
        self.started = []

    def spawn(self, *arguments):
        with self.log.open("a") as log:
            flags = subprocess.CREATE_NEW_PROCESS_GROUP if WINDOWS else 0  # for `stop`
            process = psutil.Popen(
                [*WEBBAMT, *arguments], env=self.environment, stdout=log, stderr=log, creationflags=flags
            )
        self.started.append(process)
        return process

    def start(self, workers=1):
        seen = len(self.log.read_text())
        self.process = self.spawn("serve", "--port", "0", "--workers", str(workers))

        def printed_link():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"\S+/signin#\S+(?=\n)", self.log.read_text()[seen:])

        self.link = until(printed_link)[0]
        self.url = address.find(self.settings)
        self.backend = Backend(self.settings)
        self.owner = accounts.owner(self.backend)
        self.token = tokens.create(self.backend, self.owner, "test")[1]
        self.client = httpx.Client(
            base_url=self.url, headers=bearer(self.token), timeout=300, trust_env=False
        )

    def new_link(self):
        return self.url + accounts.sign_in_path(self.backend, self.owner)

    def command(self, *arguments):
        """What a `webbamt` command prints, with this server's settings."""
        done = subprocess.run([*WEBBAMT, *arguments], env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def stop(self, process):
        """Ask one of the started processes to end, and give its exit code."""
        process.send_signal(signal.CTRL_BREAK_EVENT if WINDOWS else signal.SIGTERM)
        return process.wait(30)

    def kill(self):
        """kill -9 everything that this server started."""
        for process in self.started:
            if process.poll() is None:
                family = [process, *process.children(recursive=True)]
                # All are frozen first, or one could see another die, and hand its job back.
                for act, member in product((psutil.Process.suspend, psutil.Process.kill), family):
                    with suppress(psutil.NoSuchProcess):
                        act(member)
                process.wait()


@contextmanager
def running_service(folder, workers=1, **settings):
    server = Server(folder, **settings)
    try:
        server.start(workers)
        yield server
    finally:
        server.kill()
