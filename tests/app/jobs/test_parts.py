"""A job that is spread in parts outlasts the database's absence."""

import itertools

import pytest
from sqlalchemy import event, func, select
from sqlalchemy.exc import OperationalError

from tests.support.jobs import TINY, ended, start, workspace
from tests.support.servers import postgres_server
from tests.support.service import local_backend, until
from webbamt.app.db.models import Job
from webbamt.app.jobs import queue
from webbamt.workers.attempt import execute
from webbamt.workers.progress import Tracker


def count_parts(backend, *conditions):
    with backend.session() as db:
        return db.scalar(select(func.count()).where(Job.part_of.is_not(None), *conditions))


def test_postgresql_stops_and_starts_again(tmp_path, caplog):
    settings = TINY | {"lease_seconds": 1}
    with postgres_server() as postgres, local_backend(tmp_path, database_url=postgres.url, **settings) as it:
        mine, gate = workspace(it), tmp_path / "open"
        it.broker.wake = lambda priority, wake=it.broker.wake: priority == "quick" and wake(priority)
        parts = [{"number": number, "open": str(gate)} for number in range(3)]
        record = start(mine, "spread", kind="gate", parts=parts)
        until(lambda: count_parts(it, Job.status == "running"))
        postgres.stop()
        gate.touch()
        until(lambda: caplog.records)
        postgres.start()
        record = ended(mine, record)
    assert (record.status, record.job.attempts) == ("ready", 1)
    assert [part["number"] for part in record.result["parts"]] == [0, 1, 2]


@pytest.mark.parametrize("moment", ["before_commit", "after_transaction_end"])
def test_any_transaction_may_be_lost_or_only_its_reply(tmp_path, moment):
    with local_backend(tmp_path, lease_seconds=0.01, **TINY) as backend:
        backend.broker.paused = True
        start(workspace(backend), "spread", kind="echo", parts=[{"number": 0}, {"number": 1}])
        with backend.session() as db:
            attempt = queue.claim(db, backend.settings, ("quick",))
        every_other = itertools.cycle([True, False])

        @event.listens_for(backend.session, moment)
        def disconnect(session, transaction=None):
            if not (transaction and transaction.parent) and next(every_other):
                raise OperationalError("COMMIT", {}, ConnectionResetError())

        outcome = execute(backend, attempt, tmp_path / "scratch", Tracker())
        event.remove(backend.session, moment, disconnect)
        assert [part["number"] for part in outcome["result"]["parts"]] == [0, 1]
        assert count_parts(backend) == 0
