from sqlalchemy import literal

from tests.support.jobs import TINY, now, start, workspace
from tests.support.service import local_backend
from webbamt.app.jobs import queue
from webbamt.workers import sweeper


def test_a_machine_that_wakes_from_sleep_gives_its_workers_time_to_be_heard(tmp_path, monkeypatch):
    def set_clock(seconds):
        for module in (queue, sweeper):
            monkeypatch.setattr(module, "clock", lambda db: literal(float(seconds)))

    with local_backend(tmp_path, lease_seconds=20, **TINY) as backend:
        backend.broker.paused = True
        mine, leases, statuses = workspace(backend), sweeper.Leases(), []
        record = start(mine, "echo")
        set_clock(1)
        with backend.session() as db:
            queue.claim(db, backend.settings, ("quick",))
        for seconds in (1, 3600, 3606, 3612):
            set_clock(seconds)
            leases.check(backend)
            statuses.append(now(mine, record).status)
        assert statuses == ["running", "running", "running", "queued"]
