from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from tests.support.jobs import TINY, now, start, workspace
from tests.support.service import local_backend
from webbamt.app.db.models import Job
from webbamt.app.jobs import queue

OUTCOME = {"result": {}, "bytes": 0, "follow_ups": []}


@pytest.fixture
def backend(tmp_path):
    with local_backend(tmp_path, **TINY) as backend:
        backend.broker.paused = True
        yield backend


def claim(backend):
    with backend.session() as db:
        return queue.claim(db, backend.settings, ("quick", "long"))


def succeed(backend, attempt):
    with backend.session.begin() as db:
        return queue.succeed(db, backend.settings, attempt, OUTCOME, [])


def let_leases_expire(backend):
    with backend.session.begin() as db:
        db.execute(update(Job).values(lease=0))
        queue.recover(db, backend.settings)


def test_users_take_turns(backend):
    busy, other = workspace(backend), workspace(backend, "other")
    backlog = [start(busy, "echo", "long") for _ in range(3)]
    order = [claim(backend)]
    succeed(backend, order[0])
    theirs = [start(other, "echo", "long") for _ in range(2)]
    while attempt := claim(backend):
        succeed(backend, attempt)
        order.append(attempt)
    expected = [backlog[0], theirs[0], backlog[1], theirs[1], backlog[2]]
    assert [attempt.record_id for attempt in order] == [record.id for record in expected]


def test_racing_workers_claim_each_job_once(backend):
    mine = workspace(backend)
    records = [start(mine, "echo") for _ in range(10)]
    with ThreadPoolExecutor(8) as pool:
        attempts = [attempt for attempt in pool.map(claim, [backend] * 24) if attempt]
    assert sorted(attempt.record_id for attempt in attempts) == sorted(record.id for record in records)


def test_only_the_current_claim_may_end_a_job(backend):
    mine = workspace(backend)
    record = start(mine, "echo")
    stale = claim(backend)
    let_leases_expire(backend)
    current = claim(backend)
    assert not succeed(backend, stale)
    assert succeed(backend, current)
    assert not succeed(backend, current)
    assert mine.cancel(record).job.status == "ready"


def test_a_cancelled_job_stays_cancelled(backend):
    mine = workspace(backend)
    record = start(mine, "echo")
    attempt = claim(backend)
    mine.cancel(record)
    assert not succeed(backend, attempt)
    let_leases_expire(backend)
    assert now(mine, record).status == "cancelled"


def test_a_job_that_outlives_three_workers_fails(backend):
    mine = workspace(backend)
    record = start(mine, "echo")
    for _ in range(3):
        assert claim(backend)
        let_leases_expire(backend)
    assert claim(backend) is None
    assert "after 3 attempts" in now(mine, record).job.error
