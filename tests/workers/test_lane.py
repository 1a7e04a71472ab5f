"""One real service, and what its worker does with jobs that behave and jobs that do not."""

import json
import time

import psutil
import pytest

from tests.support.jobs import TINY, ended, now, pid_of, start, workspace
from tests.support.service import WINDOWS, running_service, until
from webbamt.app.db.models import Report
from webbamt.app.settings import MB


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    limits = {"max_job_seconds": 4, "max_express_seconds": 0.6, "max_job_memory_bytes": 400 * MB}
    nice = 1 if WINDOWS else psutil.Process().nice() + 1
    settings = limits | TINY | {"max_job_attempts": 2, "log_format": "json", "background_nice": nice}
    with running_service(tmp_path_factory.mktemp("lane"), **settings) as server:
        yield server


@pytest.fixture
def mine(server):
    return workspace(server.backend)


def test_progress_shows_and_cancel_stops_a_call_that_holds_the_interpreter(mine):
    record = start(mine, "stuck", "long")
    pid = pid_of(mine, record)
    assert now(mine, record).job.fraction == 0.1
    time.sleep(0.3)
    assert mine.cancel(record).status == "cancelled"
    until(lambda: not psutil.pid_exists(pid), seconds=3)
    assert now(mine, record).status == "cancelled"


def test_a_quick_job_passes_a_long_one_which_then_meets_the_time_limit(mine):
    long = start(mine, "stuck", "long")
    pid_of(mine, long)
    assert ended(mine, start(mine, "echo")).status == "ready"
    misjudged = ended(mine, start(mine, "echo", seconds=1))
    assert (misjudged.status, misjudged.job.priority, misjudged.job.attempts) == ("ready", "long", 1)
    assert misjudged.job.scores == [-2]
    long = now(mine, long)
    assert long.status == "failed"
    assert "time limit of 4 seconds" in long.job.error


def test_the_memory_limit(mine):
    assert "memory limit of 400 MB" in ended(mine, start(mine, "greedy", "long", bytes=420 * MB)).job.error


def test_a_job_that_kills_its_process_fails_alone(mine):
    poison, innocent = start(mine, "poison", "long"), start(mine, "echo", "long")
    cause = "exit code" if WINDOWS else "Killed"
    assert f"after 2 attempts: its process died each time ({cause}" in ended(mine, poison).job.error
    innocent = ended(mine, innocent)
    assert (innocent.status, innocent.job.attempts) == ("ready", 1)


def test_a_report_runs_beside_users_jobs_at_a_lower_priority(mine, tmp_path):
    network = ended(mine, start(mine, "echo", report=True))
    [report], _ = mine.page(Report, parent_id=network.id)
    lower = psutil.IDLE_PRIORITY_CLASS if WINDOWS else network.result["nice"] + 1
    assert ended(mine, report).result["nice"] == lower != network.result["nice"]

    slow = start(mine, "gate", "background", open=str(tmp_path / "open"))
    pid_of(mine, slow)
    assert ended(mine, start(mine, "echo", "long")).status == "ready"
    assert now(mine, slow).status == "running"
    mine.cancel(slow)


def test_logs_are_json_with_job_ids_and_no_secret(server, mine):
    job = ended(mine, start(mine, "echo")).job
    secret = server.link.partition("#")[2]
    server.client.post("/api/v1/session", json={"link": secret})
    server.client.get(f"/signin%23{secret}")
    server.client.get("/api/v1/tokens", params={"token": server.token})

    def lines():
        return [json.loads(line) for line in server.log.read_text().splitlines() if line.startswith("{")]

    until(lambda: any(line.get("job") == job.id and line.get("status") == "ready" for line in lines()))
    until(lambda: any(line.get("path") == "/api/v1/tokens" for line in lines()))
    for hidden in (secret, server.token, server.client.cookies["webbamt"]):
        assert hidden not in json.dumps(lines())


def test_stopping_hands_the_job_back_and_leaves_no_process(server, mine):
    record = start(mine, "stuck", "long")
    pid_of(mine, record)
    family = server.process.children(recursive=True)
    assert server.stop(server.process) == 0
    assert [member for member in family if member.is_running()] == []
    job = now(mine, record).job
    assert (job.status, job.attempts) == ("queued", 0)


def test_a_worker_of_its_own_hands_its_job_back_too(tmp_path):
    with running_service(tmp_path, workers=0, **TINY) as server:
        mine, worker = workspace(server.backend), server.spawn("worker")
        record = start(mine, "stuck", "long")
        child = psutil.Process(pid_of(mine, record))
        assert server.stop(worker) == 0
        job = now(mine, record).job
        assert (job.status, job.attempts, child.is_running()) == ("queued", 0, False)
