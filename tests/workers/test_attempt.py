from tests.support.jobs import TINY, now, start, workspace
from tests.support.service import local_backend
from webbamt.app.jobs import queue
from webbamt.core.base.progress import silent
from webbamt.workers.attempt import execute, settle


def test_settling_twice_keeps_the_files(tmp_path):
    with local_backend(tmp_path, **TINY) as backend:
        backend.broker.paused = True
        mine = workspace(backend)
        record = start(mine, "echo")
        with backend.session() as db:
            attempt = queue.claim(db, backend.settings, ("quick",))
        outcome = execute(backend, attempt, tmp_path / "scratch", silent)
        assert [settle(backend, attempt, outcome, []) for _ in range(2)] == ["ready", "ready"]
        assert mine.storage.read(now(mine, record).key("claim")).decode() == attempt.claim
