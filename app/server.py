"""Running the web app with its workers."""

import gc
import logging
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack

import anyio
import uvicorn

from webbamt.app import processes
from webbamt.app.address import published
from webbamt.app.backend import Backend
from webbamt.app.errors import Conflict
from webbamt.app.jobs.launch import KeptWorker
from webbamt.app.kernels import warm_up
from webbamt.app.services import accounts
from webbamt.app.settings import Settings

log = logging.getLogger(__name__)

LONGEST_START_SECONDS = 20
HEADER_BYTES = 128 * 1024


def _listen(host: str, port: int) -> tuple[socket.socket, str]:
    """The socket, and the address at which a browser on this machine reaches it."""
    is_v6 = ":" in host
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if is_v6 else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        raise Conflict(f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port.") from error
    bound, port = listener.getsockname()[:2]
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(bound, bound)
    return listener, f"http://[{name}]:{port}" if is_v6 else f"http://{name}:{port}"


def _get_ready(settings: Settings, workers: list[KeptWorker]) -> None:
    """Wait until the first job and the first question will be quick, unless that takes compiling.

    Questions and samples are computed in this process. The workers go first, and do any compiling.
    """
    done = threading.Event()

    def load_kernels() -> None:
        if workers:
            workers[0].warm.wait()
        try:
            warm_up(settings, first=False, on_compile=done.set)
        except Exception:
            log.exception("Warming up failed, so the first questions will be slow.")
        done.set()

    if settings.warm_up:
        threading.Thread(target=load_kernels, daemon=True).start()
    if workers:
        processes.wait(workers[0].started, LONGEST_START_SECONDS)
    if settings.warm_up and (not workers or workers[0].warm.is_set()):
        processes.wait(done, LONGEST_START_SECONDS)


def serve(settings: Settings, host: str, port: int, workers: int, announce: Callable[[str], None]) -> None:
    processes.on_stop(sys.exit)
    listener, address = _listen(host, port)
    log.info("Starting.")
    backend = Backend.migrated(settings)

    with ExitStack() as running:
        running.enter_context(published(settings, address))
        kept = [KeptWorker() for _ in range(workers)]
        for worker in kept:
            running.callback(worker.stop)

        from webbamt.app.main import create_app  # slow, so the workers start meanwhile

        app = create_app(settings)
        app.openapi()  # FastAPI prepares its routes on first use, which no request should wait for.
        anyio.run(anyio.to_thread.run_sync, app.state.backend.storage.check)  # which loads both, too
        # For the jobs left from the last run. A first message is also slow to send and to receive.
        app.state.backend.broker.wake("quick")
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            forwarded_allow_ips=settings.trusted_proxies,
            timeout_graceful_shutdown=3,
            ws="none",
            http="h11",  # httptools would take headers of any size
            h11_max_incomplete_event_size=HEADER_BYTES,
        )
        _get_ready(settings, kept)
        gc.freeze()  # or a large request would make the collector walk all that is loaded, while others wait

        owner = accounts.owner(backend)
        announce(f"webbamt is at {settings.link('/', address)} and keeps its data in {settings.data_dir}")
        if settings.print_link:
            announce(f"Sign in (works once): {settings.link(accounts.sign_in_path(backend, owner), address)}")
        uvicorn.Server(config).run([listener])
