import asyncio
import threading
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from webbamt.app.errors import TooMany
from webbamt.app.settings import Settings
from webbamt.app.web.bounded import compute, stream

SCOPE = {"type": "http", "asgi": {"spec_version": "2.3"}}


@pytest.fixture
def request_of():
    settings = Settings(max_running_queries=1, max_waiting_queries=2, max_streams=1)
    app = SimpleNamespace(state=SimpleNamespace(allowances={}, backend=SimpleNamespace(settings=settings)))
    return lambda user: SimpleNamespace(app=app, state=SimpleNamespace(user=SimpleNamespace(id=user)))


def test_one_users_slow_queries_are_bounded_and_hold_up_nobody_else(request_of):
    async def scene():
        gate = threading.Event()
        slow = [asyncio.create_task(compute(request_of("a"), gate.wait, 30)) for _ in range(2)]
        await asyncio.sleep(0)
        with pytest.raises(TooMany, match="2 queries"):
            await compute(request_of("a"), int)
        assert await compute(request_of("b"), abs, -1) == 1
        gate.set()
        assert await asyncio.gather(*slow) == [True, True]
        assert await compute(request_of("a"), abs, -2) == 2

    asyncio.run(scene())


def test_a_download_keeps_pace_with_its_client_and_stops_when_it_leaves(request_of):
    events = []

    def endless():
        try:
            while True:
                events.append("made")
                yield b"rows"
        finally:
            events.append("closed")

    async def scene():
        stalled, left = asyncio.Event(), asyncio.Event()

        async def send(message):
            if message.get("body"):
                stalled.set()
                await left.wait()

        async def receive():
            await left.wait()
            return {"type": "http.disconnect"}

        def download(chunks):
            return stream(request_of("a"), chunks, "text/csv")(SCOPE, receive, send)

        first = asyncio.create_task(download(endless()))
        await stalled.wait()
        with pytest.raises(TooMany, match="downloads"):
            await download([b"x"])
        assert events == ["made"]
        left.set()
        await first
        assert events[-1] == "closed"
        await download([b"x"])

    asyncio.run(scene())


def test_a_download_with_no_bytes_yet_sends_nothing_and_stops_when_its_client_leaves(request_of):
    pauses, request = iter([b""] * 10), request_of("a")
    request.is_disconnected = AsyncMock(side_effect=[False, False, True])
    send = AsyncMock()
    asyncio.run(stream(request, pauses, "text/csv")(SCOPE, None, send))
    assert (len(list(pauses)), send.call_count) == (7, 0)
