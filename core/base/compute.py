"""Compiled kernels, and the threads that run them on all cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from threading import Event
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from webbamt.core.base.blas import limit_this_thread, single_threaded_blas
from webbamt.core.base.kernel_cache import KernelCache
from webbamt.core.base.resources import cpu_count
from webbamt.core.base.warning_filters import guarded_warnings

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

_WAKE_SECONDS = 0.1
"""On Windows, Ctrl-C does not end a wait for a thread, so the wait is cut into pieces."""
_interrupted: ContextVar[Event | None] = ContextVar("interrupted", default=None)
"""Shared by all threads that work for one outermost `parallel_map`."""


def _compiled(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    dispatcher._cache = KernelCache(function)  # where `cache=True` would put numba's own
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile once, cache on disk, and release the GIL while running."""
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they use vector instructions.

    It is inlined, or the process that compiled it would call a copy that sums in another order than the one
    in the cache, and the same seed would give other last digits.
    """
    return _compiled(function, fastmath={"reassoc", "contract", "nsz", "arcp"}, forceinline=True)


@contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call back whenever a kernel has to be compiled, because it is not in the cache."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, compiling: Any) -> None:
            # numba compiles small helpers of its own even when ours come from the cache.
            if compiling.data["dispatcher"].py_func.__module__.startswith("webbamt.core."):
                callback()

        def on_end(self, compiling: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def thread_count() -> int:
    """`WEBBAMT_THREADS`, or else every core that this process may use."""
    return int(os.environ.get("WEBBAMT_THREADS") or 0) or cpu_count()


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="kernel")


@contextmanager
def computation() -> Iterator[None]:
    """What every entry point runs under: one BLAS thread, guarded warnings, Ctrl-C as a KeyboardInterrupt."""
    with single_threaded_blas(), guarded_warnings(), _unwrapping_interrupts():
        yield


@contextmanager
def _unwrapping_interrupts() -> Iterator[None]:
    """If Ctrl-C arrives while a kernel hands back its arrays, numba raises a SystemError from it."""
    try:
        yield
    except SystemError as error:
        cause = error.__cause__
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order. However it ends, no thread is left at work.

    The caller works too, so calls may nest without deadlock. Ctrl-C reaches only the main thread, and the
    others stop before their next item, at any depth. Stopping them sooner could leave numba's lock taken.
    """
    interrupted = _interrupted.get() or Event()

    def run(item: Item) -> Result:
        if interrupted.is_set():
            raise KeyboardInterrupt
        return function(item)

    work = list(items)
    threads = thread_count()
    if threads == 1 or len(work) < 2:
        return [run(item) for item in work]
    results: list[Any] = [None] * len(work)
    waiting = iter(range(len(work)))

    def drain() -> None:
        token = _interrupted.set(interrupted)
        try:
            for index in waiting:
                results[index] = run(work[index])
        finally:
            _interrupted.reset(token)
            for _ in waiting:  # after an error, leave nothing for the other threads
                pass

    def assist() -> None:
        limit_this_thread()
        drain()

    helpers: list[Future[None]] = []
    try:
        helpers.extend(_pool(threads).submit(assist) for _ in range(min(threads, len(work)) - 1))
        with _unwrapping_interrupts():
            drain()
        _join(helpers)
    except KeyboardInterrupt:
        interrupted.set()
        raise
    finally:
        _join(helpers)
    for helper in helpers:
        if not helper.cancelled():
            helper.result()
    return results


def _join(helpers: Iterable[Future[None]]) -> None:
    """Wait for those that have started, and call off the others."""
    for helper in helpers:
        while not (helper.cancel() or helper.done()):
            with suppress(TimeoutError):
                helper.exception(_WAKE_SECONDS)


def spans(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size`. They ignore the thread count, so results do too."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
