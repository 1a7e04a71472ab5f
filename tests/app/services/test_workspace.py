"""Records, their files and their jobs, with the jobs run in the test process."""

import asyncio
import errno
import io
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.jobs import TINY, ended, now, start, workspace
from tests.support.servers import s3_server
from tests.support.service import local_backend
from webbamt.app.db.models import Dataset, Network, Output, Report
from webbamt.app.errors import Conflict, NotFound, TooLarge, TooMany
from webbamt.app.jobs import trash


@pytest.fixture
def backend(tmp_path):
    with local_backend(tmp_path, max_storage_bytes=1000, max_waiting_jobs=3, **TINY) as backend:
        yield backend


@pytest.fixture
def mine(backend):
    return workspace(backend)


def upload(mine, content):
    return mine.create(Dataset, "table", "copy", {}, upload=io.BytesIO(content))


def test_another_users_record_does_not_exist(backend, mine):
    record = ended(mine, start(mine, "echo"))
    other = workspace(backend, "other")
    assert other.page(Network) == ([], 0)
    for attempt in (
        lambda: other.get(Network, record.id),
        lambda: other.change(record, name="taken"),
        lambda: other.submit(record, "echo", {}),
        lambda: other.create(Output, "under it", "echo", {}, parent=record),
        lambda: other.cancel(record),
        lambda: other.delete(record),
        lambda: mine.get(Dataset, record.id),
    ):
        with pytest.raises(NotFound):
            attempt()


def test_deleting_takes_files_outputs_and_reports_but_spares_networks(backend, mine):
    dataset = ended(mine, upload(mine, b"a,b"))
    network = ended(mine, mine.create(Network, "n", "echo", {"report": True}, parent=dataset))
    mine.create(Output, "o", "echo", {}, parent=network)
    backend.broker.resume()
    mine.delete(dataset)
    assert now(mine, network).parent_id is None
    assert len(mine.storage.keys("")) == 3
    mine.delete(network)
    assert mine.page(Output)[1] == mine.page(Report)[1] == 0
    assert list((backend.settings.data_dir / "files").iterdir()) == []


def test_deleting_a_running_job_leaves_no_file(backend, mine, tmp_path):
    record = start(mine, "gate", open=str(tmp_path / "open"))
    while now(mine, record).status == "queued":
        time.sleep(0.01)
    mine.delete(record)
    (tmp_path / "open").touch()
    backend.broker.join()
    assert list((backend.settings.data_dir / "files").glob("*")) == []


@pytest.mark.parametrize(
    ("error", "message"),
    [("input", "Column 'x' is empty."), ("disk", "disk is full"), ("bug", "a fault in webbamt")],
)
def test_a_failure_says_why_and_keeps_an_earlier_result(mine, error, message):
    failed = ended(mine, start(mine, "raise", error=error))
    assert (failed.status, mine.storage.keys(failed.id)) == ("failed", [])
    assert message in failed.job.error
    assert "private" not in failed.job.error
    with pytest.raises(Conflict, match=message):
        mine.ready(Network, failed.id)

    before = ended(mine, start(mine, "echo"))
    after = ended(mine, mine.submit(before, "raise", {"error": error}))
    assert (after.status, after.result) == ("ready", before.result)
    assert mine.storage.keys(after.id) == [before.key("claim")]


def test_the_storage_quota_counts_uploads_and_results(backend, mine):
    first = ended(mine, upload(mine, b"x" * 400))
    with pytest.raises(TooLarge, match="you use 800 bytes of your 1000 bytes"):
        upload(mine, b"x" * 201)
    assert "Delete data sets" in ended(mine, start(mine, "echo", padding=300)).job.error
    backend.broker.join()
    assert len(mine.storage.keys("")) == 2
    upload(workspace(backend, "other"), b"x" * 400)
    mine.delete(first)
    assert ended(mine, upload(mine, b"x" * 500)).status == "ready"


def test_the_job_quota_holds_against_parallel_requests(backend, mine):
    backend.broker.paused = True
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(upload, mine, b"x") for _ in range(8)]
    assert sum(isinstance(attempt.exception(), TooMany) for attempt in tries) == 5
    assert len(mine.storage.keys("")) == 3
    mine.cancel(mine.page(Dataset)[0][0])
    assert start(mine, "echo").status == "queued"


def test_an_upload_that_breaks_off_leaves_nothing(mine):
    class Breaking(io.BytesIO):
        def read(self, size):
            return super().read(size) or self.fail()

        def fail(self):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        mine.create(Dataset, "table", "copy", {}, upload=Breaking(b"abc"))
    assert (mine.page(Dataset)[1], mine.storage.keys("")) == (0, [])


def test_old_files_go_a_day_after_they_are_replaced(backend, mine, monkeypatch):
    record = ended(mine, mine.submit(ended(mine, upload(mine, b"abc")), "copy", {}))
    later = time.time() + 2 * trash.DAY
    monkeypatch.setattr(time, "time", lambda: later)
    trash.empty(backend)
    assert set(mine.storage.keys(record.id)) == {record.upload_key, record.key("copy")}


def test_waiting_ends_with_the_job_or_the_time(backend, mine):
    assert asyncio.run(mine.wait(start(mine, "echo", seconds=0.05), 60)).status == "ready"
    backend.broker.paused = True
    backend.broker.join()
    assert asyncio.run(mine.wait(start(mine, "echo"), 0.05)).status == "queued"


def test_parts_need_no_second_worker_and_fail_the_whole(backend, mine):
    backend.broker.paused = True
    good = start(mine, "spread", kind="echo", parts=[{"number": 0}, {"number": 1}])
    bad = start(mine, "spread", kind="raise", parts=[{"error": "input"}] * 2)
    backend.broker.wake = lambda priority: None
    backend.broker.resume()
    assert [part["number"] for part in now(mine, good).result["parts"]] == [0, 1]
    assert now(mine, bad).job.error == "Column 'x' is empty."


def test_files_on_s3(tmp_path):
    with s3_server() as url, local_backend(tmp_path, storage_url=url, **TINY) as backend:
        backend.storage.check()
        mine = workspace(backend)
        record = ended(mine, upload(mine, b"a,b\n1,2\n"))
        assert mine.storage.read(record.key("copy")) == b"a,b\n1,2\n"
        assert not (tmp_path / "files").exists()
        mine.delete(record)
        assert mine.storage.keys("") == []
