"""Every accepted job ends once, whatever dies."""

import signal
import threading
import time
from contextlib import contextmanager, suppress

import psutil

from tests.support.jobs import TINY, ended, now, pid_of, start, workspace
from tests.support.servers import postgres_server, redis_server
from tests.support.service import running_service, until
from webbamt.app.db.models import Report

# A short lease also runs out now and then under a live worker, which tries the fencing as well.
SETTINGS = TINY | {"lease_seconds": 1, "max_job_attempts": 50, "max_waiting_jobs": 10_000}


@contextmanager
def stream_of_jobs(mine):
    """Submits jobs throughout. Each adds a report in the commit that ends it, so reports count endings."""
    accepted, done = [], threading.Event()

    def submit():
        while not done.wait(0.25):
            # A slow machine gets a slower stream, not an endless backlog.
            if len(accepted) < 5 or now(mine, accepted[-5]).status == "ready" or accepted[-5].name == "gate":
                accepted.append(start(mine, "echo", seconds=0.02, report=True))

    thread = threading.Thread(target=submit)
    thread.start()
    try:
        yield accepted
        assert thread.is_alive()
    finally:
        done.set()
        thread.join()
    assert len(accepted) > 10
    for record in accepted:
        record = ended(mine, record)
        assert record.status == "ready", record.job.error
        assert mine.storage.read(record.key("claim")).decode() == record.result["claim"] == record.job.claim
        assert mine.page(Report, parent_id=record.id)[1] == 1


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kill_everything_in_turn(server, mine, accepted, gate):
    held = start(mine, "gate", "long", open=str(gate), report=True)
    accepted.append(held)

    def next_child(last):
        count = len(accepted)
        until(lambda: pid_of(mine, held) != last.pid)
        until(lambda: len(accepted) >= count + 3)  # so that the stream flows between any two deaths
        return psutil.Process(pid_of(mine, held))

    child = psutil.Process(pid_of(mine, held))
    child.kill()
    child = next_child(child)

    child.parent().kill()
    until(lambda: is_gone(child))
    child = next_child(child)

    server.kill()
    server.start()
    next_child(child)
    gate.touch()
    assert ended(mine, held).job.attempts >= 4


def test_on_the_embedded_broker_and_sqlite(tmp_path):
    with running_service(tmp_path, **SETTINGS) as server:
        mine = workspace(server.backend)
        with stream_of_jobs(mine) as accepted:
            kill_everything_in_turn(server, mine, accepted, tmp_path / "open")

        family = server.process.children(recursive=True)
        server.process.kill()
        until(lambda: all(map(is_gone, family)))


def test_on_redis_and_postgresql_with_a_worker_that_joins(tmp_path):
    with (
        redis_server() as redis,
        postgres_server() as database,
        running_service(tmp_path, broker_url=redis.url, database_url=database.url, **SETTINGS) as server,
    ):
        mine = workspace(server.backend)
        with stream_of_jobs(mine) as accepted:
            kill_everything_in_turn(server, mine, accepted, tmp_path / "open")
            redis.flush()
            assert ended(mine, start(mine, "echo")).status == "ready"

            redis.kill()
            assert server.client.get("/readyz").json()["detail"] == "The broker cannot be reached."
            meanwhile = start(mine, "echo")
            server.spawn("worker")
            time.sleep(0.5)
            redis.start()
            assert ended(mine, meanwhile).status == "ready"
            until(lambda: server.client.get("/readyz").is_success)

        def processes_that_took_parts():
            parts = [{"number": number, "seconds": 0.15} for number in range(6)]
            results = ended(mine, start(mine, "spread", "long", kind="echo", parts=parts)).result["parts"]
            assert [result["number"] for result in results] == list(range(6))
            return {result["pid"] for result in results}

        until(lambda: len(processes_that_took_parts()) == 2)

        # A worker that freezes and thaws finds that its job has gone to the other, and changes nothing.
        gate = tmp_path / "thaw"
        record = start(mine, "gate", "long", open=str(gate), report=True)
        first = psutil.Process(pid_of(mine, record))
        frozen = first.parent()
        freeze_between_transactions(frozen, server.backend)
        until(lambda: pid_of(mine, record) != first.pid)
        gate.touch()
        result = ended(mine, record).result
        frozen.send_signal(signal.SIGCONT)
        until(lambda: server.log.read_text().count(f"Job ended job={record.job_id}") >= 2)
        assert now(mine, record).result == result
        assert result["pid"] != first.pid
        assert mine.storage.keys(record.id) == [now(mine, record).key("claim")]


def freeze_between_transactions(worker, backend):
    """A worker frozen inside a transaction would keep its locks until the database's timeout."""
    while True:
        worker.send_signal(signal.SIGSTOP)
        time.sleep(0.1)
        with backend.engine.connect() as connection:
            writing = "SELECT count(*) FROM pg_stat_activity WHERE backend_xid IS NOT NULL"
            if not connection.exec_driver_sql(writing).scalar():
                return
        worker.send_signal(signal.SIGCONT)
        time.sleep(0.05)
