"""Compiled kernels, and the threads that run them on all cores."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar, cast

import numba
from threadpoolctl import threadpool_limits

from webbamt.core.base.kernel_cache import KernelCache
from webbamt.core.base.resources import cpu_count

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

# Our own threads fill the cores, and a threaded BLAS would make sums depend on the thread count.
threadpool_limits(1, user_api="blas")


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


def thread_count() -> int:
    """`WEBBAMT_THREADS`, or else every core that this process may use."""
    return int(os.environ.get("WEBBAMT_THREADS") or 0) or cpu_count()


@cache
def _pool(size: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(size, thread_name_prefix="kernel")


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order. The caller works too, so calls may nest without deadlock."""
    work = list(items)
    threads = thread_count()
    if threads == 1 or len(work) < 2:
        return [function(item) for item in work]
    results: list[Any] = [None] * len(work)
    waiting = iter(range(len(work)))

    def drain() -> None:
        try:
            for index in waiting:
                results[index] = function(work[index])
        finally:
            for _ in waiting:  # after an error, leave nothing for the other threads
                pass

    helpers = [_pool(threads).submit(drain) for _ in range(min(threads, len(work)) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def spans(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size`. They ignore the thread count, so results do too."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
