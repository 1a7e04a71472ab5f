"""Computing in the web process, on threads set apart for each user, so that it stalls no other request."""

from collections.abc import AsyncIterator, Callable, Generator, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar, TypeVarTuple

from anyio import CapacityLimiter, to_thread
from fastapi import Request
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from webbamt.app.errors import TooMany
from webbamt.app.settings import Settings

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class Allowance:
    """One user's threads for one kind of work, and the number of requests that may be open for them."""

    def __init__(self, what: str, threads: int, requests: int) -> None:
        self.threads = CapacityLimiter(threads)
        self.refusal = f"You have {requests} {what} under way, which is the limit. Wait for one to end."
        self.free = requests

    @contextmanager
    def admitted(self) -> Iterator[CapacityLimiter]:
        if not self.free:
            raise TooMany(self.refusal)
        self.free -= 1
        try:
            yield self.threads
        finally:
            self.free += 1


def _allowance(request: Request, what: str) -> Allowance:
    allowances: dict[tuple[str, str], Allowance] = request.app.state.allowances
    settings: Settings = request.app.state.backend.settings
    key = request.state.user.id, what
    if key not in allowances:
        requests = settings.max_waiting_queries if what == "queries" else settings.max_streams
        allowances[key] = Allowance(what, settings.max_running_queries, requests)
    return allowances[key]


async def compute(request: Request, function: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
    with _allowance(request, "queries").admitted() as threads:
        return await to_thread.run_sync(function, *args, limiter=threads)


class Download(StreamingResponse):
    """Makes each chunk only when the client has taken the last, so memory stays flat."""

    def __init__(
        self, request: Request, chunks: Iterable[bytes], media_type: str, headers: Mapping[str, str] | None
    ) -> None:
        super().__init__((), headers=headers, media_type=media_type)
        self.request = request
        self.chunks = iter(chunks)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with _allowance(self.request, "downloads").admitted() as threads:

            async def following() -> bytes | None:
                return await to_thread.run_sync(next, self.chunks, None, limiter=threads)

            async def body(chunk: bytes | None) -> AsyncIterator[bytes]:
                while chunk is not None:
                    yield chunk
                    chunk = await following()

            try:
                # The first bytes come before the headers, so that an error up to then still gets its status.
                while (first := await following()) == b"":
                    if await self.request.is_disconnected():
                        return
                self.body_iterator = body(first)
                await super().__call__(scope, receive, send)
            finally:
                if isinstance(self.chunks, Generator):
                    self.chunks.close()


def stream(
    request: Request, chunks: Iterable[bytes], media_type: str, headers: Mapping[str, str] | None = None
) -> StreamingResponse:
    return Download(request, chunks, media_type, headers)
