"""The service on loopback: the cost of a job, queries under load, two workers against one, and streaming."""

import json
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from benchmarks.harness import Figure, Inputs, timed
from tests.support.service import Server, bearer, running_service, until
from webbamt.app.services.networks import QUICK_CELLS
from webbamt.app.settings import MB
from webbamt.core.base.options import LearnOptions
from webbamt.core.io.reading.dataset import read_table
from webbamt.core.io.reading.options import ReadOptions
from webbamt.core.learning import learn

CLIENTS = 50
MIXTURES = {"preset": "classic", "continuous": "mixture"}


@contextmanager
def _service(folder: Path, workers: int = 1, **settings: Any) -> Iterator[Server]:
    with running_service(folder, workers, warm_up=True, background_nice=19, **settings) as server:
        until(lambda: server.log.read_text().count("The worker is ready") >= workers, 600)
        yield server


def _post(server: Server, path: str, wait: float = 600, **request: Any) -> str:
    reply = server.client.post(f"/api/v1/{path}", params={"wait": wait}, **request).raise_for_status().json()
    assert not wait or reply["status"] == "ready", reply
    return str(reply["id"])


def _upload(server: Server, table: Path) -> str:
    return _post(server, "datasets", files={"file": (table.name, table.read_bytes())})


def _learn(server: Server, dataset: str, wait: float = 600, **options: Any) -> str:
    return _post(server, "networks", wait, json={"dataset": dataset, "report": False} | options)


def _first_job(server: Server, table: Path) -> Figure:
    dataset = _upload(server, table)
    first, second = (timed(lambda: _learn(server, dataset), repeats=1)[0] for _ in range(2))
    return Figure(
        work="The first job after a start, against the second",
        target="As quick: within 10% and 50 ms",
        measured=f"{first * 1000:.0f} ms against {second * 1000:.0f} ms",
        met=first <= 1.1 * second + 0.05,
        detail=f"Learning {table.stem} with defaults, straight after the service has started.",
    )


def _overhead(server: Server, path: Path, options: dict[str, Any]) -> Figure:
    dataset, table = _upload(server, path), read_table(path, ReadOptions()).table
    direct, _ = timed(lambda: learn(table, LearnOptions(**options)), repeats=5)
    rest, _ = timed(lambda: _learn(server, dataset, **options), repeats=5)
    return Figure(
        work=f"Learning {path.stem} through REST, against the same call in process",
        target="At most 100 ms + 10% more",
        measured=f"{rest * 1000:.0f} ms against {direct * 1000:.0f} ms",
        met=rest <= 1.1 * direct + 0.1,
        detail=f"Options: {json.dumps(options)}.",
    )


def _query_load(server: Server, network: str, seconds: float) -> tuple[float, int, int]:
    """The 95th percentile, the number of replies and the errors, when each client asks again at once."""
    headers = bearer(server.token) | {"Content-Type": "application/json"}
    body = json.dumps({"evidence": {"species": "Gentoo"}}).encode()
    stop = time.perf_counter() + seconds

    def client(_: int) -> list[tuple[float, int]]:
        connection, replies = HTTPConnection(server.url.removeprefix("http://")), []
        while (start := time.perf_counter()) < stop:
            connection.request("POST", f"/api/v1/networks/{network}/query", body, headers)
            reply = connection.getresponse()
            reply.read()
            replies.append((time.perf_counter() - start, reply.status))
        connection.close()
        return replies

    with ThreadPoolExecutor(CLIENTS) as pool:
        replies = [reply for some in pool.map(client, range(CLIENTS)) for reply in some]
    p95 = statistics.quantiles([took for took, _ in replies], n=20)[-1]
    return p95, len(replies), sum(status != 200 for _, status in replies)


def _queries(server: Server, network: str, large: str, seconds: float) -> Figure:
    idle, asked, errors = _query_load(server, network, seconds)
    backlog = [_learn(server, large, wait=0, seed=seed) for seed in range(30)]
    until(lambda: server.client.get(f"/api/v1/networks/{backlog[0]}").json()["status"] != "queued")
    busy, also_asked, more_errors = _query_load(server, network, seconds)
    assert server.client.get(f"/api/v1/networks/{backlog[-1]}").json()["status"] == "queued"
    for waiting in reversed(backlog):
        server.client.delete(f"/api/v1/networks/{waiting}")
    errors += more_errors
    return Figure(
        work=f"{CLIENTS} clients query while all cores learn",
        target="No error, and p95 within 5× the idle figure",
        measured=f"{errors} errors, {busy / idle:.1f}×",
        met=not errors and busy <= 5 * idle,
        detail=f"p95 {busy * 1000:.0f} ms against {idle * 1000:.0f} ms, over {asked + also_asked:,} queries.",
    )


def _streaming(server: Server, network: str, rows: int) -> Figure:
    def peak(rows: int) -> int:
        most = lines = 0
        with server.client.stream(
            "POST", f"/api/v1/networks/{network}/samples", json={"rows": rows}
        ) as reply:
            for chunk in reply.iter_raw():
                lines += chunk.count(b"\n")
                most = max(most, server.process.memory_info().rss)
        assert lines == rows + 1
        return most

    tenth, whole = peak(rows // 10), peak(rows)
    return Figure(
        work=f"The web process's memory while it streams {rows:,} rows",
        target="Flat: within 10% of its peak for a tenth of the rows",
        measured=f"{whole / MB:.0f} MB against {tenth / MB:.0f} MB",
        met=whole <= 1.1 * tenth,
    )


def _scaling(folder: Path, source: Path, jobs: int) -> Figure:
    def batch(server: Server, dataset: str, jobs: int = jobs) -> None:
        for network in [
            _learn(server, dataset, wait=0, preset="classic", max_parents=2) for _ in range(jobs)
        ]:
            assert server.client.get(f"/api/v1/networks/{network}?wait=600").json()["status"] == "ready"

    # The table is too large for the express lane, in which one worker would run a second job at once.
    header, *rows = source.read_bytes().splitlines()
    table = folder.with_name("repeated.csv")
    copies = 1 + QUICK_CELLS // (len(rows) * (header.count(b",") + 1))
    table.write_bytes(b"\n".join([header, *rows * copies]))
    with _service(folder, threads=1) as server:
        dataset = _upload(server, table)
        batch(server, dataset, 1)  # A slow first job would flatter the ratio.
        one, _ = timed(lambda: batch(server, dataset), repeats=1)
        server.spawn("worker")
        until(lambda: server.log.read_text().count("The worker is ready") == 2, 600)
        two, _ = timed(lambda: batch(server, dataset), repeats=1)
    return Figure(
        work="Two single-thread workers against one",
        target="1.8×",
        measured=f"{one / two:.2f}×",
        met=one / two >= 1.8,
        detail=f"{jobs} jobs on {copies} copies of {source.stem}: {two:.1f} s against {one:.1f} s.",
    )


def run(inputs: Inputs) -> Iterator[Figure]:
    small, large = inputs.tables / "penguins.csv", inputs.tables / "adult.csv"
    with _service(inputs.scratch / "service") as server:
        yield _first_job(server, small)
        yield _overhead(server, small, {"preset": "classic"})
        yield _overhead(server, large, MIXTURES if inputs.quick else {})
        network = _learn(server, _upload(server, small), **MIXTURES)
        yield _streaming(server, network, 1_000_000 if inputs.quick else 10_000_000)
        yield _queries(server, network, _upload(server, large), 2 if inputs.quick else 6)
    yield _scaling(inputs.scratch / "scaling", large, 2 if inputs.quick else 10)
